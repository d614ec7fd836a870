//! CPU kernels that the trainer borrows. Each runs on the caller's thread, and takes a row a token.

use hopscotch_model::Tensor;

use super::linear::{self, Scratch};
use super::math::{self, inverse_rms, max_of, sum_of};
use super::matrix::Matrix;
use super::pool::Pool;
use super::simd::{Isa, Simd, with_simd};
use crate::Result;
use crate::backend::{Epilogue, Linear};
use crate::weights::{Join, Weights};

/// An exponential below that of this is taken as zero, or its products would be slow subnormals.
const VANISHING: f32 = -50.0;

/// A matrix packed for the integer products. Its sides are padded with zeros to multiples of 32.
pub struct PackedMatrix {
    matrix: Matrix,
    coarse: bool,
}

impl PackedMatrix {
    /// Packs `tensor` as a decoder would.
    pub fn new(tensor: &Tensor) -> Result<Self> {
        let matrix = Matrix::new(&Weights::join(std::slice::from_ref(tensor), Join::Stack)?)?;
        Ok(Self { matrix, coarse: false })
    }

    /// The same, but 8-bit weights take their inputs in 7 bits, which is faster on AVX2.
    #[must_use]
    pub fn coarse(self) -> Self {
        Self { coarse: true, ..self }
    }

    /// Its rows and columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.matrix.rows, self.matrix.cols]
    }

    /// Adds `input Wᵀ` to `output`, with `input` rounded as a decoder's activations are.
    ///
    /// # Panics
    /// If the two do not have the same number of whole rows.
    pub fn add_product(&self, input: &[f32], output: &mut [f32]) {
        let [rows, cols] = self.shape();
        assert!(input.len().is_multiple_of(cols) && input.len() / cols * rows == output.len());
        let layer = Linear { coarse: self.coarse, ..Linear::new(&self.matrix, Epilogue::Add) };
        let (pool, scratch) = (Pool::new(1), &mut Scratch::default());
        with_simd!(isa(), |simd| linear::linear(simd, &pool, scratch, &layer, input, output));
    }
}

fn isa() -> Isa {
    Isa::available()[0].0
}

/// Compiles `$kernel` for each instruction set, and runs the best.
macro_rules! vectorised {
    ($kernel:expr) => {
        with_simd!(isa(), |simd| simd.enable(
            #[inline(always)]
            || $kernel
        ))
    };
}

#[inline(always)]
fn exp(x: f32) -> f32 {
    if x < VANISHING { 0.0 } else { math::exp(x) }
}

/// Replaces each value, which is at most 80, by its exponential.
pub fn exponentiate(values: &mut [f32]) {
    vectorised!(for value in values {
        *value = exp(*value);
    })
}

/// Replaces each row of `scores` by the softmax of its sum with that row of `mask`.
pub fn softmax(scores: &mut [f32], mask: &[f32], width: usize) {
    vectorised!(for (row, mask) in scores.chunks_mut(width).zip(mask.chunks(width)) {
        row.iter_mut().zip(mask).for_each(|(score, mask)| *score += mask);
        let largest = max_of(row);
        for score in &mut *row {
            *score = exp(*score - largest);
        }
        let share = sum_of(row, |odds| odds).recip();
        row.iter_mut().for_each(|odds| *odds *= share);
    })
}

/// Replaces the gradient of [`softmax`]'s `shares` by that of its scores.
pub fn softmax_backward(shares: &[f32], gradient: &mut [f32], width: usize) {
    vectorised!(for (d, shares) in gradient.chunks_mut(width).zip(shares.chunks(width)) {
        d.iter_mut().zip(shares).for_each(|(d, share)| *d *= share);
        let expected = sum_of(d, |d| d);
        d.iter_mut().zip(shares).for_each(|(d, share)| *d -= share * expected);
    })
}

/// Adds each row of `rows` to the row of `sums` that `places` gives for it.
pub fn add_rows(rows: &[f32], places: &[usize], sums: &mut [f32]) {
    let width = rows.len() / places.len().max(1);
    vectorised!(for (row, place) in rows.chunks(width.max(1)).zip(places) {
        sums[place * width..].iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    })
}

/// Stores `silu(gate) up`.
pub fn swiglu(gate: &[f32], up: &[f32], output: &mut [f32]) {
    vectorised!(for ((to, &gate), up) in output.iter_mut().zip(gate).zip(up) {
        *to = math::silu(gate) * up;
    })
}

/// Replaces [`swiglu`]'s inputs by their gradients.
pub fn swiglu_backward(gate: &mut [f32], up: &mut [f32], d_output: &[f32]) {
    vectorised!(for ((gate, up), d) in gate.iter_mut().zip(up).zip(d_output) {
        let open = 1.0 / (1.0 + math::exp(-*gate));
        let silu = *gate * open;
        (*gate, *up) = ((open + silu - open * silu) * *up * d, silu * d);
    })
}

/// Stores the rows of `input` as an RMS norm with this `gain` leaves them.
pub fn rms_norm(input: &[f32], gain: &[f32], epsilon: f32, output: &mut [f32]) {
    let rows = input.chunks(gain.len()).zip(output.chunks_mut(gain.len()));
    vectorised!(for (x, output) in rows {
        let scale = inverse_rms(x, epsilon);
        output.iter_mut().zip(x).zip(gain).for_each(|((to, x), gain)| *to = x * scale * gain);
    })
}

/// Replaces the gradient of [`rms_norm`]'s output by that of its input.
pub fn rms_norm_backward(input: &[f32], gain: &[f32], epsilon: f32, gradient: &mut [f32]) {
    let mut terms = vec![0.0; gain.len()];
    let rows = input.chunks(gain.len()).zip(gradient.chunks_mut(gain.len()));
    vectorised!(for (x, d) in rows {
        let scale = inverse_rms(x, epsilon);
        d.iter_mut().zip(gain).for_each(|(d, gain)| *d *= gain * scale);
        terms.iter_mut().zip(x).zip(&*d).for_each(|((term, x), d)| *term = x * d);
        let along = sum_of(&terms, |term| term) * scale * scale / x.len() as f32;
        d.iter_mut().zip(x).for_each(|(d, x)| *d -= x * along);
    })
}

/// RoPE, on rows of `width` that are heads of `head_dim`. `cos` and `sin` have a head for each row,
/// and `sin` is signed for each half. A `direction` of -1 undoes it.
pub fn rotate(
    values: &mut [f32],
    [cos, sin]: [&[f32]; 2],
    [width, head_dim]: [usize; 2],
    direction: f32,
) {
    let turns = cos.chunks(head_dim).zip(sin.chunks(head_dim));
    vectorised!(for (row, (cos, sin)) in values.chunks_mut(width).zip(turns) {
        for head in row.chunks_mut(head_dim) {
            let (low, high) = head.split_at_mut(head_dim / 2);
            let turns = cos.iter().zip(&sin[head_dim / 2..]);
            for ((low, high), (cos, sin)) in low.iter_mut().zip(high).zip(turns) {
                let sin = sin * direction;
                (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
            }
        }
    })
}
