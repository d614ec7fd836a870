//! A vector for each passage: from the index being replaced, from a stopped run, or made afresh.

use std::collections::HashSet;
use std::thread::JoinHandle;

use anyhow::Result;
use hopscotch_runtime::Embedder;
use hopscotch_search::{Index, Passage, Vectors};

use super::journal::{Journal, key};
use crate::report::{Unit, note, progress};

/// Passages embedded between two writes to the journal.
const BATCH: usize = 16;
/// How many stored vectors are made again, to see whether they are this embedder's. They are all
/// of one model, so few are needed.
const PROBES: usize = 2;
/// One model's vectors agree this well at 8 bits and at full precision, but not at 4 bits.
const SAME_MODEL_COSINE: f32 = 0.998;

/// The vectors that the index being replaced has for the new passages.
pub struct Stored {
    has_vector: Vec<bool>,
    gathering: JoinHandle<Vectors>,
}

impl Stored {
    /// Begins to copy them, which can go on while the embedder loads.
    pub fn gather(passages: &[Passage], old: &Index) -> Option<Self> {
        let (vectors, rows) = (old.vectors()?.clone(), old.rows_of(passages));
        let has_vector = rows.iter().map(Option::is_some).collect();
        Some(Self { has_vector, gathering: std::thread::spawn(move || vectors.gather(&rows)) })
    }

    /// A table for all the passages, and which of its rows are filled with `embedder`'s vectors.
    async fn check(
        self,
        passages: &[Passage],
        embedder: &Embedder,
    ) -> Result<Option<(Vectors, Vec<bool>)>> {
        let vectors = self.gathering.join().expect("copying does not panic");
        let probed: Vec<_> =
            passages.iter().zip(0..).filter(|&(_, at)| self.has_vector[at]).collect();
        let are_its = is_from(embedder, &probed, |&at| row(&vectors, at)).await?;
        Ok(are_its.then_some((vectors, self.has_vector)))
    }
}

/// The vectors, and how many of them had to be made.
pub async fn embed(
    passages: &[Passage],
    embedder: &Embedder,
    stored: Option<Stored>,
    journal: &mut Journal,
) -> Result<(Vectors, usize)> {
    let stored = match stored {
        Some(stored) => stored.check(passages, embedder).await?,
        None => None,
    };
    let (mut vectors, has_vector) =
        stored.unwrap_or((Vectors::new(embedder.width())?, vec![false; passages.len()]));
    let unfilled: Vec<usize> = (0..passages.len()).filter(|&at| !has_vector[at]).collect();
    let keyed: Vec<_> = unfilled.iter().map(|&at| (key(&passages[at]), &passages[at])).collect();
    let mut known = journal.resume(embedder.width())?;
    let probed: Vec<_> =
        keyed.iter().filter_map(|(key, it)| Some((*it, known.get(key)?))).collect();
    if !is_from(embedder, &probed, |vector| vector.to_vec()).await? {
        known.clear();
        journal.restart(embedder.width())?;
    }

    let mut missing: Vec<_> = keyed.iter().filter(|(key, _)| !known.contains_key(key)).collect();
    if let reused @ 1.. = passages.len() - missing.len() {
        note(format_args!("{reused} of {} passages are embedded already", passages.len()));
    }
    let mut taken = HashSet::new();
    missing.retain(|(key, _)| taken.insert(key));
    let mut progress = progress("Embedding passages", Unit::Items);
    for (batch, done) in missing.chunks(BATCH).zip((0..).step_by(BATCH)) {
        progress(done, missing.len() as u64);
        let made = embedder.embed_passages(batch.iter().map(|(_, passage)| *passage)).await?;
        for ((key, _), vector) in batch.iter().zip(made) {
            journal.append(key, &vector)?;
            known.insert(*key, vector);
        }
    }
    for (&at, (key, _)) in unfilled.iter().zip(&keyed) {
        vectors.set(at, &known[key])?;
    }
    Ok((vectors, missing.len()))
}

pub fn row(vectors: &Vectors, place: usize) -> Vec<f32> {
    vectors.row(place as u32).iter().map(|value| value.to_f32()).collect()
}

/// Whether `embedder` made these passages' vectors. A name cannot tell this: the files behind it
/// change, and one model has several names.
async fn is_from<T>(
    embedder: &Embedder,
    stored: &[(&Passage, T)],
    vector: impl Fn(&T) -> Vec<f32>,
) -> Result<bool> {
    let probe = |place: usize| (stored[place].0, vector(&stored[place].1));
    let least = least_agreement(embedder, PROBES, stored.len(), probe).await?;
    Ok(least.is_some_and(|(_, cosine)| cosine >= SAME_MODEL_COSINE))
}

/// Embeds `probes` of `count` passages, from the first to the last, and gives the one whose stored
/// vector agrees least, with their cosine. `stored` gives a place's passage and vector.
pub async fn least_agreement<'a>(
    embedder: &Embedder,
    probes: usize,
    count: usize,
    stored: impl Fn(usize) -> (&'a Passage, Vec<f32>),
) -> Result<Option<(&'a Passage, f32)>> {
    let probes = probes.min(count);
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
