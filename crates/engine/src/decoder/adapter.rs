//! Lays a low-rank adapter out to match the joined base matrices.

use half::f16;
use hopscotch_model::{Adapter, DecoderConfig, Projection};

use crate::Result;
use crate::backend::Backend;
use crate::error::require;
use crate::weights::{Join, Weights};

/// The most that the ranks of one joined matrix's projections may add up to.
pub(super) const MAX_JOINED_RANK: usize = 768;

/// The update to one joined matrix, `expand * reduce`.
pub(super) struct LowRank<B: Backend> {
    /// The projections' A matrices, stacked.
    pub reduce: B::Matrix,
    /// Their scaled B matrices, each in its own rows and columns.
    pub expand: B::Matrix,
}

pub(super) struct LayerAdapter<B: Backend> {
    pub qkv: Option<LowRank<B>>,
    pub output: Option<LowRank<B>>,
    pub gate_up: Option<LowRank<B>>,
    pub down: Option<LowRank<B>>,
}

impl<B: Backend> LayerAdapter<B> {
    pub fn load(
        backend: &B,
        config: &DecoderConfig,
        adapter: &Adapter,
        layer: usize,
    ) -> Result<Self> {
        use Projection::{Down, Gate, K, Output, Q, Up, V};
        let load = |projections: &[Projection], join| {
            let parts: Vec<_> = projections.iter().map(|&p| adapter.get(layer, p)).collect();
            let heights: Vec<_> = projections.iter().map(|p| p.shape(config).0).collect();
            LowRank::join(backend, &parts, &heights, join)
        };
        Ok(Self {
            qkv: load(&[Q, K, V], Join::Stack)?,
            output: load(&[Output], Join::Stack)?,
            gate_up: load(&[Gate, Up], Join::Alternate)?,
            down: load(&[Down], Join::Stack)?,
        })
    }
}

impl<B: Backend> LowRank<B> {
    fn join(
        backend: &B,
        parts: &[Option<&hopscotch_model::LowRank>],
        heights: &[usize],
        join: Join,
    ) -> Result<Option<Self>> {
        let present = || parts.iter().flatten();
        let Some(width) = present().next().map(|part| part.a.cols()) else { return Ok(None) };
        let rank: usize = present().map(|part| part.a.rows()).sum();
        require(rank <= MAX_JOINED_RANK, || {
            format!("the adapter's rank is too high; the limit is {}", MAX_JOINED_RANK / 3)
        })?;

        let rows: usize = heights.iter().sum();
        let (mut reduce, mut expand) = (Vec::new(), vec![0.0f32; rows * rank]);
        for (index, part) in parts.iter().enumerate() {
            let Some(part) = part else { continue };
            let first_column = reduce.len() / width;
            let (a, b) = (part.a.to_f32(), part.b.to_f32());
            let shift = balance(largest(&a), largest(&b) * part.scale.abs());
            reduce.extend(a.iter().map(|value| value / shift));
            for (row, values) in b.chunks_exact(part.b.cols()).enumerate() {
                let target = &mut expand[join.place(heights, index, row) * rank + first_column..];
                let scaled = values.iter().map(|value| value * part.scale * shift);
                target.iter_mut().zip(scaled).for_each(|(to, value)| *to = value);
            }
        }
        let upload = |values: &[f32], cols: usize| {
            let weights = Weights::from_halves(values.len() / cols, cols, |row, halves| {
                let values = &values[row * cols..];
                halves.iter_mut().zip(values).for_each(|(to, &value)| *to = f16::from_f32(value));
            })?;
            require(weights.is_finite(), || "the adapter holds NaN or a huge weight".into())?;
            backend.matrix(&weights)
        };
        Ok(Some(Self { reduce: upload(&reduce, width)?, expand: upload(&expand, rank)? }))
    }
}

fn largest(values: &[f32]) -> f32 {
    values.iter().fold(0.0, |largest, value| largest.max(value.abs()))
}

/// The power of two that evens out A and B. A lightly trained B is too small for a half otherwise.
fn balance(largest_a: f32, largest_b: f32) -> f32 {
    let shift = ((largest_a / largest_b).log2() / 2.0).round().exp2();
    if shift.is_normal() { shift } else { 1.0 }
}
