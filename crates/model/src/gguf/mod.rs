//! GGUF, the single-file format that Hopscotch shares with llama.cpp.

mod header;
mod metadata;
pub(crate) mod rotary;
mod write;

use std::rc::Rc;

pub(crate) use header::Header;
pub(crate) use metadata::{Metadata, Value};
pub use write::write_gguf;

use crate::checkpoint::{Checkpoint, Entry, Origin};
use crate::edit::MERGED_KEY;
use crate::error::{InFile, Parsed, Result, damaged, unknown_feature};
use crate::layout::tensor_specs;
use crate::source::{ByteSource, read_exact};
use crate::tensor::{Dtype, Tensor};
use crate::tokenizer::{Tokenizer, Vocabulary};
use crate::{Config, config};

const MAGIC: &[u8] = b"GGUF";
const DEFAULT_ALIGNMENT: u64 = 32;
const ROPE_FACTORS: &str = "rope_freqs.weight";
pub(crate) const MEAN_POOLING: usize = 1;
pub(crate) const RANK_POOLING: usize = 4;

/// GGUF's numbers for a type: as a tensor's, and as the label of a file that is mostly of it.
fn type_ids(dtype: Dtype) -> (u32, i64) {
    match dtype {
        Dtype::F32 => (0, 0),
        Dtype::F16 => (1, 1),
        Dtype::Q4_0 => (2, 2),
        Dtype::Q4_1 => (3, 3),
        Dtype::Q5_0 => (6, 8),
        Dtype::Q5_1 => (7, 9),
        Dtype::Q8_0 => (8, 7),
        Dtype::Q2K => (10, 10),
        Dtype::Q3K => (11, 12),
        Dtype::Q4K => (12, 15),
        Dtype::Q5K => (13, 17),
        Dtype::Q6K => (14, 18),
        Dtype::Iq4Nl => (20, 25),
        Dtype::Iq4Xs => (23, 30),
        Dtype::Bf16 => (30, 32),
    }
}

impl Checkpoint {
    /// Opens a GGUF file, with the tokenizer embedded in it.
    pub async fn open_gguf(source: Box<dyn ByteSource>) -> Result<Self> {
        let source: Rc<dyn ByteSource> = source.into();
        let name = source.name();
        let mut header = Header::read(source.as_ref()).await?;
        let rope_factors = take_rope_factors(&mut header, source.as_ref()).await?;
        let config = config::from_gguf(&header, rope_factors).in_file(name)?;
        let entries = take_entries(&mut header, &config, &source).in_file(name)?;
        let merged = header.metadata.text(MERGED_KEY).in_file(name)?.map(str::to_owned);
        let tokenizer = Vocabulary::from_gguf(header.metadata)
            .and_then(|vocabulary| Tokenizer::new(name, vocabulary, &config))
            .in_file(name)?;
        Ok(Self {
            name: name.to_owned(),
            config,
            tokenizer: tokenizer.into(),
            entries,
            merged,
            provenance: None,
        })
    }
}

async fn take_rope_factors(header: &mut Header, source: &dyn ByteSource) -> Result<Vec<f32>> {
    let Some(stored) = header.tensors.remove(ROPE_FACTORS) else { return Ok(Vec::new()) };
    if stored.rows != 1 || stored.cols > 1024 {
        return Err(damaged(format!("`{ROPE_FACTORS}` is too large")).in_file(source.name()));
    }
    let len = stored.cols as usize;
    let bytes = read_exact(source, stored.offset, stored.dtype.row_bytes(len)).await?;
    Ok(Tensor::new(stored.dtype, 1, len, bytes)?.to_f32())
}

fn take_entries(
    header: &mut Header,
    config: &Config,
    source: &Rc<dyn ByteSource>,
) -> Parsed<Vec<Entry>> {
    let mut entries = Vec::new();
    for spec in tensor_specs(config) {
        let stored = header.tensors.remove(&spec.name);
        let stored =
            stored.ok_or_else(|| damaged(format!("the tensor `{}` is missing", spec.name)))?;
        stored.check_shape(&spec.name, &spec)?;
        let origin = Origin::File { source: source.clone(), offset: stored.offset, is_gguf: true };
        entries.push(Entry::new(spec, stored.dtype, origin));
    }
    // An embedder's classifier plays no part in its vectors. Anything else left over would.
    match header.tensors.keys().find(|name| !name.starts_with("cls.")) {
        Some(name) => Err(unknown_feature(format!("the tensor `{name}`"))),
        None => Ok(entries),
    }
}
