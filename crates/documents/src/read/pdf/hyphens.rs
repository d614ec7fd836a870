//! Joins lines, and the words that a line's end broke.

use std::collections::HashSet;

use hopscotch_data::is_unspaced;

use super::row::Row;

const LONGEST_STEM_BYTES: usize = 100;

/// Whether a hyphen at a line's end is the word's own is told by the rest of the document: by the
/// word's spelling there, or else by whether the document breaks words at all.
pub(super) struct Spelling {
    words: HashSet<String>,
    breaks_words: bool,
}

impl Spelling {
    pub fn new<'a>(rows: impl Iterator<Item = &'a Row>) -> Self {
        let spans: Vec<&str> = rows.flat_map(|row| &row.0).map(|span| span.text.as_str()).collect();
        let words =
            spans.iter().flat_map(|text| text.split(|c: char| !c.is_alphabetic() && c != '-'));
        let words: HashSet<String> = words.map(str::to_lowercase).collect();
        // The start of a broken word is seldom a word itself, as that of a compound is.
        let stems: Vec<String> =
            spans.iter().filter_map(|text| stem(text)).map(str::to_lowercase).collect();
        let breaks_words =
            stems.iter().filter(|stem| !words.contains(*stem)).count() * 3 > stems.len() + 3;
        Self { words, breaks_words }
    }

    /// Adds a line to `text`.
    pub fn join(&self, text: &mut String, line: &str) {
        let rest = line.split(|c: char| !c.is_alphabetic()).next().filter(|rest| !rest.is_empty());
        if let Some((stem, rest)) = stem(text).zip(rest) {
            let has =
                |joint: &str| self.words.contains(&format!("{stem}{joint}{rest}").to_lowercase());
            let is_same_case =
                rest.starts_with(char::is_lowercase) || stem.ends_with(char::is_uppercase);
            if has("") || !has("-") && self.breaks_words && is_same_case {
                text.pop();
            }
        } else if !closes_up(text, line) {
            text.push(' ');
        }
        text.push_str(line);
    }

    /// Lines that `\n` parts, as one.
    pub fn joined(&self, lines: &str) -> String {
        let mut text = String::new();
        lines.lines().for_each(|line| self.join(&mut text, line));
        text
    }
}

/// The letters before a hyphen that ends `text`.
fn stem(text: &str) -> Option<&str> {
    let text = text.strip_suffix('-')?;
    let tail = &text[text.floor_char_boundary(text.len().saturating_sub(LONGEST_STEM_BYTES))..];
    tail.rsplit(|c: char| !c.is_alphabetic()).next().filter(|it| !it.is_empty())
}

/// Whether a line ended within a range, an address or a script with no spaces.
fn closes_up(text: &str, line: &str) -> bool {
    let is_tied = text
        .strip_suffix(['-', '–', '—', '/'])
        .is_some_and(|it| it.ends_with(|c: char| c.is_alphanumeric() || c == '/'));
    text.is_empty()
        || is_tied
        || text.ends_with(is_unspaced_or_wide) && line.starts_with(is_unspaced_or_wide)
}

fn is_unspaced_or_wide(c: char) -> bool {
    is_unspaced(c) || matches!(c, '\u{ff00}'..='\u{ff65}')
}
