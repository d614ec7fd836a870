//! `export`: a model as one GGUF file, for the page and for llama.cpp.

use std::path::PathBuf;

use anyhow::Result;
use hopscotch_model::Dtype;

use crate::models::{self, ModelSpec};
use crate::options::quant;
use crate::output::Output;
use crate::terminal::{print_json, print_line};

#[derive(clap::Args)]
pub struct Args {
    /// A preset, a hub repository (owner/name[:file-or-quant]), a folder or a .gguf file
    #[arg(long)]
    model: String,
    /// The file to write
    #[arg(long, value_name = "PATH")]
    out: PathBuf,
    /// The kind of file
    #[arg(long, default_value = "gguf")]
    format: Format,
    /// Convert the weights to q4_0, q8_0, f16, bf16 or f32 [default: the preset's, or as stored]
    #[arg(long, value_name = "TYPE", value_parser = quant)]
    quant: Option<Dtype>,
    /// Write random weights in the preset's shape, with no download
    #[arg(long)]
    synthetic: bool,
    /// Seeds the random weights
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Print a JSON list of the paths written
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Gguf,
}

pub async fn run(args: Args) -> Result<()> {
    let spec = ModelSpec::parse(&args.model)?;
    let output = Output::check(&args.out)?;
    if let ModelSpec::Local(path) = &spec {
        output.keep(path)?;
    }
    let checkpoint = if args.synthetic {
        models::open_synthetic(&spec, args.quant, args.seed)?
    } else {
        models::open(&spec, args.quant).await?
    };
    match args.format {
        Format::Gguf => {
            models::write(&checkpoint, output, &format!("Writing {}", args.out.display())).await?
        }
    }
    let path = args.out.display().to_string();
    if args.json { print_json(&[path]) } else { print_line(path) }
}
