//! Model files, tokenizers and quantised tensors for Hopscotch.
//!
//! A [`Checkpoint`] is an opened model: its [`Config`], its [`Tokenizer`], and tensors that are
//! read one at a time from a [`ByteSource`]. Nothing here uses a network or a GPU.
//!
//! ```
//! use hopscotch_model::{Checkpoint, DecoderConfig, Dtype, MemorySource, write_gguf};
//!
//! # pollster::block_on(async {
//! let (random, mut file) = (Checkpoint::synthetic(DecoderConfig::default(), Dtype::Q4_0, 0)?, Vec::new());
//! write_gguf(&random, &mut file, |_, _| {}).await?;
//! let model = Checkpoint::open_gguf(Box::new(MemorySource::new("random.gguf", file))).await?;
//! assert_eq!(model.quant(), Dtype::Q4_0);
//! # Ok::<(), hopscotch_model::Error>(()) }).unwrap();
//! ```

#![warn(missing_docs)]

mod adapter;
mod checkpoint;
mod config;
#[cfg(not(target_arch = "wasm32"))]
mod disk;
mod edit;
mod error;
mod foreign;
mod gguf;
mod hub;
mod layout;
mod preset;
mod source;
mod synthetic;
mod tensor;
mod tokenizer;

pub use adapter::{Adapter, LowRank, Provenance};
pub use checkpoint::Checkpoint;
pub use config::{Architecture, Config, DecoderConfig, EncoderConfig};
#[cfg(not(target_arch = "wasm32"))]
pub use disk::FileSource;
pub use error::{Error, Fault, Result};
pub use gguf::write_gguf;
pub use hub::{HubFiles, hub_settings, shard_names, write_safetensors};
pub use layout::Projection;
pub use preset::{HubGguf, Preset};
pub use source::{ByteSource, MemorySource};
pub use tensor::{Dtype, OffsetBlock, SignedBlock, Tensor};
pub use tokenizer::{Role, Segment, TokenPair, Tokenizer, Turn};
