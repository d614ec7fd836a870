//! The GPU back end: each operation as dispatches of the WGSL kernels.

mod commands;
mod context;
mod memory;
mod open;

use std::rc::Rc;

use bytemuck::Pod;
use commands::Dispatch;
use context::Context;
use hopscotch_shaders::Kernel;
pub(crate) use memory::MAX_BINDING_BYTES;
use memory::{Buffer, Matrix};

use crate::backend::{Backend, Heads, LayerNorm, Linear, Lookup, SHORTLIST_GROUP};
use crate::batch::DeviceBatch;
use crate::sampling::DeviceDraws;
use crate::weights::Weights;
use crate::{DeviceInfo, KernelShape, Result};

/// Up to here, reading the weights once a token beats a tile that is mostly empty.
const MAX_MATVEC_TOKENS: usize = 4;
/// `CHUNK` in `attend_decode.wgsl`.
const SPLIT_KEYS: usize = 64;
const MAX_SPLITS: usize = 32;
/// Room for 32 sequences of 32 heads of 128, split as far as they go; more heads split less.
const PARTIALS_WORDS: usize = 32 * 32 * MAX_SPLITS * 130;

#[derive(Clone)]
pub(crate) struct Gpu {
    context: Rc<Context>,
    shape: KernelShape,
    /// Bound in place of an input that a layer does not have.
    absent: Rc<Buffer>,
    partials: Rc<Buffer>,
}

impl Gpu {
    pub async fn open(
        kernels: Option<KernelShape>,
        hardware_only: bool,
    ) -> Result<(Self, DeviceInfo)> {
        let (device, queue, info) = open::open(kernels, hardware_only).await?;
        let context = Rc::new(Context::new(device, queue));
        let absent = Rc::new(context.memory.zeros(0)?);
        let partials = Rc::new(context.memory.zeros(4 * PARTIALS_WORDS)?);
        let shape = info.kernels.unwrap_or(KernelShape::Hardware);
        Ok((Self { context, shape, absent, partials }, info))
    }

    pub fn dispatches(&self) -> u64 {
        self.context.dispatched()
    }

    pub fn has_failed(&self) -> bool {
        self.context.check().is_err()
    }

    pub fn peak_bytes(&self) -> u64 {
        self.context.memory.usage.peak.get()
    }

    /// Splits matrices as if a binding held only `bytes`.
    #[cfg(test)]
    pub fn split_at(&self, bytes: usize) {
        self.context.memory.part_bytes.set(bytes);
    }

    /// The kernel for a linear layer, and the rows and tokens that one of its workgroups makes.
    fn linear_kernel(&self, weights: &Matrix, tokens: usize) -> (Kernel, usize, usize) {
        match self.shape {
            KernelShape::Hardware if tokens <= MAX_MATVEC_TOKENS => {
                (Kernel::MatVec(weights.layout), 16, 1)
            }
            KernelShape::Hardware => (Kernel::MatMul(weights.layout), 64, 32),
            KernelShape::Software if tokens == 1 => (Kernel::MatVecSoftware(weights.layout), 32, 1),
            KernelShape::Software => (Kernel::MatMulSoftware(weights.layout), 32, 16),
        }
    }
}

fn bits(value: f32) -> usize {
    value.to_bits() as usize
}

impl Backend for Gpu {
    type Buffer = Buffer;
    type Matrix = Matrix;

    const ROUNDS_ACTIVATIONS: bool = false;

    fn zeros(&self, words: usize) -> Result<Buffer> {
        self.context.memory.zeros(words.saturating_mul(4))
    }

    fn matrix(&self, weights: &Weights) -> Result<Matrix> {
        self.context.memory.matrix(weights)
    }

    fn write<T: Pod>(&self, buffer: &mut Buffer, values: &[T]) {
        self.context.flush();
        self.context.memory.write(buffer, bytemuck::cast_slice(values));
    }

    async fn read<T: Pod>(&self, buffer: &Buffer, count: usize) -> Result<Vec<T>> {
        self.context.read(buffer, count).await
    }

    async fn wait(&self) -> Result<()> {
        self.context.read::<u32>(&self.absent, 0).await.map(drop)
    }

    fn lookup(&self, table: &Matrix, how: Lookup, batch: &DeviceBatch<Self>, output: &mut Buffer) {
        for part in &table.parts {
            self.context.dispatch(Dispatch {
                kernel: Kernel::Lookup(table.layout),
                params: &[
                    part.rows,
                    table.blocks,
                    part.first_row,
                    (how == Lookup::AddByPosition).into(),
                ],
                reads: &[&part.quants, &part.scales, &batch.tokens],
                writes: &[output],
                groups: [table.blocks.div_ceil(32), batch.token_count, 1],
            });
        }
    }

