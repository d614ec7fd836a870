//! Building an index in the tab, and keeping it in storage.

use std::collections::{HashMap, HashSet};

use hopscotch_runtime::{BuildOptions, BuildProgress, Embedder, build_index, sample};
use hopscotch_search::{Index, Passage, Vectors};
use hopscotch_web::protocol::Loading;
use sha2::{Digest, Sha256};

use crate::{
    Result,
    js::pause,
    queue::Sender,
    store::{self, Record},
};

/// What storage calls the sample's index.
pub const SAMPLE_OWNER: &str = "sample index";
const SAMPLE_KEY: &str = "sample index, built here";

pub async fn build(
    name: &str,
    passages: Vec<Passage>,
    embedder: &Embedder,
    sender: Sender,
) -> Result<Index> {
    let report = async |progress| {
        if let BuildProgress::Embedding { done, total } = progress {
            let (name, done, total) = (name.into(), done as u64, total as u64);
            sender.loading(Loading::Indexing { name, done, total });
        }
        pause().await;
    };
    Ok(build_index(passages, Some(embedder), BuildOptions::default(), report).await?)
}

/// Whether the browser kept it.
pub async fn keep(key: &str, owner: &str, edition: String, index: &Index) -> Result<bool> {
    let bytes = index.to_bytes()?;
    let record = Record { owner: owner.into(), size: bytes.len() as u64, edition };
    Ok(store::write_whole(key, &record, &bytes).await)
}

/// The index under `key`, unless it is of another `edition`.
pub async fn stored(key: &str, edition: Option<&str>) -> Option<Index> {
    let (record, bytes) = store::read_whole(key).await?;
    let is_wanted = edition.is_none_or(|edition| record.edition == edition);
    is_wanted.then(|| Index::from_bytes(key, &bytes).ok())?
}

/// A vector for each passage. Only those that `old` lacks are embedded.
pub async fn revise(
    name: &str,
    passages: &[Passage],
    old: Option<&Index>,
    embedder: &Embedder,
    sender: Sender,
) -> Result<Vectors> {
    let mut known: HashMap<_, _> =
        old.into_iter().flat_map(rows).map(|(passage, row)| (passage.contents(), row)).collect();
    let mut seen = HashSet::new();
    let is_new = |it: &&Passage| !known.contains_key(&it.contents()) && seen.insert(it.contents());
    let new: Vec<_> = passages.iter().filter(is_new).cloned().collect();
    let new = if new.is_empty() { None } else { Some(build(name, new, embedder, sender).await?) };
    known.extend(new.iter().flat_map(rows).map(|(passage, row)| (passage.contents(), row)));
    let mut vectors = Vectors::new(embedder.width())?;
    for passage in passages {
        vectors.push(known.get(&passage.contents()).ok_or("a passage was not embedded")?)?;
    }
    Ok(vectors)
}

/// Each passage with its vector, if the index has vectors.
pub fn rows(index: &Index) -> impl Iterator<Item = (&Passage, Vec<f32>)> {
    let rows = index.vectors().into_iter().flat_map(|own| own.values().chunks(own.width()));
    index.passages().iter().zip(rows.map(|row| row.iter().map(|value| value.to_f32()).collect()))
}

/// It changes with the passages, so that their vectors are never taken for others'.
pub fn edition(passages: &[Passage]) -> String {
    let mut hash = Sha256::new();
    for passage in passages {
        hash.update(format!("{}\0{}\0", passage.id, passage.contents()));
    }
    format!("{:x}", hash.finalize())
}

/// The sample's index, for a site that has none.
pub async fn sample(embedder: &Embedder, sender: Sender) -> Result<Index> {
    let passages = sample::passages();
    let edition = edition(&passages);
    if let Some(index) = stored(SAMPLE_KEY, Some(&edition)).await {
        return Ok(index);
    }
    let index = build("the sample corpus", passages, embedder, sender).await?;
    keep(SAMPLE_KEY, SAMPLE_OWNER, edition, &index).await?;
    Ok(index)
}
