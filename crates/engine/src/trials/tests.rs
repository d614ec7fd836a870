//! Every kernel, on every instruction set and in both GPU shapes, at tile edges and random sizes.

use pollster::block_on;

use super::*;
use crate::backend::Pick;
use crate::cpu::Cpu;
use crate::gpu::Gpu;
use crate::sampling::{DeviceDraws, Draws, NO_TOKEN};
use crate::{KernelShape, Sampling};

#[track_caller]
fn passes(trial: impl Future<Output = Result<f32>>, what: impl std::fmt::Debug) {
    let error = block_on(trial).unwrap();
    assert!(error <= TOLERANCE, "{what:?} is off by {error}");
}

fn around(edges: &[usize]) -> impl Iterator<Item = usize> {
    edges.iter().flat_map(|&edge| [edge - 1, edge, edge + 1])
}

fn random_linear(rng: &mut Rng, layout: Layout) -> LinearTrial {
    LinearTrial {
        layout,
        rows: 32 * rng.usize(1..6),
        cols: 32 * rng.usize(1..8),
        tokens: rng.usize(1..40),
        then: rng.choice([Then::Store, Then::Add, Then::Gelu, Then::SwiGlu]).unwrap(),
        normed: rng.bool(),
        biased: rng.bool(),
        rank: 32 * rng.usize(..3),
    }
}

fn linear_layers(backend: &impl Backend, rng: &mut Rng) {
    for &layout in Layout::ALL {
        let mut trials: Vec<_> = (0..12).map(|_| random_linear(rng, layout)).collect();
        for tokens in around(&[2, 4, 16, 32, 64]) {
            trials.push(LinearTrial { tokens, ..random_linear(rng, layout) });
        }
        for (blocks, tokens) in around(&[32, 64]).flat_map(|blocks| [(blocks, 1), (blocks, 6)]) {
            trials.push(LinearTrial { cols: 32 * blocks, tokens, ..random_linear(rng, layout) });
        }
        // Several tasks of rows, and several passes of tokens.
        trials.push(LinearTrial { rows: 4128, tokens: 1, ..random_linear(rng, layout) });
        trials.push(LinearTrial { rows: 32, cols: 8192, tokens: 61, ..random_linear(rng, layout) });
        for trial in trials {
            passes(trial.run(backend, rng), trial);
        }
    }
}

fn lookups(backend: &impl Backend, rng: &mut Rng) {
    for &layout in Layout::ALL {
        for blocks in around(&[2, 32]) {
            let (rows, cols) = (32 * rng.usize(1..5), 32 * blocks);
            passes(linear::lookup(backend, rng, layout, rows, cols), (layout, rows, cols));
        }
    }
}

fn attention(backend: &impl Backend, rng: &mut Rng) {
    let mut trials = Vec::new();
    let narrow = Heads { query: 2, kv: 1, dim: 16 };
    for keys in around(&[2, 16, 32, 64, 128, 2048]) {
        let runs = vec![(keys - 1, 1), (keys.saturating_sub(18), keys.min(18))];
        trials.push(AttentionTrial { heads: narrow, runs, causal: true });
    }
    for (tokens, causal) in around(&[2, 16, 32]).flat_map(|n| [(n, true), (n, false)]) {
        trials.push(AttentionTrial { heads: narrow, runs: vec![(0, tokens)], causal });
    }
    trials.push(AttentionTrial { heads: narrow, runs: vec![(5, 1); 32], causal: true });
    for dim in (16..=128).step_by(16).flat_map(|dim| [dim; 3]) {
        let kv = rng.usize(1..4);
        let heads = Heads { query: kv * rng.usize(1..7), kv, dim };
        let causal = rng.u8(..4) > 0;
        let runs = (0..rng.usize(1..4))
            .map(|_| {
                (
                    if causal { rng.usize(..150) } else { 0 },
                    if rng.bool() { 1 } else { rng.usize(2..40) },
                )
            })
            .collect();
        trials.push(AttentionTrial { heads, runs, causal });
    }
    for trial in trials {
        passes(trial.run(backend, rng), &trial);
    }
}

fn layer_norms(backend: &impl Backend, rng: &mut Rng) {
    for width in around(&[2, 4, 12, 32]).map(|blocks| 32 * blocks) {
        let tokens = rng.usize(1..20);
        passes(rows::layer_norm(backend, rng, width, tokens), (width, tokens));
    }
}

fn sampling(backend: &impl Backend, rng: &mut Rng) {
    let random: Vec<_> = (0..6).map(|_| rng.usize(1..3000)).collect();
    for vocab in around(&[2, 8, 256, 512]).chain(random) {
        passes(rows::sample(backend, rng, vocab, 32), vocab);
    }
    passes(rows::sample(backend, rng, 151_665, 5), "Qwen's vocabulary");
}

