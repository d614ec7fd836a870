//! Rounds `f32` weights to the writable formats, giving the same bytes as llama.cpp.
//!
//! A model of billions of weights passes through here on first use, so the loops avoid what stops
//! them vectorising on baseline targets: float comparisons in reductions, `round`, and casts.

use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};

use super::Dtype;

/// Encodes `values`, a whole number of blocks, into `out`, which has room for exactly those.
pub(crate) fn encode(dtype: Dtype, values: &[f32], out: &mut [u8]) {
    let blocks = values.as_chunks().0.iter();
    match dtype {
        Dtype::F32 => out.copy_from_slice(bytemuck::cast_slice(values)),
        Dtype::F16 => halves(values, out),
        Dtype::Bf16 => {
            for (out, &value) in out.as_chunks_mut().0.iter_mut().zip(values) {
                *out = bf16::from_f32(value).to_le_bytes();
            }
        }
        Dtype::Q8_0 => blocks.zip(out.as_chunks_mut().0).for_each(|(block, out)| q8_0(block, out)),
        Dtype::Q4_0 => blocks.zip(out.as_chunks_mut().0).for_each(|(block, out)| q4_0(block, out)),
        _ => unreachable!("callers check that {dtype} is writable"),
    }
}

fn halves(values: &[f32], out: &mut [u8]) {
    let mut aligned = [f16::ZERO; 256];
    for (values, out) in values.chunks(256).zip(out.chunks_mut(512)) {
        let aligned = &mut aligned[..values.len()];
        aligned.convert_from_f32_slice(values);
        out.copy_from_slice(bytemuck::cast_slice(aligned));
    }
}

fn q8_0(block: &[f32; 32], out: &mut [u8; 34]) {
    let scale = largest_magnitude(block) / 127.0;
    let inverse = inverse_or_zero(scale);
    out[..2].copy_from_slice(&f16::from_f32(scale).to_le_bytes());
    for (out, value) in out[2..].iter_mut().zip(block) {
        let scaled = value * inverse;
        // Doubling is exact, so this rounds halves away from zero with no error of its own.
        let magnitude = (floor(2.0 * scaled.abs()) + 1) >> 1;
        *out = if scaled < 0.0 { -magnitude } else { magnitude } as u8;
    }
}

fn q4_0(block: &[f32; 32], out: &mut [u8; 18]) {
    // The first weight of the largest magnitude becomes -8, the end with no positive twin.
    let magnitude = largest_magnitude(block);
    let extreme = block.iter().find(|value| value.abs() == magnitude).unwrap_or(&magnitude);
    let scale = extreme / -8.0;
    let inverse = inverse_or_zero(scale);
    out[..2].copy_from_slice(&f16::from_f32(scale).to_le_bytes());
    let quant = |value: f32| {
        let shifted = value * inverse + 8.5;
        floor(if shifted < 15.0 { shifted } else { 15.0 })
    };
    for i in 0..16 {
        out[2 + i] = (quant(block[i]) | (quant(block[i + 16]) << 4)) as u8;
    }
}

/// Magnitudes order as their bits do. A NaN wins, so it reaches the scale and is not hidden.
fn largest_magnitude(block: &[f32; 32]) -> f32 {
    let bits = block.iter().fold(0, |largest, value| largest.max(value.abs().to_bits() as i32));
    f32::from_bits(bits as u32)
}

fn inverse_or_zero(scale: f32) -> f32 {
    let inverse = 1.0 / scale;
    if inverse.is_finite() { inverse } else { 0.0 }
}

/// The floor of a number in `0.0..65536.0`: adding 2^23 leaves the nearest integer in the low bits.
#[inline]
fn floor(value: f32) -> i32 {
    const SHIFT: f32 = 8_388_608.0;
    let shifted = value + SHIFT;
    (shifted.to_bits() & 0xffff) as i32 - i32::from(shifted - SHIFT > value)
}
