//! Random weights in a real model's shape, made on demand, for timing and checking the engine.
//!
//! They are drawn straight in their stored type, with arithmetic that is the same on every
//! platform. Projections keep activations near unit size, so every layer shows in the logits.

use fastrand::Rng;
use half::f16;

use crate::checkpoint::{Checkpoint, Entry, Origin};
use crate::config::{Config, DecoderConfig};
use crate::error::{InFile, Result};
use crate::layout::{Kind, TensorSpec, tensor_specs};
use crate::tensor::{Dtype, encode};
use crate::tokenizer::{Tokenizer, Vocabulary};

const EMBEDDING_SPREAD: f32 = 0.1;

impl Checkpoint {
    /// A decoder with random weights of type `dtype`, the same for the same seed and type.
    ///
    /// Its tokenizer has ChatML's tokens, a token for each byte, and made-up words up to `vocab`.
    pub fn synthetic(config: DecoderConfig, dtype: Dtype, seed: u64) -> Result<Self> {
        config.validate()?;
        dtype.check_writable()?;
        let name = format!("synthetic {}", config.architecture);
        let config = Config::Decoder(config);
        let tokenizer = Tokenizer::new(&name, Vocabulary::synthetic(config.vocab()), &config);
        let tokenizer = tokenizer.in_file(&name)?;
        let mut seeds = Rng::with_seed(seed);
        let entry = |spec: TensorSpec| {
            let random = RandomTensor::for_spec(&spec, seeds.u64(..));
            let stored = spec.dtype_under(dtype);
            Entry::new(spec, stored, Origin::Random(random))
        };
        let entries = tensor_specs(&config).into_iter().map(entry).collect();
        Ok(Self {
            name,
            config,
            tokenizer: tokenizer.into(),
            entries,
            merged: None,
            provenance: None,
        })
    }
}

#[derive(Clone, Copy)]
pub(crate) struct RandomTensor {
    seed: u64,
    mean: f32,
    /// The standard deviation.
    spread: f32,
    /// Whether a few rows are much longer than the rest. As the output head, they give the best
    /// token a clear lead, so that rounding seldom changes it.
    long_tailed: bool,
}

impl RandomTensor {
    pub fn centred(seed: u64, spread: f32) -> Self {
        Self { seed, mean: 0.0, spread, long_tailed: false }
    }

    fn for_spec(spec: &TensorSpec, seed: u64) -> Self {
        let unit_gain = 1.0 / (spec.cols as f32).sqrt();
        let centred = |spread| Self::centred(seed, spread);
        match spec.kind {
            // Mixed signs stop a tied head from simply echoing the last token.
            _ if spec.name == "output_norm.weight" => centred(unit_gain / EMBEDDING_SPREAD),
            Kind::Norm => Self { mean: 1.0, ..centred(0.1) },
            Kind::Bias | Kind::SmallTable => centred(0.1),
            Kind::Head => Self { long_tailed: true, ..centred(EMBEDDING_SPREAD) },
            Kind::Matrix if spec.name == "token_embd.weight" => centred(0.5),
            // At full strength, attention's averages make all positions alike in a deep model.
            Kind::Matrix if spec.name.ends_with("attn_output.weight") => centred(0.5 * unit_gain),
            Kind::Matrix => centred(unit_gain),
        }
    }

    /// The bytes of `count` rows from `first` on. Each row has its own stream of draws.
    pub fn rows(&self, dtype: Dtype, cols: usize, first: usize, count: usize) -> Vec<u8> {
        let row_bytes = dtype.row_bytes(cols);
        let mut data = vec![0; count * row_bytes];
        for (row, out) in (first as u64..).zip(data.chunks_exact_mut(row_bytes)) {
            let mut rng = Rng::with_seed(Rng::with_seed(self.seed.wrapping_add(row)).u64(..));
            let spread = if self.long_tailed {
                self.spread / unit_draw(&mut rng).max(5e-5).sqrt().sqrt()
            } else {
                self.spread
            };
            if dtype.is_quantised() {
                fill_blocks(dtype, spread, &mut rng, out);
            } else {
                let draw = |_| self.mean + spread * 12f32.sqrt() * (unit_draw(&mut rng) - 0.5);
                encode(dtype, &(0..cols).map(draw).collect::<Vec<_>>(), out);
            }
        }
        data
    }
}

/// Uniform in `0.0..1.0`.
fn unit_draw(rng: &mut Rng) -> f32 {
    (rng.u64(..) >> 40) as f32 / (1 << 24) as f32
}

/// Random Q4_0 or Q8_0 blocks: any bytes will do, once the scales are set.
fn fill_blocks(dtype: Dtype, spread: f32, rng: &mut Rng, out: &mut [u8]) {
    rng.fill(out);
    let quant_spread = if dtype == Dtype::Q4_0 { 4.64 } else { 73.9 };
    let [_, high] = f16::from_f32(spread / quant_spread).to_le_bytes();
    for block in out.chunks_exact_mut(dtype.block_bytes()) {
        // The scale keeps a random sign, which cancels Q4_0's lean to the negative, and random
        // low bits, so that a kernel that reads the wrong block's scale is caught.
        block[1] = high | (block[1] & 0x80);
        if dtype == Dtype::Q8_0 {
            // Quantisers never write -128, and kernels may rely on that.
            block[2..].iter_mut().for_each(|quant| *quant |= 1);
        }
    }
}
