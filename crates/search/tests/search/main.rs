//! Reading corpora and vectors, ranking, and the index file.

mod corpus;
mod index;
mod npy;
mod recall;
