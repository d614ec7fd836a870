//! Hopscotch's own adapter file, at 8.5 bits a weight. `docs/export.md` gives its layout.
//!
//! B is stored transposed, so that a block holds weights of one rank component, which are of like
//! size. Scales are bf16 because a lightly trained B is too small for an f16 one.

use half::bf16;
use sha2::{Digest, Sha256};

use super::{Adapter, LowRank, Provenance};
use crate::error::{Error, InFile, Parsed, Result, damaged, unsupported};
use crate::foreign::not_a;
use crate::layout::Projection;
use crate::tensor::{Dtype, Tensor};

const MAGIC: &[u8] = b"HOPADAPT";
const VERSION: usize = 1;
const BLOCK: usize = 32;
const DIGEST_BYTES: usize = 32;

pub(super) fn is_compact(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC)
}

impl Adapter {
    /// The adapter as a compact file. Reading one and writing it again gives the same bytes.
    pub fn to_compact(&self) -> Result<Vec<u8>> {
        let invalid = |why: &str| Error::Invalid(format!("{} cannot be saved: {why}", self.name));
        let word = |number: usize| {
            u32::try_from(number).map(u32::to_le_bytes).map_err(|_| invalid("it is too large"))
        };
        let provenance =
            serde_json::to_vec(&self.provenance).map_err(|error| invalid(&error.to_string()))?;
        let mut out = [MAGIC, &word(VERSION)?, &word(provenance.len())?, &provenance].concat();
        out.extend(word(self.updates.len())?);
        for (&(layer, projection), update) in &self.updates {
            // The fields are public, so they may have changed since they were checked.
            let LowRank { a, b, scale } =
                LowRank::new(update.a.clone(), update.b.clone(), update.scale)?;
            for number in [layer, projection as usize, a.rows(), a.cols(), b.rows()] {
                out.extend(word(number)?);
            }
            out.extend(scale.to_le_bytes());
            for weights in [a.to_f32(), transposed(&b.to_f32(), b.cols())] {
                pack(&weights, &mut out).ok_or_else(|| invalid("it holds a huge weight"))?;
            }
        }
        out.extend(Sha256::digest(&out));
        Ok(out)
    }

    /// Reads a compact file. `name` appears in messages.
    pub fn from_compact(name: &str, bytes: &[u8]) -> Result<Self> {
        parse(name, bytes).in_file(name)
    }
}

fn parse(name: &str, bytes: &[u8]) -> Parsed<Adapter> {
    if !is_compact(bytes) {
        return Err(not_a("Hopscotch adapter", bytes));
    }
    let (body, digest) = bytes.split_at(bytes.len().saturating_sub(DIGEST_BYTES));
    let mut reader = Reader(body);
    reader.take(MAGIC.len())?;
    let version = reader.word()?;
    if version != VERSION {
        let what = format!("version {version} of the adapter format");
        return Err(unsupported(what, "update Hopscotch, or export the adapter as PEFT"));
    }
    if Sha256::digest(body)[..] != *digest {
        return Err(damaged("it is cut short or altered, for its checksum does not match"));
    }
    let len = reader.word()?;
    let provenance: Provenance = serde_json::from_slice(reader.take(len)?)
        .map_err(|error| damaged(format!("its header is invalid ({error})")))?;
    let mut adapter = Adapter::new(name, [], provenance);
    for _ in 0..reader.word()? {
        let (target, update) = reader.update()?;
        if adapter.updates.insert(target, update).is_some() {
            return Err(damaged("a projection is updated twice"));
        }
    }
    if reader.0.is_empty() { Ok(adapter) } else { Err(damaged("bytes follow the last update")) }
}

struct Reader<'a>(&'a [u8]);

impl<'a> Reader<'a> {
    fn take(&mut self, len: usize) -> Parsed<&'a [u8]> {
        self.0.split_off(..len).ok_or_else(|| damaged("it is cut short"))
    }

    fn word(&mut self) -> Parsed<usize> {
        Ok(self.take(4)?.iter().rev().fold(0, |word, &byte| word << 8 | usize::from(byte)))
    }

    fn update(&mut self) -> Parsed<((usize, Projection), LowRank)> {
        let layer = self.word()?;
        let projection = Projection::ALL.get(self.word()?);
        let projection = *projection.ok_or_else(|| damaged("a projection is unknown"))?;
        let (rank, inputs, outputs) = (self.word()?, self.word()?, self.word()?);
        let scale = f32::from_bits(self.word()? as u32);
        let a = self.weights(rank, inputs)?;
        let b = transposed(&self.weights(rank, outputs)?, outputs);
        let update = Tensor::from_f32(Dtype::F32, rank, inputs, &a)
            .and_then(|a| LowRank::new(a, Tensor::from_f32(Dtype::F32, outputs, rank, &b)?, scale));
        Ok(((layer, projection), update.map_err(damaged)?))
    }

    fn weights(&mut self, rows: usize, cols: usize) -> Parsed<Vec<f32>> {
        let count = rows.checked_mul(cols).filter(|count| (1..=self.0.len()).contains(count));
        let count = count.ok_or_else(|| damaged("a matrix has an impossible size"))?;
        let mut weights = Vec::with_capacity(count);
        for block in self.take(count + 2 * count.div_ceil(BLOCK))?.chunks(2 + BLOCK) {
            let scale = bf16::from_le_bytes([block[0], block[1]]).to_f32();
            weights.extend(block[2..].iter().map(|&quant| f32::from(quant as i8) * scale));
        }
        Ok(weights)
    }
}

/// Appends blocks of a scale and signed bytes. `None` if a weight would read back as infinite.
fn pack(weights: &[f32], out: &mut Vec<u8>) -> Option<()> {
    for block in weights.chunks(BLOCK) {
        let largest = block.iter().fold(0.0f32, |largest, weight| largest.max(weight.abs()));
        // The nearest bf16 is within 1/256, so the largest weight still rounds to 127.
        let scale = Some(bf16::from_f32(largest / 127.0)).filter(|scale| scale.is_normal());
        out.extend(scale.unwrap_or(bf16::ZERO).to_le_bytes());
        let step = scale.map_or(f32::MAX, bf16::to_f32);
        if scale.is_some() && !(127.0 * step).is_finite() {
            return None;
        }
        out.extend(block.iter().map(|weight| (weight / step).round() as i8 as u8));
    }
    Some(())
}

fn transposed(values: &[f32], cols: usize) -> Vec<f32> {
    (0..cols).flat_map(|col| values.iter().skip(col).step_by(cols).copied()).collect()
}
