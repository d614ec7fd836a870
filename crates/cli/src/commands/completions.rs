//! `completions`: a script that teaches a shell the commands and their flags.

use anyhow::Result;
use clap_complete::Shell;

use crate::terminal::print;

#[derive(clap::Args)]
pub struct Args {
    /// The shell that will read the script
    shell: Shell,
}

pub fn run(args: Args, mut commands: clap::Command) -> Result<()> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut commands, "hopscotch", &mut script);
    print(String::from_utf8_lossy(&script))
}
