//! Building an index in the tab, and keeping it in storage.

use hopscotch_runtime::{BuildOptions, BuildProgress, Embedder, build_index, sample};
use hopscotch_search::{Index, Passage};
use hopscotch_web::protocol::Loading;
use sha2::{Digest, Sha256};

use crate::{
    Result,
    js::pause,
    queue::Sender,
    store::{self, Record, StoredFile},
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
    Ok(StoredFile::open(key, &record).await.put(0, &bytes.as_slice().into()).await)
}

/// The index under `key`, unless it is of another `edition`.
pub async fn stored(key: &str, edition: Option<&str>) -> Option<Index> {
    let is_wanted = |record: &Record| edition.is_none_or(|edition| record.edition == edition);
    let (record, _) = store::inspect(key).await.filter(|(record, _)| is_wanted(record))?;
    let bytes = StoredFile::open(key, &record).await.get(0, record.size.try_into().ok()?).await?;
    Index::from_bytes(key, &bytes.to_vec()).ok()
}

/// The sample's index, for a site that has none.
pub async fn sample(embedder: &Embedder, sender: Sender) -> Result<Index> {
    let passages = sample::passages();
    // It changes with the corpus, so that a new page never searches an old one.
    let mut hash = Sha256::new();
    for passage in &passages {
        hash.update(format!("{}\0{}\0", passage.id, passage.contents()));
    }
    let edition = format!("{:x}", hash.finalize());
    if let Some(index) = stored(SAMPLE_KEY, Some(&edition)).await {
        return Ok(index);
    }
    let index = build("the sample corpus", passages, embedder, sender).await?;
    keep(SAMPLE_KEY, SAMPLE_OWNER, edition, &index).await?;
    Ok(index)
}
