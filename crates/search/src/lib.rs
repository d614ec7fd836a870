//! BM25, vector and hybrid search over Hopscotch's index file.
