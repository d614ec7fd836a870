//! `data`: listing the data sets, and saying what became of each file.

use std::path::PathBuf;

use anyhow::Result;
use hopscotch::data::{self, SETS, Set, Split, Written, describe};

use crate::terminal::{print_json, print_line};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Name the data sets, with their authors and licences
    List,
    /// Download data sets to DIR/qa, and add their paragraphs to DIR/corpus
    Get {
        /// Names from `data list`, or `all`
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// The folder to fill. What it has already is kept
        #[arg(long, value_name = "DIR", default_value = "data")]
        out: PathBuf,
        /// Get only this split [default: both]
        #[arg(long)]
        split: Option<Split>,
    },
}

pub fn run(args: Args) -> Result<()> {
    match args.action {
        Action::List => list(args.json),
        Action::Get { names, out, split } => {
            let show = |path: &std::path::Path, written| match written {
                _ if args.json => Ok(()),
                Some(Written { questions, with_evidence }) => print_line(format_args!(
                    "{}: {questions} questions, {with_evidence} with supporting passages",
                    path.display()
                )),
                None => print_line(format_args!(
                    "{}: already there; delete it to get it again",
                    path.display()
                )),
            };
            let got = data::get(&names, split, &out, show)?;
            match got.passages {
                _ if args.json => print_json(&got),
                0 => Ok(()),
                passages => print_line(format_args!(
                    "{}: {passages} passages",
                    out.join("corpus").display()
                )),
            }
        }
    }
}

fn list(json: bool) -> Result<()> {
    if json {
        return print_json(&SETS.iter().map(describe).collect::<Vec<_>>());
    }
    for Set { name, about, authors, licence, .. } in SETS {
        print_line(format_args!("{name:<17}{about:<41}{authors}. {licence}"))?;
    }
    Ok(())
}
