//! A run's history as it is published: the numbers of `metrics.jsonl`, and no free text.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use serde_json::{Map, Value, json};

use super::adapter::last_part;
use super::{Args, file};
use crate::input::read_bytes;
use crate::models::{Choice, Run};
use crate::terminal::note;

const VERSION: u32 = 1;

pub fn export(args: &Args, choice: &Choice) -> Result<Vec<PathBuf>> {
    let (run, checkpoint) =
        choice.run.as_ref().context("only a run has a history; give its folder")?;
    let history = read(run, checkpoint)?.context("the run has logged nothing yet")?;
    let bytes = serde_json::to_vec(&history)?;
    let first_key = bytes.iter().position(|&byte| byte == b':').unwrap_or(0);
    file::output(&args.out, &bytes[..first_key], choice)?.write_bytes(&bytes)?;
    Ok(vec![args.out.clone()])
}

/// `None` if the run has logged nothing. `checkpoint` is the file that is being exported.
pub fn read(run: &Run, checkpoint: &Path) -> Result<Option<Value>> {
    let path = run.folder.join("metrics.jsonl");
    if !path.exists() {
        return Ok(None);
    }
    let bytes = read_bytes(&path)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').trim_end().lines().collect();
    let (mut evaluations, mut training) = (Vec::new(), Vec::new());
    for (number, line) in (1..).zip(&lines).filter(|(_, line)| !line.trim().is_empty()) {
        match serde_json::from_str::<Map<String, Value>>(line).ok().and_then(public) {
            Some(row) if row["kind"] == "eval" => evaluations.push(row),
            Some(row) => training.push(row),
            // A killed run may leave its last line torn.
            None if number == lines.len() => {}
            None => {
                note(format_args!("{}, line {number} is damaged, and is left out.", path.display()))
            }
        }
    }
    let history = json!({
        "version": VERSION, "recipe": last_part(&run.recipe),
        "checkpoint": checkpoint.file_stem().map(|name| name.to_string_lossy()),
        "evaluations": evaluations, "training": training,
    });
    Ok((evaluations.len() + training.len() > 0).then_some(history))
}

fn public(row: Map<String, Value>) -> Option<Value> {
    let kind = row.get("kind")?.as_str()?.to_owned();
    let stage = row.get("stage").and_then(Value::as_str).map(|stage| last_part(stage).to_owned());
    let mut row = numbers(row.into())?;
    (row["kind"], row["stage"]) = (kind.into(), stage.unwrap_or_default().into());
    Some(row)
}

/// The value without its strings, so that a key added later cannot leak a question or a path.
fn numbers(value: Value) -> Option<Value> {
    match value {
        Value::String(_) => None,
        Value::Array(list) => list.into_iter().map(numbers).collect(),
        Value::Object(fields) => Some(
            fields.into_iter().filter_map(|(key, value)| Some((key, numbers(value)?))).collect(),
        ),
        other => Some(other),
    }
}
