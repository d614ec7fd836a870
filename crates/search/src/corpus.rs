//! Passages gathered from files.

use std::collections::{HashMap, HashSet};

use crate::read::{Format, Piece};
use crate::{Error, Passage, Result};

/// Passages gathered from files, their ids kept distinct.
#[derive(Debug, Default)]
pub struct Corpus {
    passages: Vec<Passage>,
    /// Where each id was first seen: a position in `files`, and a line.
    seen: HashMap<String, (usize, usize)>,
    files: Vec<String>,
    /// Hashes of the paragraphs taken from question sets.
    paragraphs: HashSet<u64>,
    pub(crate) warnings: Vec<String>,
}

impl Corpus {
    /// An empty corpus.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds the passages of one file, whose `name` gives its format. A refused file adds nothing.
    pub fn add(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        let format = Format::of(name)?;
        if self.files.iter().any(|file| file == name) {
            return Err(Error::file(name, "this file was given twice; name it once"));
        }
        let mut document = format.read(name, bytes, &self.paragraphs)?;
        // Every spreadsheet numbers its rows from 1.
        let is_taken =
            |piece: &Piece| piece.id.as_ref().is_some_and(|id| self.seen.contains_key(id));
        if matches!(format, Format::Table) && document.pieces.iter().any(is_taken) {
            for id in document.pieces.iter_mut().filter_map(|piece| piece.id.as_mut()) {
                *id = format!("{name}#{id}");
            }
            let warning = format!("Another file has the same ids, so {name}'s became {name}#ID");
            document.warnings.push(warning);
        }

        let mut passages = Vec::with_capacity(document.pieces.len());
        let mut fresh = HashMap::with_capacity(document.pieces.len());
        for (Piece { line, id, title, text, source }, n) in document.pieces.into_iter().zip(1..) {
            let id = id.unwrap_or_else(|| format!("{name}#{n}"));
            let earlier = self.seen.get(&id).copied();
            if let Some((file, first)) =
                earlier.or_else(|| fresh.insert(id.clone(), (self.files.len(), line)))
            {
                let file = self.files.get(file).map_or(name, String::as_str);
                let problem = format!(
                    "the id {id:?} is taken by {file}, line {first}; give each passage its own id"
                );
                return Err(Error::line(name, line, problem));
            }
            passages
                .push(Passage::new(id, title, text).with_source(source.as_deref().unwrap_or(name)));
        }
        self.seen.extend(fresh);
        self.files.push(name.to_owned());
        self.passages.extend(passages);
        self.paragraphs.extend(document.paragraphs);
        self.warnings.extend(document.warnings);
        Ok(())
    }

    /// What was left out, and why: a sentence for the user about each file or part of one.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The passages, in the order read.
    pub fn into_passages(self) -> Vec<Passage> {
        self.passages
    }
}
