//! `index`: files to one index file.

mod embed;
mod journal;

use std::io::Read;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hopscotch_model::{Config, Dtype};
use hopscotch_runtime::BuildOptions;
use hopscotch_search::{FORMATS, Files, Index, Mode, Passage, Vectors};
use serde_json::json;

use self::journal::Journal;
use crate::input::read_bytes;
use crate::models::ModelSpec;
use crate::options::{DeviceArgs, quant};
use crate::output::Output;
use crate::progress::Progress;
use crate::retrieval::{build, load_embedder};
use crate::terminal::{note, print_json, print_line};

#[derive(clap::Args)]
pub struct Args {
    /// Files (.txt, .md, .html, .pdf, .csv, .tsv, .jsonl, .json) and folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The index file to write; if it exists, only what changed is embedded again
    #[arg(long, value_name = "INDEX")]
    out: PathBuf,
    /// How the index ranks passages by default; bm25 stores no vectors and needs no model
    #[arg(long, value_name = "hybrid|dense|bm25", default_value = "hybrid")]
    retriever: Mode,
    /// The embedder's vectors, a row for each passage, instead of computing them
    #[arg(long, value_name = "FILE.npy")]
    vectors: Option<PathBuf>,
    /// The E5-style model that embeds passages and queries, named as for --model
    #[arg(long, value_name = "MODEL", default_value = hopscotch_model::Preset::EMBEDDER)]
    embedder: String,
    /// Convert the embedder's weights to this type [default: the preset's, or as stored]
    #[arg(long, value_name = "TYPE", value_parser = quant)]
    quant: Option<Dtype>,
    /// Add an HNSW graph, as 100,000 passages or more always get
    #[arg(long)]
    hnsw: bool,
    /// Seeds the HNSW graph
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    device: DeviceArgs,
}

pub async fn run(args: Args) -> Result<()> {
    let (index, embedded, warnings) = make(&args).await?;
    let (passages, path) = (index.passages().len(), args.out.display().to_string());
    if args.json {
        print_json(&json!({
            "passages": passages, "embedded": embedded, "index": path, "retriever": index.mode(),
            "embedder": index.embedder(), "hnsw": index.has_hnsw(), "warnings": warnings,
        }))
    } else {
        print_line(format_args!("{path}: {passages} passages, {}", index.mode()))
    }
}

/// Does what `index DOCUMENTS --out OUT` does, less the printing.
#[cfg(feature = "train")]
pub async fn of_documents(
    documents: &Path,
    out: &Path,
    retriever: Mode,
    device: &DeviceArgs,
) -> Result<()> {
    let args = Args {
        paths: vec![documents.to_owned()],
        out: out.to_owned(),
        retriever,
        vectors: None,
        embedder: hopscotch_model::Preset::EMBEDDER.into(),
        quant: None,
        hnsw: false,
        seed: 0,
        json: false,
        device: device.clone(),
    };
    make(&args).await.map(drop)
}

/// What [`of_documents`] would index.
#[cfg(feature = "train")]
pub fn passages_of(documents: &Path) -> Result<Vec<Passage>> {
    Ok(read(&Files::find(&[documents.to_owned()])?, None)?.0)
}

/// The index, once written; how many passages had to be embedded; and the warnings given.
async fn make(args: &Args) -> Result<(Index, usize, Vec<String>)> {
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

    let mut options = BuildOptions::default();
    options.mode = args.retriever;
    options.seed = args.seed;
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
    Ok((index, embedded, warnings))
}

/// `index --out notes/*.txt` would otherwise destroy the first note.
fn check_replaceable(out: &Path) -> Result<()> {
    let mut start = Vec::new();
    if let Ok(file) = std::fs::File::open(out) {
        file.take(Index::SIGNATURE.len() as u64).read_to_end(&mut start)?;
    }
    ensure!(
        Index::SIGNATURE.starts_with(&start),
        "{} exists and is not an index; give --out another name, or delete it first",
        out.display()
    );
    Ok(())
}

/// The passages, and what the user has been told was left out.
fn read(files: &Files, vectors: Option<&Path>) -> Result<(Vec<Passage>, Vec<String>)> {
    let mut progress = Progress::items("Reading files");
    let corpus = files.read(|done, total| progress.set(done as u64, total as u64))?;
    drop(progress);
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
