//! Linear layers: round the activations once, then share strips of rows among the threads.

use super::Cpu;
use super::math::{gelu, inverse_rms, silu};
use super::matrix::{HalfColumn, Matrix, PANEL};
use super::panel::{STRIP, StripSums, TILE, add_halves, dot_quantised, rows, with_tile};
use super::pool::{Disjoint, Pool};
use super::simd::{Rounded, Rounding, Simd};
use crate::backend::{Epilogue, Linear};
use crate::weights::{BLOCK, Layout};

/// Weights in a task, at least: enough to pay for claiming it and to keep the prefetcher ahead.
const TASK_WEIGHTS: usize = 1 << 17;
/// Bytes of activations that all strips pass over before the next are taken, to stay in cache.
const PASS_BYTES: usize = 1 << 19;

/// Memory reused from one call to the next.
#[derive(Default)]
pub(super) struct Scratch {
    inputs: Vec<[u64; 8]>,
    norm_scales: Vec<f32>,
}

fn room<T: bytemuck::Pod>(lines: &mut Vec<[u64; 8]>, len: usize) -> &mut [T] {
    let bytes = len * size_of::<T>();
    lines.resize(lines.len().max(bytes.div_ceil(64)), [0; 8]);
    bytemuck::cast_slice_mut(&mut bytemuck::cast_slice_mut::<_, u8>(lines)[..bytes])
}

enum Inputs<'a, S: Simd> {
    /// `[token, column]`, for f16 weights.
    Floats(&'a [f32]),
    /// `[tile, block, token of the tile]`, for quantised ones.
    Rounded(&'a [Rounded<S::Quants>]),
}

struct Job<'a, S: Simd> {
    simd: S,
    weights: &'a Matrix,
    inputs: Inputs<'a, S>,
    /// The norm's divisor is one number a token, so it is applied to the sums.
    norm_scales: &'a [f32],
    low_rank: Option<(&'a Matrix, &'a [f32])>,
    bias: Option<&'a [f32]>,
    epilogue: Epilogue,
    coarse: bool,
    output: Disjoint<'a, f32>,
}

pub(super) fn linear<S: Simd>(
    simd: S,
    pool: &Pool,
    scratch: &mut Scratch,
    layer: &Linear<Cpu>,
    input: &[f32],
    output: &mut [f32],
) {
    let Matrix { layout, rows, cols, .. } = *layer.weights;
    let tokens = input.len() / cols;
    let gain = layer.norm.map(|(gain, _)| &gain.view::<f32>()[..cols]);
    scratch.norm_scales.clear();
    scratch.norm_scales.resize(tokens, 1.0);
    if let Some((_, eps)) = layer.norm {
        for (scale, x) in scratch.norm_scales.iter_mut().zip(input.chunks_exact(cols)) {
            *scale = inverse_rms(x, eps);
        }
    }
    let coarse = layer.coarse && layout == Layout::Q8;
    let (inputs, token_bytes) = match (layout, gain) {
        (Layout::F16, None) => (Inputs::Floats(input), 4 * cols),
        (Layout::F16, Some(gain)) => {
            let gained: &mut [f32] = room(&mut scratch.inputs, input.len());
            for (to, x) in gained.chunks_exact_mut(cols).zip(input.chunks_exact(cols)) {
                to.iter_mut().zip(x).zip(gain).for_each(|((to, x), gain)| *to = x * gain);
            }
            (Inputs::Floats(gained), 4 * cols)
        }
        _ => {
            let rounded = room(&mut scratch.inputs, input.len() / BLOCK);
            let rounding = if coarse { Rounding::COARSE } else { Rounding::FINE };
            round_inputs(simd, pool, input, cols, gain, rounding, rounded);
            (Inputs::Rounded(rounded), cols / BLOCK * size_of::<Rounded<S::Quants>>())
        }
    };
    let job = Job {
        simd,
        weights: layer.weights,
        inputs,
        norm_scales: &scratch.norm_scales,
        low_rank: layer.low_rank.map(|(expand, reduced)| (expand, reduced.view())),
        bias: layer.bias.map(|bias| bias.view()),
        epilogue: layer.epilogue,
        coarse,
        output: Disjoint::new(output),
    };

    let pass_tokens = (PASS_BYTES / token_bytes).max(1).next_multiple_of(TILE);
    let task_rows = (TASK_WEIGHTS / cols / tokens.max(1)).max(1).next_multiple_of(STRIP);
    let tasks_a_pass = rows.div_ceil(task_rows);
    pool.run(tokens.div_ceil(pass_tokens) * tasks_a_pass, |task| {
        let (first, row) = (task / tasks_a_pass * pass_tokens, task % tasks_a_pass * task_rows);
        for row in (row..rows.min(row + task_rows)).step_by(STRIP) {
            for token in (first..tokens.min(first + pass_tokens)).step_by(TILE) {
                with_tile!(tokens - token, |T| {
                    simd.enable(
                        #[inline(always)]
                        || job.strip::<T>(row, token, token == first),
                    )
                });
            }
        }
    });
}

