//! From `--index` and `--retriever` to something that searches.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hopscotch_engine::{Device, Encoder};
use hopscotch_model::{Config, Dtype, Preset};
use hopscotch_runtime::{
    BuildOptions, BuildProgress, Embedder, Error, IndexRetriever, RetrieverOptions, build_index,
    sample,
};
use hopscotch_search::{Index, Mode, Passage};

use crate::cache;
use crate::models::{self, ModelSpec};
use crate::progress::Progress;
use crate::terminal::note;

const SAMPLE: &str = "sample";
const MOST_BY_VECTORS: usize = 256;

/// What is searched, and how.
#[derive(clap::Args)]
#[command(next_help_heading = "Search")]
pub struct RetrievalArgs {
    /// A file from `hopscotch index` [default: the sample corpus]
    #[arg(long, value_name = "FILE")]
    index: Option<PathBuf>,
    /// How to rank passages [default: as the index was built; hybrid for the sample]
    #[arg(long, value_name = "hybrid|dense|bm25")]
    retriever: Option<Mode>,
}

/// An index that has been read and checked, before any download.
pub struct RetrievalPlan {
    /// `None` stands for the sample, whose index may be yet to build.
    index: Option<Index>,
    name: String,
    mode: Mode,
}

impl RetrievalPlan {
    pub fn new(args: &RetrievalArgs) -> Result<Self> {
        let Some(path) = &args.index else {
            return Ok(Self {
                index: None,
                name: SAMPLE.into(),
                mode: args.retriever.unwrap_or_default(),
            });
        };
        let name = path.display().to_string();
        ensure!(
            !name.contains("://"),
            "--index {name}: retrieval servers are not supported yet; give a file from `hopscotch index`"
        );
        let index = Index::open(path)?;
        let mode = args.retriever.unwrap_or(index.mode());
        index.check_mode(mode).with_context(|| name.clone())?;
        Ok(Self { index: Some(index), name, mode })
    }

    /// Refuses to look for more passages than the mode can give.
    pub fn check_depth(&self, k: usize) -> Result<()> {
        let passages = self
            .index
            .as_ref()
            .map_or_else(|| sample::passages().len(), |index| index.passages().len());
        let too_deep = self.mode.needs_vectors() && k.min(passages) > MOST_BY_VECTORS;
        ensure!(!too_deep, Error::TooManyResults { asked: k, most: MOST_BY_VECTORS });
        Ok(())
    }

    /// `device` is called only if an embedder has to run, and `quant` is that embedder's.
    pub async fn load(
        self,
        device: impl AsyncFnOnce() -> Result<Device>,
        quant: Option<Dtype>,
    ) -> Result<IndexRetriever> {
        let Self { index, name, mode } = self;
        if !mode.needs_vectors() {
            let index = index.map_or_else(|| Index::new(sample::passages()), Ok)?;
            return Ok(IndexRetriever::bm25(index, name));
        }
        let device = device().await?;
        let maker = index.as_ref().and_then(Index::embedder).unwrap_or(Preset::EMBEDDER);
        let embedder = async { load_embedder(&device, &ModelSpec::parse(maker)?, quant).await };
        let embedder = embedder.await.with_context(|| {
            format!("{mode} search needs {maker} (--retriever bm25 needs no model)")
        })?;
        let index = match index {
            Some(index) => index,
            None => sample_index(&embedder, quant).await?,
        };
        let mut options = RetrieverOptions::default();
        options.mode = Some(mode);
        Ok(IndexRetriever::new(index, name, &device, Some(&embedder), &options)?)
    }
}

pub async fn load_embedder(
    device: &Device,
    spec: &ModelSpec,
    quant: Option<Dtype>,
) -> Result<Embedder> {
    let check = |config: &Config| {
        let embeds = matches!(config, Config::Encoder(_));
        ensure!(embeds, "{spec} is not an embedding model; use one such as {}", Preset::EMBEDDER);
        Ok(())
    };
    spec.preset().map_or(Ok(()), |preset| check(&preset.config()))?;
    note(format_args!("Running {spec} on {}", device.info()));
    let checkpoint = models::open(spec, quant).await?;
    check(checkpoint.config())?;
    let mut progress = Progress::bytes("Loading");
    let encoder =
        Encoder::load(device, &checkpoint, |done, total| progress.set(done, total)).await?;
    Ok(Embedder::new(encoder, spec.to_string()))
}

/// Builds an index, showing its progress.
pub async fn build(
    passages: Vec<Passage>,
    embedder: Option<&Embedder>,
    options: BuildOptions,
) -> Result<Index> {
    let mut progress = Some(Progress::items("Embedding passages"));
    let report = async |step| match (step, &mut progress) {
        (BuildProgress::Embedding { done, total }, Some(progress)) => {
            progress.set(done as u64, total as u64)
        }
        (BuildProgress::Linking, progress) => {
            *progress = None;
            note("Linking the HNSW graph");
        }
        _ => {}
    };
    Ok(build_index(passages, embedder, options, report).await?)
}

/// The sample's index, built on first use and then kept.
async fn sample_index(embedder: &Embedder, quant: Option<Dtype>) -> Result<Index> {
    let passages = sample::passages();
    let maker =
        [embedder.name().to_owned(), quant.map(|quant| quant.to_string()).unwrap_or_default()];
    let contents = passages.iter().flat_map(|passage| [passage.id.clone(), passage.contents()]);
    let name = format!("indexes/{SAMPLE}.{}.index", cache::key(maker.into_iter().chain(contents)));
    let build = async || {
        note(format_args!("Indexing the sample's {} passages, once", passages.len()));
        build(passages.clone(), Some(embedder), BuildOptions::default()).await
    };
    let read = async |path: &Path| Ok(Index::open(path)?);
    let make =
        async |output: crate::output::Output| output.write_bytes(&build().await?.to_bytes()?);
    match cache::get_or_make(&name, read, make).await? {
        Some(index) => Ok(index),
        None => build().await,
    }
}
