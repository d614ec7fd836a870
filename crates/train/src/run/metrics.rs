//! The run's numbers, as JSON lines and as TensorBoard events.

use std::io::Write;
use std::time::{SystemTime, UNIX_EPOCH};

use hopscotch_data::Storage;
use hopscotch_formats::MetricsLine;
use serde_json::Value;

use super::tensorboard;
use crate::Result;
use crate::error::AtFile;

pub(super) struct Metrics<'a> {
    lines: Log<'a>,
    events: Log<'a>,
}

struct Log<'a> {
    files: &'a dyn Storage,
    name: &'static str,
    writer: Box<dyn Write>,
    length: u64,
}

impl<'a> Metrics<'a> {
    /// Cuts the logs back to `lengths`, so that what a killed run repeats is there once.
    pub fn open(files: &'a dyn Storage, lengths: [u64; 2]) -> Result<Self> {
        let open = |name, keep| -> Result<Log> {
            let (length, writer) = files.append(name, keep).at(files, name)?;
            Ok(Log { files, name, writer, length })
        };
        let lines = open(MetricsLine::FILE, lengths[0])?;
        let mut events = open("events.out.tfevents.hopscotch", lengths[1])?;
        if events.length == 0 {
            events.add(&tensorboard::opening(now()))?;
        }
        Ok(Self { lines, events })
    }

    pub fn record(&mut self, line: MetricsLine) -> Result<()> {
        let mut scalars = Vec::new();
        gather(&line.kind, &line.values.clone().into(), &mut scalars);
        self.events.add(&tensorboard::scalars(now(), line.step, &scalars))?;
        self.lines.add(line.to_json().as_bytes())
    }

    /// Makes both outlast a crash, and gives their lengths.
    pub fn settle(&mut self) -> Result<[u64; 2]> {
        for log in [&mut self.lines, &mut self.events] {
            log.writer.flush().at(log.files, log.name)?;
        }
        Ok([self.lines.length, self.events.length])
    }
}

impl Log<'_> {
    fn add(&mut self, bytes: &[u8]) -> Result<()> {
        self.length += bytes.len() as u64;
        self.writer.write_all(bytes).at(self.files, self.name)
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
