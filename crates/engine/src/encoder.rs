//! The BERT encoder of E5: texts to mean-pooled, normalised vectors.

use std::rc::Rc;

use futures::future::LocalBoxFuture;
use half::f16;
use hopscotch_model::{Checkpoint, Config, EncoderConfig, Tokenizer};

use crate::backend::{Backend, Epilogue, Heads, LayerNorm, Linear, Lookup};
use crate::batch::{Batch, DeviceBatch, MAX_SEQUENCES, PAGE};
use crate::device::AnyBackend;
use crate::error::require;
use crate::loader::{Loader, check_shape, unsupported};
use crate::weights::{Join, Weights};
use crate::{Device, Error, Result};

/// An embedding model on a device.
pub struct Encoder {
    network: Box<dyn Encode>,
    tokenizer: Rc<Tokenizer>,
    config: EncoderConfig,
}

impl Encoder {
    /// Streams `checkpoint` to `device`, reporting bytes done and in all.
    pub async fn load(
        device: &Device,
        checkpoint: &Checkpoint,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Self> {
        let Config::Encoder(config) = checkpoint.config() else {
            return Err(unsupported(checkpoint, "it generates text, and an embedder is needed"));
        };
        check_shape(checkpoint, heads(config), [config.width, config.mlp_width])?;
        let network: Box<dyn Encode> = match &device.backend {
            AnyBackend::Cpu(cpu) => {
                Box::new(Bert::load(Loader::new(cpu, checkpoint, &mut progress), config).await?)
            }
            AnyBackend::Gpu(gpu) => {
                Box::new(Bert::load(Loader::new(gpu, checkpoint, &mut progress), config).await?)
            }
        };
        Ok(Self { network, tokenizer: checkpoint.tokenizer().clone(), config: config.clone() })
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Rc<Tokenizer> {
        &self.tokenizer
    }

    /// Dimensions of a vector.
    pub fn width(&self) -> usize {
        self.config.width
    }

    /// The most tokens in a text.
    pub fn context(&self) -> usize {
        self.config.context
    }

    /// A unit vector for each text, given as token ids.
    pub async fn embed(&mut self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        self.run(texts, false).await
    }

    /// Like [`embed`](Self::embed), for bulk: the CPU meets 8-bit weights with activations of
    /// 7 bits, which is faster with AVX2 and a little less exact.
    pub async fn embed_coarsely(&mut self, texts: &[Vec<u32>]) -> Result<Vec<Vec<f32>>> {
        self.run(texts, true).await
    }

    async fn run(&mut self, texts: &[Vec<u32>], coarse: bool) -> Result<Vec<Vec<f32>>> {
        let EncoderConfig { context, vocab, width, .. } = self.config;
        for ids in texts {
            require((1..=context).contains(&ids.len()), || {
                format!("a text to embed must have 1 to {context} tokens, not {}", ids.len())
            })?;
            require(ids.iter().all(|&id| (id as usize) < vocab), || {
                format!("a token id is outside the vocabulary of {vocab}")
            })?;
        }
        let mut vectors = Vec::with_capacity(texts.len());
        while vectors.len() < texts.len() {
            let rest = &texts[vectors.len()..];
            let (batch, taken) = next_batch(rest, context);
            let states = self.network.states(&batch, coarse).await?;
            let mut rows = states.chunks_exact(width);
            for ids in &rest[..taken] {
                vectors.push(unit_mean(rows.by_ref().take(ids.len()), width)?);
            }
        }
        Ok(vectors)
    }
}

/// As many of `texts` as fit in `max_tokens`, and how many that is.
fn next_batch(texts: &[Vec<u32>], max_tokens: usize) -> (Batch, usize) {
    let mut batch = Batch::new(false);
    let mut free_pages = 0..;
    let mut taken = 0;
    for ids in texts.iter().take(MAX_SEQUENCES) {
        if batch.tokens.len() + ids.len() > max_tokens {
            break;
        }
        let pages: Vec<u32> = free_pages.by_ref().take(ids.len().div_ceil(PAGE)).collect();
        batch.push(ids, 0, &pages);
        taken += 1;
    }
    (batch, taken)
}

fn unit_mean<'a>(rows: impl Iterator<Item = &'a [f32]>, width: usize) -> Result<Vec<f32>> {
    let mut sum = vec![0.0f32; width];
    for row in rows {
        sum.iter_mut().zip(row).for_each(|(sum, value)| *sum += value);
    }
    let length = sum.iter().map(|x| x * x).sum::<f32>().sqrt();
    if !length.is_normal() {
        return Err(Error::NotFinite);
    }
    Ok(sum.iter().map(|x| x / length).collect())
}

fn heads(config: &EncoderConfig) -> Heads {
    Heads { query: config.heads, kv: config.heads, dim: config.width / config.heads }
}

trait Encode {
    /// The last layer's state of every token.
    fn states(&mut self, batch: &Batch, coarse: bool) -> LocalBoxFuture<'_, Result<Vec<f32>>>;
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

struct Bert<B: Backend> {
    backend: B,
    heads: Heads,
    words: B::Matrix,
    positions: B::Matrix,
    embedding_norm: LayerNorm<B>,
    layers: Vec<Layer<B>>,
    batch: DeviceBatch<B>,
    state: B::Buffer,
    qkv: B::Buffer,
    /// Keys and values, which each layer overwrites.
    cache: B::Buffer,
    hidden: B::Buffer,
}

impl<B: Backend> Bert<B> {
    async fn load(mut loader: Loader<'_, B>, config: &EncoderConfig) -> Result<Self> {
        let loader = &mut loader;
        let (backend, heads, tokens) = (loader.backend, heads(config), config.context);
        let words = loader.matrix("", &["token_embd"], Join::Stack).await?;
        // Every token has type 0, so that row is folded into the positions.
        let positions = loader.tensor("position_embd.weight").await?.to_f32();
        let types = loader.tensor("token_types.weight").await?.to_f32();
        let positions = Weights::from_halves(tokens, config.width, |row, halves| {
            let sums = positions[row * config.width..].iter().zip(&types).map(|(a, b)| a + b);
            halves.iter_mut().zip(sums).for_each(|(half, sum)| *half = f16::from_f32(sum));
        })?;
        let embedding_norm = load_norm(loader, config, "", "token_embd_norm").await?;
        let mut layers = Vec::new();
        for index in 0..config.layers {
            let prefix = &format!("blk.{index}.");
            layers.push(Layer {
                qkv: Dense::load(loader, prefix, &["attn_q", "attn_k", "attn_v"]).await?,
                output: Dense::load(loader, prefix, &["attn_output"]).await?,
                attention_norm: load_norm(loader, config, prefix, "attn_output_norm").await?,
                up: Dense::load(loader, prefix, &["ffn_up"]).await?,
                down: Dense::load(loader, prefix, &["ffn_down"]).await?,
                mlp_norm: load_norm(loader, config, prefix, "layer_output_norm").await?,
            });
        }
        let network = Self {
            backend: backend.clone(),
            heads,
            words,
            positions: backend.matrix(&positions)?,
            embedding_norm,
            layers,
            batch: DeviceBatch::new(backend, tokens, tokens)?,
            state: backend.zeros(tokens * config.width)?,
            qkv: backend.zeros(tokens * heads.qkv_width())?,
            cache: backend.zeros((tokens + MAX_SEQUENCES * PAGE) * heads.cache_words())?,
            hidden: backend.zeros(tokens * config.mlp_width.max(config.width))?,
        };
        backend.wait().await?;
        Ok(network)
    }
}

impl<B: Backend> Encode for Bert<B> {
    fn states(&mut self, batch: &Batch, coarse: bool) -> LocalBoxFuture<'_, Result<Vec<f32>>> {
        self.batch.fill(&self.backend, batch);
        let Self { backend, heads, batch, state, qkv, cache, hidden, .. } = self;
        let tokens = batch.token_count;
        backend.lookup(&self.words, Lookup::CopyById, batch, state);
        backend.lookup(&self.positions, Lookup::AddByPosition, batch, state);
        backend.layer_norm(&self.embedding_norm, state, tokens);
        for layer in &self.layers {
            backend.linear(&layer.qkv.linear(Epilogue::Store, coarse), state, tokens, qkv);
            backend.rope_store(*heads, None, batch, qkv, cache);
            backend.attend(*heads, batch, qkv, cache, hidden);
            backend.linear(&layer.output.linear(Epilogue::Add, coarse), hidden, tokens, state);
            backend.layer_norm(&layer.attention_norm, state, tokens);
            backend.linear(&layer.up.linear(Epilogue::Gelu, coarse), state, tokens, hidden);
            backend.linear(&layer.down.linear(Epilogue::Add, coarse), hidden, tokens, state);
            backend.layer_norm(&layer.mlp_norm, state, tokens);
        }
        Box::pin(backend.read(state, tokens * heads.query_width()))
    }
}
