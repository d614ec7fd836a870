//! From `--index` and `--retriever` to something that searches.

pub mod protocol;
mod remote;
mod wikipedia;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use anyhow::{Context, Result, bail, ensure};
use hopscotch_agent::Retriever;
use hopscotch_documents::{File, Files};
use hopscotch_engine::{Device, Encoder};
use hopscotch_model::{Config, Dtype, Preset};
use hopscotch_runtime::wikipedia::{Site, Wikipedia};
use hopscotch_runtime::{
    BuildOptions, BuildProgress, Embedder, Error, IndexRetriever, MOST_BY_VECTORS,
    RetrieverOptions, build_index, sample,
};
use hopscotch_search::{Index, Mode, Passage};

use crate::cache;
use crate::index::{self, Sources};
use crate::input::fingerprint;
use crate::models::{self, ModelSpec};
use crate::options::DeviceArgs;
use crate::output::Output;
use crate::report::{Unit, note, progress};
use crate::server::Url;
use remote::Remote;
pub use remote::parse_address;
use wikipedia::Http;

const SAMPLE: &str = "sample";

/// What is searched, and how.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Search")]
pub struct RetrievalArgs {
    /// A folder of documents, a file from `hopscotch index`, sample, a /retrieve server's URL, or live
    /// wikipedia[:LANGUAGE or :API_URL]
    /// [default: the sample corpus]
    #[arg(long)]
    pub index: Option<PathBuf>,
    /// How to rank passages [default: as the index was built; hybrid for the sample]
    #[arg(long, value_name = "hybrid|dense|bm25")]
    pub retriever: Option<Mode>,
}

impl RetrievalArgs {
    /// The wiki that `--index` names, if it names one.
    pub(crate) fn wiki(&self) -> Result<Option<Site>> {
        Ok(self.name().and_then(Site::parse).transpose()?)
    }

    /// Tells its index from one made again under the same name. `None` if that is not on this machine.
    pub(crate) fn fingerprint(&self) -> Result<Option<String>> {
        let Some(folder) = self.folder() else {
            return fingerprint(self.index.as_deref().filter(|path| path.is_file()));
        };
        let files = Files::find(&[folder])?;
        // One that cannot be read is not indexed either.
        let digest = |file: &File| fingerprint(Some(&file.path)).unwrap_or_default();
        let digests = files.iter().flat_map(|file| [Some(file.name.clone()), digest(file)]);
        Ok(Some(cache::lasting_key(digests.flatten())))
    }

    /// The folder that `--index` names. One called `sample` or `wikipedia` needs a `./` before it.
    fn folder(&self) -> Option<&Path> {
        let is_reserved =
            self.name().is_some_and(|name| name == SAMPLE || Site::parse(name).is_some());
        self.index.as_deref().filter(|path| path.is_dir() && !is_reserved)
    }

    /// `--index` as a name such as `sample` or `wikipedia`. A file of that name comes first.
    fn name(&self) -> Option<&str> {
        self.index.as_deref().filter(|path| !path.is_file())?.to_str()
    }
}

/// Up to `k` passages, best first, with no language model. `quant` is the embedder's.
pub async fn search(
    query: &str,
    k: usize,
    index: &RetrievalArgs,
    device: &DeviceArgs,
    quant: Option<Dtype>,
) -> Result<Vec<Passage>> {
    ensure!(!query.trim().is_empty(), Error::EmptyQuery);
    let plan = RetrievalPlan::open(index, device).await?;
    plan.check_depth(k)?;
    Ok(plan.load(device, quant).await?.retrieve(query, k).await?)
}

/// An index that has been read and checked, before any language model is downloaded.
pub struct RetrievalPlan {
    source: Source,
    name: String,
    mode: Mode,
}

enum Source {
    /// Its index may be yet to build.
    Sample,
    File(Box<Index>),
    Wiki(Site),
    Server(Url),
}

impl RetrievalPlan {
    /// `device` is opened only if a folder has new text to embed.
    pub async fn open(args: &RetrievalArgs, device: &DeviceArgs) -> Result<Self> {
        if let Some(folder) = args.folder() {
            let index =
                index::of_folder(folder, args.retriever.unwrap_or_default(), device).await?;
            return Self::of_index(index, folder.display().to_string(), args.retriever);
        }
        if let Some(site) = args.wiki()? {
            let (name, mode) = (site.name().to_owned(), args.retriever.unwrap_or(Mode::Bm25));
            ensure!(!mode.needs_vectors(), "{name} is searched by words; leave --retriever out");
            return Ok(Self { source: Source::Wiki(site), name, mode });
        }
        let Some(path) = args.index.as_ref().filter(|_| args.name() != Some(SAMPLE)) else {
            let mode = args.retriever.unwrap_or_default();
            return Ok(Self { source: Source::Sample, name: SAMPLE.into(), mode });
        };
        let name = path.display().to_string();
        if name.contains("://") {
            let url = parse_address(&name)?;
            ensure!(args.retriever.is_none(), "{url} ranks in its own way; leave --retriever out");
            return Ok(Self {
                name: url.to_string(),
                source: Source::Server(url),
                mode: Mode::Bm25,
            });
        }
        let has_port = name.rsplit_once(':').is_some_and(|(_, port)| port.parse::<u16>().is_ok());
        ensure!(
            path.exists() || !has_port,
            "there is no file {name}; for a server, begin with http://"
        );
        let index = Index::open(path)?;
        Sources::note_age(path);
        Self::of_index(index, name, args.retriever)
    }

