//! A vector for each passage: from the index being replaced, from a stopped run, or made afresh.

use std::collections::{HashMap, HashSet};
use std::path::Path;

use anyhow::Result;
use hopscotch_runtime::Embedder;
use hopscotch_search::{Index, Passage, Vectors};

use super::journal::{Journal, Key, key};
use crate::report::{Unit, note, progress};

/// Passages embedded between two writes to the journal.
const BATCH: usize = 16;
/// How many stored vectors are made again, to see whether they are this embedder's.
const PROBES: usize = 3;
/// One model's vectors agree this well at 8 bits and at full precision, but not at 4 bits.
const SAME_MODEL_COSINE: f32 = 0.998;

type Known = HashMap<Key, Vec<f32>>;

/// The vectors, and how many of them had to be made.
pub async fn embed(
    passages: &[Passage],
    embedder: &Embedder,
    old_index: &Path,
    journal: &mut Journal,
) -> Result<(Vectors, usize)> {
    let keyed: Vec<(Key, &Passage)> =
        passages.iter().map(|passage| (key(passage), passage)).collect();
    let mut known = stored(old_index);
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

/// The vectors of an index, or none if it is missing or damaged.
fn stored(path: &Path) -> Known {
    let Ok(index) = Index::open(path) else { return Known::new() };
    let Some(vectors) = index.vectors() else { return Known::new() };
    let rows = vectors.values().chunks_exact(vectors.width());
    let rows = rows.map(|row| row.iter().map(|value| value.to_f32()).collect());
    index.passages().iter().map(key).zip(rows).collect()
}

/// A name cannot tell this: the files behind it change, and one model has several names.
async fn is_from(embedder: &Embedder, known: &Known, keyed: &[(Key, &Passage)]) -> Result<bool> {
    let shared: Vec<_> =
        keyed.iter().filter_map(|(key, passage)| Some((known.get(key)?, *passage))).collect();
    let probes = || shared.iter().step_by(shared.len().div_ceil(PROBES).max(1));
    let fresh = embedder.embed_passages(probes().map(|(_, passage)| *passage)).await?;
    let agrees = |old: &[f32], new: &[f32]| {
        let cosine: f32 = old.iter().zip(new).map(|(old, new)| old * new).sum();
        old.len() == new.len() && cosine >= SAME_MODEL_COSINE
    };
    Ok(!shared.is_empty() && probes().zip(&fresh).all(|((old, _), new)| agrees(old, new)))
}
