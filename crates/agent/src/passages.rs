//! Passage budgets: how many are read, how much of each, in what order, and which reach the final call.

use serde::Deserialize;

use crate::excerpt::excerpt;
use crate::hit::Hit;
use crate::pack::{Checked, require};
use crate::template::{self, Template, Values};
use crate::{Passage, Reranker, Result, Segment, rerank, selection};

/// A word budget also caps characters at this many a word, for text that has no spaces.
const CHARACTERS_A_WORD: usize = 12;
const TITLE_WORDS: usize = 40;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Budget {
    pub count: usize,
    /// How many to retrieve, for `focus` and `links` to choose from. Absent: `count`.
    pub candidates: Option<usize>,
    /// Absent: passages are read whole.
    pub words: Option<usize>,
    /// The most words of all the passages together, spent on the sentences that suit the query best.
    /// A reranker chooses them, if there is one.
    total_words: Option<usize>,
    /// How far below the best, by the reranker, a sentence may be and still be read.
    margin: Option<f32>,
    /// The most that one search's passages may add to a prompt.
    pub tokens: Option<usize>,
    /// Whether to read only the best passage and those that the query names, if it names any.
    #[serde(default)]
    focus: bool,
    /// Whether to favour passages that are linked to the best, unless `focus` suits the query.
    #[serde(default)]
    links: bool,
    /// Whether `words` keeps the sentences that bear on the query, rather than the first ones.
    #[serde(default)]
    excerpt: bool,
    #[serde(default)]
    order: Order,
    format: Template,
    separator: String,
}

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum Order {
    #[default]
    Ranked,
    /// The best is then nearest the question.
    Reversed,
    /// AceSearcher's: odd ranks ascending, then even ranks descending.
    Folded,
}

/// How many of each hop's passages the final call reads.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Pool {
    Each(usize),
    /// This many, shared equally among the hops. The AceSearcher paper has 15.
    Total(usize),
    /// AceSearcher's code: 5 each for up to three hops, else 3.
    FiveOrThree,
}

impl Budget {
    pub fn check(&self, key: &str) -> Checked {
        require((1..=256).contains(&self.count), key, "count must be from 1 to 256")?;
        let are_enough = self.candidates.is_none_or(|it| (self.count..=256).contains(&it));
        require(are_enough, key, "candidates must be from count to 256")?;
        let cure = "words must be at least 1; leave it out to read passages whole";
        require(self.words != Some(0), key, cure)?;
        require(self.total_words != Some(0), key, "total_words must be at least 1")?;
        require(self.margin.is_none_or(|it| it >= 0.0), key, "margin must be 0 or more")?;
        require(self.tokens != Some(0), key, "tokens must be at least 1")?;
        self.format.check(&format!("{key}.format"), &["text"], &["title", "number"])
    }

    fn select(&self, query: &str, ranked: Vec<Passage>) -> Vec<Passage> {
        if !self.focus && !self.links {
            return ranked;
        }
        let ranked = selection::without_copies(ranked);
        if self.links && !(self.focus && selection::is_plain(query, &ranked)) {
            return selection::follow_links(ranked, self.count);
        }
        Some(selection::focus(query, &ranked)).filter(|named| !named.is_empty()).unwrap_or(ranked)
    }

    pub fn reranks(&self) -> bool {
        self.total_words.is_some()
    }

    /// What is to be read of a search's results.
    pub async fn choose(
        &self,
        (hop, query): (u32, &str),
        mut ranked: Vec<Passage>,
        reranker: Option<&dyn Reranker>,
    ) -> Result<Vec<Hit>> {
        let reranker = reranker.filter(|_| self.reranks());
        // A query that names its passage needs no second opinion on it.
        let reorders = reranker.filter(|_| !(self.focus && selection::is_plain(query, &ranked)));
        if let Some(reranker) = reorders {
            ranked = rerank::rerank(reranker, query, ranked).await?;
        }
        let chosen = self.select(query, ranked).into_iter().take(self.count);
        let hit =
            |it: Passage| Hit { relevance: reorders.map(|_| it.score), ..Hit::new(hop, it, query) };
        let mut hits: Vec<Hit> = chosen.map(hit).collect();
        if let Some(reranker) = reranker {
            rerank::score_sentences(reranker, query, &mut hits).await?;
        }
        if let Some(words) = self.total_words {
            rerank::keep_best(&mut hits, words, self.margin);
        }
        Ok(hits)
    }

    /// What the model is shown of a hit.
    pub fn show(&self, hit: &Hit, query: &str) -> Passage {
        let mut passage = if self.reranks() { hit.abridged() } else { hit.passage.clone() };
        // An article opens with what matters most, but a part of a document need not.
        if let Some(words) = self.words.filter(|_| self.excerpt || passage.is_split()) {
            excerpt(&mut passage, query, words);
        }
        passage
    }

    /// Keeps as many passages, and as much of each, as the budget allows.
    pub fn apply(&self, mut passages: Vec<Passage>) -> Vec<Passage> {
        passages.truncate(self.count);
        if let Some(words) = self.words.or(self.total_words) {
            for passage in &mut passages {
                cut(&mut passage.title, TITLE_WORDS);
                cut(&mut passage.text, words);
            }
        }
        passages
    }

    /// Lays out one search's results in the pack's order.
    pub fn lay_out_hits(&self, ranked: &[Passage]) -> Vec<Segment> {
        let all = ranked.iter();
        match self.order {
            Order::Ranked => self.lay_out(all),
            Order::Reversed => self.lay_out(all.rev()),
            Order::Folded => {
                self.lay_out(all.clone().step_by(2).chain(all.skip(1).step_by(2).rev()))
            }
        }
    }

    pub fn lay_out<'a>(&self, passages: impl Iterator<Item = &'a Passage>) -> Vec<Segment> {
        let filled = passages.zip(1..).map(|(passage, number): (_, u32)| {
            let values = Values::default().text("number", &number.to_string());
            self.format.fill(&values.text("title", &passage.title).text("text", &passage.text))
        });
        template::join(filled, &self.separator)
    }
}

impl Pool {
    /// The best of each hop's passages, without duplicates, in the order first seen.
    pub fn gather(self, hops: &[&[Passage]]) -> Vec<Passage> {
        let each = match self {
            Self::Each(each) => each,
            Self::Total(total) => total / hops.len().max(1),
            Self::FiveOrThree if hops.len() <= 3 => 5,
            Self::FiveOrThree => 3,
        };
        let mut pool: Vec<Passage> = Vec::new();
        for passage in hops.iter().flat_map(|passages| passages.iter().take(each)) {
            // By content: a retrieval server need not give ids.
            if !pool.iter().any(|seen| seen.title == passage.title && seen.text == passage.text) {
                pool.push(passage.clone());
            }
        }
        pool
    }
}

pub(crate) fn cut(text: &mut String, words: usize) {
    let mut seen = 0;
    let mut in_word = false;
    let end = text.char_indices().enumerate().find(|&(characters, (_, c))| {
        seen += usize::from(!in_word && !c.is_whitespace());
        in_word = !c.is_whitespace();
        seen > words || characters >= words.saturating_mul(CHARACTERS_A_WORD)
    });
    if let Some((_, (end, _))) = end {
        text.truncate(text[..end].trim_end().len());
    }
}
