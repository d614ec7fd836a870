//! `compare`: the paired difference between two runs of `eval`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hopscotch::eval::{describe, read};
use hopscotch_eval::{Comparison, Scorer, escape_markdown};
use serde_json::json;

use crate::terminal::{note, print, print_json};

#[derive(clap::Args)]
pub struct Args {
    /// The baseline: a folder from `hopscotch eval --out`
    run_a: PathBuf,
    /// The run to set beside it; differences are B minus A
    run_b: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let (name_a, name_b) = (args.run_a.display(), args.run_b.display());
    let (a, b) = (read(&args.run_a)?, read(&args.run_b)?);
    let comparison = Comparison::new(&a.scores(), &b.scores()).with_context(|| {
        format!("{name_a} and {name_b} have played no question in common; run both on one file")
    })?;
    if let (Some(judge_a), Some(judge_b)) = (&a.manifest.judge, &b.manifest.judge)
        && judge_a != judge_b
    {
        note(format_args!("The judged scores come from different judges: {judge_a} and {judge_b}"));
    }
    let Comparison { only_in_a, only_in_b, .. } = comparison;
    if only_in_a + only_in_b > 0 {
        note(format_args!(
            "Left out, having no pair: {only_in_a} questions of {name_a} and {only_in_b} of {name_b}"
        ));
    }
    if args.json {
        let mut result = serde_json::to_value(&comparison)?;
        result["a"] = origin(&args.run_a, &a);
        result["b"] = origin(&args.run_b, &b);
        return print_json(&result);
    }
    let [about_a, about_b] =
        [&a.manifest, &b.manifest].map(|it| describe(&it.settings, it.judge.as_deref()));
    let [name_a, name_b] = [name_a, name_b].map(|name| escape_markdown(&name.to_string()));
    let tables = comparison.to_markdown();
    print(format_args!("- A is {name_a}: {about_a}\n- B is {name_b}: {about_b}\n\n{tables}"))
}

fn origin(folder: &Path, run: &Scorer) -> serde_json::Value {
    let mut origin = json!(run.manifest.settings);
    origin["folder"] = json!(folder.display().to_string());
    origin["judge"] = json!(run.manifest.judge);
    origin
}
