//! Choosing the sentences to read among all that a search found. A small model reads few words
//! better than many, and a large one reads them sooner.

use std::cmp::Reverse;

use itertools::Itertools;

use crate::hit::Hit;
use crate::{Passage, Reranker, Result};

/// What each place lower in the search's own ranking costs, in the reranker's log-odds.
const PLACE: f32 = 0.3;
/// The most sentences of one passage that the reranker reads.
const MOST_SCORED: usize = 12;
/// An article's first sentence says what it is about, which is worth this much.
const LEAD: f32 = 2.0;

fn titled(title: &str, text: &str) -> String {
    format!("{title}: {text}")
}

/// Reorders `ranked`, and sets each passage's score to the reranker's.
pub(crate) async fn rerank(
    reranker: &dyn Reranker,
    query: &str,
    ranked: Vec<Passage>,
) -> Result<Vec<Passage>> {
    let texts = ranked.iter().map(|it| titled(&it.title, &it.text)).collect_vec();
    let scores = reranker.score(query, &texts).await?;
    let scored = ranked.into_iter().zip(scores).map(|(it, score)| it.with_score(score)).enumerate();
    let worth = |(place, it): &(usize, Passage)| it.score - PLACE * *place as f32;
    Ok(scored.sorted_by(|a, b| worth(b).total_cmp(&worth(a))).map(|(_, it)| it).collect())
}

pub(crate) async fn score_sentences(
    reranker: &dyn Reranker,
    query: &str,
    hits: &mut [Hit],
) -> Result<()> {
    let mut texts = Vec::new();
    for hit in &mut *hits {
        hit.sentences.sort_by_key(|it| Reverse(it.shared));
        hit.sentences.truncate(MOST_SCORED);
        hit.sentences.sort_by_key(|it| it.span.start);
        let title = hit.passage.title.rsplit(": ").next().filter(|_| hit.passage.is_split());
        let title = title.unwrap_or(&hit.passage.title);
        texts.extend(hit.sentences.iter().map(|it| titled(title, hit.text(it))));
    }
    let scores = reranker.score(query, &texts).await?;
    let sentences = hits.iter_mut().flat_map(|hit| &mut hit.sentences);
    sentences.zip(scores).for_each(|(sentence, score)| sentence.relevance = Some(score));
    Ok(())
}

/// Keeps the best sentences that fit in `words`, and the passages that have one. With a reranker,
/// none is kept that is more than `margin` below the best. An item brings its lead-in.
pub(crate) fn keep_best(hits: &mut Vec<Hit>, words: usize, margin: Option<f32>) {
    let mut ranking = Vec::new();
    for (place, hit) in hits.iter().enumerate() {
        for sentence in &hit.sentences {
            let leads = sentence.span.start == 0 && !hit.passage.is_split();
            let passage = hit.relevance.unwrap_or(-(place as f32));
            let worth = sentence.fit() + passage + if leads { LEAD } else { 0.0 };
            ranking.push((worth, place, sentence));
        }
    }
    ranking.sort_by(|a, b| b.0.total_cmp(&a.0));
    let best = ranking.first().filter(|it| it.2.relevance.is_some()).map(|it| it.0);
    let least = best.zip(margin).map_or(f32::MIN, |(best, margin)| best - margin);

    let (mut kept, mut left) = (vec![Vec::new(); hits.len()], words);
    for (rank, &(worth, place, sentence)) in ranking.iter().enumerate() {
        let length = hits[place].text(sentence).split_whitespace().count();
        if rank == 0 || (length <= left && worth >= least) {
            left = left.saturating_sub(length);
            kept[place].push(sentence.clone());
            kept[place].extend(hits[place].lead_in(sentence).cloned());
        }
    }
    for (hit, mut sentences) in hits.iter_mut().zip(kept) {
        sentences.sort_by_key(|it| it.span.start);
        sentences.dedup_by_key(|it| it.span.start);
        hit.sentences = sentences;
    }
    hits.retain(|hit| !hit.sentences.is_empty());
}
