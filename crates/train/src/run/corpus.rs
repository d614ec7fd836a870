//! The corpus as training sees it: without the documents that are kept back for dev.

use std::collections::{BTreeMap, HashSet};

use futures::future::LocalBoxFuture;
use hopscotch_agent::{Passage, Retriever};

use super::mixing::hop_counts;
use super::{Setup, hash};
use crate::Result;
use crate::error::require;
use crate::recipe::Sources;

/// How many times more or less than its share may be kept back, so that files stay whole.
const LEEWAY: f64 = 1.5;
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
            require(all.len() > 1, || {
                "the corpus is too small to keep any of it back for dev; add documents, or give \
                 questions with --set dev=FILE"
                    .into()
            })?;
            hidden.extend(
                keep_back(all, recipe.dev.held_out, recipe.seed).iter().map(|it| it.id.as_str()),
            );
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
        let mut hops = hop_counts(&sources.hops, count, random);
        // Later stages take the questions in order.
        random.shuffle(&mut hops);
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

/// About `share` of the passages: whole files if some add up to that, else titles, else passages.
fn keep_back(all: &[Passage], share: f64, seed: u64) -> Vec<&Passage> {
    let keys: [fn(&Passage) -> &str; 3] = [
        |it| it.source.rsplit_once(", page ").map_or(&it.source, |(file, _)| file),
        |it| &it.title,
        |it| &it.id,
    ];
    let wanted = share * all.len() as f64;
    let most = ((wanted * LEEWAY) as usize).min(all.len() - 1).max(1);
    let mut kept = Vec::new();
    for key in keys {
        let mut documents = BTreeMap::<_, Vec<_>>::new();
        all.iter().for_each(|passage| documents.entry(key(passage)).or_default().push(passage));
        // By their text, so that moving the files changes nothing.
        let mut documents: Vec<_> = documents.into_values().collect();
        documents.sort_by_cached_key(|document| hash(&format!("{seed} {}", document[0].text)));
        kept.clear();
        for document in documents {
            if (kept.len() as f64) < wanted && kept.len() + document.len() <= most {
                kept.extend(document);
            }
        }
        if kept.len() as f64 >= wanted / LEEWAY {
            break;
        }
    }
    kept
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn about_the_share_is_kept_back_however_uneven_the_files() {
        let mut random = fastrand::Rng::with_seed(0);
        for seed in 0..200 {
            let mut all = Vec::new();
            for file in 0..random.usize(1..12) {
                for _ in 0..if file == 0 { random.usize(20..400) } else { random.usize(1..9) } {
                    let id = all.len().to_string();
                    all.push(Passage::new(&id, file.to_string(), &id, 0.0));
                }
            }
            let share = keep_back(&all, 0.2, seed).len() as f64 / all.len() as f64;
            assert!((0.13..=0.301).contains(&share), "{share} of {}", all.len());
        }
    }
}