fn shortlists(backend: &impl Backend, rng: &mut Rng) {
    let random: Vec<_> = (0..4).map(|_| rng.usize(1..3000)).collect();
    for count in around(&[2, 256, 512, 1024]).chain(random) {
        for k in [1, rng.usize(2..256), 256] {
            passes(rows::shortlist(backend, rng, count, k), (count, k));
        }
    }
}

fn picks(backend: &impl Backend, logits: &[f32], draws: &Draws) -> Vec<Pick> {
    let mut on_device = DeviceDraws::new(backend, 1).unwrap();
    on_device.fill(backend, draws);
    let count = on_device.count;
    let mut rows = backend.constant(&logits.repeat(count)).unwrap();
    let mut picks = backend.zeros(2 * count).unwrap();
    backend.sample(&on_device, &mut rows, logits.len(), logits.len(), &mut picks);
    block_on(backend.read(&picks, count)).unwrap()
}

fn draw_frequencies(backend: &impl Backend, _: &mut Rng) {
    let logits = [0.1f32, 0.5, 0.15, 0.25].map(f32::ln);
    let mut counts = [0; 4];
    for seed in 0..100 {
        let mut draws = Draws::default();
        let sampling = Sampling { temperature: 1.0, top_p: 0.8, seed, ..Default::default() };
        (0..32).for_each(|position| draws.push(0, &sampling, &vec![0; position], None));
        picks(backend, &logits, &draws).iter().for_each(|pick| counts[pick.index as usize] += 1);
    }
    assert_eq!(counts[0], 0, "the least likely token is outside the nucleus");
    for (count, share) in counts.into_iter().zip([0.0, 0.5, 0.15, 0.25]) {
        assert!((f64::from(count) / 3200.0 - share / 0.9).abs() < 0.03, "{counts:?}");
    }
}

fn broken_logits(backend: &impl Backend, _: &mut Rng) {
    for (broken, temperature) in [(f32::NAN, 0.0), (f32::NAN, 1.0), (f32::INFINITY, 1.0)] {
        let mut draws = Draws::default();
        draws.push(0, &Sampling { temperature, top_p: 0.5, ..Default::default() }, &[], None);
        assert_eq!(picks(backend, &[1.0, broken, 2.0], &draws)[0].index, NO_TOKEN);
    }
}

fn whole_self_test(backend: &impl Backend, _: &mut Rng) {
    let checks = block_on(self_test(backend)).unwrap();
    assert!(checks.len() > 20 && checks.iter().all(|check| check.passed), "{checks:#?}");
}

fn gpu(shape: KernelShape) -> Gpu {
    block_on(Gpu::open(Some(shape), false)).expect("scripts/test provides an adapter").0
}

macro_rules! on_every_backend {
    ($($name:ident: $check:ident,)*) => {
        mod on_cpu {
            use super::*;
            $(#[test]
            fn $name() {
                for cpu in Cpu::all() {
                    println!("{}", cpu.info());
                    $check(&cpu, &mut Rng::with_seed(1));
                }
            })*
        }
        mod on_gpu {
            use super::*;
            $(#[test]
            fn $name() {
                $check(&gpu(KernelShape::Hardware), &mut Rng::with_seed(2));
            })*
        }
    };
}

on_every_backend! {
    linear_layers_match_the_reference: linear_layers,
    lookups_match_the_reference: lookups,
    attention_matches_the_reference: attention,
    layer_norms_match_the_reference: layer_norms,
    sampling_matches_the_reference: sampling,
    shortlists_match_the_reference: shortlists,
    draws_follow_the_nucleus_distribution: draw_frequencies,
    a_logit_that_is_not_finite_gives_no_token: broken_logits,
    the_self_test_passes: whole_self_test,
}

#[test]
fn software_linear_layers_on_gpu_match_the_reference() {
    linear_layers(&gpu(KernelShape::Software), &mut Rng::with_seed(3));
}

#[test]
fn matrices_split_over_bindings_on_gpu_match_the_reference() {
    let rng = &mut Rng::with_seed(4);
    for shape in [KernelShape::Hardware, KernelShape::Software] {
        let gpu = gpu(shape);
        gpu.split_at(1);
        lookups(&gpu, rng);
        for (&layout, tokens) in Layout::ALL.iter().flat_map(|layout| [(layout, 1), (layout, 9)]) {
            let trial = LinearTrial { rows: 160, tokens, rank: 0, ..random_linear(rng, layout) };
            passes(trial.run(&gpu, rng), trial);
        }
    }
}
