//! Files to passages: FlashRAG's JSON lines as they are, plain text and Markdown split up.

use std::collections::HashMap;
use std::path::Path;

use serde_json::Value;

use crate::{Error, Passage, Result, split, text};

const FORMATS: &str = "Hopscotch reads .jsonl (FlashRAG), .txt and .md";

/// Passages gathered from files, their ids kept distinct.
#[derive(Debug, Default)]
pub struct Corpus {
    passages: Vec<Passage>,
    /// Where each id was first seen: a position in `files`, and a line.
    seen: HashMap<String, (usize, usize)>,
    files: Vec<String>,
}

#[derive(Clone, Copy)]
enum Format {
    JsonLines,
    Text,
    Markdown,
}

impl Format {
    fn of(path: &Path) -> Option<Self> {
        match path.extension()?.to_str()?.to_ascii_lowercase().as_str() {
            "jsonl" | "ndjson" => Some(Self::JsonLines),
            "txt" | "text" => Some(Self::Text),
            "md" | "markdown" => Some(Self::Markdown),
            _ => None,
        }
    }

    fn required(name: &str) -> Result<Self> {
        Self::of(Path::new(name)).ok_or_else(|| {
            Error::file(
                name,
                format!(
                    "this kind of file is not supported; {FORMATS}, so save it as one of those"
                ),
            )
        })
    }
}

impl Corpus {
    /// An empty corpus.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the passages of one file, whose `name` gives its format. A refused file adds nothing.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let format = Format::required(name)?;
        if self.files.iter().any(|file| file == name) {
            return Err(Error::file(name, "this file was given twice; name it once"));
        }
        let text = text::decode(name, bytes)?;
        let stem = Path::new(name).file_stem().unwrap_or_default().to_string_lossy();
        let numbered = |pieces: Vec<split::Piece>| {
            let passage = |(piece, n): (split::Piece, usize)| {
                (piece.line, Passage::new(format!("{name}#{n}"), piece.title, piece.text))
            };
            pieces.into_iter().zip(1..).map(passage).collect()
        };
        let found: Vec<(usize, Passage)> = match format {
            Format::JsonLines => json_lines(name, &text)?,
            Format::Text => numbered(split::plain(&stem, &text)),
            Format::Markdown => numbered(split::markdown(&stem, &text)),
        };

        let mut fresh = HashMap::with_capacity(found.len());
        for (line, Passage { id, .. }) in &found {
            let earlier = self
                .seen
                .get(id)
                .copied()
                .or_else(|| fresh.insert(id.clone(), (self.files.len(), *line)));
            if let Some((file, first)) = earlier {
                let file = self.files.get(file).map_or(name, String::as_str);
                let problem = format!(
                    "the id {id:?} is taken by {file}, line {first}; give each passage its own id"
                );
                return Err(Error::Line { name: name.to_owned(), line: *line, problem });
            }
        }
        self.seen.extend(fresh);
        self.files.push(name.to_owned());
        self.passages.extend(found.into_iter().map(|(_, passage)| passage));
        Ok(())
    }

    /// Adds a file, or a folder's files in order of name. Returns those of a folder's files that it
    /// passed over for their format; hidden files and links to folders are passed over silently.
    #[cfg(not(target_arch = "wasm32"))]
    pub fn add_path(&mut self, path: &Path) -> Result<Vec<std::path::PathBuf>> {
        let (files, mut skipped) = (self.files.len(), Vec::new());
        self.walk(path, &mut skipped)?;
        if self.files.len() == files {
            let name = path.display().to_string();
            return Err(Error::file(&name, format!("this folder has no file to index; {FORMATS}")));
        }
        Ok(skipped)
    }

    #[cfg(not(target_arch = "wasm32"))]
    fn walk(&mut self, path: &Path, skipped: &mut Vec<std::path::PathBuf>) -> Result<()> {
        let name = path.display().to_string();
        let unreadable = |error: std::io::Error| {
            Error::file(&name, format!("cannot read it: {error}; check the path"))
        };
        if !path.metadata().map_err(unreadable)?.is_dir() {
            Format::required(&name)?;
            return self.add(&name, &std::fs::read(path).map_err(unreadable)?);
        }
        let mut entries: Vec<_> =
            path.read_dir().and_then(Iterator::collect).map_err(unreadable)?;
        entries.sort_by_key(std::fs::DirEntry::file_name);
        for entry in entries {
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".")
                || (path.is_symlink() && path.is_dir())
            {
                continue;
            }
            if path.is_dir() || (path.is_file() && Format::of(&path).is_some()) {
                self.walk(&path, skipped)?;
            } else {
                skipped.push(path);
            }
        }
        Ok(())
    }

    /// The passages, in the order read.
    pub fn into_passages(self) -> Vec<Passage> {
        self.passages
    }
}

fn json_lines(name: &str, text: &str) -> Result<Vec<(usize, Passage)>> {
    let lines = text.lines().zip(1..).filter(|(json, _)| !json.trim().is_empty());
    lines
        .map(|(json, line)| match json_passage(json) {
            Ok(passage) => Ok((line, passage)),
            Err(cause) => {
                let problem = format!(r#"{cause}; each line must be like {{"id": "0", "contents": "\"Title\"\ntext"}}"#);
                Err(Error::Line { name: name.to_owned(), line, problem })
            }
        })
        .collect()
}

fn json_passage(json: &str) -> std::result::Result<Passage, String> {
    // Joining files that each start with a byte-order mark leaves marks at the start of lines.
    let row: Value = serde_json::from_str(json.trim_start_matches('\u{feff}'))
        .map_err(|error| format!("this is not valid JSON at column {}", error.column()))?;
    let id = match &row["id"] {
        Value::String(id) if !id.is_empty() => id.clone(),
        Value::Number(id) => id.to_string(),
        _ => return Err("there is no \"id\"".into()),
    };
    let passage = match (row["contents"].as_str(), row["text"].as_str()) {
        (Some(contents), _) => Passage::from_contents(id, contents),
        (None, Some(text)) => {
            Passage::new(id, row["title"].as_str().unwrap_or_default().trim(), text.trim())
        }
        (None, None) => return Err("there is no \"contents\" string".into()),
    };
    if passage.title.is_empty() && passage.text.is_empty() {
        return Err("the passage is empty".into());
    }
    Ok(passage)
}
