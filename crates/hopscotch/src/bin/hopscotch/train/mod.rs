//! `train`: its ranks, its progress and its last words.

mod ending;
mod ranks;
mod view;

use anyhow::{Context, Result};
use hopscotch::block_on;
use hopscotch::report::quoted;
use hopscotch::train::{self, Prepared};
use hopscotch_data::Directory;
use hopscotch_grad::ProcessGroup;
use hopscotch_train::Error;

use crate::signals;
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
    if !flags.args.dry_run {
        let words: Vec<_> = std::env::args_os().map(|word| quoted(word.as_ref())).collect();
        let launcher = if ranks.world_size() > 1 { ", under the same launcher" } else { "" };
        signals::set_farewell(format!("\nStopped. To resume{launcher}:\n  {}", words.join(" ")));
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
    // The main rank saves, and may need the others to finish its step. The launcher ends them.
    let stop = ranks.is_main().then(|| setup.stop.clone());
    signals::save_first(move || stop.as_ref().is_none_or(|stop| stop.request()));
    note("Ctrl-C saves the run and stops it. The same command resumes it.");
    let mut view = view::View::new();
    let scores =
        hopscotch_train::train(&setup, &Directory::new(out), move |report| view.show(report));
    if let Err(Error::Stopped) = scores {
        signals::end_if_signalled();
    }
    let scores = scores?;
    if flags.json {
        ending::as_json(&scores, &setup, out)
    } else {
        ending::in_words(&scores, &setup, out)
    }
}
