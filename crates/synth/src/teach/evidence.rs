//! A hop's gold passages: finding them, putting them among a search's results, and telling
//! whether what was read holds the answer.

use std::cell::Cell;
use std::collections::HashSet;

use futures::future::LocalBoxFuture;
use hopscotch_agent::metrics::{f1, is_yes_or_no, normalize};
use hopscotch_agent::{Passage, Result, Retriever, Step};
use hopscotch_data::{Question, has_words};
use hopscotch_selfplay::CachedRetriever;

use super::PassageLookup;
use super::script::{Hop, Source};
use crate::english::without_brackets;

/// A longer answer is a sentence, and would teach rambling.
pub(super) const MOST_ANSWER_WORDS: usize = 12;

#[derive(Clone)]
pub(super) struct Evidence<'a> {
    hop: &'a Hop,
    /// Empty if the set names none, or the index lacks them.
    pub gold: Vec<Passage>,
}

/// A question's supporting passages, from the index or else from its own record.
pub(super) fn supporting(question: &Question, lookup: &PassageLookup) -> Vec<Passage> {
    let indexed = question.supporting_ids.iter().map(|id| lookup.passage(id));
    if let Some(passages) = indexed.collect::<Option<Vec<_>>>().filter(|all| !all.is_empty()) {
        return passages;
    }
    let evidence = question.gold().evidence;
    let paragraphs = question.paragraphs.iter().chain(&evidence).filter(|own| own.supporting);
    let mut passages: Vec<_> = paragraphs.map(|own| (&*own.title, &*own.text)).collect();
    if passages.is_empty() {
        passages.extend(question.document.as_deref().map(|text| ("", text)));
    }
    let passage = |(at, (title, text))| Passage::new(format!("gold {at}"), title, text);
    passages.into_iter().enumerate().map(passage).collect()
}

impl<'a> Evidence<'a> {
    pub fn new(hop: &'a Hop, supporting: &[Passage], lookup: &PassageLookup) -> Self {
        let holds = |passage: &&Passage| {
            hop.answers.iter().any(|answer| is_yes_or_no(answer) || passage.holds(answer))
        };
        let any = || {
            let holding: Vec<_> = supporting.iter().filter(holds).cloned().collect();
            if holding.is_empty() { supporting.to_vec() } else { holding }
        };
        let gold = match &hop.source {
            Source::Id(id) => lookup.passage(id).map_or_else(any, |passage| vec![passage]),
            Source::About(subject) => {
                let likeness = |passage: &&Passage| f1(&passage.title, &[subject]);
                let best = supporting.iter().max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
                best.into_iter().cloned().collect()
            }
            Source::Any => any(),
            Source::All => supporting.to_vec(),
        };
        Self { hop, gold }
    }

