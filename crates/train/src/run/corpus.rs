//! The corpus as training sees it: without the documents that are kept back for dev.

use std::collections::{BTreeMap, HashSet};

use futures::future::LocalBoxFuture;
use hopscotch_agent::{Passage, Retriever};

use super::mixing::hop_counts;
use super::{Setup, hash};
use crate::Result;
use crate::error::require;
use crate::recipe::Sources;

/// With fewer files than this, whole files cannot make up a small share, and titles are used.
const FEWEST_DOCUMENTS: usize = 5;
/// A shorter passage, such as a heading alone, gives the proposer nothing to ask about.
const FEWEST_WORDS: usize = 12;
/// The most results that a search by vectors gives.
const DEEPEST: usize = 256;

pub(super) struct Corpus<'a> {
    pub open: Vec<&'a Passage>,
    pub held_out: Vec<&'a Passage>,
    hidden: HashSet<&'a str>,
    whole: Option<&'a dyn Retriever>,
}

impl<'a> Corpus<'a> {
    pub fn new(setup: &'a Setup) -> Result<Self> {
        let (all, recipe) = (setup.passages.all(), &setup.recipe);
        let mut hidden = HashSet::new();
        if recipe.holds_out() {
            let mut documents = documents(all, recipe.seed);
            require(documents.len() > 1, || {
                "the corpus is too small to keep any of it back for dev; add documents, or give \
                 questions with --set dev=FILE"
                    .into()
            })?;
            documents.pop();
            for document in documents {
                if hidden.len() as f64 >= recipe.dev.held_out * all.len() as f64 {
                    break;
                }
                hidden.extend(document.iter().map(|passage| passage.id.as_str()));
            }
        }
        let (held_out, open) = all.iter().partition(|it| hidden.contains(it.id.as_str()));
        Ok(Self { open, held_out, hidden, whole: setup.retriever() })
    }

    pub fn retriever(&self) -> Option<&dyn Retriever> {
        if self.hidden.is_empty() { self.whole } else { self.whole.map(|_| self as _) }
    }

    /// What the proposer writes `count` questions from, each with its hops.
    pub fn seeds(
        &self,
        sources: &Sources,
        count: usize,
        random: &mut fastrand::Rng,
    ) -> Vec<(Passage, u32)> {
        let hops = hop_counts(&sources.hops, count, random);
        let mut draw = || {
            let mut tries = std::iter::repeat_with(|| random.choice(&self.open)).take(20).flatten();
            let first = tries.next()?;
            let says_enough = |it: &&&Passage| it.text.split_whitespace().count() >= FEWEST_WORDS;
            Some(*std::iter::once(first).chain(tries).find(says_enough).unwrap_or(first))
        };
        let mut passage = || match draw().filter(|_| sources.seed_passage) {
            Some(passage) => passage.clone(),
            None => Passage::new("", "", "", 0.0),
        };
        hops.into_iter().map(|hops| (passage(), hops)).collect()
    }
}

/// The passages of each file, or else of each title, or else each alone, in a seeded order.
fn documents(all: &[Passage], seed: u64) -> Vec<Vec<&Passage>> {
    let keys: [fn(&Passage) -> &str; 3] = [
        |it| it.source.rsplit_once(", page ").map_or(&it.source, |(file, _)| file),
        |it| &it.title,
        |it| &it.id,
    ];
    let mut documents = BTreeMap::<_, Vec<_>>::new();
    for key in keys {
        documents.clear();
        for passage in all {
            documents.entry(key(passage)).or_default().push(passage);
        }
        if documents.len() >= FEWEST_DOCUMENTS {
            break;
        }
    }
    // By their text, so that moving the files changes nothing.
    let mut documents: Vec<_> = documents.into_values().collect();
    documents.sort_by_cached_key(|document| hash(&format!("{seed} {}", document[0].text)));
    documents
}

impl Retriever for Corpus<'_> {
    fn name(&self) -> String {
        self.whole.map(Retriever::name).unwrap_or_default()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, hopscotch_agent::Result<Vec<Passage>>> {
        Box::pin(async move {
            let Some(whole) = self.whole else { return Ok(Vec::new()) };
            let depth = (k + self.hidden.len().min(40)).min(DEEPEST);
            let found = whole.retrieve(query, depth).await?.into_iter();
            Ok(found.filter(|it| !self.hidden.contains(it.id.as_str())).take(k).collect())
        })
    }
}
