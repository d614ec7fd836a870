//! The visitor's own files. Each is stored as an index of its own, so that one can go without the
//! others being embedded again.

use std::collections::BTreeMap;

use hopscotch_model::ByteSource;
use hopscotch_runtime::Embedder;
use hopscotch_search::{Index, Passage, Vectors};
use hopscotch_web::choice::FILE_OWNER;
use sha2::{Digest, Sha256};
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
    /// The address of each file that could not be added, and why.
    pub refused: Vec<(String, String)>,
    /// What was left out of the others.
    pub warnings: Vec<String>,
    /// Whether the browser refused to keep one.
    pub unstored: bool,
}

/// The stored files and those at `addresses`.
pub async fn open(addresses: &[String], embedder: &Embedder, sender: Sender) -> Result<Library> {
    let (mut library, mut files) = (Library::default(), BTreeMap::new());
    for address in addresses {
        match add(address, embedder, sender, &mut library).await {
            Ok((name, index)) => _ = files.insert(name, index),
            Err(error) => library.refused.push((address.clone(), error.to_string())),
        }
    }
    for owner in store::list().await.into_iter().map(|stored| stored.name) {
        let name = owner.strip_prefix(FILE_OWNER).filter(|name| !files.contains_key(*name));
        let Some(name) = name else { continue };
        match indexing::stored(&owner, None).await {
            Some(index) => _ = files.insert(name.to_owned(), index),
            None => library.warnings.push(format!("{name} is damaged in storage; add it again")),
        }
    }
    library.index = (!files.is_empty()).then(|| join(files, embedder)).transpose()?;
    Ok(library)
}

async fn add(
    address: &str,
    embedder: &Embedder,
    sender: Sender,
    library: &mut Library,
) -> Result<(String, Index)> {
    let file = LocalFile::find(address).await?.ok_or("only a file on this device can be added")?;
    let (name, bytes) = (file.name(), file.read_whole(MOST_BYTES).await?);
    let (key, edition) = (format!("{FILE_OWNER}{name}"), format!("{:x}", Sha256::digest(&bytes)));
    if let Some(index) = indexing::stored(&key, Some(&edition)).await {
        return Ok((name.into(), index));
    }
    let read = read_document(name, bytes.as_slice().into()).await.map_err(describe)?;
    let (passages, warnings): (Vec<Passage>, Vec<String>) = serde_wasm_bindgen::from_value(read)?;
    library.warnings.extend(warnings);
    let index = match passages.len() {
        0 => return Err(format!("{name} holds no text").into()),
        1..=MOST_PASSAGES => indexing::build(name, passages, embedder, sender).await?,
        count => {
            let cure = "run `hopscotch index` on it, and open that index here";
            let limit = format!("the page embeds up to {MOST_PASSAGES}");
            return Err(format!("{name} has {count} passages, and {limit}; {cure}").into());
        }
    };
    library.unstored |= !indexing::keep(&key, &key, edition, &index).await?;
    Ok((name.into(), index))
}

fn join(files: BTreeMap<String, Index>, embedder: &Embedder) -> Result<Index> {
    let (mut passages, mut vectors) = (Vec::new(), Vectors::new(embedder.width())?);
    for (name, index) in &files {
        let rows = index.vectors().into_iter().flat_map(|own| own.values().chunks(own.width()));
        for (passage, row) in index.passages().iter().zip(rows) {
            let mut passage = passage.clone();
            // Two tables may both number their rows from 1.
            passage.id = format!("{name}/{}", passage.id);
            passages.push(passage);
            vectors.push(&row.iter().map(|value| value.to_f32()).collect::<Vec<_>>())?;
        }
    }
    Ok(Index::new(passages)?.with_vectors(embedder.name(), vectors)?)
}
