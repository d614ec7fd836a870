//! How long a question will take on a device, from a moment's work on random weights.

use hopscotch_engine::{BackendKind, Decoder, DecoderOptions, Device};
use hopscotch_model::{Checkpoint, DecoderConfig, Preset};
use serde::{Deserialize, Serialize};

use crate::Result;
use crate::speed::{Stopwatch, Workload};

/// Tokens read and written for a two-hop question, by a checkpoint and by an untrained model,
/// whose prompts hold instructions and examples.
const TRAINED_TOKENS: [f64; 2] = [260.0, 45.0];
const UNTRAINED_TOKENS: [f64; 2] = [1500.0, 50.0];
/// The read-backs of such a question: one for four tokens written, and a few for its prompts and searches.
const READ_BACKS: f64 = 20.0;
/// The cache, the embedder, the activations, and what Q4_K_M takes beyond Q4_0.
const WORKING_BYTES: u64 = 1 << 30;
const PROBE: Workload = Workload { prompt: 64, decode: 8, batch: 1 };
const MOST_REPEATS: usize = 256;

/// How fast a device is, in weights met by a token each second.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    /// In a prompt.
    pub reading: f64,
    /// In a reply.
    pub writing: f64,
    /// The seconds of one read-back, which neither rate includes.
    pub latency: f64,
    /// Whether it is a GPU that has room for the 3B, and would answer with it in ten seconds.
    pub suits_largest: bool,
}

impl Pace {
    /// Times two layers of the model that the device would prefer, since small ones leave a GPU
    /// idle. `clock` tells seconds, and `pause` is awaited between steps.
    pub async fn measure(
        device: &Device,
        clock: &dyn Fn() -> f64,
        pause: impl AsyncFnMut(),
    ) -> Result<Self> {
        let preset =
            Preset::find(if device.info().hardware_gpu { Preset::LARGE } else { Preset::SMALL });
        let (quant, mut shape) =
            preset.and_then(|it| Some((it.quant, it.shape()?))).expect("the defaults are decoders");
        (shape.layers, shape.vocab, shape.context) = (2, 512, 256);
        let [read, written] = weights(&shape);
        // A prompt's tokens stop in the last layer once their keys are cached.
        let read = read * 0.6;
        let (checkpoint, options) =
            (Checkpoint::synthetic(shape, quant, 0)?, DecoderOptions::default());
        let mut decoder = Decoder::load(device, &checkpoint, &options, |_, _| {}).await?;
        let mut watch = Stopwatch::new(device, &mut decoder, None, clock, pause);
        watch.warm_up(PROBE).await?;
        let latency = match device.info().backend {
            BackendKind::Gpu => latency(device, clock).await?,
            BackendKind::Cpu => 0.0,
        };
        let prefill = rate_of_work(latency, async |repeats| {
            watch.repeats = repeats;
            Ok([1.0 / watch.prefill(PROBE).await?, 1.0 / PROBE.prompt as f64])
        });
        let reading = prefill.await? * read;
        let decode = rate_of_work(latency, async |repeats| {
            watch.repeats = repeats;
            watch.resume(PROBE).await?;
            let decoding = watch.decode(PROBE).await?;
            Ok([1.0 / decoding.decode_tps, decoding.read_backs_per_token])
        });
        let writing = decode.await? * written;
        let pace = Self { reading, writing, latency, suits_largest: false };
        let is_quick = pace.seconds(Preset::LARGEST, false).is_some_and(|seconds| seconds <= 10.0);
        let bytes = Preset::find(Preset::LARGEST).map_or(0, Preset::weight_bytes) + WORKING_BYTES;
        let suits_largest = device.info().hardware_gpu && is_quick && device.has_room(bytes).await;
        Ok(Self { suits_largest, ..pace })
    }

    /// The seconds that a two-hop question should take, if `model` is a preset.
    pub fn seconds(self, model: &str, trained: bool) -> Option<f64> {
        let [read, written] = weights(&Preset::find(model)?.shape()?);
        let [prompt, reply] = if trained { TRAINED_TOKENS } else { UNTRAINED_TOKENS };
        Some(
            prompt * read / self.reading
                + reply * written / self.writing
                + READ_BACKS * self.latency,
        )
    }

    /// Whether the 1.7B would answer in thirty seconds. Its checkpoint only decomposes, so most methods run it untrained.
    pub fn suits_large(self) -> bool {
        self.seconds(Preset::LARGE, false).is_some_and(|seconds| seconds <= 30.0)
    }
}

/// The quicker of two read-backs of nothing.
async fn latency(device: &Device, clock: &dyn Fn() -> f64) -> Result<f64> {
    let mut least = f64::INFINITY;
    for _ in 0..2 {
        let start = clock();
        device.wait().await?;
        least = least.min(clock() - start);
    }
    Ok(least)
}

/// Tokens a second, were read-backs free. `time` gives a token's seconds and read-backs when each
/// step is computed so many times over. Firefox answers on a timer, which hides any shorter work,
/// so the work is repeated until it outweighs the wait.
async fn rate_of_work(
    latency: f64,
    mut time: impl AsyncFnMut(usize) -> Result<[f64; 2]>,
) -> Result<f64> {
    let mut repeats = 1;
    loop {
        let [seconds, read_backs] = time(repeats).await?;
        let wait = read_backs * latency;
        let work = (seconds - wait).max(wait / 2.0);
        if work >= 3.0 * wait || repeats == MOST_REPEATS {
            // A browser's coarse clock may see no time pass.
            return Ok((repeats as f64 / work).min(1e6));
        }
        repeats = MOST_REPEATS.min(repeats * (4.0 * wait / work).ceil() as usize);
    }
}

/// The weights that a token meets when it is read, and when it is written.
fn weights(shape: &DecoderConfig) -> [f64; 2] {
    let attention = 2 * (shape.heads + shape.kv_heads) * shape.head_dim;
    let layers = ((attention + 3 * shape.mlp_width) * shape.width) as f64 * shape.layers as f64;
    [layers, layers + shape.vocab as f64 * shape.width as f64]
}
