//! The corpus as training sees it: without the documents that are kept back for dev.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use futures::future::LocalBoxFuture;
use hopscotch_agent::{Passage, Retriever};
use hopscotch_runtime::MOST_BY_VECTORS;
use hopscotch_synth::QuestionGenerator;

use super::{Setup, hash};
use crate::Result;
use crate::error::require;

/// How many times more or less than its share may be kept back, so that files stay whole.
const LEEWAY: f64 = 1.5;

pub(crate) struct Passages<'a> {
    pub train: Vec<&'a Passage>,
    pub held_out: Vec<&'a Passage>,
    /// It finds only those of `train`.
    pub retriever: Option<Rc<dyn Retriever>>,
}

impl<'a> Passages<'a> {
    pub fn new(setup: &'a Setup) -> Result<Self> {
        let (all, recipe, mut hidden) = (&setup.indexed.all, &setup.recipe, HashSet::new());
        if recipe.holds_out() {
            require(all.len() > 1, || {
                "the corpus is too small to keep any of it back for dev; add documents, or give \
                 questions with --set dev=FILE"
                    .into()
            })?;
            let kept = keep_back(all, recipe.dev.held_out, recipe.seed);
            // A search lists a text once, so its copies go with it, unless that is everything.
            let texts: HashSet<_> = kept.iter().map(|it| &it.text).collect();
            let alike: Vec<_> = all.iter().filter(|it| texts.contains(&it.text)).collect();
            let kept = if alike.len() < all.len() { alike } else { kept };
            hidden.extend(kept.iter().map(|it| it.id.clone()));
        }
        let (held_out, train) = all.iter().partition(|it| hidden.contains(&it.id));
        let hide = |whole: Rc<dyn Retriever>| {
            if hidden.is_empty() { whole } else { Rc::new(Hiding { whole, hidden }) }
        };
        Ok(Self { train, held_out, retriever: setup.retriever.clone().map(hide) })
    }

    /// Builds questions by rule from the passages that may be trained on.
    pub fn generator(&self) -> QuestionGenerator {
        QuestionGenerator::new(self.train.iter().copied().cloned().collect())
    }
}

/// About `share` of the passages: whole files if some add up to that, else titles, else passages.
fn keep_back(all: &[Passage], share: f64, seed: u64) -> Vec<&Passage> {
    let keys: [fn(&Passage) -> &str; 3] = [Passage::file, |it| &it.title, |it| &it.id];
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

/// A retriever that never gives the passages of these ids.
struct Hiding {
    whole: Rc<dyn Retriever>,
    hidden: HashSet<String>,
}

impl Retriever for Hiding {
    fn name(&self) -> String {
        self.whole.name()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, hopscotch_agent::Result<Vec<Passage>>> {
        Box::pin(async move {
            let depth = (k + self.hidden.len().min(40)).min(MOST_BY_VECTORS);
            let found = self.whole.retrieve(query, depth).await?.into_iter();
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
                    all.push(Passage::new(&id, file.to_string(), &id));
                }
            }
            let share = keep_back(&all, 0.2, seed).len() as f64 / all.len() as f64;
            assert!((0.13..=0.301).contains(&share), "{share} of {}", all.len());
        }
    }
}
