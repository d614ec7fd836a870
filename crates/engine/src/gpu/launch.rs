//! How work is cut into workgroups and submits.

use hopscotch_model::DecoderConfig;
use hopscotch_shaders::{Kernel, Layout};

use crate::KernelShape;
use crate::backend::Heads;

/// Workgroups that leave no part of a large GPU idle: an H100 has 132 multiprocessors.
pub(super) const FULL_GPU: usize = 160;
/// Multiply-adds in one submit. Windows resets a GPU after 2 s; at 50 GFLOPS this takes 0.7 s.
pub(super) const MAX_SUBMIT_WORK: u64 = 1 << 34;
/// Up to here, reading the weights once a token beats a tile that is mostly empty.
const MAX_MATVEC_TOKENS: usize = 8;
/// A tile waits on memory at each block, so a GPU wants several on each multiprocessor.
const MATMUL_GROUPS: usize = 1024;
/// The most that `linear_matmul.wgsl` fetches at once.
const FETCHED_BLOCKS: usize = 4;
/// What a split may take at a time. The most is `THREADS` in `attend_decode.wgsl`.
const SPLIT_KEYS: [usize; 3] = [64, 32, 16];
const MAX_SPLITS: usize = 32;
/// Room for every tile of a split mat-mul. It also holds attention for 32 sequences of 32 heads of
/// 128, split as far as they go; more heads split less.
pub(super) const PARTIALS_WORDS: usize = MATMUL_GROUPS * 32 * (128 + 4);

pub(super) fn submit_budget(hardware_gpu: bool) -> u64 {
    if hardware_gpu { MAX_SUBMIT_WORK } else { MAX_SUBMIT_WORK / 8 }
}

/// The most tokens for which no single kernel is over a submit's budget.
pub(crate) fn most_step_tokens(config: &DecoderConfig, context: usize) -> usize {
    let DecoderConfig { width, mlp_width, heads, kv_heads, head_dim, .. } = *config;
    let projections = (2 * mlp_width).max((heads + 2 * kv_heads) * head_dim) as u64 * width as u64;
    let attention = 2 * (context + crate::batch::PAGE) as u64 * (heads * head_dim) as u64;
    (MAX_SUBMIT_WORK / projections.max(attention)).max(1) as usize
}

/// How a linear layer is run.
pub(super) struct Launch {
    pub kernel: Kernel,
    /// Over rows, tokens and splits of the columns.
    pub groups: [usize; 3],
    pub split_blocks: usize,
}

pub(super) fn linear(
    shape: KernelShape,
    layout: Layout,
    [rows, blocks]: [usize; 2],
    tokens: usize,
) -> Launch {
    let (kernel, group_rows, group_tokens) = match shape {
        KernelShape::Hardware if tokens > MAX_MATVEC_TOKENS => (Kernel::MatMul(layout), 128, 32),
        KernelShape::Hardware if rows / 16 * tokens < FULL_GPU => {
            (Kernel::MatVecShort(layout), 8, 1)
        }
        KernelShape::Hardware => (Kernel::MatVec(layout), 16, 1),
        KernelShape::Software if tokens == 1 => (Kernel::MatVecSoftware(layout), 32, 1),
        KernelShape::Software => (Kernel::MatMulSoftware(layout), 32, 16),
    };
    let [across, down] = [rows.div_ceil(group_rows), tokens.div_ceil(group_tokens)];
    let splits = match kernel {
        Kernel::MatMul(_) => (MATMUL_GROUPS / (across * down)).clamp(1, MAX_SPLITS),
        _ => 1,
    };
    let split_blocks = blocks.div_ceil(splits).next_multiple_of(FETCHED_BLOCKS);
    Launch { kernel, groups: [across, down, blocks.div_ceil(split_blocks)], split_blocks }
}

/// How a decoding query's keys are shared among workgroups.
pub(super) struct Splits {
    pub count: usize,
    /// Taken at a time.
    pub keys: usize,
}

/// The coarsest splits that fill the GPU, for `queries` that see at most `most_keys`.
pub(super) fn splits(heads: Heads, queries: usize, most_keys: usize) -> Splits {
    let most = MAX_SPLITS.min(PARTIALS_WORDS / (queries.max(1) * heads.query * (heads.dim + 2)));
    let [coarse, medium, fine] =
        SPLIT_KEYS.map(|keys| Splits { count: most_keys.div_ceil(keys).min(most), keys });
    let enough =
        |splits: &Splits| splits.count == most || splits.count * queries * heads.query >= FULL_GPU;
    [coarse, medium].into_iter().find(enough).unwrap_or(fine)
}
