//! Files kept in the browser's Cache Storage: one cache a file, one entry a chunk.
//!
//! A chunk is written whole or not at all, so a cut download leaves only good chunks behind.
//! Storage is a convenience: where it is absent, full or failing, everything here does nothing.

use std::{cell::Cell, collections::BTreeMap};

use hopscotch_web::{choice::CACHE_PREFIX, protocol::StoredModel};
use js_sys::{Array, Uint8Array};
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsCast;
use web_sys::{Cache, CacheStorage, Request, Response};

use crate::js::{resolve, scope};

const RECORD: &str = "stored/record";

/// What a stored file is.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The model that it belongs to.
    pub owner: String,
    pub size: u64,
    /// Changes when the file does: an ETag, a date, or hashes.
    pub edition: String,
}

pub struct StoredFile {
    cache: Option<Cache>,
    full: Cell<bool>,
}

impl StoredFile {
    /// Opens the file for writing, first emptying it if it holds another edition.
    pub async fn open(key: &str, record: &Record) -> Self {
        let mut cache = existing(&cache_name(key)).await;
        if read_record(cache.as_ref()).await.as_ref() != Some(record) {
            cache = create(&cache_name(key), record).await;
        }
        Self { cache, full: Cell::new(false) }
    }

    /// Opens the file as it lies, whatever record another tab may have given it.
    pub async fn open_any(key: &str) -> Self {
        Self { cache: existing(&cache_name(key)).await, full: Cell::new(false) }
    }

    pub async fn get(&self, offset: u64, length: u32) -> Option<Uint8Array> {
        let bytes = read(self.cache.as_ref()?, &chunk_name(offset, length)).await?;
        (bytes.length() == length).then_some(bytes)
    }

    /// Whether the browser kept it. After one refusal, it is not asked again.
    pub async fn put(&self, offset: u64, bytes: &Uint8Array) -> bool {
        let Some(cache) = self.cache.as_ref().filter(|_| !self.full.get()) else { return false };
        self.full.set(write(cache, &chunk_name(offset, bytes.length()), bytes).await.is_none());
        !self.full.get()
    }
}

/// A file of one chunk. Unlike opening it, this can delete nothing.
pub async fn read_whole(key: &str) -> Option<(Record, Vec<u8>)> {
    let cache = existing(&cache_name(key)).await?;
    let record = read_record(Some(&cache)).await?;
    let bytes = read(&cache, &chunk_name(0, record.size.try_into().ok()?)).await?;
    Some((record, bytes.to_vec()))
}

/// Stores a file as one chunk, or leaves nothing under `key`.
pub async fn write_whole(key: &str, record: &Record, bytes: &[u8]) -> bool {
    let is_kept = StoredFile::open(key, record).await.put(0, &bytes.into()).await;
    if !is_kept {
        discard(key).await;
    }
    is_kept
}

/// Stores a file of one chunk in the place of another, which goes only when the new one is whole.
pub async fn overwrite(key: &str, record: &Record, bytes: &[u8]) -> bool {
    let Some(cache) = existing(&cache_name(key)).await else { return false };
    let old = read_record(Some(&cache)).await.map(|old| chunk_name(0, old.size as u32));
    let new = chunk_name(0, bytes.len() as u32);
    if write(&cache, &new, &bytes.into()).await.is_none() {
        return false;
    }
    let is_recorded = write_record(&cache, record).await.is_some();
    // Chunks of one length have one name, so the old record now leads to the new chunk.
    if old.as_ref() == Some(&new) {
        return true;
    }
    if let Some(unused) = if is_recorded { old } else { Some(new) } {
        _ = resolve::<js_sys::Boolean>(cache.delete_with_str(&unused)).await;
    }
    is_recorded
}

pub async fn keys() -> Vec<String> {
    cache_names().await.iter().map(|name| name[CACHE_PREFIX.len()..].into()).collect()
}

pub async fn discard(key: &str) {
    delete(&cache_name(key)).await;
}

