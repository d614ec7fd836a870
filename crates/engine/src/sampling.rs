//! How tokens are picked, as callers state it and as kernels take it.

use bytemuck::{Pod, Zeroable};

use crate::Result;
use crate::backend::Backend;
use crate::error::require;

/// Draws in one pass, at most: each needs a row of logits.
pub(crate) const MAX_DRAWS: usize = 32;
/// Passes between two read-backs, at most. More would be wasted past the end of short answers.
pub(crate) const MAX_PASSES: usize = 4;
/// No token: nothing is forced in a [`Draw`], or a logit was not finite in a pick.
pub(crate) const NO_TOKEN: u32 = u32::MAX;
/// Below this a temperature is greedy in all but name, and its inverse would overflow.
const MIN_TEMPERATURE: f32 = 1e-6;

/// How the next token is picked. The default is greedy.
///
/// A token's log-probability is taken after the penalty and the temperature (1 when greedy),
/// and before top-p.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sampling {
    /// 0 is greedy.
    pub temperature: f32,
    /// Draws from the likeliest tokens that together hold this much probability.
    pub top_p: f32,
    /// Divides the positive logits of tokens already in the sequence, and multiplies the others.
    pub repetition_penalty: f32,
    /// With the position, decides each draw, whatever else is in the batch.
    pub seed: u64,
}

impl Default for Sampling {
    fn default() -> Self {
        Self { temperature: 0.0, top_p: 1.0, repetition_penalty: 1.0, seed: 0 }
    }
}

impl Sampling {
    /// Refuses a setting that is out of its range.
    pub fn check(&self) -> Result<()> {
        let Self { temperature, top_p, repetition_penalty: penalty, .. } = *self;
        require(temperature >= 0.0 && temperature.is_finite(), || {
            format!("the temperature must be 0 or more, not {temperature}")
        })?;
        require(top_p > 0.0 && top_p <= 1.0, || {
            format!("top-p must be above 0 and at most 1, not {top_p}")
        })?;
        require((0.01..=100.0).contains(&penalty), || {
            format!("the repetition penalty must be from 0.01 to 100, not {penalty}")
        })
    }
}

/// One pick from one row of logits. `shared/draws.wgsl` has the same struct.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct Draw {
    pub inverse_temperature: f32,
    /// 0 is greedy.
    pub top_p: f32,
    pub key: u32,
    pub forced: u32,
    pub penalty: f32,
    pub seen_start: u32,
    pub seen_end: u32,
}

/// The draws of one pass.
#[derive(Default)]
pub(crate) struct Draws {
    /// For each draw, the batch's token whose logits it takes.
    pub rows: Vec<u32>,
    pub draws: Vec<Draw>,
    /// Each draw's tokens to penalise, then blanks for those that later passes feed back.
    pub seen: Vec<u32>,
    /// Where among the step's picks these go.
    pub first_pick: usize,
}

impl Draws {
    /// Picks the token that follows `history`, or scores the `forced` one.
    pub fn push(&mut self, row: usize, sampling: &Sampling, history: &[u32], forced: Option<u32>) {
        let seen_start = self.seen.len() as u32;
        let mut seen_end = seen_start;
        if sampling.repetition_penalty != 1.0 {
            let mut seen = history.to_vec();
            seen.sort_unstable();
            seen.dedup();
            seen_end += seen.len() as u32;
            self.seen.extend(seen.into_iter().chain([NO_TOKEN; MAX_PASSES - 1]));
        }
        let greedy = sampling.temperature < MIN_TEMPERATURE;
        self.rows.push(row as u32);
        self.draws.push(Draw {
            inverse_temperature: if greedy { 1.0 } else { sampling.temperature.recip() },
            top_p: if greedy { 0.0 } else { sampling.top_p },
            key: draw_key(sampling.seed, history.len()),
            forced: forced.unwrap_or(NO_TOKEN),
            penalty: sampling.repetition_penalty,
            seen_start,
            seen_end,
        });
    }

    /// Picks the token at `position`, the one after `previous`'s. Its penalties stay on the device.
    pub fn push_after(&mut self, previous: &Draw, seed: u64, position: usize) {
        let seen_end = previous.seen_end + u32::from(previous.penalty != 1.0);
        self.rows.push(self.draws.len() as u32);
        self.draws.push(Draw { key: draw_key(seed, position), seen_end, ..*previous });
    }
}

fn draw_key(seed: u64, position: usize) -> u32 {
    let words = [seed as u32, (seed >> 32) as u32, position as u32];
    words.into_iter().fold(0x9e37_79b9, |key, word| mix_bits(key ^ word))
}

/// [`Draws`] in a back end's buffers, which are made once and refilled.
pub(crate) struct DeviceDraws<B: Backend> {
    pub rows: B::Buffer,
    pub draws: B::Buffer,
    pub seen: B::Buffer,
    /// Only the first `vocab` of a row's `stride` logits may be picked.
    pub vocab: usize,
    pub stride: usize,
    pub count: usize,
    pub first_pick: usize,
}

impl<B: Backend> DeviceDraws<B> {
    pub fn new(backend: &B, context: usize, vocab: usize, stride: usize) -> Result<Self> {
        Ok(Self {
            rows: backend.zeros(MAX_DRAWS)?,
            draws: backend.zeros(MAX_DRAWS * size_of::<Draw>() / 4)?,
            seen: backend.zeros(MAX_DRAWS * (context + MAX_PASSES))?,
            vocab,
            stride,
            count: 0,
            first_pick: 0,
        })
    }

    pub fn fill(&mut self, backend: &B, draws: &Draws) {
        backend.write(&mut self.rows, &draws.rows);
        backend.write(&mut self.draws, &draws.draws);
        backend.write(&mut self.seen, &draws.seen);
        (self.count, self.first_pick) = (draws.draws.len(), draws.first_pick);
    }
}

/// MurmurHash3's finaliser.
fn mix_bits(x: u32) -> u32 {
    let x = (x ^ (x >> 16)).wrapping_mul(0x85eb_ca6b);
    let x = (x ^ (x >> 13)).wrapping_mul(0xc2b2_ae35);
    x ^ (x >> 16)
}

/// No [`gumbel`] is larger.
pub(crate) const MAX_GUMBEL: f32 = 16.7;

/// The noise that a draw adds to a token's score. Both back ends add the same.
pub(crate) fn gumbel(key: u32, token: u32) -> f32 {
    let uniform = ((mix_bits(key ^ mix_bits(token)) >> 9) as f32 + 0.5) / 8_388_608.0;
    -(-(-uniform).ln_1p()).ln()
}
