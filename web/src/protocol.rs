//! The messages between the page and its worker, as plain JavaScript objects.
//!
//! A [`Command`] gets any number of `loading` and `progress` replies, then exactly one other.

use hopscotch_agent::Progress;
use hopscotch_runtime::Pace;
use serde::{Deserialize, Serialize};

use crate::annotated::{AnnotatedTrace, Notes};
use crate::lesson::{Lesson, Paper};
use crate::map::Map;
use crate::own_files::{Added, IfTaken, Unstored};
use crate::studio::Request;

/// A command, with the number that its replies carry.
#[derive(Debug, Serialize, Deserialize)]
pub struct Envelope {
    /// Chosen by the page, from 1. What the worker says unasked has 0.
    pub id: u32,
    /// Its fields lie beside `id`.
    #[serde(flatten)]
    pub body: Command,
}

/// What the worker is told. It runs one at a time, except the last four, which jump the queue.
#[derive(Debug, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
pub enum Command {
    /// Opens a device. The values are those of `--device` and `--kernels`.
    Start { device: Option<String>, kernels: Option<String> },
    /// Times a few layers of random weights.
    Probe,
    /// Finds a model and the files that searching a corpus needs, downloading none of them.
    Locate { model: String, corpus: Option<String> },
    /// Loads a model.
    LoadModel { model: String },
    /// Has later questions answered by a shipped checkpoint of the loaded model, a local file, or none.
    UseCheckpoint { name: Option<String> },
    /// Opens a corpus, by default the site's, and the loaded model's reranker. For the visitor's own, `files` join those stored.
    LoadSearch {
        corpus: Option<String>,
        #[serde(default)]
        files: Vec<Unstored>,
    },
    /// Reads a file or a folder of the visitor's and stores its text. The names of the `unstored` are taken too.
    AddFile { address: String, if_taken: IfTaken, unstored: Vec<String> },
    /// Reads a file of the visitor's as the table of `program`.
    ReadTable { address: String },
    /// Fails unless a model, the site's corpus and this shipped checkpoint are stored whole.
    CheckStored { model: String, checkpoint: Option<String> },
    /// Plays an episode.
    Ask(Request),
    /// Rolls out a lesson by the checkpoint in use. The sample must be loaded.
    Teach { paper: Paper, seed: u32 },
    /// Times the loaded model on a prompt of that many tokens, and that many after it.
    Benchmark { prompt: usize, decode: usize },
    /// Creates every kernel of the device and compares it with the reference, at many sizes if `thorough`.
    SelfTest {
        #[serde(default)]
        thorough: bool,
    },
    /// Continues token ids greedily, past any end token. `adapter` is the address of a compact
    /// file or a PEFT folder.
    Generate { ids: Vec<u32>, max_tokens: usize, adapter: Option<String> },
    /// Gives the logits that follow token ids.
    Logits { ids: Vec<u32>, adapter: Option<String> },
    /// Searches `vectors`, which are rows as long as `query`, rounded to f16.
    Nearest { vectors: Vec<f32>, query: Vec<f32>, k: usize },
    /// Cancels what is running or queued.
    Stop,
    /// Gives up the file that is being read. The rest of its folder is still read.
    SkipFile,
    /// Lists what the browser stores.
    ListStored,
    /// Deletes a stored model, and lists the rest.
    Remove { model: String },
}

/// What the worker says. As in a command, its `type` and its fields lie beside `id`.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reply {
    /// Unasked: it is now listening.
    Ready,
    /// It can do nothing more: it has panicked, or lost its GPU.
    Crashed {
        message: String,
        #[serde(default)]
        lost_gpu: bool,
    },
    /// A load has come further.
    Loading(Loading),
    /// An episode has come further.
    Progress { progress: Box<Progress>, notes: Notes },
    /// The command failed, for a reason fit to show.
    Failed { message: String },
    /// The command was cancelled.
    Stopped,
    /// The command succeeded, and has no result.
    Done,
    /// The device that `start` opened.
    Started(Backend),
    /// What `probe` measured.
    Probed(Pace),
    /// What `locate` found.
    Located(Offer),
    /// A load finished. `stored` is false if the browser would not keep the files.
    Loaded { stored: bool },
    /// The corpus that `load_search` opened, with the name and the fault of each file `refused`.
    Opened { stored: bool, map: Map, refused: Vec<(String, String)> },
    /// What `add_file` did, what there is to say of it, and which of a folder's files it `skipped`.
    Added { added: Added, remarks: Vec<String>, skipped: Option<String> },
    /// The text of `read_table`, and what was left out of it.
    Table { text: String, warnings: Vec<String> },
    /// The episode of `ask`.
    Played { run: Box<AnnotatedTrace> },
    /// The lesson of `teach`.
    Taught { lesson: Box<Lesson> },
    /// The results of `self_test`.
    Checked { checks: Vec<Check> },
    /// The result of `benchmark`.
    Measured(Speed),
    /// The tokens of `generate`.
    #[serde(skip_deserializing)]
    Generated { ids: Vec<u32>, logprobs: Vec<f32> },
    /// The result of `logits`.
    #[serde(skip_deserializing)]
    Logits { logits: Vec<f32> },
    /// The rows and scores of `nearest`, best first.
    #[serde(skip_deserializing)]
    Nearest { hits: Vec<(u32, f32)> },
    /// What the browser stores.
    Stored { models: Vec<StoredModel> },
}

