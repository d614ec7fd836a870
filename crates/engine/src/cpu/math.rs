//! Element-wise maths without branches or library calls, so that the compiler vectorises it.

/// Adding this leaves a small float's nearest integer in the low bits of the sum.
const ROUNDER: f32 = 12_582_912.0;

/// Within 2e-7 of `exp`, relatively; saturates outside the range of normal floats.
#[inline(always)]
pub(super) fn exp(x: f32) -> f32 {
    let x = x.clamp(-80.0, 80.0);
    let shifted = x * std::f32::consts::LOG2_E + ROUNDER;
    let power = shifted - ROUNDER;
    // ln 2 in two parts, the first with few enough bits that its product is exact.
    let r = x - power * (355.0 / 512.0) + power * 2.121_944_4e-4;
    let tail = 1.0 / 6.0 + r * (1.0 / 24.0 + r * (1.0 / 120.0 + r * (1.0 / 720.0)));
    let two_to_power = f32::from_bits(shifted.to_bits().wrapping_add(127) << 23);
    (1.0 + r * (1.0 + r * (0.5 + r * tail))) * two_to_power
}

#[inline(always)]
pub(super) fn silu(x: f32) -> f32 {
    x / (1.0 + exp(-x))
}

/// The exact GELU, with erfc by Abramowitz and Stegun's formula 7.1.26.
#[inline(always)]
pub(super) fn gelu(x: f32) -> f32 {
    let z = x.abs() * std::f32::consts::FRAC_1_SQRT_2;
    let t = 1.0 / (1.0 + 0.327_591_1 * z);
    let series = -0.284_496_74 + t * (1.421_413_7 + t * (-1.453_152 + t * 1.061_405_4));
    let tail = 0.5 * t * (0.254_829_6 + t * series) * exp(-z * z);
    x * if x < 0.0 { tail } else { 1.0 - tail }
}

/// Folds in eight independent lanes, which a float fold must be told it may do.
#[inline(always)]
fn fold(
    values: &[f32],
    start: f32,
    map: impl Fn(f32) -> f32,
    join: impl Fn(f32, f32) -> f32,
) -> f32 {
    let (chunks, rest) = values.as_chunks::<8>();
    let mut lanes = [start; 8];
    for chunk in chunks {
        for (lane, &value) in lanes.iter_mut().zip(chunk) {
            *lane = join(*lane, map(value));
        }
    }
    let mut result = start;
    for lane in lanes {
        result = join(result, lane);
    }
    for &value in rest {
        result = join(result, map(value));
    }
    result
}

#[inline(always)]
pub(super) fn sum_of(values: &[f32], map: impl Fn(f32) -> f32) -> f32 {
    fold(values, 0.0, map, |a, b| a + b)
}

#[inline(always)]
pub(super) fn inverse_rms(x: &[f32], epsilon: f32) -> f32 {
    (sum_of(x, |x| x * x) / x.len() as f32 + epsilon).sqrt().recip()
}

/// Ignores NaN.
#[inline(always)]
pub(super) fn max_of(values: &[f32]) -> f32 {
    fold(values, f32::MIN, |x| x, |a, b| if b > a { b } else { a })
}

/// The scale at which a block's largest value is `top`, and what to multiply values by.
#[inline(always)]
pub(super) fn block_scale(values: &[f32; 32], top: f32) -> (f32, f32) {
    // Magnitudes order like their bits, and this way a NaN wins and reaches the scale.
    let mut largest = 0;
    for value in values {
        largest = largest.max(value.abs().to_bits() as i32);
    }
    let scale = f32::from_bits(largest as u32) / top;
    (scale, if scale.is_normal() { 1.0 / scale } else { 0.0 })
}

/// A block as bytes within ±`top`, and the scale that brings them back.
#[inline(always)]
pub(super) fn round_block(values: &[f32; 32], top: f32) -> ([i8; 32], f32) {
    let (scale, inverse) = block_scale(values, top);
    let mut quants = [0; 32];
    for (quant, value) in quants.iter_mut().zip(values) {
        *quant = (value * inverse + ROUNDER).to_bits() as i8;
    }
    (quants, scale)
}