    fn linear(&self, layer: &Linear<Self>, input: &Buffer, tokens: usize, output: &mut Buffer) {
        let (weights, absent) = (layer.weights, &*self.absent);
        let (kernel, group_rows, group_tokens) = self.linear_kernel(weights, tokens);
        let (gain, eps) = layer.norm.unwrap_or((absent, 0.0));
        // An adapter's rank is bounded, so its matrices are never split.
        let (expand, reduced, rank_blocks) = match layer.low_rank {
            Some((expand, reduced)) => (&expand.parts[0].quants, reduced, expand.blocks),
            None => (absent, absent, 0),
        };
        let bias = layer.bias.unwrap_or(absent);
        for part in &weights.parts {
            self.context.dispatch(Dispatch {
                kernel,
                params: &[
                    part.rows,
                    weights.blocks,
                    tokens,
                    part.first_row,
                    weights.rows,
                    layer.then as usize,
                    layer.norm.is_some().into(),
                    bits(eps),
                    layer.bias.is_some().into(),
                    rank_blocks,
                ],
                reads: &[&part.quants, &part.scales, input, gain, bias, expand, reduced],
                writes: &[output],
                groups: [part.rows.div_ceil(group_rows), tokens.div_ceil(group_tokens), 1],
            });
        }
    }

    fn layer_norm(&self, norm: &LayerNorm<Self>, values: &mut Buffer, tokens: usize) {
        self.context.dispatch(Dispatch {
            kernel: Kernel::LayerNorm,
            params: &[norm.width / 4, bits(norm.eps)],
            reads: &[&norm.gain, &norm.bias],
            writes: &[values],
            groups: [tokens, 1, 1],
        });
    }

    fn rope_store(
        &self,
        heads: Heads,
        rotations: Option<&Buffer>,
        batch: &DeviceBatch<Self>,
        qkv: &mut Buffer,
        cache: &mut Buffer,
    ) {
        let (pairs, stride) = (heads.dim / 2, heads.qkv_width() / 2);
        self.context.dispatch(Dispatch {
            kernel: Kernel::RopeStore,
            params: &[heads.query, heads.kv, pairs, stride, rotations.is_some().into()],
            reads: &[&batch.tokens, rotations.unwrap_or(&self.absent)],
            writes: &[qkv, cache],
            groups: [(stride / 2).div_ceil(64), batch.token_count, 1],
        });
    }

    fn attend(
        &self,
        heads: Heads,
        batch: &DeviceBatch<Self>,
        qkv: &Buffer,
        cache: &Buffer,
        output: &mut Buffer,
    ) {
        let lone = batch.lone_tiles;
        let fitting = PARTIALS_WORDS / (lone.max(1) * heads.query * (heads.dim + 2));
        let splits = batch.lone_keys.div_ceil(SPLIT_KEYS).min(MAX_SPLITS).min(fitting);
        let params =
            &[heads.query, heads.kv, heads.qkv_width() / 4, lone, batch.causal.into(), splits];
        let reads = &[&batch.tiles, &batch.pages, qkv, cache];
        self.context.dispatch(Dispatch {
            kernel: Kernel::AttendDecode(heads.dim as u32),
            params,
            reads,
            writes: &[&self.partials],
            groups: [splits, heads.query, lone],
        });
        self.context.dispatch(Dispatch {
            kernel: Kernel::AttendMerge,
            params: &[heads.query, heads.dim / 2, splits],
            reads: &[&batch.tiles, &self.partials],
            writes: &[output],
            groups: [heads.query, lone, 1],
        });
        self.context.dispatch(Dispatch {
            kernel: Kernel::AttendPrefill(heads.dim as u32),
            params,
            reads,
            writes: &[output],
            groups: [heads.query, batch.tile_count - lone, 1],
        });
        // A prefill goes out a layer at a time, or a slow GPU's watchdog would take it for a hang.
        if batch.tile_count > lone {
            self.context.flush();
        }
    }

    fn gather(&self, draws: &DeviceDraws<Self>, input: &Buffer, width: usize, output: &mut Buffer) {
        self.context.dispatch(Dispatch {
            kernel: Kernel::Gather,
            params: &[width / 4],
            reads: &[input, &draws.rows],
            writes: &[output],
            groups: [(width / 4).div_ceil(64), draws.count, 1],
        });
    }

    fn sample(
        &self,
        draws: &DeviceDraws<Self>,
        logits: &mut Buffer,
        vocab: usize,
        stride: usize,
        picks: &mut Buffer,
    ) {
        self.context.dispatch(Dispatch {
            kernel: Kernel::Sample,
            params: &[vocab, stride],
            reads: &[&draws.draws, &draws.seen],
            writes: &[logits, picks],
            groups: [draws.count, 1, 1],
        });
    }

    fn shortlist(&self, scores: &Buffer, count: usize, k: usize, picks: &mut Buffer) {
        self.context.dispatch(Dispatch {
            kernel: Kernel::Shortlist,
            params: &[count, k],
            reads: &[scores],
            writes: &[picks],
            groups: [count.div_ceil(SHORTLIST_GROUP), 1, 1],
        });
    }
}
