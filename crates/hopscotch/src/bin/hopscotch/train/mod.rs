//! `train`: its ranks, its progress and its last words.

mod ending;
mod ranks;
mod view;

use anyhow::{Context, Result};
use hopscotch::block_on;
use hopscotch::train::{self, Prepared};
use hopscotch_data::Directory;
use hopscotch_grad::ProcessGroup;

use crate::terminal::{note, print, print_json, print_line};

#[derive(clap::Args)]
#[command(mut_arg("out", |arg| arg.required_unless_present_any(["print", "dry_run"])))]
pub struct Flags {
    /// Print the recipe with every key spelt out, and stop
    #[arg(long, display_order = 900, conflicts_with_all = ["json", "dry_run"])]
    print: bool,
    /// Print the last evaluation as JSON
    #[arg(long, display_order = 901)]
    json: bool,
    #[command(flatten)]
    args: train::Args,
}

pub fn run(flags: &Flags) -> Result<()> {
    crate::allocator::keep_freed_memory();
    ranks::together(|ranks| run_in(ranks, flags))
}

fn run_in(ranks: &ProcessGroup, flags: &Flags) -> Result<()> {
    if flags.print {
        return print(flags.args.recipe()?.1.to_toml()?);
    }
    let setup = match block_on(train::prepare(&flags.args, ranks))? {
        Prepared::DryRun(memory) if flags.json => return print_json(&memory),
        Prepared::DryRun(memory) => return print_line(memory),
        Prepared::Ready(setup) => setup,
    };
    let out = flags.args.out.as_deref().context("--out is missing")?;
    if ranks.world_size() > 1 {
        note(format_args!("{} ranks share the rollouts and each batch.", ranks.world_size()));
    }
    note(setup.describe_labels());
    note("It can be stopped at any time. The same command goes on from the last save.");
    let mut view = view::View::new();
    let scores =
        hopscotch_train::train(&setup, &Directory::new(out), move |report| view.show(report))?;
    if flags.json {
        ending::as_json(&scores, &setup, out)
    } else {
        ending::in_words(&scores, &setup, out)
    }
}
