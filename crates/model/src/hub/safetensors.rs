//! Parses and writes the header of a safetensors file.
//!
//! The `safetensors` crate wants the whole file in memory and counts bits in `usize`, which a
//! large embedding overflows on wasm32.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::checkpoint::Stored;
use crate::error::{InFile, Parsed, Result, damaged, truncated, unsupported};
use crate::foreign::not_a;
use crate::source::{ByteSource, read_exact};
use crate::tensor::Dtype;

/// Enough for the header of any preset, so that one request is usually all it takes.
const FIRST_READ: u64 = 256 << 10;
const MAX_HEADER: u64 = 64 << 20;

/// A tensor of any type, whose bytes lie inside the file.
#[derive(Deserialize)]
pub(crate) struct Listed {
    dtype: String,
    shape: Vec<u64>,
    data_offsets: (u64, u64),
}

impl Listed {
    /// The tensor as a matrix of weights. Only those that are used need to be one.
    pub fn stored(&self, name: &str) -> Parsed<Stored> {
        let dtype = match self.dtype.as_str() {
            "F32" => Dtype::F32,
            "F16" => Dtype::F16,
            "BF16" => Dtype::Bf16,
            other => {
                let what = format!("the type {other} of the tensor `{name}`");
                return Err(unsupported(what, "use F32, F16 or BF16 weights"));
            }
        };
        let (rows, cols) = match self.shape[..] {
            [cols] => (1, cols),
            [rows, cols] => (rows, cols),
            _ => return Err(damaged(format!("the tensor `{name}` is not a vector or a matrix"))),
        };
        let stored = Stored { dtype, rows, cols, offset: self.data_offsets.0 };
        if stored.end(name)? != self.data_offsets.1 {
            return Err(damaged(format!("the size of the tensor `{name}` is not its shape's")));
        }
        Ok(stored)
    }
}

pub(crate) async fn read_header(source: &dyn ByteSource) -> Result<BTreeMap<String, Listed>> {
    let (name, size) = (source.name(), source.size());
    let mut bytes = read_exact(source, 0, size.min(FIRST_READ) as usize).await?;
    let missing = header_len(&bytes, size).in_file(name)?.saturating_sub(bytes.len());
    bytes.extend(read_exact(source, bytes.len() as u64, missing).await?);
    parse_header(&bytes, size).in_file(name)
}

/// Lists the tensors of a file of `size` bytes, given at least its header.
pub(crate) fn parse_header(start: &[u8], size: u64) -> Parsed<BTreeMap<String, Listed>> {
    let data_start = header_len(start, size)?;
    let invalid = |error| damaged(format!("the header is invalid ({error})"));
    let mut json: BTreeMap<String, Value> =
        serde_json::from_slice(&start[8..data_start]).map_err(invalid)?;
    json.remove("__metadata__");
    let mut tensors = BTreeMap::new();
    let mut needed = 0;
    for (name, value) in json {
        let mut listed = Listed::deserialize(value).map_err(invalid)?;
        let (start, end) = &mut listed.data_offsets;
        *start = start.saturating_add(data_start as u64);
        *end = end.saturating_add(data_start as u64);
        needed = needed.max(*end);
        tensors.insert(name, listed);
    }
    if needed > size { Err(truncated(size, needed)) } else { Ok(tensors) }
}

/// A file's free-form notes; null if it has none.
pub(crate) fn metadata(file: &[u8]) -> Value {
    let header = header_len(file, file.len() as u64).ok();
    let json = header.and_then(|len| serde_json::from_slice::<Value>(&file[8..len]).ok());
    json.map_or(Value::Null, |json| json["__metadata__"].clone())
}

/// The start of a file whose tensors, each a name, a float type and a shape, follow in this order.
pub(crate) fn header(
    tensors: impl IntoIterator<Item = (String, Dtype, Vec<usize>)>,
    notes: &[(&str, &str)],
) -> Vec<u8> {
    // transformers refuses a file whose notes do not name a framework.
    let mut json = json!({ "__metadata__": { "format": "pt" } });
    for &(key, note) in notes {
        json["__metadata__"][key] = note.into();
    }
    let mut start = 0;
    for (name, dtype, shape) in tensors {
        let end = start + shape.iter().fold(dtype.block_bytes() as u64, |len, &n| len * n as u64);
        let dtype = dtype.to_string().to_uppercase();
        json[name] = json!({ "dtype": dtype, "shape": shape, "data_offsets": [start, end] });
        start = end;
    }
    let mut text = json.to_string().into_bytes();
    text.resize(text.len().next_multiple_of(8), b' ');
    [&(text.len() as u64).to_le_bytes(), &text[..]].concat()
}

/// The length of the header, with the eight bytes that state it.
fn header_len(start: &[u8], size: u64) -> Parsed<usize> {
    let len = match start.split_first_chunk() {
        Some((&len, [b'{', ..] | [])) => u64::from_le_bytes(len).saturating_add(8),
        _ => u64::MAX,
    };
    match len {
        _ if len > MAX_HEADER => Err(not_a("safetensors", start)),
        _ if len > size => Err(truncated(size, len)),
        _ => Ok(len as usize),
    }
}
