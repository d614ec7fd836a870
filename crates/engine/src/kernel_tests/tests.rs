//! Every kernel, on every instruction set and in both GPU shapes, at tile edges and random sizes.

use pollster::block_on;

use super::sweep::{self, Checks, random_linear};
use super::*;
use crate::backend::Pick;
use crate::cpu::Cpu;
use crate::gpu::Gpu;
use crate::sampling::{DeviceDraws, Draws, NO_TOKEN};
use crate::{KernelShape, Sampling};

fn all_pass(checks: &[KernelCheck]) {
    let failed: Vec<_> = checks.iter().filter(|check| !check.passed).collect();
    assert!(!checks.is_empty() && failed.is_empty(), "{failed:#?}");
}

fn sweeps<B>(backend: &B, seed: u64, part: impl AsyncFn(&B, &mut Rng) -> Checks) {
    all_pass(&block_on(part(backend, &mut Rng::with_seed(seed))).unwrap());
}

fn picks(backend: &impl Backend, logits: &[f32], draws: &Draws) -> Vec<Pick> {
    let mut on_device = DeviceDraws::new(backend, 1, logits.len(), logits.len()).unwrap();
    on_device.fill(backend, draws);
    let count = on_device.count;
    let mut rows = backend.constant(&logits.repeat(count)).unwrap();
    let mut picks = backend.zeros(2 * count).unwrap();
    backend.sample(&on_device, &mut rows, &mut picks);
    block_on(backend.read(&picks, count)).unwrap()
}

fn draw_frequencies(backend: &impl Backend) {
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

fn broken_logits(backend: &impl Backend) {
    for (broken, temperature) in [(f32::NAN, 0.0), (f32::NAN, 1.0), (f32::INFINITY, 1.0)] {
        let mut draws = Draws::default();
        draws.push(0, &Sampling { temperature, top_p: 0.5, ..Default::default() }, &[], None);
        assert_eq!(picks(backend, &[1.0, broken, 2.0], &draws)[0].index, NO_TOKEN);
    }
}

/// Their products are far over a half's 65,504.
fn huge_queries_and_keys(backend: &impl Backend) {
    let heads = Heads { query: 2, kv: 1, dim: 128 };
    let case = AttentionCase::new(heads, vec![(3, 20), (70, 1)]);
    let error = block_on(case.run_scaled(backend, &mut Rng::with_seed(9), 128.0)).unwrap();
    assert!(error <= TOLERANCE, "{error}");
}

/// A test of a normed layer has such a channel.
fn huge_residual_channel(backend: &impl Backend) {
    let rng = &mut Rng::with_seed(10);
    for tokens in [1, 9] {
        let case = LinearCase { normed: true, tokens, ..random_linear(rng, Layout::F16) };
        assert!(block_on(case.run(backend, rng)).unwrap() <= TOLERANCE, "{case:?}");
    }
}

fn gpu(shape: KernelShape) -> Gpu {
    block_on(crate::gpu::open(Some(shape), false)).expect("scripts/test provides an adapter").0
}

macro_rules! on_every_backend {
    ($($name:ident: |$backend:ident| $check:expr,)*) => {
        mod on_cpu {
            use super::*;
            $(#[test]
            fn $name() {
                for $backend in &Cpu::all() {
                    println!("{}", $backend.info());
                    $check;
                }
            })*
        }
        mod on_gpu {
            use super::*;
            $(#[test]
            fn $name() {
                let $backend = &gpu(KernelShape::Hardware);
                $check;
            })*
        }
    };
}

on_every_backend! {
    linear_layers_match_the_reference: |b| sweeps(b, 1, sweep::linear_layers),
    lookups_match_the_reference: |b| sweeps(b, 2, sweep::lookups),
    attention_matches_the_reference: |b| sweeps(b, 3, sweep::attention),
    row_operations_match_the_reference: |b| sweeps(b, 4, sweep::row_operations),
    draws_follow_the_nucleus_distribution: |b| draw_frequencies(b),
    a_logit_that_is_not_finite_gives_no_token: |b| broken_logits(b),
    queries_and_keys_near_300_do_not_overflow: |b| huge_queries_and_keys(b),
    a_residual_channel_of_800_does_not_overflow_the_norm: |b| huge_residual_channel(b),
    the_self_test_passes: |b| all_pass(&block_on(self_test(b)).unwrap()),
}

#[test]
fn avx_512_gives_the_bits_of_avx2() {
    let rng = &mut Rng::with_seed(8);
    let mut cpus = Cpu::all();
    cpus.retain(|cpu| cpu.info().to_string().contains("AVX"));
    for &layout in Layout::ALL.iter().cycle().take(24) {
        let (case, seed) =
            (LinearCase { coarse: false, ..random_linear(rng, layout) }, rng.u64(..));
        let outputs = |cpu| block_on(case.outputs(cpu, &mut Rng::with_seed(seed))).unwrap();
        assert!(cpus.windows(2).all(|pair| outputs(&pair[0]) == outputs(&pair[1])), "{case:?}");
    }
}

#[test]
fn software_linear_layers_on_gpu_match_the_reference() {
    sweeps(&gpu(KernelShape::Software), 5, sweep::linear_layers);
}

#[test]
fn matrices_split_over_bindings_on_gpu_match_the_reference() {
    let rng = &mut Rng::with_seed(6);
    for shape in [KernelShape::Hardware, KernelShape::Software] {
        let gpu = gpu(shape);
        gpu.split_at(1);
        sweeps(&gpu, 7, sweep::lookups);
        for (&layout, tokens) in Layout::ALL.iter().flat_map(|layout| [(layout, 1), (layout, 9)]) {
            let case = LinearCase { rows: 160, tokens, rank: 0, ..random_linear(rng, layout) };
            assert!(block_on(case.run(&gpu, rng)).unwrap() <= TOLERANCE, "{case:?}");
        }
    }
}

#[test]
fn a_refused_gpu_command_is_an_error_and_not_a_result() {
    let gpu = gpu(KernelShape::Hardware);
    let mut short = gpu.zeros(16).unwrap();
    gpu.write(&mut short, &[0u32; 64]);
    assert!(matches!(block_on(gpu.read::<u32>(&short, 1)), Err(crate::Error::Gpu(_))));
    assert!(block_on(gpu.wait()).is_err(), "it stays failed");
}