    pub fn of_index(index: Index, name: String, mode: Option<Mode>) -> Result<Self> {
        let mode = mode.unwrap_or(index.mode());
        index.check_mode(mode).with_context(|| name.clone())?;
        Ok(Self { source: Source::File(Box::new(index)), name, mode })
    }

    /// Whether its passages lie on another machine.
    pub fn is_remote(&self) -> bool {
        matches!(self.source, Source::Wiki(_) | Source::Server(_))
    }

    /// Everything in the index.
    pub fn passages(&self) -> Result<Vec<Passage>> {
        match &self.source {
            Source::Sample => Ok(sample::passages()),
            Source::File(index) => Ok(index.passages().to_vec()),
            Source::Wiki(_) | Source::Server(_) => {
                bail!("{} can only be searched; give a file from `hopscotch index`", self.name)
            }
        }
    }

    /// The index itself, set to search in the mode chosen. The sample's may have to be built.
    pub async fn into_index(self, device: &Device) -> Result<Index> {
        let index = match self.source {
            Source::File(index) => *index,
            Source::Sample if self.mode.needs_vectors() => {
                let spec = ModelSpec::parse(Preset::EMBEDDER)?;
                sample_index(&load_embedder(device, &spec, None).await?, None).await?
            }
            _ => return Ok(Index::new(self.passages()?)?),
        };
        Ok(index.with_mode(self.mode)?)
    }

    /// Whether it is the built-in sample.
    pub fn is_sample(&self) -> bool {
        matches!(self.source, Source::Sample)
    }

    /// Refuses to look for more passages than the mode can give.
    pub fn check_depth(&self, k: usize) -> Result<()> {
        let passages = match &self.source {
            Source::Sample => sample::passages().len(),
            Source::File(index) => index.passages().len(),
            Source::Wiki(_) | Source::Server(_) => return Ok(()),
        };
        let too_deep = self.mode.needs_vectors() && k.min(passages) > MOST_BY_VECTORS;
        ensure!(!too_deep, Error::TooManyResults { asked: k, most: MOST_BY_VECTORS });
        Ok(())
    }

    /// `device` is opened only if an embedder has to run, and `quant` is that embedder's.
    pub async fn load(
        self,
        device: &DeviceArgs,
        quant: Option<Dtype>,
    ) -> Result<Rc<dyn Retriever>> {
        let Self { source, name, mode } = self;
        let index = match source {
            Source::Sample => None,
            Source::File(index) => Some(*index),
            Source::Wiki(site) => return Ok(Rc::new(Wikipedia::new(site, Http::from_env()?))),
            Source::Server(url) => return Ok(Rc::new(Remote::connect(&url)?)),
        };
        if !mode.needs_vectors() {
            let index = index.map_or_else(|| Index::new(sample::passages()), Ok)?;
            return Ok(Rc::new(IndexRetriever::bm25(index, name)));
        }
        let device = device.open().await?;
        let maker = index.as_ref().and_then(Index::embedder).unwrap_or(Preset::EMBEDDER);
        let embedder = async { load_embedder(&device, &ModelSpec::parse(maker)?, quant).await };
        let embedder = embedder.await.with_context(|| {
            format!("{mode} search needs {maker} (--retriever bm25 needs no model)")
        })?;
        let index = match index {
            Some(index) => index,
            None => sample_index(&embedder, quant).await?,
        };
        let options = RetrieverOptions { mode: Some(mode), exact: false };
        Ok(Rc::new(IndexRetriever::new(index, name, &device, Some(&embedder), &options)?))
    }
}

pub async fn load_embedder(
    device: &Device,
    spec: &ModelSpec,
    quant: Option<Dtype>,
) -> Result<Embedder> {
    let check = |config: &Config| {
        let embeds = config.embedder().is_some();
        ensure!(embeds, "{spec} is not an embedding model; use one such as {}", Preset::EMBEDDER);
        Ok(())
    };
    spec.preset().map_or(Ok(()), |preset| check(&preset.config()))?;
    note(format_args!("Running {spec} on {}", device.info()));
    let checkpoint = models::open(spec, quant).await?;
    check(checkpoint.config())?;
    let encoder = Encoder::load(device, &checkpoint, progress("Loading", Unit::Bytes)).await?;
    Ok(Embedder::new(encoder, spec.to_string()))
}

/// Builds an index, showing its progress.
pub async fn build(
    passages: Vec<Passage>,
    embedder: Option<&Embedder>,
    options: BuildOptions,
) -> Result<Index> {
    let mut progress = Some(progress("Embedding passages", Unit::Items));
    let report = async |step| match (step, &mut progress) {
        (BuildProgress::Embedding { done, total }, Some(progress)) => {
            progress(done as u64, total as u64)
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
    let mut built = None;
    let write = async |output: Output| match built.insert(build().await) {
        Ok(index) => output.write_bytes(&index.to_bytes()?),
        Err(_) => bail!("the sample could not be indexed"),
    };
    match (cache::get_or_write(&name, read, write).await, built) {
        (Some(cached), _) => Ok(cached),
        (None, Some(built)) => built,
        (None, None) => build().await,
    }
}
