//! `search`: the passages that an index gives for a query.

use anyhow::{Result, ensure};
use hopscotch_model::Dtype;

use crate::input::argument_or_stdin;
use crate::options::{DeviceArgs, positive, quant};
use crate::retrieval::{RetrievalArgs, RetrievalPlan};
use crate::terminal::{excerpt, note, print_json, print_line};

#[derive(clap::Args)]
pub struct Args {
    /// What to search for, or - to read it from standard input
    query: String,
    /// How many passages to list
    #[arg(short, value_name = "N", default_value_t = 5, value_parser = positive)]
    k: usize,
    /// Convert the embedder's weights to this type [default: the preset's, or as stored]
    #[arg(long, value_name = "TYPE", value_parser = quant)]
    quant: Option<Dtype>,
    /// Print a JSON list, with each passage whole
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    retrieval: RetrievalArgs,
    #[command(flatten)]
    device: DeviceArgs,
}

pub async fn run(args: Args) -> Result<()> {
    let query = argument_or_stdin(&args.query)?;
    ensure!(!query.trim().is_empty(), hopscotch_runtime::Error::EmptyQuery);
    let plan = RetrievalPlan::new(&args.retrieval)?;
    plan.check_depth(args.k)?;
    let retriever = plan.load(async || args.device.open().await, args.quant).await?;
    let passages = retriever.retrieve(&query, args.k).await?;
    if args.json {
        return print_json(&passages);
    }
    if passages.is_empty() {
        note("No passage shares a word with the query.");
    }
    for (passage, rank) in passages.iter().zip(1..) {
        let (title, id) = (excerpt(&passage.title, 100), excerpt(&passage.id, 100));
        print_line(format_args!("{rank}. {title} [{id}] {:.4}", passage.score))?;
        print_line(format_args!("   {}", excerpt(&passage.text, 300)))?;
        if !passage.source.is_empty() {
            print_line(format_args!("   from {}", excerpt(&passage.source, 300)))?;
        }
    }
    Ok(())
}
