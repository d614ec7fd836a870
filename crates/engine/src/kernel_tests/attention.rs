//! A test of RoPE, the paged cache and attention together, since the cache's layout is private.

use fastrand::Rng;
use half::f16;

use super::{random_values, reference, relative_error};
use crate::Result;
use crate::backend::{Backend, Heads};
use crate::batch::{Batch, DeviceBatch, PAGE};
use crate::decoder::rotations;

#[derive(Clone, Debug)]
pub(super) struct AttentionCase {
    pub heads: Heads,
    /// For each sequence, the tokens already cached and the tokens in the batch.
    pub runs: Vec<(usize, usize)>,
    /// A decoder's attention; else an encoder's.
    pub causal: bool,
    pub rope: bool,
}

impl AttentionCase {
    /// As in most layers of a decoder.
    pub fn new(heads: Heads, runs: Vec<(usize, usize)>) -> Self {
        Self { heads, runs, causal: true, rope: true }
    }

    pub async fn run<B: Backend>(&self, backend: &B, rng: &mut Rng) -> Result<f32> {
        self.run_scaled(backend, rng, 1.0).await
    }

    /// With entries of up to 2.25 times `scale`, which is a power of two.
    pub async fn run_scaled<B: Backend>(
        &self,
        backend: &B,
        rng: &mut Rng,
        scale: f32,
    ) -> Result<f32> {
        let (heads, width) = (self.heads, self.heads.qkv_width());
        let lengths = || self.runs.iter().map(|(cached, fresh)| cached + fresh);
        let (tokens, longest) = (lengths().sum::<usize>(), lengths().max().unwrap_or(0));
        let frequencies: Vec<_> = (0..heads.dim / 2).map(|i| 0.8f32.powi(i as i32)).collect();
        let frequencies = if self.rope { &frequencies[..] } else { &[] };
        let mut free: Vec<u32> =
            (0..lengths().map(|len| len.div_ceil(PAGE) as u32).sum()).collect();
        let cache_words = free.len() * PAGE * heads.cache_words();
        rng.shuffle(&mut free);

        // The earlier tokens, then the batch under test: each with its rows of qkv.
        let mut steps = [(); 2].map(|()| (Batch::new(self.causal), Vec::new()));
        let mut expected = Vec::new();
        for &(cached, fresh) in &self.runs {
            let pages = free.split_off(free.len() - (cached + fresh).div_ceil(PAGE));
            let mut rotated = self.random_rows(rng, cached + fresh);
            rotated.iter_mut().for_each(|value| *value *= scale);
            expected.extend(self.expected(&rotated, cached));
            let qkv = self.unrotate(rotated, frequencies);
            for ((batch, rows), range) in steps.iter_mut().zip([0..cached, cached..cached + fresh])
            {
                batch.push(&vec![0; range.len()], range.start, &pages);
                rows.extend(&qkv[range.start * width..range.end * width]);
            }
        }

        let table = backend.constant(&rotations(frequencies, longest))?;
        let table = self.rope.then_some(&table);
        // Slots that no token has written may hold anything.
        let mut cache = backend.constant(&vec![[f16::NAN; 2]; cache_words])?;
        let mut batch = DeviceBatch::new(backend, tokens, longest)?;
        let (mut qkv, mut output) =
            (backend.zeros(tokens * width)?, backend.zeros(expected.len())?);
        for (step, rows) in &steps {
            batch.fill(backend, step);
            backend.write::<f32>(&mut qkv, rows);
            backend.rope_store(heads, table, &batch, &mut qkv, &mut cache);
        }
        backend.attend(heads, &batch, &qkv, &cache, &mut output);
        Ok(relative_error(&backend.read(&output, expected.len()).await?, &expected))
    }

    /// Rows as they are after RoPE. Keys and values are exact halves, well away from zero, so the
    /// last bits of a rotation cannot change what the cache holds.
    fn random_rows(&self, rng: &mut Rng, tokens: usize) -> Vec<f32> {
        let values = random_values(rng, tokens * self.heads.qkv_width());
        values.iter().map(|x| f16::from_f32(2.0 * x + 0.25 * x.signum()).to_f32()).collect()
    }

    fn unrotate(&self, mut rows: Vec<f32>, frequencies: &[f32]) -> Vec<f32> {
        let backwards: Vec<_> = frequencies.iter().map(|frequency| -frequency).collect();
        for (position, row) in rows.chunks_mut(self.heads.qkv_width()).enumerate() {
            for head in row.chunks_mut(self.heads.dim).take(self.heads.query + self.heads.kv) {
                reference::rope(head, position, &backwards);
            }
        }
        rows
    }

    fn expected(&self, rotated: &[f32], cached: usize) -> Vec<f32> {
        let Heads { query, kv, dim } = self.heads;
        let rows: Vec<_> = rotated.chunks(self.heads.qkv_width()).collect();
        let mut expected = Vec::new();
        for position in cached..rows.len() {
            let visible = if self.causal { &rows[..=position] } else { &rows[..] };
            let column = |head: usize| -> Vec<_> {
                visible.iter().map(|row| &row[head * dim..][..dim]).collect()
            };
            for (head, q) in rows[position].chunks(dim).take(query).enumerate() {
                let key_head = query + head / (query / kv);
                expected.extend(reference::attend(q, &column(key_head), &column(key_head + kv)));
            }
        }
        expected
    }
}
