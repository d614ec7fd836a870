//! Tests of the operations that work along one row: the norms, sampling and selection.

use fastrand::Rng;

use super::{random_values, reference, relative_error};
use crate::backend::{Backend, Heads, LayerNorm, Pick, SHORTLIST_GROUP};
use crate::batch::{Batch, DeviceBatch, PAGE, Token};
use crate::sampling::{DeviceDraws, Draws};
use crate::weights::padded;
use crate::{Result, Sampling};

/// Any wrong index fails.
fn pick_error(got: &[Pick], expected: &[Pick]) -> f32 {
    let values = |picks: &[Pick]| picks.iter().map(|pick| pick.value).collect::<Vec<_>>();
    let same = got.iter().zip(expected).all(|(a, b)| a.index == b.index);
    // The 1 keeps the log-probability of a sure thing from being judged relative to 0.
    let error =
        relative_error(&[values(got), vec![1.0]].concat(), &[values(expected), vec![1.0]].concat());
    if same { error } else { f32::MAX }
}

pub(super) async fn layer_norm<B: Backend>(
    backend: &B,
    rng: &mut Rng,
    width: usize,
    tokens: usize,
) -> Result<f32> {
    let eps = 1e-12;
    let [values, gain, bias] = [tokens * width, width, width].map(|len| random_values(rng, len));
    let values: Vec<_> = values.iter().map(|value| value + 3.0).collect();
    let expected: Vec<_> =
        values.chunks(width).flat_map(|x| reference::layer_norm(x, &gain, &bias, eps)).collect();
    let norm =
        LayerNorm { gain: backend.constant(&gain)?, bias: backend.constant(&bias)?, width, eps };
    let mut values = backend.constant(&values)?;
    backend.layer_norm(&norm, &mut values, tokens);
    Ok(relative_error(&backend.read(&values, expected.len()).await?, &expected))
}

/// Values, and the row after the last token, must stay as they are.
pub(super) async fn qk_norm<B: Backend>(
    backend: &B,
    rng: &mut Rng,
    heads: Heads,
    tokens: usize,
) -> Result<f32> {
    // Large enough that leaving it out would show.
    let eps = 0.01;
    let [qkv, gains] =
        [(tokens + 1) * heads.qkv_width(), 2 * heads.dim].map(|len| random_values(rng, len));
    let mut expected = qkv.clone();
    for row in expected.chunks_mut(heads.qkv_width()).take(tokens) {
        for (index, head) in row.chunks_mut(heads.dim).take(heads.query + heads.kv).enumerate() {
            let gain = &gains[if index < heads.query { 0 } else { heads.dim }..];
            let scale = reference::rms_scale(head, eps);
            head.iter_mut().zip(gain).for_each(|(x, gain)| *x *= scale * gain);
        }
    }
    let (mut qkv, gains) = (backend.constant(&qkv)?, backend.constant(&gains)?);
    backend.qk_norm(heads, &gains, eps, &mut qkv, tokens);
    Ok(relative_error(&backend.read(&qkv, expected.len()).await?, &expected))
}

