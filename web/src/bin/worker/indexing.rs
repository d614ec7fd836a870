//! Building an index in the tab, and keeping it in storage.

use hopscotch_runtime::{BuildOptions, BuildProgress, Embedder, build_index, sample};
use hopscotch_search::{Index, Passage};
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