fn round_inputs<S: Simd>(
    simd: S,
    pool: &Pool,
    input: &[f32],
    cols: usize,
    gain: Option<&[f32]>,
    rounding: Rounding,
    rounded: &mut [Rounded<S::Quants>],
) {
    let (tokens, blocks) = (input.len() / cols, cols / BLOCK);
    let rounded = Disjoint::new(rounded);
    pool.run(tokens.div_ceil(TILE), |tile| {
        let (first, count) = (tile * TILE, TILE.min(tokens - tile * TILE));
        // SAFETY: each tile has its own part.
        let rounded = unsafe { rounded.part(first * blocks, count * blocks) };
        simd.enable(
            #[inline(always)]
            || {
                for (t, x) in input[first * cols..].chunks_exact(cols).take(count).enumerate() {
                    for (block, &(mut values)) in x.as_chunks::<BLOCK>().0.iter().enumerate() {
                        if let Some(gain) = gain {
                            let gain = &gain.as_chunks::<BLOCK>().0[block];
                            values.iter_mut().zip(gain).for_each(|(value, gain)| *value *= gain);
                        }
                        rounded[block * count + t] = simd.round(&values, rounding);
                    }
                }
            },
        );
    });
}

impl<S: Simd> Job<'_, S> {
    /// Adds an f16 matrix's strip, times `T` tokens of `inputs`, to `sums`.
    #[inline(always)]
    fn add_half_strip<const T: usize>(
        &self,
        (matrix, inputs): (&Matrix, &[f32]),
        row: usize,
        token: usize,
        sums: &mut StripSums<S::F, T>,
    ) {
        let inputs = rows::<T>(inputs, token * matrix.cols, matrix.cols);
        for panel in 0..STRIP / 16 {
            let columns = &matrix.quants.view::<HalfColumn>()[(row / 16 + panel) * matrix.cols..];
            let mut start = [[self.simd.splat(0.0); 2]; T];
            for (start, sums) in start.iter_mut().zip(&*sums) {
                *start = [sums[2 * panel], sums[2 * panel + 1]];
            }
            let result = add_halves(self.simd, &columns[..matrix.cols], inputs, start);
            for (sums, result) in sums.iter_mut().zip(result) {
                [sums[2 * panel], sums[2 * panel + 1]] = result;
            }
        }
    }

    /// Stores a quantised strip's products in `sums`, `P` panels at a time.
    #[inline(always)]
    fn dot_panels<const P: usize, const T: usize>(
        &self,
        row: usize,
        tile: &[[Rounded<S::Quants>; T]],
        sums: &mut StripSums<S::F, T>,
    ) {
        for panel in (0..STRIP / PANEL).step_by(P) {
            let first = row / PANEL + panel;
            let result =
                dot_quantised::<S, P, T>(self.simd, self.weights, first, self.coarse, tile);
            for (sums, result) in sums.iter_mut().zip(result) {
                sums[panel..panel + P].copy_from_slice(&result);
            }
        }
    }

    /// Computes rows `row..row + STRIP` of tokens `token..token + T`.
    #[inline(always)]
    fn strip<const T: usize>(&self, row: usize, token: usize, cold: bool) {
        let simd = self.simd;
        let mut sums = [[simd.splat(0.0); STRIP / 8]; T];
        match self.inputs {
            Inputs::Floats(x) => self.add_half_strip((self.weights, x), row, token, &mut sums),
            Inputs::Rounded(x) => {
                let blocks = self.weights.cols / BLOCK;
                let tile = x[token * blocks..][..T * blocks].as_chunks::<T>().0;
                if let Some(wide) = simd.dot_strip(self.weights, row / PANEL, tile, cold) {
                    sums = wide;
                } else if S::PAIRS_PANELS && T == TILE {
                    self.dot_panels::<2, T>(row, tile, &mut sums);
                } else {
                    self.dot_panels::<1, T>(row, tile, &mut sums);
                }
            }
        }
        for (sums, &scale) in sums.iter_mut().zip(&self.norm_scales[token..]) {
            for sum in sums {
                *sum = simd.mul(*sum, simd.splat(scale));
            }
        }
        if let Some(low_rank) = self.low_rank {
            self.add_half_strip(low_rank, row, token, &mut sums);
        }
        for (t, sums) in sums.into_iter().enumerate() {
            self.finish(sums, row, token + t);
        }
        // After all the stores, since a wide load of what narrow ones have just written stalls.
        if self.epilogue == Epilogue::Gelu {
            for token in token..token + T {
                // SAFETY: one task computes a given strip of a given token.
                for value in unsafe { self.output.part(token * self.weights.rows + row, STRIP) } {
                    *value = gelu(*value);
                }
            }
        }
    }

    #[inline(always)]
    fn finish(&self, mut sums: [S::F; STRIP / 8], row: usize, token: usize) {
        if let Some(bias) = self.bias {
            self.add(&mut sums, &bias[row..]);
        }
        let at = token * self.weights.rows + row;
        if self.epilogue == Epilogue::SwiGlu {
            let mut values = [0.0; STRIP];
            self.store(sums, &mut values);
            // SAFETY: one task computes a given strip of a given token.
            let output = unsafe { self.output.part(at / 2, STRIP / 2) };
            for (to, [gate, up]) in output.iter_mut().zip(values.as_chunks().0) {
                *to = silu(*gate) * up;
            }
            return;
        }
        // SAFETY: as above.
        let output = unsafe { self.output.part(at, STRIP) };
        if self.epilogue == Epilogue::Add {
            self.add(&mut sums, output);
        }
        self.store(sums, output);
    }

    #[inline(always)]
    fn add(&self, sums: &mut [S::F; STRIP / 8], values: &[f32]) {
        for (sum, values) in sums.iter_mut().zip(values[..STRIP].as_chunks().0) {
            *sum = self.simd.add(*sum, self.simd.load(values));
        }
    }

    #[inline(always)]
    fn store(&self, sums: [S::F; STRIP / 8], output: &mut [f32]) {
        for (to, sum) in output.as_chunks_mut().0.iter_mut().zip(sums) {
            *to = self.simd.to_array(sum);
        }
    }
}
