//! A decoder's forward pass.

use std::collections::HashMap;

use futures::future::LocalBoxFuture;
use hopscotch_model::{Adapter, DecoderConfig};

use super::AdapterId;
use super::adapter::{LayerAdapter, LowRank, MAX_JOINED_RANK};
use super::step::Step;
use crate::Result;
use crate::backend::{Backend, Epilogue, Heads, Linear, Lookup, Pick};
use crate::batch::{DeviceBatch, PAGE};
use crate::loader::Loader;
use crate::sampling::{DeviceDraws, MAX_DRAWS, MAX_PASSES};
use crate::weights::{Join, padded};

/// A [`Network`] on either back end.
pub(super) trait Forward {
    /// Starts `step` at once; the future only waits for its picks.
    fn run(&mut self, step: &Step) -> LocalBoxFuture<'_, Result<Vec<Pick>>>;
    /// The logits of the last pass's first draw.
    fn logits(&self) -> LocalBoxFuture<'_, Result<Vec<f32>>>;
    fn load_adapter(&mut self, id: AdapterId, adapter: &Adapter) -> Result<()>;
    fn unload_adapter(&mut self, id: AdapterId);
}

/// What a network's buffers are made to hold.
#[derive(Clone, Copy)]
pub(super) struct Capacity {
    pub context: usize,
    pub step_tokens: usize,
    pub pages: usize,
    /// Ids that may be picked. Qwen's embedding has more rows than its tokenizer has tokens.
    pub vocab: usize,
}

pub(super) fn heads(config: &DecoderConfig) -> Heads {
    Heads { query: config.heads, kv: config.kv_heads, dim: config.head_dim }
}

struct Layer<B: Backend> {
    attention_gain: B::Buffer,
    qkv: B::Matrix,
    qkv_bias: Option<B::Buffer>,
    qk_gains: Option<B::Buffer>,
    output: B::Matrix,
    mlp_gain: B::Buffer,
    gate_up: B::Matrix,
    down: B::Matrix,
    cache: B::Buffer,
}

impl<B: Backend> Layer<B> {
    async fn load(
        loader: &mut Loader<'_, B>,
        config: &DecoderConfig,
        index: usize,
        pages: usize,
    ) -> Result<Self> {
        let prefix = &format!("blk.{index}.");
        let qkv = &["attn_q", "attn_k", "attn_v"];
        Ok(Self {
            attention_gain: loader.vector(prefix, &["attn_norm"], "weight").await?,
            qkv: loader.matrix(prefix, qkv, Join::Stack).await?,
            qkv_bias: match config.qkv_bias {
                true => Some(loader.vector(prefix, qkv, "bias").await?),
                false => None,
            },
            qk_gains: match config.has_qk_norm() {
                true => {
                    Some(loader.vector(prefix, &["attn_q_norm", "attn_k_norm"], "weight").await?)
                }
                false => None,
            },
            output: loader.matrix(prefix, &["attn_output"], Join::Stack).await?,
            mlp_gain: loader.vector(prefix, &["ffn_norm"], "weight").await?,
            gate_up: loader.matrix(prefix, &["ffn_gate", "ffn_up"], Join::Alternate).await?,
            down: loader.matrix(prefix, &["ffn_down"], Join::Stack).await?,
            cache: loader
                .backend
                .zeros((pages * PAGE).saturating_mul(heads(config).cache_words()))?,
        })
    }
}

pub(super) struct Network<B: Backend> {
    backend: B,
    config: DecoderConfig,
    embedding: B::Matrix,
    layers: Vec<Layer<B>>,
    head_gain: B::Buffer,
    /// Absent when the embedding serves as the head.
    head: Option<B::Matrix>,
    rotations: B::Buffer,
    adapters: HashMap<AdapterId, Vec<LayerAdapter<B>>>,
    batch: DeviceBatch<B>,
    draws: DeviceDraws<B>,
    state: B::Buffer,
    /// The rows of `state` that are drawn from, when not all are.
    chosen: B::Buffer,
    qkv: B::Buffer,
    attended: B::Buffer,
    hidden: B::Buffer,
    reduced: B::Buffer,
    logits: B::Buffer,
    picks: B::Buffer,
}

/// `[position, cosines then sines]`, computed here because a GPU's sine is poor at large angles.
pub(crate) fn rotations(frequencies: &[f32], positions: usize) -> Vec<f32> {
    let mut table = Vec::with_capacity(positions * frequencies.len() * 2);
    for position in 0..positions {
        let angles = frequencies.iter().map(|frequency| position as f32 * frequency);
        table.extend(angles.clone().map(f32::cos).chain(angles.map(f32::sin)));
    }
    table
}

