//! The sample's retriever: the site's `sample.index`, or else one built here and stored.

use hopscotch_engine::{Device, Encoder};
use hopscotch_runtime::{
    BuildOptions, BuildProgress, Embedder, IndexRetriever, RetrieverOptions, build_index, sample,
};
use hopscotch_search::{Index, Passage};
use hopscotch_web::{
    choice::EMBEDDER,
    protocol::{Files, Loading},
    site::Site,
};
use sha2::{Digest, Sha256};

use crate::{
    Result,
    js::{absolute, pause},
    locate::{Package, describe_files},
    published::read_index,
    queue::Sender,
    remote::RemoteFile,
    store::{self, Record, StoredFile},
};

const INDEX: &str = "sample.index";
const OWNER: &str = "sample index";
const BUILT_HERE: &str = "sample index, built here";

pub struct SearchFiles {
    embedder: Package,
    index: Option<RemoteFile>,
}

impl SearchFiles {
    pub async fn find(site: &Site) -> Result<Self> {
        let index = RemoteFile::find(OWNER, absolute(INDEX)?.href()).await.ok();
        Ok(Self { embedder: Package::find(site, EMBEDDER).await?, index })
    }

    pub fn describe(&self) -> Vec<Files> {
        let index = self.index.iter().map(|file| describe_files(OWNER, &[file]));
        index.chain([self.embedder.describe()]).collect()
    }

    /// Also says whether the browser stored the embedder.
    pub async fn load(&self, device: &Device, sender: Sender) -> Result<(IndexRetriever, bool)> {
        let (checkpoint, meter) = self.embedder.open(sender).await?;
        let embedder =
            Embedder::new(Encoder::load(device, &checkpoint, |_, _| {}).await?, EMBEDDER);
        drop(checkpoint);
        let index = match &self.index {
            Some(file) => read_index(file).await?,
            None => stored_or_built(&embedder, sender).await?,
        };
        let options = RetrieverOptions::default();
        let retriever = IndexRetriever::new(index, "sample", device, Some(&embedder), &options)?;
        Ok((retriever, !meter.unstored.get()))
    }
}

async fn stored_or_built(embedder: &Embedder, sender: Sender) -> Result<Index> {
    let passages = sample::passages();
    let edition = edition(&passages);
    if let Some(index) = stored(&edition).await {
        return Ok(index);
    }
    let report = async |progress| {
        if let BuildProgress::Embedding { done, total } = progress {
            sender.loading(Loading::Indexing { done: done as u64, total: total as u64 });
        }
        pause().await;
    };
    let index = build_index(passages, Some(embedder), BuildOptions::default(), report).await?;
    let bytes = index.to_bytes()?;
    let record = Record { owner: OWNER.into(), size: bytes.len() as u64, edition };
    StoredFile::open(BUILT_HERE, &record).await.put(0, &bytes.as_slice().into()).await;
    Ok(index)
}

async fn stored(edition: &str) -> Option<Index> {
    let (record, _) =
        store::inspect(BUILT_HERE).await.filter(|(record, _)| record.edition == edition)?;
    let bytes =
        StoredFile::open(BUILT_HERE, &record).await.get(0, record.size.try_into().ok()?).await?;
    Index::from_bytes(BUILT_HERE, &bytes.to_vec()).ok()
}

/// Changes with the corpus, so that a new page never searches an old one.
fn edition(passages: &[Passage]) -> String {
    let mut hash = Sha256::new();
    for passage in passages {
        hash.update(format!("{}\0{}\0", passage.id, passage.contents()));
    }
    format!("{:x}", hash.finalize())
}
