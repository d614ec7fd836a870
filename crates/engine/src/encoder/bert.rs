//! BERT's forward pass.

use futures::future::LocalBoxFuture;
use half::f16;
use hopscotch_model::{Checkpoint, EncoderConfig};

use super::Text;
use crate::backend::{Backend, Epilogue, Heads, LayerNorm, Linear, Lookup};
use crate::batch::{Batch, DeviceBatch, MAX_SEQUENCES, PAGE};
use crate::device::AnyBackend;
use crate::loader::{Loader, check_shape};
use crate::weights::{Join, Weights};
use crate::{Device, Result};

/// Someone waits for a cross-encoder, and each pass waits for a GPU. This holds a search's passages.
const PAIR_TOKENS_ON_A_GPU: usize = 2560;

pub(super) trait Encode {
    /// The most tokens in a pass.
    fn capacity(&self) -> usize;

    /// The last layer's state of every token; in a cross-encoder, of each text's first.
    fn states(&mut self, texts: &[Text], coarse: bool) -> LocalBoxFuture<'_, Result<Vec<f32>>>;
}

pub(super) async fn load(
    device: &Device,
    checkpoint: &Checkpoint,
    config: &EncoderConfig,
    progress: &mut dyn FnMut(u64, u64),
) -> Result<Box<dyn Encode>> {
    check_shape(checkpoint, heads(config), [config.width, config.mlp_width])?;
    Ok(match &device.backend {
        AnyBackend::Cpu(cpu) => {
            let loader = Loader::new(cpu, checkpoint, progress);
            Box::new(Bert::load(loader, config, config.context).await?)
        }
        AnyBackend::Gpu(gpu) => {
            let least = if config.classifier { PAIR_TOKENS_ON_A_GPU } else { 0 };
            let loader = Loader::new(gpu, checkpoint, progress);
            Box::new(Bert::load(loader, config, config.context.max(least)).await?)
        }
    })
}

fn heads(config: &EncoderConfig) -> Heads {
    Heads { query: config.heads, kv: config.heads, dim: config.width / config.heads }
}

struct Dense<B: Backend> {
    weights: B::Matrix,
    bias: B::Buffer,
}

impl<B: Backend> Dense<B> {
    async fn load(loader: &mut Loader<'_, B>, prefix: &str, names: &[&str]) -> Result<Self> {
        let weights = loader.matrix(prefix, names, Join::Stack).await?;
        Ok(Self { weights, bias: loader.vector(prefix, names, "bias").await? })
    }

    fn linear(&self, epilogue: Epilogue, coarse: bool) -> Linear<'_, B> {
        Linear { bias: Some(&self.bias), coarse, ..Linear::new(&self.weights, epilogue) }
    }
}

async fn load_norm<B: Backend>(
    loader: &mut Loader<'_, B>,
    config: &EncoderConfig,
    prefix: &str,
    name: &str,
) -> Result<LayerNorm<B>> {
    let gain = loader.vector(prefix, &[name], "weight").await?;
    let bias = loader.vector(prefix, &[name], "bias").await?;
    Ok(LayerNorm { gain, bias, width: config.width, eps: config.norm_eps })
}

struct Layer<B: Backend> {
    qkv: Dense<B>,
    output: Dense<B>,
    attention_norm: LayerNorm<B>,
    up: Dense<B>,
    down: Dense<B>,
    mlp_norm: LayerNorm<B>,
}

impl<B: Backend> Layer<B> {
    async fn load(
        loader: &mut Loader<'_, B>,
        config: &EncoderConfig,
        index: usize,
    ) -> Result<Self> {
        let prefix = &format!("blk.{index}.");
        Ok(Self {
            qkv: Dense::load(loader, prefix, &["attn_q", "attn_k", "attn_v"]).await?,
            output: Dense::load(loader, prefix, &["attn_output"]).await?,
            attention_norm: load_norm(loader, config, prefix, "attn_output_norm").await?,
            up: Dense::load(loader, prefix, &["ffn_up"]).await?,
            down: Dense::load(loader, prefix, &["ffn_down"]).await?,
            mlp_norm: load_norm(loader, config, prefix, "layer_output_norm").await?,
        })
    }
}

/// Row `type * context + position` is the sum of those two embeddings, so one lookup adds both.
async fn load_positions<B: Backend>(
    loader: &mut Loader<'_, B>,
    &EncoderConfig { context, width, classifier, .. }: &EncoderConfig,
) -> Result<B::Matrix> {
    let positions = loader.tensor("position_embd.weight").await?.to_f32();
    let types = loader.tensor("token_types.weight").await?.to_f32();
    let rows = if classifier { 2 * context } else { context };
    loader.backend.matrix(&Weights::from_halves(rows, width, |row, halves| {
        let parts = positions[row % context * width..].iter().zip(&types[row / context * width..]);
        halves.iter_mut().zip(parts).for_each(|(half, (a, b))| *half = f16::from_f32(a + b));
    })?)
}

