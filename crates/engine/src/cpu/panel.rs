//! The inner loops: one panel of weights against a few tokens, with the sums in registers.

use half::f16;

use super::matrix::{HalfColumn, Matrix, PANEL};
use super::simd::{Bytes, Nibbles, Rounded, Simd};
use crate::weights::Layout;

/// Tokens that a panel is multiplied with at once.
pub(super) const TILE: usize = 4;
/// Rows finished together.
pub(super) const STRIP: usize = 32;
/// `[token, panel of a strip]`.
pub(super) type StripSums<F, const T: usize> = [[F; STRIP / PANEL]; T];
/// How far ahead weights are fetched. Hardware prefetchers stop at each 4 KiB page.
const PREFETCH_BYTES: usize = 2048;

/// Evaluates `$body` with the constant `$T` equal to `$count`, which is from 1 to [`TILE`].
macro_rules! with_tile {
    ($count:expr, |$T:ident| $body:expr) => {
        match $count {
            1 => {
                const $T: usize = 1;
                $body
            }
            2 => {
                const $T: usize = 2;
                $body
            }
            3 => {
                const $T: usize = 3;
                $body
            }
            _ => {
                const $T: usize = $crate::cpu::panel::TILE;
                $body
            }
        }
    };
}
pub(super) use with_tile;

#[inline(always)]
fn prefetch_ahead<S: Simd, T>(simd: S, item: &T) {
    for line in (0..size_of::<T>()).step_by(64) {
        simd.prefetch((&raw const *item).cast::<u8>().wrapping_add(PREFETCH_BYTES + line));
    }
}

/// Adds `inputs[t][k] * columns[k]` over `k` to `sums[t]`.
#[inline(always)]
pub(super) fn add_halves<S: Simd, const T: usize>(
    simd: S,
    columns: &[HalfColumn],
    inputs: [&[f32]; T],
    mut sums: [[S::F; 2]; T],
) -> [[S::F; 2]; T] {
    // One token waits for memory, and not for arithmetic.
    if T > 1
        && let Some(wide) = simd.add_columns(columns, inputs, sums)
    {
        return wide;
    }
    assert!(inputs.iter().all(|input| input.len() >= columns.len()));
    for (k, column) in columns.iter().enumerate() {
        if T == 1 {
            prefetch_ahead(simd, column);
        }
        let (low, high) = (simd.widen(&column[0]), simd.widen(&column[1]));
        for (sum, input) in sums.iter_mut().zip(inputs) {
            // SAFETY: the lengths are checked above, which the compiler does not carry in here.
            let x = simd.splat(unsafe { *input.get_unchecked(k) });
            *sum = [simd.mul_add(low, x, sum[0]), simd.mul_add(high, x, sum[1])];
        }
    }
    sums
}

/// `T` rows of `stride` values each, from `values[at..]`.
#[inline(always)]
pub(super) fn rows<const T: usize>(values: &[f32], at: usize, stride: usize) -> [&[f32]; T] {
    let mut rows = [&values[..0]; T];
    for (t, row) in rows.iter_mut().enumerate() {
        *row = &values[at + t * stride..];
    }
    rows
}

/// Panel `panel` of a quantised matrix against `[block, token]` activations.
#[inline(always)]
pub(super) fn dot_quantised<S: Simd, const T: usize>(
    simd: S,
    matrix: &Matrix,
    panel: usize,
    coarse: bool,
    tokens: &[[Rounded<S::Quants>; T]],
) -> [S::F; T] {
    let first = panel * tokens.len();
    let mut sums = [simd.splat(0.0); T];
    match matrix.layout {
        Layout::Q4 => {
            let blocks =
                matrix.quants.view::<Nibbles>()[first..].iter().zip(&matrix.scales[first..]);
            for ((weights, scale), tokens) in blocks.zip(tokens) {
                prefetch_ahead(simd, weights);
                let scale = simd.widen(scale);
                simd.dot_nibbles(
                    weights,
                    tokens,
                    #[inline(always)]
                    |t, dot| {
                        let Rounded { scale: token_scale, centring, .. } = tokens[t];
                        let centred =
                            simd.mul_add(dot, simd.splat(token_scale), simd.splat(centring));
                        sums[t] = simd.mul_add(centred, scale, sums[t]);
                    },
                );
            }
        }
        Layout::Q4Offset => {
            let scales: &[[[f16; 8]; 2]] = matrix.scales.as_chunks().0;
            let blocks = matrix.quants.view::<Nibbles>()[first..].iter().zip(&scales[first..]);
            for ((weights, [scale, offset]), tokens) in blocks.zip(tokens) {
                prefetch_ahead(simd, weights);
                let scale = simd.widen(scale);
                // `centring` is -8 times the sum that the offset multiplies.
                let offset = simd.mul(simd.widen(offset), simd.splat(-0.125));
                simd.dot_nibbles(
                    weights,
                    tokens,
                    #[inline(always)]
                    |t, dot| {
                        let Rounded { scale: token_scale, centring, .. } = tokens[t];
                        let sum = simd.mul_add(offset, simd.splat(centring), sums[t]);
                        sums[t] = simd.mul_add(simd.mul(dot, simd.splat(token_scale)), scale, sum);
                    },
                );
            }
        }
        _ if coarse => {
            let blocks = matrix.quants.view::<Bytes>()[first..].iter().zip(&matrix.scales[first..]);
            for ((weights, scale), tokens) in blocks.zip(tokens) {
                let scale = simd.widen(scale);
                simd.dot_coarse(
                    weights,
                    tokens,
                    #[inline(always)]
                    |t, dot| sums[t] = simd.mul_add(dot, scale, sums[t]),
                );
            }
        }
        _ => {
            let blocks = matrix.quants.view::<Bytes>()[first..].iter().zip(&matrix.scales[first..]);
            for ((weights, scale), tokens) in blocks.zip(tokens) {
                prefetch_ahead(simd, weights);
                let scale = simd.widen(scale);
                simd.dot_bytes(
                    weights,
                    tokens,
                    #[inline(always)]
                    |t, dot| {
                        let dot = simd.mul(dot, simd.splat(tokens[t].scale));
                        sums[t] = simd.mul_add(dot, scale, sums[t]);
                    },
                );
            }
        }
    }
    sums
}
