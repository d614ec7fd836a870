//! BM25 with Lucene's inverse document frequency.

use foldhash::HashMap;
use hopscotch_data::keywords;
use serde::{Deserialize, Serialize};

use crate::rank::best;
use crate::terms::{terms, words};
use crate::{Hit, Passage};

const K1: f32 = 0.9;
const B: f32 = 0.4;
/// A word of a short title counts as this many of the body.
const TITLE_WEIGHT: usize = 3;
/// A longer one, such as a path of headings, shares this weight among its words.
const WHOLE_TITLE_WEIGHT: usize = 12;

/// The rows that hold a term, in order, each with its count there.
type Postings = Vec<(u32, u32)>;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Bm25 {
    /// Sorted by term.
    terms: Vec<(String, Postings)>,
    lengths: Vec<u32>,
}

impl Bm25 {
    pub fn new(passages: &[Passage]) -> Self {
        Self::default().revised(passages, &[])
    }

    /// The postings of `passages`, of which only the new are read. `moves` has each old row's new
    /// number, if it is still there.
    pub fn revised(mut self, passages: &[Passage], moves: &[Option<u32>]) -> Self {
        let mut lengths = vec![None; passages.len()];
        for (moved, length) in moves.iter().zip(self.lengths) {
            moved.inspect(|&row| lengths[row as usize] = Some(length));
        }
        for (_, postings) in &mut self.terms {
            postings.retain_mut(|(row, _)| moves[*row as usize].map(|new| *row = new).is_some());
        }
        let mut counter = Counter::default();
        let lengths = (lengths.into_iter().zip(passages).zip(0..))
            .map(|((known, passage), row)| known.unwrap_or_else(|| counter.add(row, passage)))
            .collect();

        let mut terms = self.terms;
        terms.extend(counter.into_terms());
        terms.sort_by(|a, b| a.0.cmp(&b.0));
        terms.dedup_by(|new, old| (new.0 == old.0).then(|| old.1.append(&mut new.1)).is_some());
        terms.retain(|(_, postings)| !postings.is_empty());
        terms.iter_mut().for_each(|(_, postings)| postings.sort());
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
        for term in keywords(words(query)).into_iter().flat_map(terms) {
            let Ok(place) = self.terms.binary_search_by(|(known, _)| known.cmp(&term)) else {
                continue;
            };
            let postings = &self.terms[place].1;
            let holders = postings.len() as f32;
            let rarity = ((rows - holders + 0.5) / (holders + 0.5)).ln_1p();
            for &(row, count) in postings {
                let (count, length) = (count as f32, self.lengths[row as usize] as f32);
                scores[row as usize] += rarity * count * (K1 + 1.0)
                    / (count + K1 * (1.0 - B + B * length / mean_length));
            }
        }
        let hits = scores.into_iter().zip(0..).filter(|&(score, _)| score > 0.0);
        best(hits.map(|(score, row)| Hit { row, score }).collect(), k)
    }
}

/// The path by which a passage can be found, without its ending. An address is none.
pub(crate) fn searchable_path(passage: &Passage) -> &str {
    let file = Some(passage.file()).filter(|file| !file.contains("://"));
    file.and_then(|file| file.rsplit_once('.')).map_or("", |(path, _)| path)
}

/// Postings as they are gathered. Each distinct word is taken apart once.
#[derive(Default)]
struct Counter<'a> {
    /// A word's terms, as places in `postings`.
    words: HashMap<&'a str, Vec<usize>>,
    places: HashMap<String, usize>,
    postings: Vec<Postings>,
}

impl<'a> Counter<'a> {
    /// Gives the passage's length.
    fn add(&mut self, row: u32, passage: &'a Passage) -> u32 {
        let mut length: u32 = 0;
        let share = WHOLE_TITLE_WEIGHT / words(&passage.title).count().max(1);
        let title_weight = share.clamp(1, TITLE_WEIGHT) as u32;
        let fields =
            [(&*passage.title, title_weight), (&passage.text, 1), (searchable_path(passage), 1)];
        for (word, weight) in
            fields.into_iter().flat_map(|(text, weight)| words(text).map(move |it| (it, weight)))
        {
            let places = self.words.entry(word).or_insert_with(|| {
                let place = |term| {
                    *self.places.entry(term).or_insert_with(|| {
                        self.postings.push(Vec::new());
                        self.postings.len() - 1
                    })
                };
                terms(word).into_iter().map(place).collect()
            });
            for &place in &*places {
                length = length.saturating_add(weight);
                match self.postings[place].last_mut() {
                    Some((last, count)) if *last == row => *count = count.saturating_add(weight),
                    _ => self.postings[place].push((row, weight)),
                }
            }
        }
        length
    }

    fn into_terms(mut self) -> impl Iterator<Item = (String, Postings)> {
        let take =
            move |(term, place): (_, usize)| (term, std::mem::take(&mut self.postings[place]));
        self.places.into_iter().map(take)
    }
}