/// What runs the model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Backend {
    /// In words.
    pub description: String,
    /// Whether it is a GPU, and no imitation of one.
    pub hardware_gpu: bool,
    /// The device's limits, by WebGPU's names; none on the CPU.
    pub limits: Vec<(String, u64)>,
}

/// How far a load has come.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "stage", rename_all = "snake_case")]
pub enum Loading {
    /// Bytes of a model's files, from the network if `downloading`, else from storage. A `total` of
    /// 0 is not known.
    Weights { model: String, downloading: bool, done: u64, total: u64 },
    /// Passages of a corpus or a file embedded.
    Indexing { name: String, done: u64, total: u64 },
    /// The file of a folder that is being read, after `done` others.
    Reading { name: String, done: u64, total: u64 },
    /// A part of a lesson has begun.
    Lesson { part: String },
    /// Unasked: a host keeps the worker waiting, or with no `notice`, no longer does.
    Delayed { notice: Option<String> },
}

/// The files behind a choice of model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Offer {
    /// The language model.
    pub model: Files,
    /// The index, the embedder and the reranker.
    pub search: Vec<Files>,
}

/// The files of one model or index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Files {
    /// Whose they are.
    pub name: String,
    /// Their size as their host states it.
    pub bytes: u64,
    /// How much of that is not yet stored.
    pub missing: u64,
    /// Whether those leave out a file whose size only a download can tell.
    pub is_unmeasured: bool,
    /// Their host, unless it is the page's own origin.
    pub host: Option<String>,
    /// The type that they are quantised to while loading, if they are not already.
    pub quantised_to: Option<String>,
}

/// How fast a model ran, in one run after a warm-up.
#[derive(Debug, Serialize, Deserialize)]
pub struct Speed {
    /// The type of most of its weights.
    pub quant: String,
    /// Tokens read.
    pub prompt: usize,
    /// Tokens written.
    pub decode: usize,
    /// Tokens read a second.
    pub prefill_tps: f64,
    /// Tokens written a second.
    pub decode_tps: f64,
    /// The GPU's maker and family, if one ran it and the browser says.
    pub gpu: Option<String>,
}

/// One kernel's self-test.
#[derive(Debug, Serialize, Deserialize)]
pub struct Check {
    /// The kernel.
    pub name: String,
    /// Its distance from the reference.
    pub error: f32,
    /// Whether that is close enough.
    pub passed: bool,
}

/// What the browser keeps of one model or index.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct StoredModel {
    /// Its name.
    pub name: String,
    /// The space it takes.
    pub bytes: u64,
    /// False after a cut download.
    pub complete: bool,
}

impl Speed {
    /// The result as plain text, with what a reader needs to compare it with another.
    pub fn report(&self, model: &str, backend: &Backend, browser: &str) -> String {
        let Self { quant, prompt, decode, prefill_tps, decode_tps, gpu } = self;
        let gpu = gpu.as_ref().map(|gpu| format!(", {gpu}")).unwrap_or_default();
        format!(
            "Hopscotch {}, one run\nModel: {model}, {quant}\nBack end: {}{gpu}\n\
             Prefill: {prefill_tps:.1} tokens a second ({prompt} tokens)\n\
             Decode: {decode_tps:.1} tokens a second ({decode} tokens)\nBrowser: {browser}",
            env!("CARGO_PKG_VERSION"),
            backend.description
        )
    }
}

impl Offer {
    /// Smaller downloads than this need no agreement.
    const SMALL: u64 = 10_000_000;

    fn files(&self) -> impl Iterator<Item = &Files> {
        self.search.iter().chain([&self.model])
    }

    /// The bytes that loading would download.
    pub fn missing(&self) -> u64 {
        self.files().map(|files| files.missing).sum()
    }

    /// Whether loading would download more than that, by an unknown amount.
    pub fn is_unmeasured(&self) -> bool {
        self.files().any(|files| files.is_unmeasured)
    }

    /// Whether to wait until the visitor has agreed to the size.
    pub fn needs_agreement(&self) -> bool {
        self.missing() >= Self::SMALL || self.is_unmeasured()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn files(missing: u64, host: Option<&str>) -> Files {
        let host = host.map(String::from);
        Files {
            name: "m".into(),
            bytes: 1 << 30,
            missing,
            is_unmeasured: false,
            host,
            quantised_to: None,
        }
    }

    #[test]
    fn only_a_large_download_needs_agreement_whoever_hosts_it() {
        let offer = |model, search| Offer { model, search: vec![search] }.needs_agreement();
        assert!(offer(files(1 << 30, None), files(0, Some("hub"))));
        assert!(offer(files(0, None), files(1 << 27, Some("hub"))));
        assert!(!offer(files(0, Some("hub")), files(500_000, None)));
    }
}
