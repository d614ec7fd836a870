//! RoPE, the KV cache and attention.
//!
//! A head's page of the cache is two f16 panels, so both of attention's products run on the
//! linear layers' inner loop: keys as `[dimension, token]`, values as `[16 dimensions, token, 16]`.

use half::f16;
use half::slice::HalfFloatSliceExt;
use hopscotch_shaders::MAX_HEAD_DIM;

use super::Cpu;
use super::math::{exp, max_of, sum_of};
use super::matrix::HalfColumn;
use super::panel::{TILE, add_halves, rows, with_tile};
use super::pool::{Disjoint, Pool};
use super::simd::Simd;
use crate::backend::Heads;
use crate::batch::{DeviceBatch, PAGE, Tile, Token};

const MAX_DIM: usize = MAX_HEAD_DIM as usize;

/// Where a head's keys in a page start, in columns. Its values are `heads.dim` further on.
fn keys_start(heads: Heads, page: usize, kv_head: usize) -> usize {
    (page * heads.kv + kv_head) * 2 * heads.dim
}

pub(super) fn rope_store(
    pool: &Pool,
    heads: Heads,
    rotations: Option<&[f32]>,
    tokens: &[Token],
    qkv: &mut [f32],
    cache: &mut [f16],
) {
    let (qkv, cache, dim) = (Disjoint::new(qkv), Disjoint::new(cache), heads.dim);
    pool.run(tokens.len().div_ceil(PAGE), |task| {
        let mut halves = vec![f16::ZERO; 2 * heads.kv * dim];
        for (index, token) in tokens.iter().enumerate().skip(task * PAGE).take(PAGE) {
            // SAFETY: each token has its own row.
            let row = unsafe { qkv.part(index * heads.qkv_width(), heads.qkv_width()) };
            if let Some(rotations) = rotations {
                let rotation = &rotations[token.position as usize * dim..][..dim];
                let turning = row.chunks_exact_mut(dim).take(heads.query + heads.kv);
                turning.for_each(|head| rotate(head, rotation));
            }
            let fresh = &mut row[heads.query_width()..];
            fresh.iter_mut().for_each(|value| *value = value.clamp(-65504.0, 65504.0));
            halves.convert_from_f32_slice(fresh);

            let (keys, values) = halves.split_at(heads.kv * dim);
            let (page, place) = (token.slot as usize / PAGE, token.slot as usize % PAGE);
            for (head, (key, value)) in keys.chunks(dim).zip(values.chunks(dim)).enumerate() {
                let start = keys_start(heads, page, head) * 16;
                // SAFETY: no two tokens of a batch have the same slot.
                for (d, &half) in key.iter().enumerate() {
                    unsafe { cache.part(start + d * PAGE + place, 1)[0] = half };
                }
                for (chunk, sixteen) in value.chunks_exact(16).enumerate() {
                    let at = start + (dim + chunk * PAGE + place) * 16;
                    unsafe { cache.part(at, 16) }.copy_from_slice(sixteen);
                }
            }
        }
    });
}

fn rotate(head: &mut [f32], rotation: &[f32]) {
    let (cosines, sines) = rotation.split_at(head.len() / 2);
    let (low, high) = head.split_at_mut(cosines.len());
    for (((low, high), cos), sin) in low.iter_mut().zip(high).zip(cosines).zip(sines) {
        (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
    }
}

struct Query {
    token: usize,
    head: usize,
    visible: usize,
}

/// One KV head of one sequence.
struct Context<'a> {
    heads: Heads,
    kv_head: usize,
    pages: &'a [u32],
    cache: &'a [HalfColumn],
    qkv: &'a [f32],
    output: &'a Disjoint<'a, f32>,
}

