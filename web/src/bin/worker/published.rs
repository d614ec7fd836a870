//! The files of an exported site: its checkpoint, its prompts, and the index that it searches.

use std::rc::Rc;

use hopscotch_agent::Pack;
use hopscotch_formats::{Published, Site};
use hopscotch_model::Adapter;
use hopscotch_search::Index;
use hopscotch_web::choice::{BASE, CHECKPOINT};

use crate::{Result, chunks::Meter, http::fetch_small, js::absolute, remote::RemoteFile};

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
    read(file, &Meter::new(|_| {}), |name, bytes| Ok(Adapter::from_compact(name, bytes)?)).await
}

pub async fn read_index(file: &RemoteFile, meter: &Rc<Meter>) -> Result<Index> {
    read(file, meter, |name, bytes| Ok(Index::from_bytes(name, bytes)?)).await
}

/// A damaged file is not kept, so that the next attempt asks its host again.
async fn read<T>(
    file: &RemoteFile,
    meter: &Rc<Meter>,
    parse: fn(&str, &[u8]) -> Result<T>,
) -> Result<T> {
    let parsed = parse(file.url(), &file.read_whole(meter).await?);
    if parsed.is_err() {
        file.discard().await;
    }
    parsed
}
