//! Text generation: many sequences, advanced together a step at a time.

mod adapter;
mod draft;
mod network;
mod pages;
mod queue;
mod request;
mod sequence;
mod step;
mod text;

use std::collections::HashSet;
use std::rc::Rc;

use hopscotch_model::{Adapter, Checkpoint, Config, DecoderConfig, Tokenizer};
pub(crate) use network::rotations;
use network::{Capacity, Forward, Network, heads};
use queue::{Lookahead, Queue};
pub use request::{AdapterId, Completion, DecoderOptions, Finish, Request, SequenceId, Update};

use crate::batch::{MAX_SEQUENCES, PAGE};
use crate::device::AnyBackend;
use crate::error::require;
use crate::gpu::{self, MAX_BINDING_BYTES};
use crate::loader::{Loader, check_shape, unsupported};
use crate::{Device, Error, Result};

const MAX_CONTEXT: usize = 1 << 17;
const MAX_STEP_TOKENS: usize = 2048;

/// A language model on a device, with its KV cache and the sequences in flight.
///
/// Either [`submit`](Self::submit) requests and call [`step`](Self::step) until it is idle,
/// or run one at a time with [`generate`](Self::generate).
pub struct Decoder {
    network: Box<dyn Forward>,
    tokenizer: Rc<Tokenizer>,
    config: DecoderConfig,
    capacity: Capacity,
    queue: Queue,
    adapters: HashSet<AdapterId>,
    adapters_loaded: u64,
}

fn capacity(
    device: &Device,
    config: &DecoderConfig,
    vocab: usize,
    options: &DecoderOptions,
) -> Result<Capacity> {
    // Of one layer, whose whole cache a GPU must be able to bind.
    let page_bytes = 4 * PAGE * heads(config).cache_words();
    let most_pages = match device.backend {
        AnyBackend::Cpu(_) => usize::MAX,
        AnyBackend::Gpu(_) => MAX_BINDING_BYTES / page_bytes,
    };
    let longest = config.context.min(MAX_CONTEXT).min(most_pages.saturating_mul(PAGE));
    let context = options.context.unwrap_or(longest.min(DecoderOptions::DEFAULT_CONTEXT));
    require((2..=longest).contains(&context), || {
        format!(
            "on this device, the model's context can be from 2 to {longest} tokens, not {context}"
        )
    })?;
    let step_tokens = options.step_tokens;
    require((1..=MAX_STEP_TOKENS).contains(&step_tokens), || {
        format!("a step can be from 1 to {MAX_STEP_TOKENS} tokens, not {step_tokens}")
    })?;
    let step_tokens = match device.backend {
        AnyBackend::Cpu(_) => step_tokens,
        AnyBackend::Gpu(_) => step_tokens.min(gpu::most_step_tokens(config, context)),
    };
    let affordable = most_pages.min(options.cache_bytes / config.layers / page_bytes);
    let context_pages = context.div_ceil(PAGE);
    let pages = affordable.clamp(context_pages, context_pages * MAX_SEQUENCES);
    Ok(Capacity { context, step_tokens, pages, vocab: vocab.min(config.vocab) })
}