pub(super) fn attend<S: Simd>(
    simd: S,
    pool: &Pool,
    heads: Heads,
    batch: &DeviceBatch<Cpu>,
    (qkv, cache): (&[f32], &[HalfColumn]),
    output: &mut [f32],
) {
    let (tiles, pages) = (&batch.tiles.view::<Tile>()[..batch.tile_count], batch.pages.view());
    let (output, group, causal) = (&Disjoint::new(output), heads.query / heads.kv, batch.causal);
    pool.run(tiles.len() * heads.kv, |task| {
        let (tile, kv_head) = (tiles[task % tiles.len()], task / tiles.len());
        let pages = &pages[tile.pages as usize..];
        let context = Context { heads, kv_head, pages, cache, qkv, output };
        let queries: Vec<_> = (0..tile.count as usize * group)
            .map(|i| Query {
                token: tile.first as usize + i / group,
                head: kv_head * group + i % group,
                visible: tile.visible as usize + if causal { i / group } else { 0 },
            })
            .collect();
        let mut scores = vec![0.0; TILE * (tile.visible as usize + 2 * PAGE)];
        for queries in queries.chunks(TILE) {
            with_tile!(queries.len(), |T| {
                simd.enable(
                    #[inline(always)]
                    || context.attend::<S, T>(simd, queries, &mut scores),
                )
            });
        }
    });
}

impl Context<'_> {
    #[inline(always)]
    fn attend<S: Simd, const T: usize>(&self, simd: S, queries: &[Query], scores: &mut [f32]) {
        let (heads, dim, zeros) = (self.heads, self.heads.dim, [[simd.splat(0.0); 2]; T]);
        let visible = queries[T - 1].visible;
        let stride = visible.next_multiple_of(PAGE);
        let pages = &self.pages[..stride / PAGE];

        let mut inputs = [self.qkv; T];
        for (input, query) in inputs.iter_mut().zip(queries) {
            *input = &self.qkv[query.token * heads.qkv_width() + query.head * dim..];
        }
        for index in 0..pages.len() {
            self.prefetch(simd, pages.get(index + 1), 0, T < TILE);
            let sums = add_halves(simd, self.panel(pages[index], 0), inputs, zeros);
            for (t, sums) in sums.into_iter().enumerate() {
                let scores = scores[t * stride + index * PAGE..][..PAGE].as_chunks_mut().0;
                [scores[0], scores[1]] = [simd.to_array(sums[0]), simd.to_array(sums[1])];
            }
        }

        let mut totals = [0.0; T];
        let scale = (dim as f32).sqrt().recip();
        for ((scores, query), total) in scores.chunks_mut(stride).zip(queries).zip(&mut totals) {
            let top = max_of(&scores[..query.visible]);
            for score in scores.iter_mut() {
                *score = exp((*score - top) * scale);
            }
            scores[query.visible..].fill(0.0);
            *total = sum_of(scores, |weight| weight);
        }

        let mut results = [zeros; MAX_DIM / 16];
        for index in 0..pages.len() {
            self.prefetch(simd, pages.get(index + 1), dim, T < TILE);
            // Slots past the last key hold stale values, which even a weight of 0 must not meet.
            let keys = PAGE.min(visible - index * PAGE);
            let weights = rows::<T>(scores, index * PAGE, stride);
            let chunks = self.panel(pages[index], dim).chunks_exact(PAGE);
            for (result, values) in results.iter_mut().zip(chunks) {
                *result = add_halves(simd, &values[..keys], weights, *result);
            }
        }
        for (t, query) in queries.iter().enumerate().take(T) {
            let at = query.token * heads.query_width() + query.head * dim;
            // SAFETY: one task computes a given head of a given token.
            let output = unsafe { self.output.part(at, dim) }.as_chunks_mut().0;
            let share = simd.splat(totals[t].recip());
            for ([low, high], result) in output.as_chunks_mut().0.iter_mut().zip(&results) {
                *low = simd.to_array(simd.mul(result[t][0], share));
                *high = simd.to_array(simd.mul(result[t][1], share));
            }
        }
    }

    /// A page's keys at `offset` 0, and its values at `offset` `dim`.
    #[inline(always)]
    fn panel(&self, page: u32, offset: usize) -> &[HalfColumn] {
        &self.cache[keys_start(self.heads, page as usize, self.kv_head) + offset..]
            [..self.heads.dim]
    }

    /// When decoding, each page is read once and from main memory.
    #[inline(always)]
    fn prefetch<S: Simd>(&self, simd: S, page: Option<&u32>, offset: usize, decoding: bool) {
        if decoding && let Some(&page) = page {
            for line in self.panel(page, offset).chunks(2) {
                simd.prefetch(line.as_ptr().cast());
            }
        }
    }
}
