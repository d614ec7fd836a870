//! The Hopscotch page and its worker.
