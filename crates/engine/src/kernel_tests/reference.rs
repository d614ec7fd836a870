//! Each operation as plainly as it can be written. The kernels are held to these.

use half::f16;

use crate::backend::{Epilogue, Pick};
use crate::sampling::{Draw, NO_TOKEN, gumbel};
use crate::weights::{BLOCK, Layout, Weights};

pub(super) fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

pub(super) fn dequantise(weights: &Weights) -> Vec<f32> {
    let weight = |index: usize| {
        let (block, i) = (index / BLOCK, index % BLOCK);
        let bytes = &weights.quants[block * weights.layout.quant_bytes()..];
        let scale = |at: usize| weights.scales[block * weights.layout.scale_halves() + at].to_f32();
        let nibble = || f32::from(if i < 16 { bytes[i] & 15 } else { bytes[i - 16] >> 4 });
        match weights.layout {
            Layout::Q4 => scale(0) * (nibble() - 8.0),
            Layout::Q4Offset => scale(0) * nibble() + scale(1),
            Layout::Q8 => scale(0) * f32::from(bytes[i] as i8),
            _ => f16::from_le_bytes([bytes[2 * i], bytes[2 * i + 1]]).to_f32(),
        }
    };
    (0..weights.rows * weights.cols).map(weight).collect()
}

/// What the CPU back end makes of activations before they meet quantised weights.
pub(super) fn round_to_bytes(values: &mut [f32], top: f32) {
    for block in values.chunks_mut(BLOCK) {
        let scale = block.iter().fold(0.0f32, |largest, x| largest.max(x.abs())) / top;
        if scale > 0.0 {
            block.iter_mut().for_each(|x| *x = (*x * (1.0 / scale)).round_ties_even() * scale);
        }
    }
}

pub(super) fn rms_scale(x: &[f32], eps: f32) -> f32 {
    1.0 / (dot(x, x) / x.len() as f32 + eps).sqrt()
}

/// By its Taylor series, which has nothing in common with the kernels' approximation.
fn erf(x: f64) -> f64 {
    let x = x.clamp(-4.0, 4.0);
    let terms = (1..100).scan(x, |term, n| {
        *term *= -x * x / f64::from(n);
        Some(*term / f64::from(2 * n + 1))
    });
    (x + terms.sum::<f64>()) * std::f64::consts::FRAC_2_SQRT_PI
}

pub(super) fn finish(epilogue: Epilogue, y: &[f32], before: &[f32]) -> Vec<f32> {
    let gelu = |&x: &f32| 0.5 * x * (1.0 + erf(f64::from(x) / std::f64::consts::SQRT_2) as f32);
    match epilogue {
        Epilogue::Store => y.to_vec(),
        Epilogue::Add => y.iter().zip(before).map(|(y, before)| y + before).collect(),
        Epilogue::Gelu => y.iter().map(gelu).collect(),
        Epilogue::SwiGlu => {
            y.chunks(2).map(|pair| pair[0] / (1.0 + (-pair[0]).exp()) * pair[1]).collect()
        }
    }
}

pub(super) fn layer_norm(x: &[f32], gain: &[f32], bias: &[f32], eps: f32) -> Vec<f32> {
    let mean = x.iter().sum::<f32>() / x.len() as f32;
    let centred: Vec<_> = x.iter().map(|x| x - mean).collect();
    let scale = rms_scale(&centred, eps);
    (0..x.len()).map(|i| centred[i] * scale * gain[i] + bias[i]).collect()
}

/// Turns the pairs `(i, i + half)` by `position * frequencies[i]`.
pub(super) fn rope(head: &mut [f32], position: usize, frequencies: &[f32]) {
    for (i, frequency) in frequencies.iter().enumerate() {
        let (sin, cos) = (position as f32 * frequency).sin_cos();
        let (a, b) = (head[i], head[i + frequencies.len()]);
        (head[i], head[i + frequencies.len()]) = (a * cos - b * sin, b * cos + a * sin);
    }
}

fn softmax(scores: &[f32]) -> Vec<f32> {
    let top = scores.iter().copied().fold(f32::MIN, f32::max);
    let total: f64 = scores.iter().map(|score| f64::from(score - top).exp()).sum();
    scores.iter().map(|score| (f64::from(score - top).exp() / total) as f32).collect()
}

pub(super) fn attend(query: &[f32], keys: &[&[f32]], values: &[&[f32]]) -> Vec<f32> {
    let scores: Vec<_> =
        keys.iter().map(|key| dot(query, key) / (key.len() as f32).sqrt()).collect();
    let weights = softmax(&scores);
    (0..query.len()).map(|d| values.iter().zip(&weights).map(|(v, w)| v[d] * w).sum()).collect()
}

pub(super) fn ranked(scores: &[f32], first: usize) -> Vec<Pick> {
    let picks = scores.iter().zip(first as u32..).map(|(&value, index)| Pick { index, value });
    let mut picks: Vec<_> = picks.collect();
    picks.sort_by(Pick::best_first);
    picks
}

/// Sorts, cuts the nucleus, and takes its best token after noise.
pub(super) fn sample(draw: &Draw, seen: &[u32], logits: &[f32]) -> Pick {
    let mut scores = logits.to_vec();
    for &token in &seen[draw.seen_start as usize..draw.seen_end as usize] {
        let score = &mut scores[token as usize];
        *score *= if *score > 0.0 { 1.0 / draw.penalty } else { draw.penalty };
    }
    scores.iter_mut().for_each(|score| *score *= draw.inverse_temperature);
    let probabilities = softmax(&scores);
    let mut mass = 0.0;
    let nucleus = ranked(&scores, 0).into_iter().take_while(|pick| {
        let before = mass;
        mass += probabilities[pick.index as usize];
        before <= draw.top_p
    });
    let noisy = |pick: &Pick| pick.value + gumbel(draw.key, pick.index);
    let drawn = nucleus.max_by(|a, b| noisy(a).total_cmp(&noisy(b))).map_or(0, |pick| pick.index);
    let index = if draw.forced == NO_TOKEN { drawn } else { draw.forced };
    Pick { index, value: probabilities[index as usize].ln() }
}
