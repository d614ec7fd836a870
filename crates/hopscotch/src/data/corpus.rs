//! The pooled corpus. It only grows, by whole files, so an id once given stays valid.

use std::collections::{HashMap, HashSet};
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, anyhow};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};

use super::write_line;
use crate::output::{Draft, Output};

pub struct PassagePool {
    folder: PathBuf,
    passages: HashMap<Key, Known>,
    next_id: u64,
    /// The passages added since the last [`PassagePool::save`].
    draft: Option<Draft>,
}

/// The same for paragraphs that differ only in spacing, punctuation and case, as dumps do.
type Key = [u8; 32];

struct Known {
    id: String,
    title: String,
}

#[derive(Deserialize, Serialize)]
struct Stored {
    id: Value,
    contents: String,
}

impl PassagePool {
    /// Reads what `folder` has so far. The caller has locked other writers out.
    pub fn open(folder: PathBuf) -> Result<Self> {
        let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
        let mut parts: Vec<_> = entries.map(|entry| entry.path()).collect();
        parts.retain(|path| path.extension().is_some_and(|extension| extension == "jsonl"));
        parts.sort();
        let mut corpus = Self { folder, passages: HashMap::new(), next_id: 0, draft: None };
        for part in parts {
            corpus.read(&part)?;
        }
        Ok(corpus)
    }

    fn read(&mut self, part: &Path) -> Result<()> {
        let unreadable = || format!("cannot read {}", part.display());
        let file = BufReader::new(File::open(part).with_context(unreadable)?);
        for (line, number) in file.lines().zip(1..) {
            let line = line.with_context(unreadable)?;
            let line = line.trim_start_matches('\u{feff}').trim();
            if line.is_empty() {
                continue;
            }
            let Stored { id, contents } = serde_json::from_str(line).map_err(|_| {
                anyhow!(
                    "{}, line {number}: this is not a passage with an id and contents; restore the \
                     file, or give --out another folder",
                    part.display()
                )
            })?;
            let id = id.as_str().map_or_else(|| id.to_string(), str::to_owned);
            if let Ok(number) = id.parse::<u32>() {
                self.next_id = self.next_id.max(u64::from(number) + 1);
            }
            let (title, text) = contents.split_once('\n').unwrap_or(("", &contents));
            let title = title.strip_prefix('"').and_then(|t| t.strip_suffix('"')).unwrap_or(title);
            self.passages.entry(key(title, text)).or_insert(Known { id, title: title.to_owned() });
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.passages.len()
    }

    /// The paragraph's id, which is new unless the corpus has it already. `None` if it has no text.
    pub fn add(&mut self, title: &str, text: &str) -> Result<Option<String>> {
        let [title, text] =
            [title, text].map(|part| part.split_whitespace().collect::<Vec<_>>().join(" "));
        if text.is_empty() {
            return Ok(None);
        }
        let key = key(&title, &text);
        if let Some(known) = self.passages.get(&key) {
            return Ok(Some(known.id.clone()));
        }
        let draft = match self.draft.take() {
            Some(draft) => draft,
            None => self.begin_part()?,
        };
        let id = self.next_id.to_string();
        let passage = Stored { id: id.as_str().into(), contents: format!("\"{title}\"\n{text}") };
        write_line(self.draft.insert(draft), &passage)?;
        self.next_id += 1;
        self.passages.insert(key, Known { id: id.clone(), title });
        Ok(Some(id))
    }

    fn begin_part(&self) -> Result<Draft> {
        let path = |number: usize| self.folder.join(format!("wiki.part{number}.jsonl"));
        let free = (0..).find(|&number| !path(number).exists()).unwrap_or_default();
        Output::check(&path(free))?.begin()
    }

    pub fn save(&mut self) -> Result<()> {
        self.draft.take().map_or(Ok(()), Draft::finish)
    }

    /// The id of each title, among the passages `ids`. The earliest passage wins.
    pub fn ids_by_title(&self, ids: &HashSet<String>) -> HashMap<String, String> {
        let mut among: Vec<_> = self.passages.values().filter(|p| ids.contains(&p.id)).collect();
        among.sort_by_key(|passage| (passage.id.len(), &passage.id));
        among.iter().rev().map(|passage| (passage.title.clone(), passage.id.clone())).collect()
    }
}

fn key(title: &str, text: &str) -> Key {
    let letters: String = text.chars().filter(|c| c.is_alphanumeric()).collect();
    Sha256::digest(format!("{title}\n{}", letters.to_lowercase())).into()
}
