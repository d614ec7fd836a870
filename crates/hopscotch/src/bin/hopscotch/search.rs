//! `search`: the passages that an index gives for a query.

use anyhow::Result;
use hopscotch::RetrievalArgs;
use hopscotch::options::{DeviceArgs, positive, quant};
use hopscotch::report::excerpt;
use hopscotch_model::Dtype;

use crate::terminal::{argument_or_stdin, note, print_json, print_line};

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
    let passages =
        hopscotch::search(&query, args.k, &args.retrieval, &args.device, args.quant).await?;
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
        for source in &passage.also_in {
            print_line(format_args!("   also in {}", excerpt(source, 300)))?;
        }
    }
    Ok(())
}
