//! What `train` prints when a run is over.

use std::path::Path;

use anyhow::Result;
use hopscotch::report::quoted;
use hopscotch_formats::Evaluation;
use hopscotch_train::{REPORT, Setup};
use serde_json::json;

use crate::terminal::{print_json, print_line};

pub fn as_json(scores: &[Evaluation], setup: &Setup, out: &Path) -> Result<()> {
    print_json(&scores.last().map(|last| {
        let (mut result, recipe) = (json!(last), &setup.recipe);
        (result["model"], result["index"]) = (json!(recipe.model), json!(recipe.index));
        (result["run"], result["pack"]) = (json!(out), json!(setup.pack.id()));
        result["labelled"] = json!(setup.labelled());
        result
    }))
}

pub fn in_words(scores: &[Evaluation], setup: &Setup, out: &Path) -> Result<()> {
    if let Some(best) = Evaluation::best(scores) {
        print_line("The run is finished. Its scores:")?;
        scores.iter().try_for_each(|score| print_line(format_args!("  {score}")))?;
        print_line(match best.step {
            0 => "No checkpoint beat the starting model, so the best one holds none of this \
                  training. To export the trained one, add --checkpoint last."
                .to_owned(),
            step => format!("The best checkpoint is that of {}, step {step}.", best.stage),
        })?;
    }
    print_line(setup.describe_dev())?;
    print_line(setup.describe_labels())?;
    print_line(format_args!("The report is {}", quoted(&out.join(REPORT))))?;
    let (run, site) = (quoted(out), quoted(&out.join("site")));
    let (page, explanation) = match hopscotch::installed::page().join("index.html").is_file() {
        true => ("", ""),
        false => (" --page PAGE", ", with PAGE as the dist folder that `scripts/serve` builds"),
    };
    print_line(format_args!(
        "To open it in the page{explanation}:\n  hopscotch export {run} --format site --out \
         {site}{page} && hopscotch serve {site}"
    ))
}
