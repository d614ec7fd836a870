//! The CPU back end. Activations are rounded to 8 bits a block, and met with the weights in
//! integer dot products. A token's result does not depend on its batch or on the thread count.

mod attention;
mod linear;
mod math;
mod matrix;
mod panel;
mod pool;
mod sample;
mod simd;
pub mod training;

use std::cell::RefCell;
use std::iter::repeat_n;
use std::rc::Rc;

use bytemuck::Pod;
use math::{inverse_rms, sum_of};
use matrix::{Aligned, Matrix};
use pool::{Disjoint, Pool};
use simd::{Isa, Simd, with_simd};

use crate::backend::{Backend, Heads, LayerNorm, Linear, Lookup, Pick, SHORTLIST_GROUP};
use crate::batch::{DeviceBatch, Token};
use crate::sampling::{DeviceDraws, Draw};
use crate::timing::Timings;
use crate::weights::Weights;
use crate::{BackendKind, DeviceInfo, Result};

/// More threads than this wait on memory and on each other.
const MAX_DEFAULT_THREADS: usize = 8;

#[derive(Clone)]
pub(crate) struct Cpu {
    isa: Isa,
    isa_name: &'static str,
    pool: Rc<Pool>,
    scratch: Rc<RefCell<linear::Scratch>>,
    pub timings: Rc<Timings>,
}

impl Cpu {
    fn new((isa, isa_name): (Isa, &'static str), threads: usize) -> Self {
        let pool = Rc::new(Pool::new(threads));
        Self { isa, isa_name, pool, scratch: Rc::default(), timings: Rc::default() }
    }

    pub fn best(threads: Option<usize>) -> Self {
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        Self::new(Isa::available()[0], threads.unwrap_or_else(|| cores().min(MAX_DEFAULT_THREADS)))
    }

    /// One for each instruction set that this processor has.
    #[cfg(test)]
    pub fn all() -> Vec<Self> {
        Isa::available().into_iter().map(|isa| Self::new(isa, 2)).collect()
    }

    pub fn info(&self) -> DeviceInfo {
        DeviceInfo {
            backend: BackendKind::Cpu,
            name: self.isa_name.into(),
            hardware_gpu: false,
            kernels: None,
            threads: self.pool.threads(),
            limits: Vec::new(),
        }
    }
}

impl Backend for Cpu {
    type Buffer = Aligned;
    type Matrix = Matrix;

    const ROUNDS_ACTIVATIONS: bool = true;

    fn zeros(&self, words: usize) -> Result<Aligned> {
        Aligned::zeros(words)
    }

    fn matrix(&self, weights: &Weights) -> Result<Matrix> {
        Matrix::new(weights)
    }

    fn write<T: Pod>(&self, buffer: &mut Aligned, values: &[T]) {
        buffer.view_mut()[..values.len()].copy_from_slice(values);
    }

    async fn read<T: Pod>(&self, buffer: &Aligned, count: usize) -> Result<Vec<T>> {
        Ok(buffer.view()[..count].to_vec())
    }

    async fn wait(&self) -> Result<()> {
        Ok(())
    }

    fn lookup(&self, table: &Matrix, how: Lookup, batch: &DeviceBatch<Self>, output: &mut Aligned) {
        let _timed = self.timings.watch(|| "Lookup".into());
        let tokens = &batch.tokens.view::<Token>()[..batch.token_count];
        for (token, row) in tokens.iter().zip(output.view_mut::<f32>().chunks_mut(table.cols)) {
            let source = if how == Lookup::CopyById { token.id } else { token.position };
            for (to, block) in row.as_chunks_mut().0.iter_mut().zip(table.row(source as usize)) {
                match how {
                    Lookup::CopyById => *to = block,
                    Lookup::AddByPosition => to.iter_mut().zip(block).for_each(|(x, w)| *x += w),
                }
            }
        }
    }

    fn linear(&self, layer: &Linear<Self>, input: &Aligned, tokens: usize, output: &mut Aligned) {
        let Matrix { layout, rows, cols, .. } = *layer.weights;
        let _timed = self.timings.watch(|| format!("Linear({layout:?}) {rows} x {cols}"));
        let (input, output) = (&input.view()[..tokens * cols], output.view_mut());
        let scratch = &mut self.scratch.borrow_mut();
        with_simd!(self.isa, |simd| linear::linear(
            simd, &self.pool, scratch, layer, input, output
        ));
    }

    fn layer_norm(&self, norm: &LayerNorm<Self>, values: &mut Aligned, tokens: usize) {
        let _timed = self.timings.watch(|| "LayerNorm".into());
        let (gain, bias) = (norm.gain.view::<f32>(), norm.bias.view::<f32>());
        for row in values.view_mut::<f32>().chunks_exact_mut(norm.width).take(tokens) {
            let mean = sum_of(row, |x| x) / norm.width as f32;
            let variance = sum_of(row, |x| (x - mean) * (x - mean)) / norm.width as f32;
            let scale = (variance + norm.eps).sqrt().recip();
            for ((x, gain), bias) in row.iter_mut().zip(gain).zip(bias) {
                *x = (*x - mean) * scale * gain + bias;
            }
        }
    }

