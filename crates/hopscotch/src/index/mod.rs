//! `index`: files to one index file.

mod embed;
mod folder;
mod journal;
mod npy;
mod sources;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hopscotch_documents::{Corpus, Files, Format};
use hopscotch_model::{Dtype, Preset};
use hopscotch_runtime::BuildOptions;
use hopscotch_search::{Index, Mode};

pub(crate) use self::folder::of_folder;
use self::journal::Journal;
pub(crate) use self::sources::Sources;
use crate::input::first_bytes;
use crate::models::ModelSpec;
use crate::options::{DeviceArgs, quant};
use crate::output::Output;
use crate::report::note;
use crate::retrieval::{build, load_embedder};

#[derive(clap::Args)]
pub struct Args {
    #[arg(value_name = "PATH", required = true, help = format!("Files ({}) and folders of them", Format::NAMES))]
    pub paths: Vec<PathBuf>,
    /// The index file to write; if it exists, its settings are kept, and only what changed is read, embedded and linked again
    #[arg(long, value_name = "INDEX")]
    pub out: PathBuf,
    /// How the index ranks passages by default; bm25 stores no vectors and needs no model
    /// [default: as before, or hybrid]
    #[arg(long, value_name = "hybrid|dense|bm25")]
    pub retriever: Option<Mode>,
    /// The embedder's vectors, a row for each passage, instead of computing them
    #[arg(long, value_name = "FILE.npy")]
    pub vectors: Option<PathBuf>,
    /// The E5-style model that embeds passages and queries, named as for --model
    /// [default: as before, or e5-small]
    #[arg(long, value_name = "MODEL")]
    pub embedder: Option<String>,
    /// Convert the embedder's weights to this type [default: the preset's, or as stored]
    #[arg(long, value_name = "TYPE", value_parser = quant)]
    pub quant: Option<Dtype>,
    /// Add an HNSW graph, as 100,000 passages or more always get
    #[arg(long)]
    pub hnsw: bool,
    /// Leave out the graph that the index had, unless it has 100,000 passages or more
    #[arg(long, conflicts_with = "hnsw")]
    pub no_hnsw: bool,
    /// Seeds the HNSW graph [default: as before, or 0]
    #[arg(long, value_name = "N")]
    pub seed: Option<u64>,
    #[command(flatten)]
    pub device: DeviceArgs,
}

/// An index that has been written.
#[non_exhaustive]
pub struct Built {
    pub index: Index,
    /// How many passages had no vector yet.
    pub embedded: usize,
    /// What was left out, and why.
    pub warnings: Vec<String>,
}

