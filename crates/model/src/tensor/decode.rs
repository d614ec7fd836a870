//! Expands each block format to `f32`.

use half::f16;
use half::slice::HalfFloatSliceExt;

use super::Dtype;

/// 32 weights, each `scale * quant + offset`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OffsetBlock {
    /// The step between neighbouring quants.
    pub scale: f32,
    /// The weight of quant 0.
    pub offset: f32,
    /// Each in `0..16`.
    pub quants: [u8; 32],
}

impl OffsetBlock {
    fn expand(&self, out: &mut [f32]) {
        for (out, &quant) in out.iter_mut().zip(&self.quants) {
            *out = self.scale * f32::from(quant) + self.offset;
        }
    }
}

/// Expands `bytes`, a whole number of blocks, into `out`, which has room for exactly those.
pub(super) fn decode(dtype: Dtype, bytes: &[u8], out: &mut [f32]) {
    let expand_block: fn(&[u8], &mut [f32]) = match dtype {
        Dtype::F32 => return bytemuck::cast_slice_mut(out).copy_from_slice(bytes),
        Dtype::F16 => return halves(bytes, out),
        Dtype::Bf16 => return brain_floats(bytes, out),
        Dtype::Q8_0 => q8_0,
        Dtype::Q4_0 => |block, out| centred(half(block, 0), nibbles(&block[2..]), 8, out),
        Dtype::Q5_0 => |block, out| centred(half(block, 0), five_bits(&block[2..]), 16, out),
        Dtype::Q4_1 => |block, out| q4_1(block).expand(out),
        Dtype::Q5_1 => q5_1,
        Dtype::Q4K => q4_k,
        Dtype::Q5K => q5_k,
        Dtype::Q6K => q6_k,
    };
    let blocks = bytes.chunks_exact(dtype.block_bytes());
    for (block, out) in blocks.zip(out.chunks_exact_mut(dtype.block_len())) {
        expand_block(block, out);
    }
}

pub(super) fn offset_block(dtype: Dtype, row: &[u8], index: usize) -> Option<OffsetBlock> {
    match dtype {
        Dtype::Q4_1 => Some(q4_1(&row[index * dtype.block_bytes()..])),
        Dtype::Q4K => {
            let block = &row[index / 8 * dtype.block_bytes()..];
            Some(k_group(block, &block[16..], index % 8))
        }
        _ => None,
    }
}

fn half(bytes: &[u8], at: usize) -> f32 {
    f16::from_le_bytes([bytes[at], bytes[at + 1]]).to_f32()
}

fn halves(bytes: &[u8], out: &mut [f32]) {
    // The bytes may be unaligned, and `half` only uses SIMD on slices of its own type.
    let mut aligned = [f16::ZERO; 256];
    for (bytes, out) in bytes.chunks(512).zip(out.chunks_mut(256)) {
        let aligned = &mut aligned[..out.len()];
        bytemuck::cast_slice_mut(aligned).copy_from_slice(bytes);
        aligned.convert_to_f32_slice(out);
    }
}

fn brain_floats(bytes: &[u8], out: &mut [f32]) {
    for (out, &pair) in out.iter_mut().zip(bytes.as_chunks().0) {
        *out = f32::from_bits(u32::from(u16::from_le_bytes(pair)) << 16);
    }
}

/// 16 bytes whose low nibbles are weights 0..16 and whose high nibbles are weights 16..32.
fn nibbles(bytes: &[u8]) -> [u8; 32] {
    let mut quants = [0; 32];
    for (i, byte) in bytes[..16].iter().enumerate() {
        quants[i] = byte & 15;
        quants[i + 16] = byte >> 4;
    }
    quants
}

/// A 32-bit mask of fifth bits, then 16 bytes of nibbles.
fn five_bits(bytes: &[u8]) -> [u8; 32] {
    let mut quants = nibbles(&bytes[4..]);
    for (i, quant) in quants.iter_mut().enumerate() {
        *quant |= (bytes[i / 8] >> (i % 8) & 1) << 4;
    }
    quants
}

fn centred(scale: f32, quants: [u8; 32], zero: i8, out: &mut [f32]) {
    for (out, quant) in out.iter_mut().zip(quants) {
        *out = scale * f32::from(quant as i8 - zero);
    }
}

fn q8_0(block: &[u8], out: &mut [f32]) {
    let scale = half(block, 0);
    for (out, &quant) in out.iter_mut().zip(&block[2..]) {
        *out = scale * f32::from(quant as i8);
    }
}

fn q4_1(block: &[u8]) -> OffsetBlock {
    OffsetBlock { scale: half(block, 0), offset: half(block, 2), quants: nibbles(&block[4..]) }
}

fn q5_1(block: &[u8], out: &mut [f32]) {
    OffsetBlock { scale: half(block, 0), offset: half(block, 2), quants: five_bits(&block[4..]) }
        .expand(out);
}

/// One of the eight groups of a Q4_K or Q5_K block. Such a block opens with two halves, which
/// multiply the groups' six-bit scales and minimums, and those are packed in the next 12 bytes.
fn k_group(block: &[u8], nibbles: &[u8], group: usize) -> OffsetBlock {
    let packed = &block[4..16];
    let (scale, minimum) = if group < 4 {
        (packed[group] & 63, packed[group + 4] & 63)
    } else {
        let low = packed[group + 4];
        ((low & 15) | (packed[group - 4] >> 6 << 4), (low >> 4) | (packed[group] >> 6 << 4))
    };
    let bytes = &nibbles[group / 2 * 32..][..32];
    OffsetBlock {
        scale: half(block, 0) * f32::from(scale),
        offset: -(half(block, 2) * f32::from(minimum)),
        quants: std::array::from_fn(|i| bytes[i] >> (group % 2 * 4) & 15),
    }
}

fn q4_k(block: &[u8], out: &mut [f32]) {
    for (group, out) in out.chunks_exact_mut(32).enumerate() {
        k_group(block, &block[16..], group).expand(out);
    }
}

fn q5_k(block: &[u8], out: &mut [f32]) {
    for (group, out) in out.chunks_exact_mut(32).enumerate() {
        let mut weights = k_group(block, &block[48..], group);
        for (quant, fifth_bits) in weights.quants.iter_mut().zip(&block[16..48]) {
            *quant |= (fifth_bits >> group & 1) << 4;
        }
        weights.expand(out);
    }
}

/// 128 bytes of nibbles, 64 of upper bit pairs, 16 signed scales, and a half that multiplies them.
fn q6_k(block: &[u8], out: &mut [f32]) {
    let block_scale = half(block, 208);
    for (group, out) in out.chunks_exact_mut(16).enumerate() {
        let (side, quarter, start) = (group / 8, group / 2 % 4, group % 2 * 16);
        let low = &block[side * 64 + quarter % 2 * 32 + start..][..16];
        let high = &block[128 + side * 32 + start..][..16];
        let scale = block_scale * f32::from(block[192 + group] as i8);
        for ((out, low), high) in out.iter_mut().zip(low).zip(high) {
            let quant = (low >> (quarter / 2 * 4) & 15) | ((high >> (quarter * 2) & 3) << 4);
            *out = scale * f32::from(quant as i8 - 32);
        }
    }
}
