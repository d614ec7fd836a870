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

/// 32 weights, each `scale * quant`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SignedBlock {
    /// The weight of quant 1.
    pub scale: f32,
    /// Any byte, -128 included.
    pub quants: [i8; 32],
}

impl SignedBlock {
    fn expand(&self, out: &mut [f32]) {
        for (out, &quant) in out.iter_mut().zip(&self.quants) {
            *out = self.scale * f32::from(quant);
        }
    }
}

/// What a nibble of IQ4_NL or IQ4_XS stands for.
const IQ4_LEVELS: [i8; 16] =
    [-127, -104, -83, -65, -49, -35, -22, -10, 1, 13, 25, 38, 53, 69, 89, 113];

/// Expands `bytes`, a whole number of blocks, into `out`, which has room for exactly those.
pub(super) fn decode(dtype: Dtype, bytes: &[u8], out: &mut [f32]) {
    let expand_block: fn(&[u8], &mut [f32]) = match dtype {
        Dtype::F32 => return bytemuck::cast_slice_mut(out).copy_from_slice(bytes),
        Dtype::F16 => return halves(bytes, out),
        Dtype::Bf16 => return brain_floats(bytes, out),
        Dtype::Q8_0 => q8_0,
        Dtype::Q4_0 => |block, out| q4_0(block).expand(out),
        Dtype::Q5_0 => |block, out| q5_0(block).expand(out),
        Dtype::Q4_1 => |block, out| q4_1(block).expand(out),
        Dtype::Q5_1 => q5_1,
        Dtype::Q4K => q4_k,
        Dtype::Q5K => q5_k,
        Dtype::Q6K => q6_k,
        Dtype::Q2K => q2_k,
        Dtype::Q3K => |block, out| expand_groups(q3_k_group, block, out),
        Dtype::Iq4Nl => |block, out| iq4_nl(block).expand(out),
        Dtype::Iq4Xs => |block, out| expand_groups(iq4_xs_group, block, out),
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

pub(super) fn signed_block(dtype: Dtype, row: &[u8], index: usize) -> Option<SignedBlock> {
    let block = || &row[index * 32 / dtype.block_len() * dtype.block_bytes()..];
    match dtype {
        Dtype::Q4_0 => Some(q4_0(block())),
        Dtype::Q5_0 => Some(q5_0(block())),
        Dtype::Q3K => Some(q3_k_group(block(), index % 8)),
        Dtype::Iq4Nl => Some(iq4_nl(block())),
        Dtype::Iq4Xs => Some(iq4_xs_group(block(), index % 8)),
        _ => None,
    }
}

fn expand_groups(read: fn(&[u8], usize) -> SignedBlock, block: &[u8], out: &mut [f32]) {
    for (group, out) in out.chunks_exact_mut(32).enumerate() {
        read(block, group).expand(out);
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

fn q4_0(block: &[u8]) -> SignedBlock {
    SignedBlock { scale: half(block, 0), quants: nibbles(&block[2..]).map(|quant| quant as i8 - 8) }
}

fn q5_0(block: &[u8]) -> SignedBlock {
    let quants = five_bits(&block[2..]).map(|quant| quant as i8 - 16);
    SignedBlock { scale: half(block, 0), quants }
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

/// The two low bits of a weight of Q2_K or Q3_K. Each 32 bytes hold 128 weights.
fn bit_pair(bytes: &[u8], weight: usize) -> u8 {
    bytes[weight / 128 * 32 + weight % 32] >> (weight / 32 % 4 * 2) & 3
}

/// 16 bytes of a scale and a minimum each, 64 of bit pairs, and two halves that multiply the first.
fn q2_k(block: &[u8], out: &mut [f32]) {
    for (group, out) in out.chunks_exact_mut(16).enumerate() {
        let scale = half(block, 80) * f32::from(block[group] & 15);
        let minimum = half(block, 82) * f32::from(block[group] >> 4);
        for (out, weight) in out.iter_mut().zip(group * 16..) {
            *out = scale * f32::from(bit_pair(&block[16..], weight)) - minimum;
        }
    }
}

/// One of the eight groups of a Q3_K block: 32 bytes of third bits, 64 of bit pairs, sixteen
/// six-bit scales in 12 bytes, and a half that multiplies them.
fn q3_k_group(block: &[u8], group: usize) -> SignedBlock {
    let scales = [2 * group, 2 * group + 1].map(|index| {
        let low = block[96 + index % 8] >> (index / 8 * 4) & 15;
        let high = block[104 + index % 4] >> (index / 4 * 2) & 3;
        (low | high << 4) as i8 - 32
    });
    // A scale times a quant runs from -124 to 128, so only its negative fits a byte.
    let negated = |i: usize| {
        let bits = bit_pair(&block[32..], group * 32 + i) | (block[i] >> group & 1) << 2;
        scales[i / 16] * (4 - bits as i8)
    };
    SignedBlock { scale: -half(block, 108), quants: std::array::from_fn(negated) }
}

fn iq4_levels(bytes: &[u8]) -> [i8; 32] {
    nibbles(bytes).map(|level| IQ4_LEVELS[usize::from(level)])
}

fn iq4_nl(block: &[u8]) -> SignedBlock {
    SignedBlock { scale: half(block, 0), quants: iq4_levels(&block[2..]) }
}

/// One of the eight groups of an IQ4_XS block: a half, the upper two bits and then the lower four
/// of the groups' scales, and 128 bytes of nibbles.
fn iq4_xs_group(block: &[u8], group: usize) -> SignedBlock {
    let high = block[2 + group / 4] >> (group % 4 * 2) & 3;
    let low = block[4 + group / 2] >> (group % 2 * 4) & 15;
    let scale = half(block, 0) * f32::from((low | high << 4) as i8 - 32);
    SignedBlock { scale, quants: iq4_levels(&block[8 + group * 16..]) }
}
