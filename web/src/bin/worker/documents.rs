//! The visitor's own files. A file's or a folder's text is stored as soon as it is added, as an
//! index of its own. Its vectors take long and can be made again, so they are stored apart.

use std::collections::BTreeMap;

use hopscotch_runtime::Embedder;
use hopscotch_search::{Index, Passage, Vectors};
use hopscotch_web::{
    choice::FILE_OWNER,
    folder::Changes,
    own_files::{Added, IfTaken, Unstored, free_name, is_folder, original_name, renamed},
    protocol::Reply,
};

use crate::{
    Result, indexing,
    queue::Sender,
    reading::{self, Read},
    store,
};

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

/// Reads a file or a folder and stores its text. `unstored` names those that only the page knows of.
pub async fn add(
    address: &str,
    if_taken: IfTaken,
    unstored: Vec<String>,
    sender: Sender,
) -> Result<Reply> {
    let mut read = reading::read(address, |progress| sender.loading(progress)).await?;
    let added = place(&mut read, if_taken, unstored).await?;
    let is_new = matches!(added, Added::New { .. });
    let skipped = read.skipped.filter(|_| !matches!(added, Added::Taken));
    Ok(Reply::Added { added, remarks: if is_new { read.remarks } else { Vec::new() }, skipped })
}

async fn place(read: &mut Read, mut if_taken: IfTaken, mut taken: Vec<String>) -> Result<Added> {
    let original = &read.name;
    let mut namesakes = Vec::new();
    for name in stored_names().await.into_iter().filter(|name| original_name(name) == original) {
        taken.extend(is_stored(&name).await.then(|| name.clone()));
        let kept = indexing::stored(&key(&name), None).await;
        namesakes.extend(kept.map(|kept| (name, kept.passages().to_vec())));
    }
    if !matches!(if_taken, IfTaken::Replace(_)) {
        if let Some((name, _)) = namesakes.iter().find(|(_, kept)| *kept == read.passages) {
            return Ok(Added::Known { name: name.clone() });
        }
        if_taken = earlier_reading(read, &namesakes).await.map_or(if_taken, IfTaken::Replace);
    }
    let name = match if_taken {
        IfTaken::Ask if taken.iter().any(|name| original_name(name) == original) => {
            return Ok(Added::Taken);
        }
        IfTaken::Ask | IfTaken::KeepBoth => free_name(original, &taken),
        IfTaken::Replace(name) => name,
    };
    let replaced = namesakes.iter().find(|(own, _)| *own == name).map(|(_, kept)| &kept[..]);
    if is_folder(&name) {
        let changes = Changes::between(replaced.unwrap_or_default(), &read.passages);
        read.remarks.insert(0, format!("{name}: {changes}"));
    } else if replaced.is_some() {
        read.remarks.insert(0, format!("{name} is up to date"));
    }
    let stored = keep(&name, read.digest.clone(), &Index::new(read.passages.clone())?).await?;
    Ok(Added::New { name, stored })
}

/// The namesake that is surely the same thing: a file with the same bytes, which another release
/// split otherwise, or the one folder that still has most of its files.
async fn earlier_reading(read: &Read, namesakes: &[(String, Vec<Passage>)]) -> Option<String> {
    let mut same = Vec::new();
    for (name, kept) in namesakes {
        let is_same = match is_folder(name) {
            true => Changes::between(kept, &read.passages).keeps_most(),
            false => store::inspect(&key(name)).await.is_some_and(|it| it.0.edition == read.digest),
        };
        same.extend(is_same.then(|| name.clone()));
    }
    same.pop().filter(|_| same.is_empty())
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
    Ok(true)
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
        match reading::read(address, drop).await {
            Ok(read) => _ = files.insert(name.clone(), Index::new(read.passages)?),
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
    let old = indexing::stored(&vectors_key, None).await;
    let old = match old {
        Some(old) if old.passages() == passages => return Ok(old),
        old => old,
    };
    let vectors = indexing::revise(name, &passages, old.as_ref(), embedder, sender).await?;
    let index = Index::new(passages)?.with_vectors(embedder.name(), vectors)?;
    // It may have been removed meanwhile, perhaps in another tab.
    if is_stored(name).await {
        indexing::keep(&vectors_key, &key(name), edition, &index).await?;
    }
    Ok(index)
}

fn join(files: BTreeMap<String, Index>, embedder: &Embedder) -> Result<Index> {
    let (mut passages, mut vectors) = (Vec::new(), Vectors::new(embedder.width())?);
    for (name, index) in &files {
        for (passage, row) in indexing::rows(index) {
            let mut passage = passage.clone().with_source(renamed(&passage.source, name));
            // Two tables may both number their rows from 1.
            passage.id = format!("{name}/{}", passage.id);
            passages.push(passage);
            vectors.push(&row)?;
        }
    }
    Ok(Index::new(passages)?.with_vectors(embedder.name(), vectors)?)
}