    fn qk_norm(&self, heads: Heads, gains: &Aligned, eps: f32, qkv: &mut Aligned, tokens: usize) {
        let _timed = self.timings.watch(|| "QkNorm".into());
        let (query_gain, key_gain) = gains.view::<f32>().split_at(heads.dim);
        for row in qkv.view_mut::<f32>().chunks_exact_mut(heads.qkv_width()).take(tokens) {
            let gains = repeat_n(query_gain, heads.query).chain(repeat_n(key_gain, heads.kv));
            for (head, gain) in row.chunks_exact_mut(heads.dim).zip(gains) {
                let scale = inverse_rms(head, eps);
                head.iter_mut().zip(gain).for_each(|(x, gain)| *x *= scale * gain);
            }
        }
    }

    fn rope_store(
        &self,
        heads: Heads,
        rotations: Option<&Aligned>,
        batch: &DeviceBatch<Self>,
        qkv: &mut Aligned,
        cache: &mut Aligned,
    ) {
        let _timed = self.timings.watch(|| "RopeStore".into());
        let tokens = &batch.tokens.view()[..batch.token_count];
        let (qkv, cache) = (qkv.view_mut(), cache.view_mut());
        attention::rope_store(&self.pool, heads, rotations.map(Aligned::view), tokens, qkv, cache);
    }

    fn attend(
        &self,
        heads: Heads,
        batch: &DeviceBatch<Self>,
        qkv: &Aligned,
        cache: &Aligned,
        output: &mut Aligned,
    ) {
        let _timed = self.timings.watch(|| "Attend".into());
        let (inputs, output) = ((qkv.view(), cache.view()), output.view_mut());
        with_simd!(self.isa, |simd| attention::attend(
            simd, &self.pool, heads, batch, inputs, output
        ));
    }

    fn gather(
        &self,
        rows: &Aligned,
        count: usize,
        input: &Aligned,
        width: usize,
        output: &mut Aligned,
    ) {
        let _timed = self.timings.watch(|| "Gather".into());
        let rows = &rows.view::<u32>()[..count];
        for (&row, to) in rows.iter().zip(output.view_mut::<f32>().chunks_exact_mut(width)) {
            to.copy_from_slice(&input.view()[row as usize * width..][..width]);
        }
    }

    fn sample(&self, draws: &DeviceDraws<Self>, logits: &mut Aligned, picks: &mut Aligned) {
        let _timed = self.timings.watch(|| "Sample".into());
        let DeviceDraws { vocab, stride, first_pick, .. } = *draws;
        let picks = &mut picks.view_mut()[first_pick..];
        let (logits, picks) = (Disjoint::new(logits.view_mut()), Disjoint::new(picks));
        let (isa, seen, settings) = (self.isa, draws.seen.view(), draws.draws.view::<Draw>());
        self.pool.run(draws.count, |row| {
            // SAFETY: each draw has its own logits and its own pick.
            let (logits, pick) = unsafe { (logits.part(row * stride, vocab), picks.part(row, 1)) };
            pick[0] = with_simd!(isa, |simd| {
                simd.enable(
                    #[inline(always)]
                    || sample::pick(&settings[row], seen, logits),
                )
            });
        });
    }

    fn feed(&self, picks: &Aligned, batch: &mut DeviceBatch<Self>, draws: &mut DeviceDraws<Self>) {
        let tokens = &mut batch.tokens.view_mut::<Token>()[..batch.token_count];
        for (token, draw) in tokens.iter_mut().zip(draws.draws.view::<Draw>()) {
            token.id = picks.view::<Pick>()[token.id as usize].index;
            let seen = &mut draws.seen.view_mut()[draw.seen_start as usize..draw.seen_end as usize];
            if let [earlier @ .., blank] = seen
                && !earlier.contains(&token.id)
            {
                *blank = token.id;
            }
        }
    }

    fn shortlist(&self, scores: &Aligned, count: usize, k: usize, picks: &mut Aligned) {
        let _timed = self.timings.watch(|| "Shortlist".into());
        let mut group = Vec::with_capacity(SHORTLIST_GROUP);
        for (index, scores) in scores.view()[..count].chunks(SHORTLIST_GROUP).enumerate() {
            let rows = (index * SHORTLIST_GROUP) as u32..;
            group.clear();
            group.extend(scores.iter().zip(rows).map(|(&value, index)| Pick { index, value }));
            if k < group.len() {
                group.select_nth_unstable_by(k, Pick::best_first);
                group.truncate(k);
            }
            group.sort_unstable_by(Pick::best_first);
            picks.view_mut()[index * k..][..group.len()].copy_from_slice(&group);
        }
    }
}
