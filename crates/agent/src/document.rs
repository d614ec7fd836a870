//! Choosing what to keep of a document that is longer than the context.

use std::cmp::Reverse;
use std::collections::HashSet;

use crate::words::{Word, words};

/// No context holds this much, so more is never tried.
const MOST_BYTES: usize = 1 << 20;

/// A document as table rows and sentences.
pub(crate) struct Document<'a> {
    pieces: Vec<&'a str>,
    /// Positions in `pieces`, the most needed first.
    ranking: Vec<usize>,
}

impl<'a> Document<'a> {
    /// A table's first row ranks highest, then whatever shares most words with the question, rows before sentences.
    pub fn new(text: &'a str, question: &str) -> Self {
        let is_row = |line: &str| line.contains(['|', '\t']);
        let mut pieces = Vec::new();
        for line in text.trim().split_inclusive('\n') {
            if is_row(line) { pieces.push(line) } else { pieces.extend(line.split_inclusive(". ")) }
        }
        let content = |text: &str| -> HashSet<String> {
            let content = words(text).into_iter().filter(Word::is_content);
            content.map(|word| word.lower).collect()
        };
        let asked = content(question);
        let mut ranking: Vec<usize> = (0..pieces.len()).collect();
        ranking.sort_by_cached_key(|&at| {
            let row = is_row(pieces[at]);
            // A first line may head a table of comma-separated values.
            let heads = at == 0 || (row && !is_row(pieces[at - 1]));
            Reverse((heads, content(pieces[at]).intersection(&asked).count(), row))
        });
        Self { pieces, ranking }
    }

    /// The most of it that `fits`, in its own order, and how many pieces were left out.
    pub fn fit(&self, fits: impl Fn(&str) -> bool) -> (String, usize) {
        let fits = |count: usize| {
            let text = self.best(count);
            text.len() <= MOST_BYTES && fits(&text)
        };
        let counts: Vec<usize> = (1..=self.pieces.len()).collect();
        let kept = match fits(counts.len()) {
            true => counts.len(),
            false => counts.partition_point(|&count| fits(count)),
        };
        (self.best(kept), counts.len() - kept)
    }

    fn best(&self, count: usize) -> String {
        let mut kept = self.ranking[..count].to_vec();
        kept.sort_unstable();
        kept.into_iter().map(|at| self.pieces[at]).collect()
    }
}
