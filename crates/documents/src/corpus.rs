//! Passages gathered from files.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use foldhash::{HashMap, HashSet};
use hopscotch_data::{Block, Passage, Record};

use crate::{Document, Error, Format, Result};

/// Passages gathered from files, their ids kept distinct.
#[derive(Debug, Default)]
pub struct Corpus {
    passages: Vec<Passage>,
    ids: HashSet<String>,
    /// Each file, and whether its passages would be the same without the others.
    files: HashMap<String, bool>,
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
        self.add_document(name, Format::of(name)?.read(name, bytes)?)
    }

    /// Adds the passages of a file that has been read.
    pub fn add_document(&mut self, name: &str, mut document: Document) -> Result<()> {
        if self.files.contains_key(name) {
            return Err(Error::file(name, "this file was given twice; name it once"));
        }
        if document.has_repeats {
            document.blocks.retain(|block| match block {
                Block::Record(Record { title, text, .. }) => {
                    let hasher = BuildHasherDefault::<DefaultHasher>::default();
                    self.paragraphs.insert(hasher.hash_one((title, text)))
                }
                _ => true,
            });
        }
        self.warnings.append(&mut document.warnings);
        let has_repeats = document.has_repeats;
        let records = document.into_records(name);
        // Every spreadsheet numbers its rows from 1.
        let shares_ids = records.iter().flat_map(|it| &it.id).any(|id| self.ids.contains(id));
        if shares_ids {
            let warning = format!("Another file has the same ids, so {name}'s became {name}#ID");
            self.warnings.push(warning);
        }
        self.files.insert(name.to_owned(), !(has_repeats || shares_ids));
        let mut first_repeat = None;
        for (Record { line, id, title, text, source }, n) in records.into_iter().zip(1..) {
            let mut id = match id {
                Some(id) if shares_ids => format!("{name}#{id}"),
                Some(id) => id,
                None => format!("{name}#{n}"),
            };
            while self.ids.contains(&id) {
                first_repeat.get_or_insert_with(|| format!("line {line} repeats the id {id:?}"));
                id = format!("{id}#{n}");
            }
            self.ids.insert(id.clone());
            let source = source.unwrap_or_else(|| name.to_owned());
            self.passages.push(Passage::new(id, title, text).with_source(source));
        }
        let cure = "so each repeat has its passage's number after it";
        self.warnings.extend(first_repeat.map(|repeat| format!("{name}: {repeat}, {cure}")));
        Ok(())
    }

    /// Whether a file's passages owe nothing to the files before it, and so may be [added again](Self::add_again).
    pub fn stands_alone(&self, name: &str) -> bool {
        self.files.get(name) == Some(&true)
    }

    /// Adds what a file gave before, unless its name or one of its ids has been taken since.
    pub fn add_again(&mut self, name: &str, passages: &[Passage], warnings: &[String]) -> bool {
        if self.files.contains_key(name) || passages.iter().any(|it| self.ids.contains(&it.id)) {
            return false;
        }
        self.files.insert(name.to_owned(), true);
        self.ids.extend(passages.iter().map(|passage| passage.id.clone()));
        self.passages.extend_from_slice(passages);
        self.warnings.extend_from_slice(warnings);
        true
    }

    /// The passages so far.
    pub fn passages(&self) -> &[Passage] {
        &self.passages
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
