//! The files of an exported site: its checkpoint, its prompts, and the index that it searches.

use hopscotch_agent::Pack;
use hopscotch_engine::{Device, Encoder};
use hopscotch_model::Adapter;
use hopscotch_runtime::{Embedder, IndexRetriever, RetrieverOptions};
use hopscotch_search::Index;
use hopscotch_web::{
    protocol::Files,
    published::{BASE, CHECKPOINT, Published},
    site::Site,
};

use crate::{
    Result,
    http::fetch_small,
    js::absolute,
    locate::{Package, describe_files},
    queue::Sender,
    remote::{Meter, RemoteFile},
};

const INDEX_OWNER: &str = "index";
const INCOMPLETE: &str = "The site's owner must upload the whole exported folder";

/// The site's settings for `model`, if that is one of its own.
pub fn own<'a>(site: &'a Site, model: &str) -> Option<&'a Published> {
    site.published.as_ref().filter(|_| [CHECKPOINT, BASE].contains(&model))
}

pub async fn read_pack(published: &Published) -> Result<Pack> {
    let url = absolute(&published.prompts)?.href();
    let text = fetch_small(&url).await?.ok_or_else(|| format!("{url} is missing. {INCOMPLETE}"))?;
    Ok(Pack::parse(&url, &String::from_utf8_lossy(&text))?)
}

pub async fn find(owner: &str, name: &str) -> Result<RemoteFile> {
    let url = absolute(name)?.href();
    let file = RemoteFile::find(owner, url.clone()).await;
    Ok(file.map_err(|refusal| format!("{url}: {refusal}. {INCOMPLETE}"))?)
}

pub async fn read_adapter(file: &RemoteFile) -> Result<Adapter> {
    read(file, |name, bytes| Ok(Adapter::from_compact(name, bytes)?)).await
}

pub async fn read_index(file: &RemoteFile) -> Result<Index> {
    read(file, |name, bytes| Ok(Index::from_bytes(name, bytes)?)).await
}

/// A damaged file is not kept, so that the next attempt asks its host again.
async fn read<T>(file: &RemoteFile, parse: fn(&str, &[u8]) -> Result<T>) -> Result<T> {
    let parsed = parse(file.url(), &file.read_whole(&Meter::new(|_| {})).await?);
    if parsed.is_err() {
        file.discard().await;
    }
    parsed
}

/// The site's own index, and its embedder if it needs one.
pub struct OwnSearch {
    index: RemoteFile,
    embedder: Option<Package>,
}

impl OwnSearch {
    pub async fn find(site: &Site, published: &Published) -> Result<Self> {
        let mut embedder = None;
        if let Some(file) = &published.embedder {
            let name = file.split('.').next().unwrap_or_default();
            embedder = Some(Package::find_own(site, name, file).await?);
        }
        Ok(Self { index: find(INDEX_OWNER, &published.index).await?, embedder })
    }

    pub fn describe(&self) -> Vec<Files> {
        let index = describe_files(INDEX_OWNER, &[&self.index]);
        [index].into_iter().chain(self.embedder.iter().map(Package::describe)).collect()
    }

    /// Also says whether the browser stored the embedder.
    pub async fn load(&self, device: &Device, sender: Sender) -> Result<(IndexRetriever, bool)> {
        let index = read_index(&self.index).await?;
        let (mut embedder, mut stored) = (None, true);
        if let Some((package, name)) = self.embedder.as_ref().zip(index.embedder()) {
            let (checkpoint, meter) = package.open(sender).await?;
            embedder =
                Some(Embedder::new(Encoder::load(device, &checkpoint, |_, _| {}).await?, name));
            stored = !meter.unstored.get();
        }
        let options = RetrieverOptions::default();
        Ok((IndexRetriever::new(index, INDEX_OWNER, device, embedder.as_ref(), &options)?, stored))
    }
}
