//! Hopscotch's question-answering methods and their traces.
