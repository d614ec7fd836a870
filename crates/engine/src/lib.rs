//! Runs Hopscotch's models: a [`Decoder`] that generates, an [`Encoder`] that embeds, a
//! [`CrossEncoder`] that reranks and a [`VectorTable`] for exact search, each on a [`Device`] of
//! WGSL or SIMD kernels.
//!
//! ```
//! use hopscotch_engine::{Decoder, Device, DeviceOptions, Request};
//! use hopscotch_model::{Checkpoint, Segment};
//!
//! async fn complete(model: &Checkpoint, text: &str) -> hopscotch_engine::Result<String> {
//!     let device = Device::open(&DeviceOptions::default()).await?;
//!     let mut decoder = Decoder::load(&device, model, &Default::default(), |_, _| {}).await?;
//!     let prompt = decoder.tokenizer().encode(&[Segment::Text(text.into())])?;
//!     Ok(decoder.generate(Request::new(prompt, 16), |_| {}).await?.text)
//! }
//! ```

#![warn(missing_docs)]

mod backend;
mod batch;
mod cpu;
mod decoder;
mod device;
mod encoder;
mod error;
mod gpu;
mod kernel_tests;
mod loader;
mod sampling;
mod timing;
mod vectors;
mod weights;

pub use cpu::training;
pub use decoder::{
    AdapterId, Completion, Decoder, DecoderOptions, Finish, Request, SequenceId, Update,
};
pub use device::{BackendKind, Device, DeviceChoice, DeviceInfo, DeviceOptions, KernelShape};
pub use encoder::{CrossEncoder, Encoder};
pub use error::{Error, Result};
pub use gpu::GpuCounts;
pub use kernel_tests::KernelCheck;
pub use sampling::Sampling;
pub use timing::KernelTime;
pub use vectors::VectorTable;