/// Gives a stored file another record, and keeps its chunks. False if the browser would not.
pub async fn relabel(key: &str, record: &Record) -> bool {
    let Some(cache) = existing(&cache_name(key)).await else { return false };
    write_record(&cache, record).await.is_some()
}

/// A file's record and how many of its bytes are stored.
pub async fn inspect(key: &str) -> Option<(Record, u64)> {
    contents(&cache_name(key)).await
}

/// What is stored, by model.
pub async fn list() -> Vec<StoredModel> {
    let mut owners = BTreeMap::<String, (u64, u64)>::new();
    for name in cache_names().await {
        if let Some((record, stored)) = contents(&name).await {
            let totals = owners.entry(record.owner).or_default();
            *totals = (totals.0 + stored, totals.1 + record.size);
        }
    }
    let model = |(name, (bytes, size))| StoredModel { name, bytes, complete: bytes == size };
    owners.into_iter().map(model).filter(|model| model.bytes > 0).collect()
}

/// Deletes every file of one model.
pub async fn remove(owner: &str) {
    for name in cache_names().await {
        if contents(&name).await.is_some_and(|(record, _)| record.owner == owner) {
            delete(&name).await;
        }
    }
}

fn cache_name(key: &str) -> String {
    format!("{CACHE_PREFIX}{key}")
}

fn chunk_name(offset: u64, length: u32) -> String {
    format!("stored/{offset}+{length}")
}

/// An insecure origin has no `caches`, and some private windows throw on the attempt.
fn storage() -> Option<CacheStorage> {
    scope().caches().ok().filter(|caches| !caches.is_undefined())
}

async fn cache_names() -> Vec<String> {
    let names = async { resolve::<Array>(storage()?.keys()).await.ok() }.await.unwrap_or_default();
    names
        .iter()
        .filter_map(|name| name.as_string())
        .filter(|n| n.starts_with(CACHE_PREFIX))
        .collect()
}

async fn existing(name: &str) -> Option<Cache> {
    // Opening a cache creates it.
    cache_names().await.iter().find(|known| *known == name)?;
    resolve(storage()?.open(name)).await.ok()
}

async fn create(name: &str, record: &Record) -> Option<Cache> {
    delete(name).await;
    let cache = resolve(storage()?.open(name)).await.ok()?;
    write_record(&cache, record).await?;
    Some(cache)
}

async fn write_record(cache: &Cache, record: &Record) -> Option<()> {
    write(cache, RECORD, &serde_json::to_vec(record).ok()?.as_slice().into()).await
}

async fn delete(name: &str) {
    if let Some(storage) = storage() {
        _ = resolve::<js_sys::Boolean>(storage.delete(name)).await;
    }
}

async fn contents(name: &str) -> Option<(Record, u64)> {
    let cache = existing(name).await?;
    let record = read_record(Some(&cache)).await?;
    let entries: Array = resolve(cache.keys()).await.ok()?;
    let lengths = entries.iter().filter_map(|entry| {
        entry.unchecked_into::<Request>().url().rsplit_once('+')?.1.parse::<u64>().ok()
    });
    Some((record, lengths.sum()))
}

async fn read_record(cache: Option<&Cache>) -> Option<Record> {
    serde_json::from_slice(&read(cache?, RECORD).await?.to_vec()).ok()
}

async fn read(cache: &Cache, entry: &str) -> Option<Uint8Array> {
    let response: Response = resolve(cache.match_with_str(entry)).await.ok()?;
    let buffer: js_sys::ArrayBuffer = resolve(response.array_buffer().ok()?).await.ok()?;
    Some(Uint8Array::new(&buffer))
}

async fn write(cache: &Cache, entry: &str, bytes: &Uint8Array) -> Option<()> {
    let response = Response::new_with_opt_buffer_source(Some(bytes)).ok()?;
    resolve::<wasm_bindgen::JsValue>(cache.put_with_str(entry, &response)).await.ok().map(drop)
}
