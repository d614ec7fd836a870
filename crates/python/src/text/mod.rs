//! From values to text: `str`, `repr` and the three kinds of formatting.

mod float;
mod repr;
mod spec;
mod template;
