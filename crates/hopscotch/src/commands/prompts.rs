//! `prompts`: a prompt pack's text, to read or to start one's own from.

use anyhow::Result;

use crate::agent::load_pack;
use crate::terminal::print;

#[derive(clap::Args)]
pub struct Args {
    /// default, brief, tool-calls, paper, dr-zero, a TOML file to check, or an AceSearcher model card
    #[arg(default_value = "default")]
    pack: String,
}

pub fn run(args: Args) -> Result<()> {
    print(load_pack(Some(&args.pack), None)?.toml())
}
