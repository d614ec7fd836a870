//! Tests of the operations that read a weight matrix.

use fastrand::Rng;
use half::f16;

use super::{random_values, reference, relative_error};
use crate::Result;
use crate::backend::{Backend, Epilogue, Linear, Lookup};
use crate::batch::{Batch, DeviceBatch, PAGE};
use crate::weights::{BLOCK, Layout, Weights};

const EPS: f32 = 1e-5;

/// Every bit pattern of a quant turns up, scaled so that sums stay near 1.
fn random_weights(rng: &mut Rng, layout: Layout, rows: usize, cols: usize) -> Result<Weights> {
    let size = 2.0 / (cols as f32).sqrt();
    let mut half = |size: f32| f16::from_f32((rng.f32() * 2.0 - 1.0) * size);
    if layout == Layout::F16 {
        return Weights::from_halves(rows, cols, |_, halves| halves.fill_with(|| half(size)));
    }
    let blocks = rows * cols / BLOCK;
    let step = size / if layout == Layout::Q8 { 64.0 } else { 4.0 };
    let scales = (0..blocks * layout.scale_halves()).map(|_| half(step)).collect();
    let quants = (0..blocks * layout.quant_bytes()).map(|_| rng.u8(..)).collect();
    Ok(Weights { layout, rows, cols, quants, scales })
}

/// Rows, columns and rank are multiples of 32; a rank of 0 is no adapter.
#[derive(Clone, Copy, Debug)]
pub(super) struct LinearCase {
    pub layout: Layout,
    pub rows: usize,
    pub cols: usize,
    pub tokens: usize,
    pub epilogue: Epilogue,
    pub normed: bool,
    pub biased: bool,
    pub rank: usize,
    pub coarse: bool,
}

impl LinearCase {
    pub async fn run<B: Backend>(&self, backend: &B, rng: &mut Rng) -> Result<f32> {
        let [output, expected] = self.outputs(backend, rng).await?;
        Ok(relative_error(&output, &expected))
    }

    /// The back end's, then the reference's.
    pub async fn outputs<B: Backend>(&self, backend: &B, rng: &mut Rng) -> Result<[Vec<f32>; 2]> {
        let Self { layout, rows, cols, tokens, epilogue, normed, biased, rank, coarse } = *self;
        let weights = random_weights(rng, layout, rows, cols)?;
        let expand = random_weights(rng, Layout::F16, rows, rank.max(BLOCK))?;
        let [mut input, gain, bias, reduced, before] =
            [tokens * cols, cols, rows, tokens * rank, (tokens + 1) * rows]
                .map(|len| random_values(rng, len));
        if normed {
            // Real models have such channels, and their squares overflow a half.
            input[rng.usize(..cols)] = 800.0;
        }

        let (dense, dense_expand) =
            (reference::dequantise(&weights), reference::dequantise(&expand));
        let mut expected = Vec::new();
        for (token, x) in input.chunks(cols).enumerate() {
            let scale = if normed { reference::rms_scale(x, EPS) } else { 1.0 };
            let mut x = x.to_vec();
            if normed {
                x.iter_mut().zip(&gain).for_each(|(x, gain)| *x *= gain);
            }
            if B::ROUNDS_ACTIVATIONS && layout != Layout::F16 {
                let top = if coarse && layout == Layout::Q8 { 63.0 } else { 127.0 };
                reference::round_to_bytes(&mut x, top);
            }
            let reduced = &reduced[token * rank..][..rank];
            let row = |row: usize| {
                scale * reference::dot(&dense[row * cols..], &x)
                    + reference::dot(&dense_expand[row * rank..], reduced)
                    + if biased { bias[row] } else { 0.0 }
            };
            let y: Vec<_> = (0..rows).map(row).collect();
            expected.extend(reference::finish(epilogue, &y, &before[token * rows..]));
        }
        // Nothing past the last token may change.
        expected.extend(&before[expected.len()..]);

        let (weights, expand) = (backend.matrix(&weights)?, backend.matrix(&expand)?);
        let (gain, bias) = (backend.constant(&gain)?, backend.constant(&bias)?);
        let (input, reduced) = (backend.constant(&input)?, backend.constant(&reduced)?);
        let mut output = backend.constant(&before)?;
        let layer = Linear {
            weights: &weights,
            norm: normed.then_some((&gain, EPS)),
            low_rank: (rank > 0).then_some((&expand, &reduced)),
            bias: biased.then_some(&bias),
            epilogue,
            coarse,
        };
        backend.linear(&layer, &input, tokens, &mut output);
        Ok([backend.read(&output, before.len()).await?, expected])
    }
}

/// Looks rows up by id, the first and last among them, and adds those of the positions.
pub(super) async fn lookup<B: Backend>(
    backend: &B,
    rng: &mut Rng,
    layout: Layout,
    rows: usize,
    cols: usize,
) -> Result<f32> {
    let weights = random_weights(rng, layout, rows, cols)?;
    let dense = reference::dequantise(&weights);
    let mut ids = vec![0, rows as u32 - 1];
    ids.extend((0..PAGE - 2).map(|_| rng.u32(..rows as u32)));
    let mut expected = Vec::new();
    for (position, &id) in ids.iter().enumerate() {
        let row = |row: usize| &dense[row * cols..][..cols];
        expected.extend(row(id as usize).iter().zip(row(position)).map(|(a, b)| a + b));
    }

    let mut batch = Batch::new(true);
    batch.push(&ids, 0, &[0]);
    let mut on_device = DeviceBatch::new(backend, PAGE, PAGE)?;
    on_device.fill(backend, &batch);
    let table = backend.matrix(&weights)?;
    let mut output = backend.constant(&random_values(rng, expected.len()))?;
    backend.lookup(&table, Lookup::CopyById, &on_device, &mut output);
    backend.lookup(&table, Lookup::AddByPosition, &on_device, &mut output);
    Ok(relative_error(&backend.read(&output, expected.len()).await?, &expected))
}
