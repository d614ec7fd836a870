//! `completions`: a script that teaches a shell the commands and their flags.

use anyhow::Result;
use clap::Arg;
use clap::builder::PossibleValuesParser;
use clap_complete::Shell;
use hopscotch_agent::Method;

use crate::terminal::print;
use hopscotch::options::WRITABLE;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: Args, commands: clap::Command) -> Result<()> {
    let mut commands = commands.mut_subcommands(|command| command.mut_args(with_choices));
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut commands, "hopscotch", &mut script);
    print(String::from_utf8_lossy(&script))
}

/// These flags parse their own values, so clap cannot know them.
fn with_choices(flag: Arg) -> Arg {
    let choices = match flag.get_long() {
        Some("method") => Method::ALL.iter().map(|method| method.name()).collect(),
        Some("quant") => WRITABLE.iter().map(|dtype| &*dtype.to_string().leak()).collect(),
        Some("device") => vec!["auto", "gpu", "cpu"],
        Some("kernels") => vec!["hardware", "software"],
        Some("retriever") => vec!["hybrid", "dense", "bm25"],
        _ => return flag,
    };
    flag.value_parser(PossibleValuesParser::new(choices))
}
