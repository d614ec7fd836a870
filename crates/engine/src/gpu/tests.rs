//! What makes the hardware kernels fast, as far as it can be counted.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use hopscotch_model::{Checkpoint, DecoderConfig, Preset};
use hopscotch_shaders::Layout;
use pollster::block_on;

use super::launch::{FULL_GPU, MAX_SUBMIT_WORK};
use super::*;
use crate::backend::Epilogue;
use crate::batch::PAGE;
use crate::{Decoder, DecoderOptions, Request};

const THREADS: usize = 128;
const WARP: usize = 32;
/// Room in the log for each thread.
const ENTRIES: usize = 160;
const BLOCKS: usize = 64;

/// Runs a linear layer whose kernel logs `value` on entering `function`. Gives each thread's log.
fn probe(layout: Layout, rows: usize, tokens: usize, function: &str, value: &str) -> Vec<Vec<u32>> {
    let gpu = block_on(open(Some(KernelShape::Hardware), false)).unwrap().0;
    let Launch { kernel, groups: [across, down, splits], .. } =
        launch::linear(gpu.shape, layout, [rows, BLOCKS], tokens);
    let prefixed = |source: String, function: &str, code: String| {
        let start = source.find(&format!("fn {function}(")).unwrap();
        let body = start + source[start..].find('{').unwrap() + 1;
        format!("{}{code}{}", &source[..body], &source[body..])
    };
    // The log lies in the buffer that the kernel writes, after what it writes there.
    let (start, threads) = (splits * tokens * (rows + 4) / 2, across * down * splits * THREADS);
    let thread =
        format!("((group.z * {down}u + group.y) * {across}u + group.x) * {THREADS}u + thread");
    let source = kernel.source() + "var<private> entry: u32;";
    let source = prefixed(source, "main", format!("entry = {start}u + ({thread}) * {ENTRIES}u;"));
    let source =
        prefixed(source, function, format!("output[entry] = vec2(1.0, f32({value})); entry++;"));
    gpu.context.commands.borrow_mut().substitute(&gpu.context.memory, kernel, &source, (7, 1));

    let weights = gpu.matrix(&Weights::zeros(layout, rows, BLOCKS * BLOCK).unwrap()).unwrap();
    let input = gpu.zeros(tokens * BLOCKS * BLOCK).unwrap();
    let pairs = start + threads * ENTRIES;
    let mut output = gpu.zeros(2 * pairs).unwrap();
    gpu.linear(&Linear::new(&weights, Epilogue::Store), &input, tokens, &mut output);
    let output: Vec<[f32; 2]> =
        block_on(gpu.read(if splits > 1 { &gpu.partials } else { &output }, pairs)).unwrap();
    let written = |log: &[[f32; 2]]| {
        log.iter().take_while(|[used, _]| *used == 1.0).map(|&[_, value]| value as u32).collect()
    };
    output[start..].chunks(ENTRIES).map(written).collect()
}

#[test]
fn weights_are_fetched_once_in_16_byte_pieces_that_fill_whole_cache_lines() {
    for &layout in Layout::ALL {
        let pieces = layout.quant_bytes() / 16;
        // A mat-vec's thread asks for all of a block at once, and a mat-mul's for a whole line.
        for (rows, tokens, burst) in [(64, 1, pieces), (16 * FULL_GPU, 1, pieces), (128, 32, 4)] {
            let logs = probe(layout, rows, tokens, "fetch", "at");
            let mut all = logs.concat();
            all.sort_unstable();
            assert!(all.into_iter().eq(0..(rows * BLOCKS * pieces) as u32), "{layout:?}, {rows}");
            for warp in logs.chunks(WARP) {
                let mut lines = BTreeMap::<_, BTreeSet<_>>::new();
                for (turn, &at) in warp.iter().flat_map(|log| log.iter().enumerate()) {
                    lines.entry((turn / burst, at / 4)).or_default().insert(at);
                }
                assert!(lines.values().all(|line| line.len() == 4), "{layout:?}, {rows}");
            }
        }
    }
}

#[test]
fn a_tile_of_32_tokens_dequantises_each_block_once() {
    assert_eq!(probe(Layout::Q4, 128, 32, "dequantise", "0").concat().len(), 128 * BLOCKS);
}

fn presets() -> impl Iterator<Item = DecoderConfig> {
    Preset::all().iter().filter_map(Preset::shape)
}

#[test]
fn with_two_kv_heads_every_large_kernel_has_workgroups_to_fill_a_gpu() {
    let qwens: Vec<_> = presets().filter(|config| config.kv_heads == 2).collect();
    assert!(qwens.len() >= 2);
    for config in qwens {
        let heads = Heads { query: config.heads, kv: config.kv_heads, dim: config.head_dim };
        let prefill = DecoderOptions::default().step_tokens;
        for rows in [heads.qkv_width(), config.width, 2 * config.mlp_width] {
            for tokens in [1, 8, 64, prefill] {
                let size = [rows, config.width / BLOCK];
                let Launch { kernel, groups, .. } =
                    launch::linear(KernelShape::Hardware, Layout::Q4, size, tokens);
                assert!(groups.iter().product::<usize>() >= FULL_GPU, "{kernel:?} of {rows} rows");
            }
        }
        for keys in [256, 512, 4096] {
            assert!(launch::splits(heads, 1, keys).count * heads.query >= FULL_GPU, "{keys} keys");
        }
        assert!(prefill / PAGE * heads.query >= FULL_GPU);
    }
}

#[test]
fn no_presets_kernel_is_over_a_submits_budget_and_the_default_step_is_allowed() {
    for config in presets() {
        for context in [DecoderOptions::DEFAULT_CONTEXT, config.context] {
            let tokens = most_step_tokens(&config, context);
            let largest = (config.mlp_width * config.width).max(context * config.width) * 2;
            assert!((tokens * largest) as u64 <= MAX_SUBMIT_WORK);
        }
        let allowed = most_step_tokens(&config, DecoderOptions::DEFAULT_CONTEXT);
        assert!(allowed >= DecoderOptions::default().step_tokens);
    }
}

#[test]
fn a_long_prefill_is_cut_into_submits_within_the_budget_and_writes_the_same() {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/fixtures/qwen2");
    let checkpoint = block_on(Checkpoint::open_path(&folder)).unwrap();
    let run = |budget| {
        let device = faults::open_gpu();
        device.gpu().unwrap().budget.set(budget);
        let mut decoder =
            block_on(Decoder::load(&device, &checkpoint, &Default::default(), |_, _| {})).unwrap();
        let completion = block_on(decoder.generate(Request::new((0..90).collect(), 2), |_| {}));
        (device.counts().largest_submit, completion.unwrap())
    };
    let (whole, expected) = run(u64::MAX);
    let (largest, completion) = run(whole / 2);
    assert!(0 < largest && largest <= whole / 2);
    assert_eq!(completion, expected);
}