impl Decoder {
    /// Streams `checkpoint` to `device`, reporting bytes done and in all.
    pub async fn load(
        device: &Device,
        checkpoint: &Checkpoint,
        options: &DecoderOptions,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<Self> {
        let Config::Decoder(config) = checkpoint.config() else {
            return Err(unsupported(checkpoint, "it is an encoder, and cannot generate text"));
        };
        check_shape(checkpoint, heads(config), [config.width, config.mlp_width])?;
        let tokenizer = checkpoint.tokenizer().clone();
        let capacity = capacity(device, config, tokenizer.vocab_size(), options)?;
        let (network, lookahead): (Box<dyn Forward>, _) = match &device.backend {
            AnyBackend::Cpu(cpu) => {
                let loader = Loader::new(cpu, checkpoint, &mut progress);
                (Box::new(Network::load(loader, config, capacity).await?), Lookahead::Drafts)
            }
            AnyBackend::Gpu(gpu) => {
                let loader = Loader::new(gpu, checkpoint, &mut progress);
                (Box::new(Network::load(loader, config, capacity).await?), Lookahead::Passes)
            }
        };
        Ok(Self {
            network,
            tokenizer,
            config: config.clone(),
            capacity,
            queue: Queue::new(capacity.pages, lookahead),
            adapters: HashSet::new(),
            adapters_loaded: 0,
        })
    }

    /// The model's tokenizer.
    pub fn tokenizer(&self) -> &Rc<Tokenizer> {
        &self.tokenizer
    }

    /// The model's shape.
    pub fn config(&self) -> &DecoderConfig {
        &self.config
    }

    /// The most tokens in a prompt and its continuation together.
    pub fn context(&self) -> usize {
        self.capacity.context
    }

    /// Copies `adapter` to the device, for requests to name. The base weights are untouched.
    pub fn load_adapter(&mut self, adapter: &Adapter) -> Result<AdapterId> {
        adapter.check(&self.config)?;
        self.adapters_loaded += 1;
        let id = AdapterId(self.adapters_loaded);
        self.network.load_adapter(id, adapter)?;
        self.adapters.insert(id);
        Ok(id)
    }

    /// Frees an adapter, and cancels the sequences that use it.
    pub fn unload_adapter(&mut self, id: AdapterId) {
        self.queue.remove_users_of(id);
        self.network.unload_adapter(id);
        self.adapters.remove(&id);
    }

    /// Queues `request` for the coming steps.
    pub fn submit(&mut self, request: Request) -> Result<SequenceId> {
        let start = request.prompt.len();
        self.check(&request, start + 1)?;
        require(request.max_tokens > 0, || "at least one token must be asked for".into())?;
        let end = start.saturating_add(request.max_tokens).min(self.context());
        Ok(self.queue.push(request, start, end))
    }

    fn check(&self, request: &Request, least_length: usize) -> Result<()> {
        let Capacity { context, vocab, .. } = self.capacity;
        require(!request.prompt.is_empty(), || "the prompt is empty".into())?;
        if least_length > context {
            return Err(Error::PromptTooLong { tokens: request.prompt.len(), context });
        }
        require(request.prompt.iter().all(|&id| (id as usize) < vocab), || {
            format!("a token id is outside the vocabulary of {vocab}")
        })?;
        require(request.adapter.is_none_or(|id| self.adapters.contains(&id)), || {
            "the request names an adapter that is not loaded".into()
        })?;
        request.sampling.check()
    }

    /// Drops a sequence. What it has computed stays in the cache.
    pub fn cancel(&mut self, id: SequenceId) {
        self.queue.remove(id);
    }

    /// Whether no sequence is queued or running.
    pub fn is_idle(&self) -> bool {
        self.queue.is_empty()
    }

    /// Forgets every cached prefix, so that the next prompt is computed in full.
    pub fn clear_cache(&mut self) {
        self.queue.forget_prefixes();
    }

    /// Runs one batch of prefill and decoding, and returns the tokens that it made, in order.
    /// A sequence may gain several.
    ///
    /// An error drops every sequence. Dropping the future loses nothing: the next step makes
    /// the same tokens.
    pub async fn step(&mut self) -> Result<Vec<Update>> {
        self.step_repeated(1).await
    }

    /// A [`step`](Self::step) that is computed `times` over and read back once, so that its work
    /// can be timed where reading back takes longer.
    pub async fn step_repeated(&mut self, times: usize) -> Result<Vec<Update>> {
        let Some(step) = self.queue.next_step(self.capacity.step_tokens) else {
            return Ok(Vec::new());
        };
        for _ in 1..times {
            drop(self.network.run(&step));
        }
        let picks = self.network.run(&step).await;
        let updates = picks.and_then(|picks| self.queue.accept(&step, &picks, &self.tokenizer));
        updates.inspect_err(|_| self.queue.reset())
    }

    /// Runs one request to its end, on an idle decoder. Dropping the future cancels it.
    pub async fn generate(
        &mut self,
        request: Request,
        on_update: impl FnMut(&Update),
    ) -> Result<Completion> {
        self.require_idle()?;
        let id = self.submit(request)?;
        Alone { decoder: self, id }.complete(on_update).await
    }

    /// The log-probability of each of `ids[from..]` given those before it, on an idle decoder.
    pub async fn score(
        &mut self,
        ids: &[u32],
        from: usize,
        adapter: Option<AdapterId>,
    ) -> Result<Vec<f32>> {
        self.require_idle()?;
        let request = Request { adapter, ignore_end: true, ..Request::new(ids.to_vec(), 0) };
        self.check(&request, ids.len())?;
        require((1..ids.len()).contains(&from), || {
            format!("scoring must start after the first of the {} tokens, not at {from}", ids.len())
        })?;
        let id = self.queue.push(request, from, ids.len());
        Ok(Alone { decoder: self, id }.complete(|_| {}).await?.logprobs)
    }

    /// The logits of the token after `ids`, on an idle decoder.
    pub async fn logits(&mut self, ids: &[u32], adapter: Option<AdapterId>) -> Result<Vec<f32>> {
        self.generate(Request { adapter, ..Request::new(ids.to_vec(), 1) }, |_| {}).await?;
        self.network.logits().await
    }

    fn require_idle(&self) -> Result<()> {
        require(self.is_idle(), || "other sequences are running; submit this one instead".into())
    }
}

/// A decoder's only sequence, cancelled if its future is dropped.
struct Alone<'a> {
    decoder: &'a mut Decoder,
    id: SequenceId,
}

impl Alone<'_> {
    async fn complete(self, mut on_update: impl FnMut(&Update)) -> Result<Completion> {
        let (mut text, mut ids, mut logprobs) = (String::new(), Vec::new(), Vec::new());
        loop {
            for update in self.decoder.step().await? {
                on_update(&update);
                text += &update.text;
                ids.push(update.token);
                logprobs.push(update.logprob);
                if let Some(finish) = update.finish {
                    return Ok(Completion { text, ids, logprobs, finish });
                }
            }
        }
    }
}

impl Drop for Alone<'_> {
    fn drop(&mut self) {
        self.decoder.cancel(self.id);
    }
}
