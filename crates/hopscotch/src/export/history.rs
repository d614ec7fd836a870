//! A run's history as it is published: the numbers of `metrics.jsonl`, and no free text.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use hopscotch_formats::{History, MetricsLine};

use super::adapter::last_part;
use super::{Args, file};
use crate::input::read_bytes;
use crate::models::{Choice, RunFolder};
use crate::report::note;

pub fn export(args: &Args, choice: &Choice) -> Result<Vec<PathBuf>> {
    let (run, checkpoint) =
        choice.run.as_ref().context("only a run has a history; give its folder")?;
    let history = read(run, checkpoint)?.context("the run has logged nothing yet")?;
    let bytes = history.to_json().into_bytes();
    let first_key = bytes.iter().position(|&byte| byte == b':').unwrap_or(0);
    file::output(&args.out, &bytes[..first_key], choice)?.write_bytes(&bytes)?;
    Ok(vec![args.out.clone()])
}

/// `None` if the run has logged nothing. `checkpoint` is the file that is being exported.
pub fn read(run: &RunFolder, checkpoint: &Path) -> Result<Option<History>> {
    let path = run.path.join(MetricsLine::FILE);
    if !path.exists() {
        return Ok(None);
    }
    let bytes = read_bytes(&path)?;
    let text = String::from_utf8_lossy(&bytes);
    let lines: Vec<_> = text.trim_start_matches('\u{feff}').trim_end().lines().collect();
    let mut log = Vec::new();
    for (number, line) in (1..).zip(&lines).filter(|(_, line)| !line.trim().is_empty()) {
        match serde_json::from_str::<MetricsLine>(line) {
            Ok(line) => log.push(MetricsLine { stage: last_part(&line.stage).into(), ..line }),
            // A killed run may leave its last line torn.
            Err(_) if number == lines.len() => {}
            Err(_) => {
                note(format_args!("{}, line {number} is damaged, and is left out.", path.display()))
            }
        }
    }
    let recipe = last_part(&run.manifest.recipe).to_owned();
    let checkpoint = checkpoint.file_stem().map(|name| name.to_string_lossy().into_owned());
    Ok((!log.is_empty()).then(|| History { recipe, checkpoint, ..History::new(log) }))
}
