//! The visitor's own files. A file's text is stored as soon as it is added, as an index of its own.
//! Its vectors take long and can be made again, so they are stored apart.

use std::collections::BTreeMap;

use hopscotch_model::ByteSource;
use hopscotch_runtime::Embedder;
use hopscotch_search::{Index, Passage, Vectors};
use hopscotch_web::{
    choice::FILE_OWNER,
    own_files::{Added, IfTaken, Unstored, free_name, original_name},
};
use wasm_bindgen::prelude::*;

use crate::{Result, indexing, js::describe, local::LocalFile, queue::Sender, store};

const MOST_BYTES: u64 = 50_000_000;
/// A browser's CPU embeds a few passages a second.
const MOST_PASSAGES: usize = 5_000;

#[wasm_bindgen]
extern "C" {
    /// In `start-worker.js`.
    #[wasm_bindgen(js_name = readDocument, catch)]
    async fn read_document(
        name: &str,
        bytes: js_sys::Uint8Array,
    ) -> std::result::Result<JsValue, JsValue>;
}

/// All the files as one index.
#[derive(Default)]
pub struct Library {
    /// None if there are no files.
    pub index: Option<Index>,
    /// The name of each file that can no longer be read, and why.
    pub refused: Vec<(String, String)>,
}

/// Also the owner of its vectors, so that they are listed and removed with it.
fn key(name: &str) -> String {
    format!("{FILE_OWNER}{name}")
}

fn vectors_key(name: &str) -> String {
    format!("vectors of {name}")
}

async fn stored_names() -> Vec<String> {
    store::keys()
        .await
        .iter()
        .filter_map(|key| Some(key.strip_prefix(FILE_OWNER)?.into()))
        .collect()
}

/// Release 0.1.0 left a record with no text where it had no room.
async fn is_stored(name: &str) -> bool {
    store::inspect(&key(name)).await.is_some_and(|(_, bytes)| bytes > 0)
}

/// Reads a file and stores its text. `unstored` names the files that only the page knows of.
pub async fn add(address: &str, if_taken: IfTaken, unstored: Vec<String>) -> Result<Added> {
    let (original, index, warnings) = read(address).await?;
    let edition = indexing::edition(index.passages());
    let mut taken = unstored;
    for name in stored_names().await.into_iter().filter(|name| original_name(name) == original) {
        let kept = indexing::stored(&key(&name), None).await;
        let is_same = kept.is_some_and(|kept| indexing::edition(kept.passages()) == edition);
        if is_same && !matches!(if_taken, IfTaken::Replace(_)) {
            return Ok(Added::Known { name });
        }
        taken.extend(is_stored(&name).await.then_some(name));
    }
    let name = match if_taken {
        IfTaken::Ask if taken.iter().any(|name| original_name(name) == original) => {
            return Ok(Added::Taken);
        }
        IfTaken::Ask | IfTaken::KeepBoth => free_name(&original, &taken),
        IfTaken::Replace(name) => name,
    };
    let stored = keep(&name, edition, &index).await?;
    Ok(Added::New { name, stored, warnings })
}

/// Whether the browser kept it. Where it would take a stored file's place, anything less is an error.
async fn keep(name: &str, edition: String, index: &Index) -> Result<bool> {
    let (key, bytes) = (key(name), index.to_bytes()?);
    let record = store::Record { owner: key.clone(), size: bytes.len() as u64, edition };
    if !is_stored(name).await {
        return Ok(store::write_whole(&key, &record, &bytes).await);
    }
    if !store::overwrite(&key, &record, &bytes).await {
        let cure = "Remove something that is stored, and add it again";
        return Err(format!("{name} was not replaced: this browser has no room. {cure}").into());
    }
    store::discard(&vectors_key(name)).await;
    Ok(true)
}

/// A file's own name, its passages, and what was left out of them.
async fn read(address: &str) -> Result<(String, Index, Vec<String>)> {
    let file = LocalFile::find(address).await?.ok_or("only a file on this device can be added")?;
    let (name, bytes) = (file.name(), file.read_whole(MOST_BYTES).await?);
    let read = read_document(name, bytes.as_slice().into()).await.map_err(describe)?;
    let (passages, warnings): (Vec<Passage>, Vec<String>) = serde_wasm_bindgen::from_value(read)?;
    match passages.len() {
        0 => Err(format!("{name} holds no text").into()),
        1..=MOST_PASSAGES => Ok((name.into(), Index::new(passages)?, warnings)),
        count => {
            let cure = "run `hopscotch index` on it, and open that index here";
            let limit = format!("the page embeds up to {MOST_PASSAGES}");
            Err(format!("{name} has {count} passages, and {limit}; {cure}").into())
        }
    }
}

/// The stored files and the `unstored`, embedded.
pub async fn open(unstored: &[Unstored], embedder: &Embedder, sender: Sender) -> Result<Library> {
    let (mut files, mut refused) = (BTreeMap::new(), Vec::new());
    for name in stored_names().await {
        match indexing::stored(&key(&name), None).await {
            Some(index) => _ = files.insert(name, index),
            None if is_stored(&name).await => {
                refused.push((name.clone(), format!("{name} is damaged in storage; add it again")))
            }
            None => {}
        }
    }
    for Unstored { name, address } in unstored {
        match read(address).await {
            Ok((_, index, _)) => _ = files.insert(name.clone(), index),
            Err(error) => refused.push((name.clone(), error.to_string())),
        }
    }
    // Release 0.1.0 stored the vectors with the text.
    for (name, index) in files.iter_mut().filter(|(_, index)| index.vectors().is_none()) {
        *index = embed(name, index.passages().to_vec(), embedder, sender).await?;
    }
    let index = (!files.is_empty()).then(|| join(files, embedder)).transpose()?;
    Ok(Library { index, refused })
}

async fn embed(
    name: &str,
    passages: Vec<Passage>,
    embedder: &Embedder,
    sender: Sender,
) -> Result<Index> {
    let (vectors_key, edition) = (vectors_key(name), indexing::edition(&passages));
    if let Some(index) = indexing::stored(&vectors_key, Some(&edition)).await {
        return Ok(index);
    }
    let index = indexing::build(name, passages, embedder, sender).await?;
    // It may have been removed meanwhile, perhaps in another tab.
    if is_stored(name).await {
        indexing::keep(&vectors_key, &key(name), edition, &index).await?;
    }
    Ok(index)
}

fn join(files: BTreeMap<String, Index>, embedder: &Embedder) -> Result<Index> {
    let (mut passages, mut vectors) = (Vec::new(), Vectors::new(embedder.width())?);
    for (name, index) in &files {
        let rows = index.vectors().into_iter().flat_map(|own| own.values().chunks(own.width()));
        for (passage, row) in index.passages().iter().zip(rows) {
            let mut passage = passage.clone();
            // Two tables may both number their rows from 1.
            passage.id = format!("{name}/{}", passage.id);
            if let Some(page) = passage.source.strip_prefix(original_name(name)) {
                passage.source = format!("{name}{page}");
            }
            passages.push(passage);
            vectors.push(&row.iter().map(|value| value.to_f32()).collect::<Vec<_>>())?;
        }
    }
    Ok(Index::new(passages)?.with_vectors(embedder.name(), vectors)?)
}
