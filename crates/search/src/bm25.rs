//! BM25 with Lucene's inverse document frequency. Words are not stemmed.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::rank::best;
use crate::{Hit, Passage};

const K1: f32 = 0.9;
const B: f32 = 0.4;
/// A word of the title counts as this many of the body.
const TITLE_WEIGHT: u32 = 3;
/// Rare in passages, a question's "who" or "did" would pass for a keyword. Such words still count a
/// little, so that "The Who" can be found.
const GRAMMAR_WEIGHT: f32 = 0.1;
const GRAMMAR: &str = "a an the of in on at by to for from with as and or that is was are were do does did \
                       what which who whom whose where when how";

/// The rows that hold a term, each with its count there.
type Postings = Vec<(u32, u32)>;

#[derive(Serialize, Deserialize)]
pub(crate) struct Bm25 {
    /// Sorted by term.
    terms: Vec<(String, Postings)>,
    lengths: Vec<u32>,
}

impl Bm25 {
    pub fn new(passages: &[Passage]) -> Self {
        let mut terms: HashMap<String, Postings> = HashMap::new();
        let mut lengths = Vec::with_capacity(passages.len());
        for (passage, row) in passages.iter().zip(0..) {
            let mut length: u32 = 0;
            for (text, weight) in [(&passage.title, TITLE_WEIGHT), (&passage.text, 1)] {
                for_each_term(text, |term| {
                    length = length.saturating_add(weight);
                    let Some(postings) = terms.get_mut(term) else {
                        terms.insert(term.to_owned(), vec![(row, weight)]);
                        return;
                    };
                    match postings.last_mut() {
                        Some((last, count)) if *last == row => {
                            *count = count.saturating_add(weight)
                        }
                        _ => postings.push((row, weight)),
                    }
                });
            }
            lengths.push(length);
        }
        let mut terms: Vec<_> = terms.into_iter().collect();
        terms.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        Self { terms, lengths }
    }

    /// Whether this, as read from a file, is an index of `rows` passages.
    pub fn covers(&self, rows: usize) -> bool {
        let mut postings = self.terms.iter().flat_map(|(_, postings)| postings);
        self.lengths.len() == rows && postings.all(|&(row, _)| (row as usize) < rows)
    }

    pub fn search(&self, query: &str, k: usize) -> Vec<Hit> {
        let rows = self.lengths.len() as f32;
        let mean_length =
            self.lengths.iter().map(|&length| u64::from(length)).sum::<u64>() as f32 / rows;
        let mut scores = vec![0.0; self.lengths.len()];
        for_each_term(query, |term| {
            let Ok(place) = self.terms.binary_search_by(|(known, _)| known.as_str().cmp(term))
            else {
                return;
            };
            let postings = &self.terms[place].1;
            let holders = postings.len() as f32;
            let mut rarity = ((rows - holders + 0.5) / (holders + 0.5)).ln_1p();
            if GRAMMAR.split(' ').any(|word| word == term) {
                rarity *= GRAMMAR_WEIGHT;
            }
            for &(row, count) in postings {
                let (count, length) = (count as f32, self.lengths[row as usize] as f32);
                scores[row as usize] += rarity * count * (K1 + 1.0)
                    / (count + K1 * (1.0 - B + B * length / mean_length));
            }
        });
        let hits = scores.into_iter().zip(0..).filter(|&(score, _)| score > 0.0);
        best(hits.map(|(score, row)| Hit { row, score }).collect(), k)
    }
}

/// Visits the runs of letters and digits, in lower case and without common Latin accents.
fn for_each_term(text: &str, mut visit: impl FnMut(&str)) {
    let mut term = String::new();
    let is_combining = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    for c in text.chars().flat_map(char::to_lowercase).filter(|c| !is_combining(c)).chain([' ']) {
        if !term.is_empty()
            && (!c.is_alphanumeric() || is_unspaced(c) || term.ends_with(is_unspaced))
        {
            visit(&term);
            term.clear();
        }
        if c.is_alphanumeric() {
            term.push(unaccented(c));
        }
    }
}

fn unaccented(c: char) -> char {
    match c {
        'à'..='å' | 'ā'..='ą' => 'a',
        'ç' | 'ć'..='č' => 'c',
        'ď'..='đ' => 'd',
        'è'..='ë' | 'ē'..='ě' => 'e',
        'ĝ'..='ģ' => 'g',
        'ì'..='ï' | 'ĩ'..='ı' => 'i',
        'ĺ'..='ł' => 'l',
        'ñ' | 'ń'..='ň' => 'n',
        'ò'..='ö' | 'ø' | 'ō'..='ő' => 'o',
        'ŕ'..='ř' => 'r',
        'ś'..='š' | 'ș' => 's',
        'ţ'..='ť' | 'ț' => 't',
        'ù'..='ü' | 'ũ'..='ų' => 'u',
        'ý' | 'ÿ' => 'y',
        'ź'..='ž' => 'z',
        _ => c,
    }
}

fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}