    /// The answer to teach for having read `read`, if that bears one out.
    pub fn answer(&self, read: &[Passage]) -> Option<&'a str> {
        self.answer_among(&self.hop.answers, read)
    }

    /// Whether it has gold passages, and `read` holds none of its answers.
    pub fn is_missed(&self, read: &[Passage]) -> bool {
        let is_held =
            |answer: &String| is_yes_or_no(answer) || read.iter().any(|it| it.holds(answer));
        !self.gold.is_empty()
            && !self.hop.answers.is_empty()
            && !self.hop.answers.iter().any(is_held)
    }

    /// The one of `aliases` to teach for having read `read`, if that bears one out.
    pub fn answer_among<'b>(&self, aliases: &'b [String], read: &[Passage]) -> Option<&'b str> {
        // By title too: a corpus may have several copies of an article, under other ids.
        let is_copy = |gold: &Passage, passage: &Passage| {
            gold.id == passage.id || (!gold.title.is_empty() && gold.title == passage.title)
        };
        let is_read = |gold: &Passage| read.iter().any(|passage| is_copy(gold, passage));
        if matches!(self.hop.source, Source::All) && !self.gold.iter().all(is_read) {
            return None;
        }
        let is_gold = |passage: &&Passage| {
            self.gold.is_empty() || self.gold.iter().any(|gold| is_copy(gold, passage))
        };
        let read: Vec<&Passage> = read.iter().filter(is_gold).collect();
        let answers = || {
            let answers = aliases.iter().map(String::as_str);
            answers.filter(|answer| answer.split_whitespace().count() <= MOST_ANSWER_WORDS)
        };
        if let Some(verdict) = answers().next().filter(|answer| is_yes_or_no(answer)) {
            return (!self.gold.is_empty() && self.is_intact(&read)).then_some(verdict);
        }
        let held = || answers().filter(|answer| read.iter().any(|passage| passage.holds(answer)));
        let is_spelt = |answer: &&str| read.iter().any(|passage| passage.text.contains(answer));
        held().find(is_spelt).or_else(|| held().next())
    }

    /// As [`Self::answer_among`], but any passage will do: a question's other answers, mined ones
    /// above all, often stand outside the passages that its set names.
    pub fn alternative<'b>(&self, aliases: &'b [String], read: &[Passage]) -> Option<&'b str> {
        let ungrounded = Self { hop: self.hop, gold: Vec::new() };
        self.answer_among(aliases, read).or_else(|| ungrounded.answer_among(aliases, read))
    }

    /// A yes or a no cannot be looked for, so nine in ten of the words that the hop shares with
    /// its gold passages must have been read instead.
    fn is_intact(&self, read: &[&Passage]) -> bool {
        let asked = normalize(&self.hop.question);
        let shared = |passages: &[&Passage]| {
            let texts = passages.iter().flat_map(|passage| [&*passage.title, &*passage.text]);
            let text = normalize(&texts.collect::<Vec<_>>().join(" "));
            let words: HashSet<&str> = text.split(' ').collect();
            asked.split(' ').filter(|word| words.contains(word)).count()
        };
        !read.is_empty() && 10 * shared(read) >= 9 * shared(&self.gold.iter().collect::<Vec<_>>())
    }
}

/// A teacher's retriever. Its n-th search has the n-th hop's gold passages put in, once that hop has
/// missed them.
pub(super) struct WithGold<'a> {
    retriever: Option<CachedRetriever<'a>>,
    evidence: &'a [Evidence<'a>],
    /// Where each hop's go.
    ranks: Vec<Option<usize>>,
    searches: Cell<usize>,
}

impl<'a> WithGold<'a> {
    pub fn new(retriever: Option<&'a dyn Retriever>, evidence: &'a [Evidence<'a>]) -> Self {
        let (retriever, ranks) = (retriever.map(CachedRetriever::new), vec![None; evidence.len()]);
        Self { retriever, evidence, ranks, searches: Cell::new(0) }
    }

    /// Whether to play the episode again. A step that `misses` gets its gold passages at some rank
    /// among those read, and if the pack passes them over there, first.
    pub fn retry(&mut self, steps: &[Step], misses: impl Fn(&Evidence, &Step) -> bool) -> bool {
        let before = self.ranks.clone();
        for ((step, evidence), rank) in steps.iter().zip(self.evidence).zip(&mut self.ranks) {
            if !evidence.gold.is_empty() && misses(evidence, step) {
                let spread = step.question.bytes().map(usize::from).sum::<usize>();
                *rank = Some(if rank.is_some() { 0 } else { spread % step.passages.len().max(2) });
            }
        }
        self.searches.set(0);
        self.ranks != before
    }

    pub fn has_aided(&self) -> bool {
        self.ranks.iter().any(Option::is_some)
    }
}

impl Retriever for WithGold<'_> {
    fn name(&self) -> String {
        self.retriever.as_ref().map(Retriever::name).unwrap_or_default()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        let hop = self.searches.replace(self.searches.get() + 1);
        Box::pin(async move {
            let evidence = self.evidence.get(hop).filter(|own| !own.hop.answers.is_empty());
            let Some(Evidence { gold, .. }) = evidence else { return Ok(Vec::new()) };
            let mut found = match &self.retriever {
                Some(retriever) => retriever.retrieve(query, k).await?,
                None => Vec::new(),
            };
            if let Some(&Some(rank)) = self.ranks.get(hop) {
                found.retain(|hit| gold.iter().all(|own| own.id != hit.id));
                // A pack that focuses reads a passage that the query does not name only if it is first.
                let mut gold = gold.clone();
                gold.sort_by_key(|it| has_words(query, without_brackets(&it.title)));
                let rank = rank.min(found.len());
                found.splice(rank..rank, gold);
                found.truncate(k);
            }
            Ok(found)
        })
    }
}
