//! The inner loops: one panel of weights against a few tokens, with the sums in registers.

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

/// `P` panels of `len` blocks each, which are read side by side.
pub(super) struct Panels<'a, B, const P: usize>(pub [&'a [B]; P]);

impl<'a, B, const P: usize> Panels<'a, B, P> {
    #[inline(always)]
    pub fn new(blocks: &'a [B], first: usize, len: usize) -> Self {
        let mut panels = [&blocks[..0]; P];
        for (p, panel) in panels.iter_mut().enumerate() {
            *panel = &blocks[(first + p) * len..][..len];
        }
        Self(panels)
    }

    #[inline(always)]
    pub fn at(&self, block: usize) -> [&'a B; P] {
        let mut found = [&self.0[0][block]; P];
        for (found, panel) in found.iter_mut().zip(self.0) {
            *found = &panel[block];
        }
        found
    }
}

/// `P` panels of a quantised matrix, from panel `first`, against `[block, token]` activations.
#[inline(always)]
pub(super) fn dot_quantised<S: Simd, const P: usize, const T: usize>(
    simd: S,
    matrix: &Matrix,
    first: usize,
    coarse: bool,
    tokens: &[[Rounded<S::Quants>; T]],
) -> [[S::F; P]; T] {
    let len = tokens.len();
    let mut sums = [[simd.splat(0.0); P]; T];
    match matrix.layout {
        Layout::Q4 => {
            let weights = Panels::<Nibbles, P>::new(matrix.quants.view(), first, len);
            let scales = Panels::<_, P>::new(&matrix.scales, first, len);
            for (block, tokens) in tokens.iter().enumerate() {
                let scales = scales.at(block);
                simd.dot_nibbles(
                    fetched(simd, weights.at(block)),
                    tokens,
                    #[inline(always)]
                    |p, t, dot| {
                        let Rounded { scale, centring, .. } = tokens[t];
                        let centred = simd.mul_add(dot, simd.splat(scale), simd.splat(centring));
                        sums[t][p] = simd.mul_add(centred, simd.widen(scales[p]), sums[t][p]);
                    },
                );
            }
        }
        Layout::Q4Offset => {
            let weights = Panels::<Nibbles, P>::new(matrix.quants.view(), first, len);
            let scales = Panels::<[_; 2], P>::new(matrix.scales.as_chunks().0, first, len);
            for (block, tokens) in tokens.iter().enumerate() {
                let scales = scales.at(block);
                simd.dot_nibbles(
                    fetched(simd, weights.at(block)),
                    tokens,
                    #[inline(always)]
                    |p, t, dot| {
                        let ([own, offset], Rounded { scale, centring, .. }) =
                            (scales[p], tokens[t]);
                        // `centring` is -8 times the sum that the offset multiplies.
                        let offset = simd.mul(simd.widen(offset), simd.splat(-0.125));
                        let sum = simd.mul_add(offset, simd.splat(centring), sums[t][p]);
                        sums[t][p] =
                            simd.mul_add(simd.mul(dot, simd.splat(scale)), simd.widen(own), sum);
                    },
                );
            }
        }
        _ => {
            let weights = Panels::<Bytes, P>::new(matrix.quants.view(), first, len);
            let scales = Panels::<_, P>::new(&matrix.scales, first, len);
            if coarse {
                for (block, tokens) in tokens.iter().enumerate() {
                    let scales = scales.at(block);
                    simd.dot_coarse(
                        weights.at(block),
                        tokens,
                        #[inline(always)]
                        |p, t, dot| {
                            sums[t][p] = simd.mul_add(dot, simd.widen(scales[p]), sums[t][p])
                        },
                    );
                }
                return sums;
            }
            for (block, tokens) in tokens.iter().enumerate() {
                let scales = scales.at(block);
                simd.dot_bytes(
                    fetched(simd, weights.at(block)),
                    tokens,
                    #[inline(always)]
                    |p, t, dot| {
                        let dot = simd.mul(dot, simd.splat(tokens[t].scale));
                        sums[t][p] = simd.mul_add(dot, simd.widen(scales[p]), sums[t][p]);
                    },
                );
            }
        }
    }
    sums
}

/// `blocks`, once what follows each has been asked for.
#[inline(always)]
fn fetched<S: Simd, B, const P: usize>(simd: S, blocks: [&B; P]) -> [&B; P] {
    for block in blocks {
        prefetch_ahead(simd, block);
    }
    blocks
}
