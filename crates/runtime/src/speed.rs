//! Timing a decoder, for `hopscotch bench` and the page's benchmark.

use hopscotch_engine::{AdapterId, Decoder, Device, Request, SequenceId};
use serde::Serialize;

use crate::{Error, Result};

/// Tokens that a sequence may write outside the time of decoding, while others catch up.
const SPARE_TOKENS: usize = 16;

/// What is timed. No draft token is taken from the prompts, which are not text.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Workload {
    /// Tokens in each prompt.
    pub prompt: usize,
    /// Tokens decoded after each.
    pub decode: usize,
    /// Sequences at once, which share no prefix.
    pub batch: usize,
}

impl Workload {
    /// Each count is at least 1.
    pub fn new(prompt: usize, decode: usize, batch: usize) -> Self {
        Self { prompt: prompt.max(1), decode: decode.max(1), batch: batch.max(1) }
    }

    /// The context that it needs.
    pub fn context(self) -> usize {
        self.prompt + self.decode + SPARE_TOKENS
    }
}

/// How fast decoding went. Every sequence's tokens count.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Decoding {
    /// Tokens a second.
    pub decode_tps: f64,
    /// 0 on the CPU.
    pub dispatches_per_token: f64,
    /// 0 on the CPU.
    pub read_backs_per_token: f64,
}

/// Times work on an idle decoder. Dropping it cancels what is under way.
pub struct Stopwatch<'a, Pause> {
    device: &'a Device,
    decoder: &'a mut Decoder,
    adapter: Option<AdapterId>,
    clock: &'a dyn Fn() -> f64,
    pause: Pause,
    running: Vec<SequenceId>,
    /// How many times over each timed step is computed, for one read-back.
    pub(crate) repeats: usize,
}

impl<'a, Pause: AsyncFnMut()> Stopwatch<'a, Pause> {
    /// `clock` tells seconds, and `pause` is awaited between steps.
    pub fn new(
        device: &'a Device,
        decoder: &'a mut Decoder,
        adapter: Option<AdapterId>,
        clock: &'a dyn Fn() -> f64,
        pause: Pause,
    ) -> Self {
        Self { device, decoder, adapter, clock, pause, running: Vec::new(), repeats: 1 }
    }

    /// Runs every kernel of a workload once, so that none is compiled while timed.
    pub async fn warm_up(&mut self, workload: Workload) -> Result<()> {
        let short = Workload::new(workload.prompt.min(32), workload.decode.min(4), workload.batch);
        self.prefill(short).await?;
        self.resume(short).await?;
        self.decode(short).await.map(drop)
    }

    /// Tokens a second in prefill and in decoding, from one run after a warm-up.
    pub async fn once(&mut self, workload: Workload) -> Result<[f64; 2]> {
        self.warm_up(workload).await?;
        let prefill = self.prefill(workload).await?;
        self.resume(workload).await?;
        Ok([prefill, self.decode(workload).await?.decode_tps])
    }

    /// Tokens a second, from an empty cache until every prompt has given its first token.
    pub async fn prefill(&mut self, workload: Workload) -> Result<f64> {
        self.decoder.clear_cache();
        let start = (self.clock)();
        for sequence in 0..workload.batch {
            self.submit(self.request(workload, sequence, 1))?;
        }
        self.finish().await?;
        Ok((workload.batch * workload.prompt) as f64 / ((self.clock)() - start))
    }

    /// Takes up the prompts that [`prefill`](Self::prefill) has left in the cache, until each has
    /// given its first token again. It is not timed.
    pub async fn resume(&mut self, workload: Workload) -> Result<()> {
        for sequence in 0..workload.batch {
            self.submit(self.request(workload, sequence, workload.decode + SPARE_TOKENS))?;
        }
        let mut reading = self.running.clone();
        while !reading.is_empty() {
            for update in self.decoder.step().await? {
                if update.finish.is_some() {
                    return Err(Error::Crowded(workload.batch));
                }
                reading.retain(|&sequence| sequence != update.sequence);
            }
            (self.pause)().await;
        }
        Ok(())
    }

    /// Decodes after [`resume`](Self::resume).
    pub async fn decode(&mut self, workload: Workload) -> Result<Decoding> {
        let (start, before, mut tokens) = ((self.clock)(), self.device.counts(), 0);
        while tokens < workload.batch * workload.decode && !self.decoder.is_idle() {
            tokens += self.decoder.step_repeated(self.repeats).await?.len();
            (self.pause)().await;
        }
        let (seconds, after, tokens) =
            ((self.clock)() - start, self.device.counts(), tokens as f64);
        self.cancel();
        Ok(Decoding {
            decode_tps: tokens / seconds,
            dispatches_per_token: (after.dispatches - before.dispatches) as f64 / tokens,
            read_backs_per_token: (after.read_backs - before.read_backs) as f64 / tokens,
        })
    }

    /// Seconds to draw `count` samples of one prompt at temperature 1: all at once, or else one
    /// after another, each from an empty cache.
    pub async fn samples(&mut self, workload: Workload, count: u64, at_once: bool) -> Result<f64> {
        let start = (self.clock)();
        for seed in 0..count {
            if self.running.is_empty() {
                self.decoder.clear_cache();
            }
            let mut request = self.request(workload, 0, workload.decode);
            (request.sampling.temperature, request.sampling.seed) = (1.0, seed);
            self.submit(request)?;
            if !at_once {
                self.finish().await?;
            }
        }
        self.finish().await?;
        Ok((self.clock)() - start)
    }

    fn request(&self, workload: Workload, sequence: usize, max_tokens: usize) -> Request {
        let vocabulary = self.decoder.tokenizer().vocab_size() as u64;
        let ids = (0..workload.prompt as u64).map(|at| (sequence as u64 + at * 7919) % vocabulary);
        let mut request = Request::new(ids.map(|id| id as u32).collect(), max_tokens);
        (request.adapter, request.ignore_end, request.drafting) = (self.adapter, true, false);
        request
    }

    fn submit(&mut self, request: Request) -> Result<()> {
        self.running.push(self.decoder.submit(request)?);
        Ok(())
    }

    async fn finish(&mut self) -> Result<()> {
        while !self.decoder.is_idle() {
            self.decoder.step_repeated(self.repeats).await?;
            (self.pause)().await;
        }
        self.running.clear();
        Ok(())
    }
}

impl<Pause> Stopwatch<'_, Pause> {
    fn cancel(&mut self) {
        self.running.drain(..).for_each(|sequence| self.decoder.cancel(sequence));
    }
}

impl<Pause> Drop for Stopwatch<'_, Pause> {
    fn drop(&mut self) {
        self.cancel();
    }
}
