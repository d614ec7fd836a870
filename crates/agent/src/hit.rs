//! A passage that a search found, with the sentences of it that are read.

use std::ops::Range;

use hopscotch_data::sentences;
use itertools::Itertools;

use crate::lists::lead_in_at;
use crate::words::words;
use crate::{Citation, Passage};

/// A longer sentence, such as a table's wide row, is taken in its parts.
const LONGEST_SENTENCE: usize = 70;
/// A longer path of headings loses its middle.
const LONGEST_TITLE: usize = 12;
/// A sentence was read if this many of its first characters were.
const OPENING: usize = 24;

#[derive(Clone, Debug)]
pub(crate) struct Hit {
    pub hop: u32,
    /// As the index has it.
    pub passage: Passage,
    /// The reranker's log-odds that the passage answers the query.
    pub relevance: Option<f32>,
    /// In the passage's order.
    pub sentences: Vec<Sentence>,
}

#[derive(Clone, Debug)]
pub(crate) struct Sentence {
    pub span: Range<usize>,
    /// How many of the query's words it has, besides the title's.
    pub shared: usize,
    /// The reranker's log-odds that it answers the query.
    pub relevance: Option<f32>,
}

impl Sentence {
    /// How well it suits the query, among its search's sentences.
    pub fn fit(&self) -> f32 {
        self.relevance.unwrap_or(self.shared as f32)
    }
}

impl Hit {
    pub fn new(hop: u32, passage: Passage, query: &str) -> Self {
        let shared = shared_words(query, &passage.title);
        let sentence = |span: Range<usize>| Sentence {
            shared: shared(&passage.text[span.clone()]),
            span,
            relevance: None,
        };
        let sentences = spans(&passage.text, LONGEST_SENTENCE).into_iter().map(sentence).collect();
        Self { hop, passage, relevance: None, sentences }
    }

    pub fn text(&self, sentence: &Sentence) -> &str {
        &self.passage.text[sentence.span.clone()]
    }

    /// The passage with only the sentences that are kept, under a short title.
    pub fn abridged(&self) -> Passage {
        let mut passage = self.passage.clone();
        passage.text = self.sentences.first().map_or("", |it| self.text(it)).to_owned();
        for [before, next] in self.sentences.array_windows() {
            // A list's items and a table's rows keep their lines.
            let gap = &self.passage.text[before.span.end..next.span.start];
            passage.text += if gap.contains('\n') { "\n" } else { " " };
            passage.text += self.text(next);
        }
        let mut headings = self.passage.title.split(": ").unique().collect_vec();
        while headings.len() > 2 && headings.join(" ").split(' ').count() > LONGEST_TITLE {
            headings.remove(1);
        }
        passage.title = headings.join(": ");
        passage
    }

    /// Forgets the sentences that `shown` leaves out, so that none of those is quoted.
    pub fn keep_shown(&mut self, shown: &Passage) {
        let text = &self.passage.text;
        self.sentences.retain(|it| {
            shown.text.contains(&text[it.span.clone()].chars().take(OPENING).collect::<String>())
        });
    }

    /// The sentence that opens the list which `item` is in, if that is a lead-in.
    pub fn lead_in(&self, item: &Sentence) -> Option<&Sentence> {
        let start = lead_in_at(&self.passage.text, item.span.start)?;
        self.sentences.iter().find(|it| it.span.contains(&start))
    }

    /// Quotes `span`, with the line that a colon joins to it. An item is quoted from its lead-in.
    pub fn cite(&self, mut span: Range<usize>) -> Citation {
        let Passage { id, title, text, source, .. } = self.passage.clone();
        span.start = lead_in_at(&text, span.start).unwrap_or(span.start);
        for [before, after] in spans(&text, LONGEST_SENTENCE).array_windows() {
            if text[before.clone()].ends_with(':')
                && (after.start == span.start || before.end == span.end)
            {
                span = span.start.min(before.start)..span.end.max(after.end);
            }
        }
        Citation { quote: text[span].into(), source, title, id, context: text, hop: self.hop }
    }
}

/// Counts the words of `query` that a sentence has. The title's are true of every sentence, and so
/// tell none apart.
pub(crate) fn shared_words(query: &str, title: &str) -> impl Fn(&str) -> usize + use<> {
    let (title, mut asked) = (words(title), words(query));
    asked.retain(|word| word.is_content() && !word.is_in(&title));
    move |sentence| {
        let said = words(sentence);
        asked.iter().filter(|word| said.iter().any(|own| own.is_like(word))).count()
    }
}

/// Where each sentence stands, without the space round it. One of over `longest` words is in parts.
pub(crate) fn spans(text: &str, longest: usize) -> Vec<Range<usize>> {
    let parts = |sentence| match str::split_whitespace(sentence).nth(longest) {
        Some(_) => str::split_inclusive(sentence, "; ").collect(),
        None => vec![sentence],
    };
    let mut end = 0;
    let span = |part: &str| {
        end += part.len();
        let start = end - part.trim_start().len();
        start..start + part.trim().len()
    };
    sentences(text).into_iter().flat_map(parts).map(span).filter(|it| !it.is_empty()).collect()
}