impl<B: Backend> Network<B> {
    pub async fn load(
        mut loader: Loader<'_, B>,
        config: &DecoderConfig,
        capacity: Capacity,
    ) -> Result<Self> {
        let Capacity { context, step_tokens: tokens, pages, vocab } = capacity;
        let (backend, heads) = (loader.backend, heads(config));
        let embedding = loader.matrix("", &["token_embd"], Join::Stack).await?;
        let mut layers = Vec::new();
        for index in 0..config.layers {
            layers.push(Layer::load(&mut loader, config, index, pages).await?);
        }
        let head_gain = loader.vector("", &["output_norm"], "weight").await?;
        let head = match config.tied_head {
            true => None,
            false => Some(loader.matrix("", &["output"], Join::Stack).await?),
        };
        let network = Self {
            backend: backend.clone(),
            config: config.clone(),
            embedding,
            layers,
            head_gain,
            head,
            rotations: backend.constant(&rotations(&config.rope_frequencies(), context))?,
            adapters: HashMap::new(),
            batch: DeviceBatch::new(backend, tokens, context)?,
            draws: DeviceDraws::new(backend, context, vocab, padded(config.vocab))?,
            state: backend.zeros(tokens * config.width)?,
            chosen: backend.zeros(MAX_DRAWS * config.width)?,
            qkv: backend.zeros(tokens * heads.qkv_width())?,
            attended: backend.zeros(tokens * heads.query_width())?,
            hidden: backend.zeros(tokens * config.mlp_width)?,
            reduced: backend.zeros(tokens * MAX_JOINED_RANK)?,
            logits: backend.zeros(MAX_DRAWS * padded(config.vocab))?,
            picks: backend.zeros(MAX_PASSES * MAX_DRAWS * 2)?,
        };
        backend.wait().await?;
        Ok(network)
    }

    fn run_pass(&mut self, adapter: Option<AdapterId>) {
        let Self { backend, config, batch, draws, qkv, attended, hidden, reduced, .. } = self;
        let (heads, eps) = (heads(config), config.norm_eps);
        let mut project = |base: Linear<B>,
                           update: Option<&LowRank<B>>,
                           (input, tokens): (&B::Buffer, usize),
                           output: &mut B::Buffer| {
            if let Some(update) = update {
                let reduce =
                    Linear { norm: base.norm, ..Linear::new(&update.reduce, Epilogue::Store) };
                backend.linear(&reduce, input, tokens, reduced);
            }
            let low_rank = update.map(|update| (&update.expand, &*reduced));
            backend.linear(&Linear { low_rank, ..base }, input, tokens, output);
        };

        let (mut state, mut tokens) = (&mut self.state, batch.token_count);
        let mut chosen = (draws.count < tokens).then_some(&mut self.chosen);
        backend.lookup(&self.embedding, Lookup::CopyById, batch, state);
        for (index, layer) in self.layers.iter_mut().enumerate() {
            let adapter = adapter.map(|id| &self.adapters[&id][index]);
            let is_last = index + 1 == config.layers;

            let (norm, bias) = (Some((&layer.attention_gain, eps)), layer.qkv_bias.as_ref());
            let to_qkv = Linear { norm, bias, ..Linear::new(&layer.qkv, Epilogue::Store) };
            project(to_qkv, adapter.and_then(|a| a.qkv.as_ref()), (state, tokens), qkv);
            if let Some(gains) = &layer.qk_gains {
                backend.qk_norm(heads, gains, eps, qkv, tokens);
            }
            let rotations = config.has_rope(index).then_some(&self.rotations);
            backend.rope_store(heads, rotations, batch, qkv, &mut layer.cache);
            if is_last && draws.count == 0 {
                return;
            }
            backend.attend(heads, batch, qkv, &layer.cache, attended);
            let mut attended = &*attended;
            // Every key is now cached, so only the tokens that need a logit go on.
            if is_last && let Some(chosen) = chosen.take() {
                backend.gather(&draws.rows, draws.count, attended, heads.query_width(), qkv);
                backend.gather(&draws.rows, draws.count, state, config.width, chosen);
                (attended, state, tokens) = (&*qkv, chosen, draws.count);
            }
            let output = Linear::new(&layer.output, Epilogue::Add);
            project(output, adapter.and_then(|a| a.output.as_ref()), (attended, tokens), state);

            let norm = Some((&layer.mlp_gain, eps));
            let gate_up = Linear { norm, ..Linear::new(&layer.gate_up, Epilogue::SwiGlu) };
            project(gate_up, adapter.and_then(|a| a.gate_up.as_ref()), (state, tokens), hidden);
            let down = Linear::new(&layer.down, Epilogue::Add);
            project(down, adapter.and_then(|a| a.down.as_ref()), (hidden, tokens), state);
        }

        let head = Linear::new(self.head.as_ref().unwrap_or(&self.embedding), Epilogue::Store);
        let head = Linear { norm: Some((&self.head_gain, eps)), ..head };
        backend.linear(&head, state, tokens, &mut self.logits);
        backend.sample(draws, &mut self.logits, &mut self.picks);
    }
}

impl<B: Backend> Forward for Network<B> {
    fn run(&mut self, step: &Step) -> LocalBoxFuture<'_, Result<Vec<Pick>>> {
        for (index, pass) in step.passes.iter().enumerate() {
            self.batch.fill(&self.backend, &pass.batch);
            self.draws.fill(&self.backend, &pass.draws);
            if index > 0 {
                self.backend.feed(&self.picks, &mut self.batch, &mut self.draws);
            }
            self.run_pass(step.adapter);
        }
        Box::pin(self.backend.read(&self.picks, step.targets.len()))
    }

    fn logits(&self) -> LocalBoxFuture<'_, Result<Vec<f32>>> {
        Box::pin(self.backend.read(&self.logits, self.config.vocab))
    }

    fn load_adapter(&mut self, id: AdapterId, adapter: &Adapter) -> Result<()> {
        let layers = (0..self.config.layers)
            .map(|layer| LayerAdapter::load(&self.backend, &self.config, adapter, layer));
        self.adapters.insert(id, layers.collect::<Result<_>>()?);
        Ok(())
    }

    fn unload_adapter(&mut self, id: AdapterId) {
        self.adapters.remove(&id);
    }
}
