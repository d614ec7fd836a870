//! The run's numbers, as JSON lines and as TensorBoard events.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::time::{SystemTime, UNIX_EPOCH};

use hopscotch_formats::MetricsLine;
use serde::Serialize;
use serde_json::Value;

use super::folder::Folder;
use super::tensorboard;
use crate::Result;
use crate::error::AtPath;

/// The lines and the events. Only the leader keeps them.
pub(super) struct Metrics(Option<[Log; 2]>);

struct Log {
    file: File,
    path: PathBuf,
    length: u64,
}

impl Metrics {
    /// Cuts the logs back to `lengths`, so that what a killed run repeats is there once.
    pub fn open(folder: &Folder, lengths: [u64; 2]) -> Result<Self> {
        if !folder.ranks.is_main() {
            return Ok(Self(None));
        }
        let lines = Log::open(folder.join(MetricsLine::FILE), lengths[0])?;
        let mut events = Log::open(folder.join("events.out.tfevents.hopscotch"), lengths[1])?;
        if events.length == 0 {
            events.add(&tensorboard::opening(now()))?;
        }
        Ok(Self(Some([lines, events])))
    }

    /// `values` is a struct or a map.
    pub fn record(
        &mut self,
        kind: &str,
        stage: &str,
        step: usize,
        values: impl Serialize,
    ) -> Result<()> {
        let Some([lines, events]) = &mut self.0 else { return Ok(()) };
        let line = MetricsLine::new(kind, stage, step, values);
        let mut scalars = Vec::new();
        gather(kind, &line.values.clone().into(), &mut scalars);
        events.add(&tensorboard::scalars(now(), step, &scalars))?;
        lines.add(line.to_json().as_bytes())
    }

    /// Puts both on the disk, and gives their lengths.
    pub fn settle(&self) -> Result<[u64; 2]> {
        let Some(logs) = &self.0 else { return Ok([0; 2]) };
        logs.iter().try_for_each(|log| log.file.sync_data().at(&log.path))?;
        Ok(logs.each_ref().map(|log| log.length))
    }
}

impl Log {
    fn open(path: PathBuf, length: u64) -> Result<Self> {
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        let length = length.min(file.metadata().at(&path)?.len());
        file.set_len(length).at(&path)?;
        Ok(Self { file, path, length })
    }

    fn add(&mut self, bytes: &[u8]) -> Result<()> {
        self.length += bytes.len() as u64;
        self.file.write_all(bytes).at(&self.path)
    }
}

fn gather(tag: &str, value: &Value, scalars: &mut Vec<(String, f32)>) {
    scalars.extend(value.as_f64().map(|number| (tag.to_owned(), number as f32)));
    for (key, inner) in value.as_object().into_iter().flatten().filter(|(key, _)| *key != "step") {
        gather(&format!("{tag}/{key}"), inner, scalars);
    }
}

fn now() -> f64 {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs_f64()
}
