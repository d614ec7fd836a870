//! The GPU back end: each operation as dispatches of the WGSL kernels.

mod commands;
mod context;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod faults;
mod launch;
mod memory;
mod open;
mod status;
#[cfg(all(test, not(target_arch = "wasm32")))]
mod tests;
mod timer;

use std::rc::Rc;

use bytemuck::Pod;
use commands::Dispatch;
use context::Context;
use hopscotch_shaders::Kernel;
pub(crate) use launch::most_step_tokens;
use launch::{Launch, Splits};
pub(crate) use memory::MAX_BINDING_BYTES;
use memory::{Buffer, Matrix};
pub(crate) use open::open;
pub use status::GpuCounts;

use crate::backend::{Backend, Heads, LayerNorm, Linear, Lookup, SHORTLIST_GROUP};
use crate::batch::DeviceBatch;
use crate::sampling::DeviceDraws;
use crate::weights::{BLOCK, Weights};
use crate::{KernelShape, KernelTime, Result};

#[derive(Clone)]
pub(crate) struct Gpu {
    context: Rc<Context>,
    shape: KernelShape,
    /// Bound in place of an input that a layer does not have.
    absent: Rc<Buffer>,
    partials: Rc<Buffer>,
}

impl Gpu {
    pub fn start_timing(&self) -> Result<()> {
        self.context.flush();
        self.context.commands.borrow_mut().timer = Some(timer::Timer::start(&self.context.memory)?);
        Ok(())
    }

    pub fn stop_timing(&self) -> Vec<KernelTime> {
        self.context.flush();
        let timer = self.context.commands.borrow_mut().timer.take();
        timer.map(timer::Timer::stop).unwrap_or_default()
    }

    /// Splits matrices as if a binding held only `bytes`.
    #[cfg(test)]
    pub fn split_at(&self, bytes: usize) {
        self.context.memory.part_bytes.set(bytes);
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
        let adds = usize::from(how == Lookup::AddByPosition);
        for part in &table.parts {
            self.context.dispatch(Dispatch {
                kernel: Kernel::Lookup(table.layout),
                params: &[part.rows, table.blocks, part.first_row, adds],
                reads: &[&part.quants, &part.scales, &batch.tokens],
                writes: &[output],
                groups: [table.blocks.div_ceil(32), batch.token_count, 1],
            });
        }
    }

    fn linear(&self, layer: &Linear<Self>, input: &Buffer, tokens: usize, output: &mut Buffer) {
        let (weights, absent) = (layer.weights, &*self.absent);
        let (gain, eps) = layer.norm.unwrap_or((absent, 0.0));
        // An adapter's rank is bounded, so its matrices are never split.
        let (expand, reduced, rank_blocks) = match layer.low_rank {
            Some((expand, reduced)) => (&expand.parts[0].quants, reduced, expand.blocks),
            None => (absent, absent, 0),
        };
        let bias = layer.bias.unwrap_or(absent);
        for part in &weights.parts {
            let Launch { kernel, groups, split_blocks } =
                launch::linear(self.shape, weights.layout, [part.rows, weights.blocks], tokens);
            let params = &[
                part.rows,
                weights.blocks,
                tokens,
                part.first_row,
                weights.rows,
                layer.epilogue as usize,
                layer.norm.is_some().into(),
                bits(eps),
                layer.bias.is_some().into(),
                rank_blocks,
                split_blocks,
            ];
            let run = |kernel, input: &Buffer, output: &Buffer, groups| {
                let reads = &[&part.quants, &part.scales, input, gain, bias, expand, reduced];
                let writes = &[output];
                self.context.dispatch(Dispatch { kernel, params, reads, writes, groups });
            };
            self.context.make_room((part.rows * weights.blocks) as u64 * (BLOCK * tokens) as u64);
            if groups[2] == 1 {
                run(kernel, input, output, groups);
            } else {
                run(kernel, input, &self.partials, groups);
                let merging = [part.rows.div_ceil(256), tokens, 1];
                run(Kernel::MatMulMerge, &self.partials, output, merging);
            }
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

    fn qk_norm(&self, heads: Heads, gains: &Buffer, eps: f32, qkv: &mut Buffer, tokens: usize) {
        self.context.dispatch(Dispatch {
            kernel: Kernel::QkNorm,
            params: &[heads.query, heads.kv, heads.dim / 4, bits(eps)],
            reads: &[gains],
            writes: &[qkv],
            groups: [(heads.query + heads.kv).div_ceil(32), tokens, 1],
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
        let Splits { count: splits, keys } = launch::splits(heads, lone, batch.lone_keys);
        let (stride, causal) = (heads.qkv_width() / 4, batch.causal.into());
        let params = &[heads.query, heads.kv, stride, lone, causal, splits, keys];
        self.context.make_room(2 * batch.pairs * heads.query_width() as u64);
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
    }

    fn gather(
        &self,
        rows: &Buffer,
        count: usize,
        input: &Buffer,
        width: usize,
        output: &mut Buffer,
    ) {
        self.context.dispatch(Dispatch {
            kernel: Kernel::Gather,
            params: &[width / 4],
            reads: &[input, rows],
            writes: &[output],
            groups: [(width / 4).div_ceil(64), count, 1],
        });
    }

    fn sample(&self, draws: &DeviceDraws<Self>, logits: &mut Buffer, picks: &mut Buffer) {
        self.context.dispatch(Dispatch {
            kernel: Kernel::Sample,
            params: &[draws.vocab, draws.stride, draws.first_pick],
            reads: &[&draws.draws, &draws.seen],
            writes: &[logits, picks],
            groups: [draws.count, 1, 1],
        });
    }

    fn feed(&self, picks: &Buffer, batch: &mut DeviceBatch<Self>, draws: &mut DeviceDraws<Self>) {
        self.context.dispatch(Dispatch {
            kernel: Kernel::Feed,
            params: &[],
            reads: &[picks, &draws.draws],
            writes: &[&batch.tokens, &draws.seen],
            groups: [batch.token_count, 1, 1],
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