struct Bert<B: Backend> {
    backend: B,
    config: EncoderConfig,
    capacity: usize,
    words: B::Matrix,
    positions: B::Matrix,
    embedding_norm: LayerNorm<B>,
    layers: Vec<Layer<B>>,
    batch: DeviceBatch<B>,
    /// The row of each text's first token, and those tokens' states.
    firsts: B::Buffer,
    chosen: B::Buffer,
    state: B::Buffer,
    qkv: B::Buffer,
    /// Keys and values, which each layer overwrites.
    cache: B::Buffer,
    hidden: B::Buffer,
}

impl<B: Backend> Bert<B> {
    async fn load(
        mut loader: Loader<'_, B>,
        config: &EncoderConfig,
        tokens: usize,
    ) -> Result<Self> {
        let loader = &mut loader;
        let (backend, heads) = (loader.backend, heads(config));
        let words = loader.matrix("", &["token_embd"], Join::Stack).await?;
        let positions = load_positions(loader, config).await?;
        let embedding_norm = load_norm(loader, config, "", "token_embd_norm").await?;
        let mut layers = Vec::new();
        for index in 0..config.layers {
            layers.push(Layer::load(loader, config, index).await?);
        }
        let network = Self {
            backend: backend.clone(),
            config: config.clone(),
            capacity: tokens,
            words,
            positions,
            embedding_norm,
            layers,
            batch: DeviceBatch::new(backend, tokens, config.context)?,
            firsts: backend.zeros(MAX_SEQUENCES)?,
            chosen: backend.zeros(MAX_SEQUENCES * config.width)?,
            state: backend.zeros(tokens * config.width)?,
            qkv: backend.zeros(tokens * heads.qkv_width())?,
            cache: backend.zeros((tokens + MAX_SEQUENCES * PAGE) * heads.cache_words())?,
            hidden: backend.zeros(tokens * config.mlp_width.max(config.width))?,
        };
        backend.wait().await?;
        Ok(network)
    }

    fn fill(&mut self, texts: &[Text]) {
        let (mut batch, mut firsts, mut free_pages) = (Batch::new(false), Vec::new(), 0..);
        for &Text { ids, second } in texts {
            let pages: Vec<u32> = free_pages.by_ref().take(ids.len().div_ceil(PAGE)).collect();
            let first = batch.tokens.len();
            firsts.push(first as u32);
            batch.push(ids, 0, &pages);
            // Without RoPE, only the lookup reads a position.
            for token in batch.tokens[first..].iter_mut().skip(second) {
                token.position += self.config.context as u32;
            }
        }
        self.batch.fill(&self.backend, &batch);
        self.backend.write(&mut self.firsts, &firsts);
    }
}

impl<B: Backend> Encode for Bert<B> {
    fn capacity(&self) -> usize {
        self.capacity
    }

    fn states(&mut self, texts: &[Text], coarse: bool) -> LocalBoxFuture<'_, Result<Vec<f32>>> {
        self.fill(texts);
        let Self { backend, config, batch, firsts, chosen, state, qkv, cache, hidden, .. } = self;
        let (heads, mut tokens) = (heads(config), batch.token_count);
        let (mut state, mut chosen) = (state, Some(chosen).filter(|_| config.classifier));
        backend.lookup(&self.words, Lookup::CopyById, batch, state);
        backend.lookup(&self.positions, Lookup::AddByPosition, batch, state);
        backend.layer_norm(&self.embedding_norm, state, tokens);
        for (number, layer) in (1..).zip(&self.layers) {
            backend.linear(&layer.qkv.linear(Epilogue::Store, coarse), state, tokens, qkv);
            backend.rope_store(heads, None, batch, qkv, cache);
            backend.attend(heads, batch, qkv, cache, hidden);
            let mut attended = &*hidden;
            // No attention follows, so only `[CLS]` goes on.
            if number == config.layers
                && let Some(chosen) = chosen.take()
            {
                backend.gather(firsts, texts.len(), attended, config.width, qkv);
                backend.gather(firsts, texts.len(), state, config.width, chosen);
                (attended, state, tokens) = (&*qkv, chosen, texts.len());
            }
            backend.linear(&layer.output.linear(Epilogue::Add, coarse), attended, tokens, state);
            backend.layer_norm(&layer.attention_norm, state, tokens);
            backend.linear(&layer.up.linear(Epilogue::Gelu, coarse), state, tokens, hidden);
            backend.linear(&layer.down.linear(Epilogue::Add, coarse), hidden, tokens, state);
            backend.layer_norm(&layer.mlp_norm, state, tokens);
        }
        Box::pin(backend.read(state, tokens * config.width))
    }
}