/// Gathers `count` random rows of logits, and draws from each in another way.
pub(super) async fn sample<B: Backend>(
    backend: &B,
    rng: &mut Rng,
    vocab: usize,
    count: usize,
) -> Result<f32> {
    let stride = padded(vocab);
    let mut logits: Vec<_> = random_values(rng, count * stride).iter().map(|x| x * 5.0).collect();
    // Padding past the vocabulary would win if it were looked at.
    logits.chunks_mut(stride).for_each(|row| row[vocab..].fill(99.0));
    let mut draws = Draws::default();
    for index in 0..count {
        let (temperature, top_p) = [(0.0, 1.0), (1.0, 1.0), (0.7, 0.9), (1.5, 0.05)][index % 4];
        let repetition_penalty = if rng.bool() { 1.0 } else { 1.3 };
        let sampling = Sampling { temperature, top_p, repetition_penalty, seed: rng.u64(..) };
        let history: Vec<_> = (0..vocab.min(300)).map(|_| rng.u32(..vocab as u32)).collect();
        let forced = (index % 5 == 4).then(|| rng.u32(..vocab as u32));
        draws.push(rng.usize(..count), &sampling, &history, forced);
    }
    let expected = draws.draws.iter().zip(&draws.rows).map(|(draw, &row)| {
        reference::sample(draw, &draws.seen, &logits[row as usize * stride..][..vocab])
    });
    let expected: Vec<_> = expected.collect();

    let mut on_device = DeviceDraws::new(backend, 300, vocab, stride)?;
    on_device.fill(backend, &draws);
    let logits = backend.constant(&logits)?;
    let (mut gathered, mut picks) = (backend.zeros(count * stride)?, backend.zeros(2 * count)?);
    backend.gather(&on_device.rows, count, &logits, stride, &mut gathered);
    backend.sample(&on_device, &mut gathered, &mut picks);
    Ok(pick_error(&backend.read(&picks, count).await?, &expected))
}

/// Feeds `count` picks, in reverse, to sequences that have seen the ids below `history`.
pub(super) async fn feed<B: Backend>(
    backend: &B,
    rng: &mut Rng,
    history: usize,
    count: usize,
) -> Result<f32> {
    let history: Vec<_> = (0..history as u32).collect();
    let picks: Vec<_> = (0..count)
        .map(|_| Pick { index: rng.u32(..2 * history.len() as u32), value: 0.0 })
        .collect();
    let (mut first, mut second, mut batch) = (Draws::default(), Draws::default(), Batch::new(true));
    let mut expected_seen = Vec::new();
    for (row, (source, pick)) in picks.iter().enumerate().rev().enumerate() {
        let repetition_penalty = if row % 3 == 2 { 1.0 } else { 1.3 };
        first.push(row, &Sampling { repetition_penalty, ..Default::default() }, &history, None);
        second.push_after(&first.draws[row], 0, history.len() + 1);
        batch.push(&[source as u32], 0, &[0]);
        expected_seen.extend_from_slice(&first.seen[expected_seen.len()..]);
        if repetition_penalty != 1.0 && !history.contains(&pick.index) {
            expected_seen[first.draws[row].seen_end as usize] = pick.index;
        }
    }

    let mut tokens = DeviceBatch::new(backend, count, PAGE)?;
    let mut draws = DeviceDraws::new(backend, history.len(), 0, 0)?;
    tokens.fill(backend, &batch);
    draws.fill(backend, &first);
    draws.fill(backend, &second);
    let on_device = backend.constant(&picks)?;
    backend.feed(&on_device, &mut tokens, &mut draws);
    let fed = backend.read::<Token>(&tokens.tokens, count).await?;
    let same = fed.iter().map(|token| token.id).eq(picks.iter().rev().map(|pick| pick.index))
        && backend.read::<u32>(&draws.seen, expected_seen.len()).await? == expected_seen;
    Ok(if same { 0.0 } else { f32::MAX })
}

pub(super) async fn shortlist<B: Backend>(
    backend: &B,
    rng: &mut Rng,
    count: usize,
    k: usize,
) -> Result<f32> {
    // Few distinct scores, so that there are ties.
    let scores: Vec<_> = (0..count).map(|_| rng.i32(-100..100) as f32).collect();
    let groups = scores.chunks(SHORTLIST_GROUP).enumerate();
    let best =
        |(index, group)| reference::ranked(group, index * SHORTLIST_GROUP).into_iter().take(k);
    let expected: Vec<_> = groups.flat_map(best).collect();
    let (scores, mut picks) = (backend.constant(&scores)?, backend.zeros(2 * expected.len())?);
    backend.shortlist(&scores, count, k, &mut picks);
    Ok(pick_error(&backend.read(&picks, expected.len()).await?, &expected))
}
