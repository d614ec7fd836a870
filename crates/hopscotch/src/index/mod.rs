//! `index`: files to one index file.

mod embed;
mod journal;

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hopscotch_model::{Config, Dtype, Preset};
use hopscotch_runtime::BuildOptions;
use hopscotch_search::{FORMATS, Files, Index, Mode, Passage, Vectors};

use self::journal::Journal;
use crate::input::{first_bytes, read_bytes};
use crate::models::ModelSpec;
use crate::options::{DeviceArgs, quant};
use crate::output::Output;
use crate::report::{Unit, note, progress};
use crate::retrieval::{build, load_embedder};

#[derive(clap::Args)]
pub struct Args {
    /// Files (.txt, .md, .html, .pdf, .csv, .tsv, .jsonl, .json) and folders of them
    #[arg(value_name = "PATH", required = true)]
    pub paths: Vec<PathBuf>,
    /// The index file to write; if it exists, only what changed is embedded again
    #[arg(long, value_name = "INDEX")]
    pub out: PathBuf,
    /// How the index ranks passages by default; bm25 stores no vectors and needs no model
    #[arg(long, value_name = "hybrid|dense|bm25", default_value = "hybrid")]
    pub retriever: Mode,
    /// The embedder's vectors, a row for each passage, instead of computing them
    #[arg(long, value_name = "FILE.npy")]
    pub vectors: Option<PathBuf>,
    /// The E5-style model that embeds passages and queries, named as for --model
    #[arg(long, value_name = "MODEL", default_value = Preset::EMBEDDER)]
    pub embedder: String,
    /// Convert the embedder's weights to this type [default: the preset's, or as stored]
    #[arg(long, value_name = "TYPE", value_parser = quant)]
    pub quant: Option<Dtype>,
    /// Add an HNSW graph, as 100,000 passages or more always get
    #[arg(long)]
    pub hnsw: bool,
    /// Seeds the HNSW graph
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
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
        let (retriever, vectors, quant, hnsw, seed, device) = Default::default();
        let (paths, embedder) = (vec![path.into()], Preset::EMBEDDER.into());
        Self { paths, out: out.into(), retriever, vectors, embedder, quant, hnsw, seed, device }
    }
}

/// Indexes a file or a folder into `out`. If that exists, only what changed is embedded again.
pub async fn index(path: impl Into<PathBuf>, out: impl Into<PathBuf>) -> Result<Built> {
    run(&Args::new(path, out)).await
}

/// What [`index`] would index.
#[cfg(feature = "train")]
pub(crate) fn passages_of(documents: &Path) -> Result<Vec<Passage>> {
    Ok(read(&Files::find(&[documents.to_owned()])?, None)?.0)
}

pub async fn run(args: &Args) -> Result<Built> {
    ensure!(
        args.retriever.needs_vectors() || (args.vectors.is_none() && !args.hnsw),
        "--retriever bm25 stores no vectors; leave out --vectors and --hnsw, or use hybrid"
    );
    let spec = match ModelSpec::parse(&args.embedder)? {
        // The index names its embedder, and will be searched from other folders.
        ModelSpec::Local(path) => ModelSpec::Local(std::path::absolute(path)?),
        elsewhere => elsewhere,
    };
    let files = Files::find(&args.paths)?;
    let output = Output::check(&args.out)?;
    files.paths().chain(args.vectors.as_deref()).try_for_each(|input| output.keep(input))?;
    check_replaceable(&args.out)?;
    let (passages, warnings) = read(&files, args.vectors.as_deref())?;
    ensure!(!passages.is_empty(), "{} has no text to index", args.paths[0].display());

    let mut options = BuildOptions { mode: args.retriever, seed: args.seed, ..Default::default() };
    if args.hnsw {
        options.hnsw_from = 0;
    }
    let (mut journal, mut embedded) = (None, 0);
    if let Some(path) = &args.vectors {
        options.vectors = Some((spec.to_string(), given_vectors(path, passages.len(), &spec)?));
    } else if args.retriever.needs_vectors() {
        let embedder = load_embedder(&args.device.open().await?, &spec, args.quant).await?;
        let journal = journal.insert(Journal::open(&args.out)?);
        let vectors;
        (vectors, embedded) = embed::embed(&passages, &embedder, &args.out, journal).await?;
        options.vectors = Some((spec.to_string(), vectors));
    }
    let index = build(passages, None, options).await?;
    output.write_bytes(&index.to_bytes()?)?;
    if let Some(journal) = journal {
        journal.finish();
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

/// The passages, and what the user has been told was left out.
fn read(files: &Files, vectors: Option<&Path>) -> Result<(Vec<Passage>, Vec<String>)> {
    let mut progress = progress("Reading files", Unit::Items);
    let corpus = files.read(move |done, total| progress(done as u64, total as u64))?;
    let mut warnings = corpus.warnings().to_vec();
    // The vectors often lie beside their passages, and are not skipped.
    let vectors = vectors.and_then(|path| path.canonicalize().ok());
    let is_skipped = |path: &&PathBuf| vectors.is_none() || path.canonicalize().ok() != vectors;
    let skipped: Vec<_> = files.unsupported().iter().filter(is_skipped).collect();
    if let [first, rest @ ..] = &skipped[..] {
        let others =
            if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
        warnings.push(format!("Skipped {}{others}: not {FORMATS}", first.display()));
    }
    warnings.iter().for_each(note);
    Ok((corpus.into_passages(), warnings))
}

fn given_vectors(path: &Path, count: usize, embedder: &ModelSpec) -> Result<Vectors> {
    let name = path.display().to_string();
    let vectors = Vectors::from_npy(&name, &read_bytes(path)?)?;
    let (rows, width) = (vectors.rows(), vectors.width());
    ensure!(
        rows == count,
        "{name} has {rows} vectors for {count} passages; give one for each, in order"
    );
    // A preset's shape is known without a download.
    if let Some(Config::Encoder(config)) = embedder.preset().map(|preset| preset.config()) {
        ensure!(
            width == config.width,
            "{name}'s vectors are {width} wide and {embedder}'s are {}; name the model that made them with --embedder",
            config.width
        );
    }
    Ok(vectors)
}