impl Args {
    /// The defaults of `hopscotch index PATH --out OUT`.
    pub fn new(path: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Self {
        let (retriever, vectors, embedder, quant, hnsw, no_hnsw, seed, device) = Default::default();
        let (paths, out) = (vec![path.into()], out.into());
        Self { paths, out, retriever, vectors, embedder, quant, hnsw, no_hnsw, seed, device }
    }

    /// What the flags say, and where they are silent, what the `old` index has.
    fn options(&self, old: Option<&Index>) -> Result<BuildOptions> {
        let asks_for_vectors = self.vectors.is_some() || self.hnsw;
        let allows =
            |mode: &Mode| mode.needs_vectors() || !(asks_for_vectors || self.embedder.is_some());
        let mode = self.retriever.or(old.map(Index::mode).filter(allows)).unwrap_or_default();
        ensure!(
            mode.needs_vectors() || !asks_for_vectors,
            "--retriever bm25 stores no vectors; leave out --vectors and --hnsw, or use hybrid"
        );
        let old_seed = old.and_then(Index::hnsw_seed);
        let seed = self.seed.or(old_seed).unwrap_or(0);
        let mut options = BuildOptions { mode, seed, ..Default::default() };
        if self.hnsw || (old_seed.is_some() && !self.no_hnsw) {
            options.hnsw_from = 0;
        }
        Ok(options)
    }

    fn embedder(&self, old: Option<&Index>) -> Result<ModelSpec> {
        let spec = match (&self.embedder, old.and_then(Index::embedder)) {
            (Some(name), _) => ModelSpec::parse(name)?,
            (None, Some(name)) => ModelSpec::parse(name).with_context(|| {
                format!(
                    "{} was embedded by {name}; name a model with --embedder",
                    self.out.display()
                )
            })?,
            (None, None) => ModelSpec::parse(Preset::EMBEDDER)?,
        };
        Ok(match spec {
            // The index names its embedder, and will be searched from other folders.
            ModelSpec::Local(path) => ModelSpec::Local(std::path::absolute(path)?),
            elsewhere => elsewhere,
        })
    }
}

/// Indexes a file or a folder into `out`. If that exists, only what changed is embedded again.
pub async fn index(path: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Result<Built> {
    run(&Args::new(path, out)).await
}

/// What [`index`] would index.
#[cfg(feature = "train")]
pub(crate) fn passages_of(documents: &Path) -> Result<Vec<hopscotch_search::Passage>> {
    let files = Files::find(&[documents])?;
    let (corpus, _) = Sources::read(&files, None)?;
    report_losses(&files, &corpus, None);
    Ok(corpus.into_passages())
}

pub async fn run(args: &Args) -> Result<Built> {
    // One that is damaged has nothing to keep.
    let old = Index::open(&args.out).ok();
    let mut options = args.options(old.as_ref())?;
    let spec = options.mode.needs_vectors().then(|| args.embedder(old.as_ref())).transpose()?;
    let files = Files::find(&args.paths)?;
    let output = Output::check(&args.out)?;
    let paths = files.iter().map(|file| file.path.as_path());
    paths.chain(args.vectors.as_deref()).try_for_each(|input| output.keep(input))?;
    check_replaceable(&args.out)?;
    let (corpus, sources) = Sources::read(&files, old.as_ref().zip(Sources::of(&args.out)))?;
    let warnings = report_losses(&files, &corpus, args.vectors.as_deref());
    let passages = corpus.into_passages();
    ensure!(!passages.is_empty(), "{} has no text to index", args.paths[0].display());

    let (mut journal, mut embedded) = (None, 0);
    if let Some(spec) = spec {
        let given = args.vectors.as_deref().map(|path| npy::read(path, passages.len(), &spec));
        let given = given.transpose()?;
        let stored = old.as_ref().filter(|_| given.is_none());
        let stored = stored.and_then(|old| embed::Stored::gather(&passages, old));
        let embedder = load_embedder(&args.device.open().await?, &spec, args.quant).await?;
        let vectors;
        (vectors, embedded) = match given {
            Some(given) => (given.check(&passages, &embedder).await?, 0),
            None => {
                let journal = journal.insert(Journal::open(&args.out)?);
                embed::embed(&passages, &embedder, stored, journal).await?
            }
        };
        options.vectors = Some((spec.to_string(), vectors));
    }
    options.old = old;
    let index = build(passages, None, options).await?;
    output.write(|file| index.write(file))?;
    if let Some(journal) = journal {
        journal.finish();
    }
    if let Err(error) = sources.keep(&args.out) {
        note(format_args!("Searches cannot tell when this index is out of date ({error:#})."));
    }
    Ok(Built { index, embedded, warnings })
}

/// `index --out notes/*.txt` would otherwise destroy the first note.
fn check_replaceable(out: &Path) -> Result<()> {
    ensure!(
        Index::SIGNATURE.starts_with(&first_bytes(out, Index::SIGNATURE.len())?),
        "{} exists and is not an index; give --out another name, or delete it first",
        out.display()
    );
    Ok(())
}

/// Tells the user what was left out, and gives the same.
fn report_losses(files: &Files, corpus: &Corpus, vectors: Option<&Path>) -> Vec<String> {
    let mut warnings = corpus.warnings().to_vec();
    // The vectors often lie beside their passages, and are not skipped.
    let vectors = vectors.and_then(|path| path.canonicalize().ok());
    let is_skipped = |path: &&PathBuf| vectors.is_none() || path.canonicalize().ok() != vectors;
    let skipped: Vec<_> = files.unsupported().iter().filter(is_skipped).collect();
    if let [first, rest @ ..] = &skipped[..] {
        let others =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        warnings.push(format!("Skipped {}{others}: not {}", first.display(), Format::NAMES));
    }
    warnings.iter().for_each(note);
    warnings
}
