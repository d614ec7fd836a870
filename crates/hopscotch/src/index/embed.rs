//! A vector for each passage: from the index being replaced, from a stopped run, or made afresh.

use std::collections::{HashMap, HashSet};

use anyhow::Result;
use hopscotch_runtime::Embedder;
use hopscotch_search::{Index, Passage, Vectors};

use super::journal::{Journal, Key, key};
use crate::report::{Unit, note, progress};

/// Passages embedded between two writes to the journal.
const BATCH: usize = 16;
/// How many stored vectors are made again, to see whether they are this embedder's.
const PROBES: usize = 5;
/// One model's vectors agree this well at 8 bits and at full precision, but not at 4 bits.
const SAME_MODEL_COSINE: f32 = 0.998;

type Known = HashMap<Key, Vec<f32>>;

/// The vectors, and how many of them had to be made.
pub async fn embed(
    passages: &[Passage],
    embedder: &Embedder,
    old: Option<Index>,
    journal: &mut Journal,
) -> Result<(Vectors, usize)> {
    let keyed: Vec<(Key, &Passage)> =
        passages.iter().map(|passage| (key(passage), passage)).collect();
    let mut known = old.as_ref().and_then(stored).unwrap_or_default();
    drop(old);
    if !is_from(embedder, &known, &keyed).await? {
        known.clear();
    }
    let resumed = journal.resume(embedder.width())?;
    if is_from(embedder, &resumed, &keyed).await? {
        known.extend(resumed);
    } else {
        journal.restart(embedder.width())?;
    }

    let reused = keyed.iter().filter(|(key, _)| known.contains_key(key)).count();
    if reused > 0 {
        note(format_args!("{reused} of {} passages are embedded already", passages.len()));
    }
    let mut taken = HashSet::new();
    let missing: Vec<_> =
        keyed.iter().filter(|(key, _)| !known.contains_key(key) && taken.insert(key)).collect();
    let mut progress = progress("Embedding passages", Unit::Items);
    for (batch, done) in missing.chunks(BATCH).zip((0..).step_by(BATCH)) {
        progress(done, missing.len() as u64);
        let made = embedder.embed_passages(batch.iter().map(|(_, passage)| *passage)).await?;
        for ((key, _), vector) in batch.iter().zip(made) {
            journal.append(key, &vector)?;
            known.insert(*key, vector);
        }
    }
    let mut vectors = Vectors::new(embedder.width())?;
    keyed.iter().try_for_each(|(key, _)| vectors.push(&known[key]))?;
    Ok((vectors, missing.len()))
}

fn stored(index: &Index) -> Option<Known> {
    let vectors = index.vectors()?;
    Some(index.passages().iter().enumerate().map(|(at, it)| (key(it), row(vectors, at))).collect())
}

pub fn row(vectors: &Vectors, place: usize) -> Vec<f32> {
    let values = &vectors.values()[place * vectors.width()..][..vectors.width()];
    values.iter().map(|value| value.to_f32()).collect()
}

/// A name cannot tell this: the files behind it change, and one model has several names.
async fn is_from(embedder: &Embedder, known: &Known, keyed: &[(Key, &Passage)]) -> Result<bool> {
    let shared: Vec<_> =
        keyed.iter().filter_map(|(key, passage)| Some((*passage, known.get(key)?))).collect();
    let probe = |place: usize| (shared[place].0, shared[place].1.clone());
    let least = least_agreement(embedder, shared.len(), probe).await?;
    Ok(least.is_some_and(|(_, cosine)| cosine >= SAME_MODEL_COSINE))
}

/// Embeds a few of `count` passages, from the first to the last, and gives the one whose stored
/// vector agrees least, with their cosine. `stored` gives a place's passage and vector.
pub async fn least_agreement<'a>(
    embedder: &Embedder,
    count: usize,
    stored: impl Fn(usize) -> (&'a Passage, Vec<f32>),
) -> Result<Option<(&'a Passage, f32)>> {
    let probes = PROBES.min(count);
    let places = (0..probes).map(|probe| probe * (count - 1) / (probes - 1).max(1));
    let probes: Vec<_> = places.map(stored).collect();
    let fresh = embedder.embed_passages(probes.iter().map(|(passage, _)| *passage)).await?;
    let cosine = |old: &[f32], new: &[f32]| match old.len() == new.len() {
        true => old.iter().zip(new).map(|(old, new)| old * new).sum(),
        false => 0.0_f32,
    };
    let cosines =
        probes.iter().zip(&fresh).map(|((passage, old), new)| (*passage, cosine(old, new)));
    Ok(cosines.min_by(|a, b| a.1.total_cmp(&b.1)))
}
