//! Whether a stored copy is of the file that its host has now.
//!
//! Static hosts give every file a new ETag at each deployment. So a copy is known by its content,
//! wherever the site lists that in `checksums.json`.

use hopscotch_formats::{Checksum, Checksums};
use js_sys::Uint8Array;
use sha2::{Digest, Sha256};

use crate::{
    http::{Refusal, Span, fetch_patiently},
    js::absolute,
    probe::Hosted,
    store::{Record, StoredFile},
    stream::Stream,
};

/// Parts the host's tag from the site's hashes in a record's edition.
const HASHES: &str = " sha256:";
const SAMPLE_BYTES: u32 = 4096;

/// What the host and the site say of a file.
pub struct Edition {
    pub hosted: Hosted,
    pub listed: Option<Checksum>,
}

impl Edition {
    pub async fn of(hosted: Hosted) -> Result<Self, Refusal> {
        let listed = listed(&hosted.url).await?;
        let listed = listed.filter(|listed| hosted.size.is_none_or(|size| size == listed.bytes));
        Ok(Self { hosted, listed })
    }

    /// What a record calls it.
    pub fn name(&self) -> String {
        let hashes = self.listed.as_ref().map(|it| format!("{HASHES}{}", it.sha256.concat()));
        self.hosted.tag.clone().unwrap_or_default() + &hashes.unwrap_or_default()
    }

    /// Whether the chunks stored under `kept` are this edition's.
    pub async fn is_stored_as(&self, kept: &Record) -> Result<bool, Refusal> {
        if self.hosted.size.is_some_and(|size| size != kept.size) {
            return Ok(false);
        }
        let kept_tag = kept.edition.split(HASHES).next();
        let Some(listed) = &self.listed else { return Ok(self.hosted.tag.as_deref() == kept_tag) };
        // A copy from before the site had a list bears the tag alone.
        let is_unchanged = kept.edition == self.name()
            || (!kept.edition.is_empty() && self.hosted.tag.as_ref() == Some(&kept.edition));
        Ok(is_unchanged || (listed.bytes == kept.size && self.has_content(listed).await?))
    }

    async fn has_content(&self, listed: &Checksum) -> Result<bool, Refusal> {
        let copy = StoredFile::open_any(&self.hosted.url).await;
        let last = listed.sha256.len().saturating_sub(1);
        for (index, hash) in listed.sha256.iter().enumerate() {
            let start = index as u64 * Checksums::CHUNK;
            let length = Checksums::CHUNK.min(listed.bytes.saturating_sub(start));
            let Some(chunk) = copy.get(start, length as u32).await else { continue };
            if !sha256(&chunk).eq_ignore_ascii_case(hash) {
                return Ok(false);
            }
            // The list is stale if someone has replaced the file by hand.
            let sample = match self.hosted.has_ranges {
                true if [0, last / 2, last].contains(&index) => {
                    chunk.length().saturating_sub(SAMPLE_BYTES)
                }
                false if index == 0 => 0,
                _ => continue,
            };
            let ours = chunk.subarray(sample, sample + SAMPLE_BYTES);
            if !self.host_has(&ours, start + u64::from(sample)).await? {
                return Ok(false);
            }
        }
        Ok(true)
    }

    async fn host_has(&self, ours: &Uint8Array, start: u64) -> Result<bool, Refusal> {
        let span = Span { start, end: Some(start + u64::from(ours.length())) };
        let theirs = Stream::new(&self.hosted, span).read(ours.length(), |_| {}).await?;
        Ok(theirs.to_vec() == ours.to_vec())
    }
}

async fn listed(url: &str) -> Result<Option<Checksum>, Refusal> {
    let folder = absolute("./").map_err(Refusal::Failed)?.href();
    let Some(path) = url.strip_prefix(&folder) else { return Ok(None) };
    let path = js_sys::decode_uri_component(path).map_or_else(|_| path.into(), String::from);
    match fetch_patiently(&(folder + Checksums::FILE)).await {
        Ok(bytes) => Ok(Checksums::parse(&bytes).and_then(|mut list| list.files.remove(&path))),
        Err(refusal) if refusal.is_transient() => Err(refusal),
        Err(_) => Ok(None),
    }
}

/// Hashes a megabyte at a time, since the wasm heap never shrinks.
pub fn sha256(bytes: &Uint8Array) -> String {
    const STEP: u32 = 1 << 20;
    let mut hash = Sha256::new();
    for start in (0..bytes.length()).step_by(STEP as usize) {
        hash.update(bytes.subarray(start, bytes.length().min(start + STEP)).to_vec());
    }
    format!("{:x}", hash.finalize())
}
