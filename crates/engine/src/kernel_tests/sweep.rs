//! The thorough test: every operation at random sizes, and on either side of each tile's edge.

use fastrand::Rng;

use super::attention::AttentionCase;
use super::linear::{self, LinearCase};
use super::{KernelCheck, rows};
use crate::Result;
use crate::backend::{Backend, Epilogue, Heads};
use crate::weights::Layout;

pub(super) type Checks = Result<Vec<KernelCheck>>;

pub(crate) async fn sweep<B: Backend>(backend: &B, seed: u64) -> Checks {
    let rng = &mut Rng::with_seed(seed);
    let mut checks = linear_layers(backend, rng).await?;
    checks.extend(lookups(backend, rng).await?);
    checks.extend(attention(backend, rng).await?);
    checks.extend(row_operations(backend, rng).await?);
    Ok(checks)
}

fn around(edges: &[usize]) -> impl Iterator<Item = usize> {
    edges.iter().flat_map(|&edge| [edge - 1, edge, edge + 1])
}

pub(super) fn random_linear(rng: &mut Rng, layout: Layout) -> LinearCase {
    LinearCase {
        layout,
        rows: 32 * rng.usize(1..6),
        cols: 32 * rng.usize(1..8),
        tokens: rng.usize(1..40),
        epilogue: [Epilogue::Store, Epilogue::Add, Epilogue::Gelu, Epilogue::SwiGlu]
            [rng.u8(..4) as usize],
        normed: rng.bool(),
        biased: rng.bool(),
        rank: 32 * rng.usize(..3),
        coarse: rng.bool(),
    }
}

pub(super) async fn linear_layers(backend: &impl Backend, rng: &mut Rng) -> Checks {
    let mut checks = Vec::new();
    for &layout in Layout::ALL {
        let mut cases: Vec<_> = (0..12).map(|_| random_linear(rng, layout)).collect();
        for tokens in around(&[2, 4, 8, 16, 32, 64]) {
            cases.push(LinearCase { tokens, ..random_linear(rng, layout) });
        }
        for (blocks, tokens) in around(&[32, 64]).flat_map(|blocks| [(blocks, 1), (blocks, 10)]) {
            cases.push(LinearCase { cols: 32 * blocks, tokens, ..random_linear(rng, layout) });
        }
        // A mat-vec's two shapes meet here.
        for rows in [2528, 2560] {
            cases.push(LinearCase { rows, cols: 32 * 33, tokens: 1, ..random_linear(rng, layout) });
        }
        cases.push(LinearCase { rows: 288, tokens: 33, ..random_linear(rng, layout) });
        // Several tasks of rows, and several passes of tokens.
        cases.push(LinearCase { rows: 4128, tokens: 1, ..random_linear(rng, layout) });
        cases.push(LinearCase { rows: 32, cols: 8192, tokens: 61, ..random_linear(rng, layout) });
        for case in cases {
            checks.push(KernelCheck::new(format!("{case:?}"), case.run(backend, rng).await?));
        }
    }
    Ok(checks)
}

pub(super) async fn lookups(backend: &impl Backend, rng: &mut Rng) -> Checks {
    let mut checks = Vec::new();
    for &layout in Layout::ALL {
        for blocks in around(&[2, 32]) {
            let (rows, cols) = (32 * rng.usize(1..5), 32 * blocks);
            let error = linear::lookup(backend, rng, layout, rows, cols).await?;
            checks.push(KernelCheck::new(format!("lookup {:?}", (layout, rows, cols)), error));
        }
    }
    Ok(checks)
}

pub(super) async fn attention(backend: &impl Backend, rng: &mut Rng) -> Checks {
    let mut checks = Vec::new();
    let mut cases = Vec::new();
    let narrow = Heads { query: 2, kv: 1, dim: 16 };
    for keys in around(&[2, 16, 32, 64, 128, 2048]) {
        let runs = vec![(keys - 1, 1), (keys.saturating_sub(18), keys.min(18))];
        cases.push(AttentionCase::new(narrow, runs));
    }
    for tokens in around(&[2, 16, 32]) {
        for (causal, rope) in [(true, true), (true, false), (false, false)] {
            cases.push(AttentionCase { heads: narrow, runs: vec![(0, tokens)], causal, rope });
        }
    }
    cases.push(AttentionCase::new(narrow, vec![(5, 1); 32]));
    for dim in (16..=128).step_by(16).flat_map(|dim| [dim; 3]) {
        let kv = rng.usize(1..4);
        let heads = Heads { query: kv * rng.usize(1..7), kv, dim };
        let causal = rng.u8(..4) > 0;
        let mut runs = Vec::new();
        for _ in 0..rng.usize(1..4) {
            let cached = if causal { rng.usize(..150) } else { 0 };
            runs.push((cached, if rng.bool() { 1 } else { rng.usize(2..40) }));
        }
        cases.push(AttentionCase { heads, runs, causal, rope: causal && rng.bool() });
    }
    for case in cases {
        checks.push(KernelCheck::new(format!("{case:?}"), case.run(backend, rng).await?));
    }
    Ok(checks)
}

pub(super) async fn row_operations(backend: &impl Backend, rng: &mut Rng) -> Checks {
    let mut checks = Vec::new();
    for width in around(&[2, 4, 12, 32]).map(|blocks| 32 * blocks) {
        let tokens = rng.usize(1..20);
        let error = rows::layer_norm(backend, rng, width, tokens).await?;
        checks.push(KernelCheck::new(format!("layer_norm {:?}", (width, tokens)), error));
    }
    for (query, dim) in around(&[2, 30, 62]).zip((16..=128).step_by(16).cycle()) {
        let (heads, tokens) = (Heads { query, kv: 2, dim }, rng.usize(1..20));
        let error = rows::qk_norm(backend, rng, heads, tokens).await?;
        checks.push(KernelCheck::new(format!("qk_norm {:?}", (heads, tokens)), error));
    }
    let random: Vec<_> = (0..6).map(|_| rng.usize(1..3000)).collect();
    for vocab in around(&[2, 8, 256, 512]).chain(random) {
        let error = rows::sample(backend, rng, vocab, 32).await?;
        checks.push(KernelCheck::new(format!("sample {vocab}"), error));
    }
    let error = rows::sample(backend, rng, 151_665, 5).await?;
    checks.push(KernelCheck::new("sample Qwen's vocabulary".into(), error));
    for history in around(&[2, 64, 256]) {
        let count = rng.usize(1..=32);
        let error = rows::feed(backend, rng, history, count).await?;
        checks.push(KernelCheck::new(format!("feed {:?}", (history, count)), error));
    }
    let random: Vec<_> = (0..4).map(|_| rng.usize(1..3000)).collect();
    for count in around(&[2, 256, 512, 1024]).chain(random) {
        for k in [1, rng.usize(2..256), 256] {
            let error = rows::shortlist(backend, rng, count, k).await?;
            checks.push(KernelCheck::new(format!("shortlist {:?}", (count, k)), error));
        }
    }
    Ok(checks)
}
