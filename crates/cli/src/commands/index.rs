//! `index`: files to one index file.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use hopscotch_model::Dtype;
use hopscotch_runtime::BuildOptions;
use hopscotch_search::{Corpus, Mode, Vectors};
use serde_json::json;

use crate::input::read_bytes;
use crate::models::ModelSpec;
use crate::options::{DeviceArgs, quant};
use crate::output::Output;
use crate::retrieval::{build, load_embedder};
use crate::terminal::{note, print_json, print_line};

#[derive(clap::Args)]
pub struct Args {
    /// Files (.jsonl in FlashRAG's form, .txt, .md) and folders of them
    #[arg(value_name = "PATH", required = true)]
    paths: Vec<PathBuf>,
    /// The index file to write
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
    ensure!(
        args.retriever.needs_vectors() || (args.vectors.is_none() && !args.hnsw),
        "--retriever bm25 stores no vectors; leave out --vectors and --hnsw, or use hybrid"
    );
    let spec = match ModelSpec::parse(&args.embedder)? {
        // The index names its embedder, and will be searched from other folders.
        ModelSpec::Local(path) => ModelSpec::Local(std::path::absolute(path)?),
        elsewhere => elsewhere,
    };
    let output = Output::check(&args.out)?;
    args.paths.iter().chain(&args.vectors).try_for_each(|input| output.keep(input))?;

    let mut corpus = Corpus::new();
    for path in &args.paths {
        if let [first, rest @ ..] = corpus.add_path(path)?.as_slice() {
            let others =
                if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            note(format_args!("Skipped {}{others}: not .jsonl, .txt or .md", first.display()));
        }
    }
    let passages = corpus.into_passages();
    ensure!(!passages.is_empty(), "{} has no text to index", args.paths[0].display());

    let mut options = BuildOptions::default();
    options.mode = args.retriever;
    options.seed = args.seed;
    if args.hnsw {
        options.hnsw_from = 0;
    }
    let mut embedder = None;
    if let Some(path) = &args.vectors {
        let (name, count) = (path.display().to_string(), passages.len());
        let vectors = Vectors::from_npy(&name, &read_bytes(path)?)?;
        let rows = vectors.rows();
        ensure!(
            rows == count,
            "{name} has {rows} vectors for {count} passages; give one for each, in order"
        );
        options.vectors = Some((spec.to_string(), vectors));
    } else if args.retriever.needs_vectors() {
        embedder = Some(load_embedder(&args.device.open().await?, &spec, args.quant).await?);
    }
    let index = build(passages, embedder.as_ref(), options).await?;
    output.write_bytes(&index.to_bytes()?)?;

    let (passages, path) = (index.passages().len(), args.out.display().to_string());
    if args.json {
        print_json(&json!({
            "passages": passages, "index": path, "retriever": index.mode(),
            "embedder": index.embedder(), "hnsw": index.has_hnsw(),
        }))
    } else {
        print_line(format_args!("{path}: {passages} passages, {}", index.mode()))
    }
}
