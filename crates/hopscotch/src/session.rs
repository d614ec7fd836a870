//! From the names of a model, an adapter and an index to a [`Session`].

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use hopscotch_agent::{Method, Pack};
use hopscotch_engine::DeviceChoice;
use hopscotch_runtime::{Open, Session};

use crate::models::{DecoderPlan, ModelInfo, check_named, load_named};
use crate::options::{ModelArgs, SamplingArgs};
use crate::prompts::load_pack;
use crate::reranker::{self, RerankerChoice};
use crate::retrieval::{RetrievalArgs, RetrievalPlan};
use crate::server::{Server, check_keys};

/// The cache that each episode in a batch is given: a typical prompt and its reply.
const TOKENS_AN_EPISODE: usize = 1024;

/// What [`Session::open`] opens. The fields are the flags of `hopscotch ask`, with their defaults.
#[derive(Clone, Debug, Default, clap::Args)]
#[non_exhaustive]
pub struct Options {
    /// How to answer. By default, as a named checkpoint was trained to, or else by decomposing
    #[arg(skip)]
    pub method: Option<Method>,
    /// A prompt pack: a TOML file, an AceSearcher model card, or default, grounded, brief, tool-calls, paper or dr-zero
    /// [default: the adapter's or run's; the model card's for AceSearcher's checkpoints, else default]
    #[arg(long, value_name = "FILE")]
    pub prompts: Option<String>,
    /// How many passages each search reads, as far as the context allows. By default, as the pack says
    #[arg(skip)]
    pub k: Option<usize>,
    /// The model, server, adapter or run that gives feedback in the feedback method [default: the same one]
    #[arg(long, value_name = "MODEL")]
    pub critic: Option<String>,
    /// The cross-encoder that chooses what is read, where the prompts ask for one. auto takes
    /// ms-marco-minilm if --model is a preset, and else none [default: auto]
    #[arg(long, value_name = "auto|none|MODEL")]
    pub reranker: Option<String>,
    #[command(flatten)]
    pub retrieval: RetrievalArgs,
    #[command(flatten)]
    pub sampling: SamplingArgs,
    #[command(flatten)]
    pub model: ModelArgs,
}

impl Open for Options {
    type Error = anyhow::Error;

    async fn open(self) -> Result<Session> {
        Ok(self.open_with_info().await?.0)
    }
}

impl Options {
    /// The device's default model with its best checkpoint, decomposing over the sample corpus.
    pub fn new() -> Self {
        Self::default()
    }

    /// As `--model`: a preset, a hub repository, a folder, a `.gguf` file, a run or servers.
    pub fn model(mut self, model: impl Into<String>) -> Self {
        self.model.model = Some(model.into());
        self
    }

    /// As `--adapter`: a shipped checkpoint, a file, a PEFT folder, a run, `best` or `none`.
    pub fn adapter(mut self, adapter: impl Into<String>) -> Self {
        self.model.adapter = Some(adapter.into());
        self
    }

    /// As `--index`: a folder, an index file, `sample`, `wikipedia` or a retrieval server.
    pub fn index(mut self, index: impl Into<PathBuf>) -> Self {
        self.retrieval.index = Some(index.into());
        self
    }

    /// As `--reranker`: a cross-encoder, named as a model is, or `auto` or `none`.
    pub fn reranker(self, reranker: impl Into<String>) -> Self {
        Self { reranker: Some(reranker.into()), ..self }
    }

    /// As `--device`.
    pub fn device(mut self, device: DeviceChoice) -> Self {
        self.model.device.device = device;
        self
    }

    /// As `--method`.
    pub fn method(self, method: Method) -> Self {
        Self { method: Some(method), ..self }
    }

    /// As [`Session::open`], and says which weights and device the names came to.
    pub async fn open_with_info(self) -> Result<(Session, ModelInfo)> {
        let method = self.method.unwrap_or_else(|| self.model.usual_method());
        self.or_best().load(method, 1).await
    }

    /// Takes the best checkpoint if no adapter is named. A checkpoint knows only its own prompts.
    pub(crate) fn or_best(mut self) -> Self {
        if self.prompts.is_none() {
            self.model.adapter.get_or_insert("best".into());
        }
        self
    }

    /// `at_once` is the number of episodes that will run together. Each mistake is caught before
    /// the slow work that follows it.
    pub(crate) async fn load(
        &self,
        method: Method,
        at_once: usize,
    ) -> Result<(Session, ModelInfo)> {
        ensure!(
            self.critic.is_none() || method.info().has_critic,
            "only the feedback method has a critic; add --method feedback, or leave --critic out"
        );
        self.sampling.with_seed(0).check()?;
        check_keys(self.model.model.iter().chain(&self.critic))?;
        self.critic.as_deref().map(check_named).transpose().context("--critic")?;
        ensure!(
            self.k.is_none() || method.searches(),
            "the {method} method searches nothing; leave -k out"
        );
        let reranker = RerankerChoice::parse(self.reranker.as_deref())?;
        let device = &self.model.device;
        let retrieval = match method.searches() {
            true => Some(RetrievalPlan::open(&self.retrieval, device).await?),
            false => None,
        };
        let load_retriever = async || match retrieval {
            Some(plan) => plan.load(device, None).await.map(Some),
            None => Ok(None),
        };
        let reranks = |pack: &Pack| method.searches() && pack.reranks(method);
        let (mut session, mut info, retriever, reranker) = match self.model.server()? {
            Some(address) => {
                let pack = load_pack(self.prompts.as_deref(), None)?;
                pack.check_method(method)?;
                let reranker = reranker.settle(reranks(&pack), false)?;
                let server = Server::connect(address)?;
                let info = ModelInfo::of_server(server.name());
                (Session::new(server, pack), info, load_retriever().await?, reranker)
            }
            None => {
                let plan = DecoderPlan::for_method(&self.model, method).await?;
                let pack = plan.pack(self.prompts.as_deref())?;
                pack.check_method(method)?;
                let reranker = reranker.settle(reranks(&pack), plan.is_preset())?;
                let mut opened = plan.open().await?;
                opened.need_cache(at_once, TOKENS_AN_EPISODE);
                let (retriever, loaded) = (load_retriever().await?, opened.load().await?);
                (Session::new(loaded.model, pack), loaded.info, retriever, reranker)
            }
        };
        session.retriever = retriever;
        if let Some(spec) = reranker {
            let loaded = reranker::load(&spec, device).await;
            session.reranker =
                Some(loaded.context("cannot load the reranker (--reranker none does without)")?);
            info.reranker = Some(spec.to_string());
        }
        if let Some(k) = self.k {
            session.pack = session.pack.with_passages(k)?.into();
        }
        if let Some(name) = &self.critic {
            session.critic = Some(load_named(name, device).await.context("--critic")?.model);
        }
        (session.method, session.sampling) = (method, self.sampling.for_policy(self.model.seed));
        Ok((session, info))
    }
}
