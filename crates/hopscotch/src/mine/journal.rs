//! `OUT.journal`: a line of settings, and then a line for each question as it is finished.

use std::collections::{HashMap, HashSet};
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hopscotch_data::{self as data, Directory, Question, Storage};
use hopscotch_selfplay::mining::Mined;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::output::lock;
use crate::report::note;

/// A question and the answers that it was given, so that its result stays good when it is moved.
type Key = (String, Vec<String>);

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Line {
    Settings(Value),
    Question { text: String, given: Vec<String>, mined: Mined },
}

pub struct Journal {
    path: PathBuf,
    settings: Option<Value>,
    results: HashMap<Key, Mined>,
    file: data::Journal,
    _lock: File,
}

impl Journal {
    pub fn open(out: &Path) -> Result<Self> {
        let name =
            out.file_name().with_context(|| format!("--out {} names no file", out.display()))?;
        let path = out.with_added_extension("journal");
        let lock_path = out.with_file_name(format!(".{}.lock", name.display()));
        let _lock = lock(&lock_path, &format!("mining {}", out.display()))?;
        let (mut settings, mut results) = (None, HashMap::new());
        let file =
            data::Journal::open(
                &Directory::default(),
                &path.to_string_lossy(),
                |line| match line {
                    Line::Settings(found) => settings = Some(found),
                    Line::Question { text, given, mined } => {
                        _ = results.insert((text, given), mined)
                    }
                },
            )?;
        Ok(Self { file, path, settings, results, _lock })
    }

    /// Refuses to add to work that was done with other settings.
    pub fn begin(&mut self, settings: Value) -> Result<()> {
        if self.results.is_empty() {
            let (files, name) = (Directory::default(), self.path.to_string_lossy());
            files.append(&name, 0).with_context(|| format!("cannot write {name}"))?;
            return Ok(self.file.push(&Line::Settings(settings))?);
        }
        let (path, earlier) = (self.path.display(), self.settings.take().unwrap_or_default());
        let changed =
            settings.as_object().into_iter().flatten().filter(|(name, now)| earlier[name] != **now);
        let changed: Vec<_> =
            changed.map(|(name, now)| format!("{name} was {}, not {now}", earlier[name])).collect();
        ensure!(
            changed.is_empty(),
            "{path} holds work with other settings: {}. Use those, delete it to start again, or give another --out",
            changed.join("; ")
        );
        note(format_args!("Resuming from {path}, which has {} questions", self.results.len()));
        Ok(())
    }

    /// The questions that are still to be mined, each once.
    pub fn lacking<'a>(&self, questions: &'a [Question]) -> Vec<&'a Question> {
        let mut seen = HashSet::new();
        questions.iter().filter(|one| self.find(one).is_none() && seen.insert(key(one))).collect()
    }

    pub fn find(&self, question: &Question) -> Option<&Mined> {
        self.results.get(&key(question))
    }

    pub fn add(&mut self, question: &Question, mined: Mined) -> Result<()> {
        let (text, given) = key(question);
        self.file.push(&Line::Question { text, given, mined: mined.clone() })?;
        self.results.insert(key(question), mined);
        Ok(())
    }
}

fn key(question: &Question) -> Key {
    (question.question.clone(), question.golden_answers.clone())
}
