//! Model files, tokenizers and quantised tensors for Hopscotch.
