//! `checksums.json`: a site's weights and indexes by content. A host's ETags change at each
//! deployment, and these only when a file does.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

const VERSION: u32 = 1;

/// The files that the page stores.
#[derive(Debug, Serialize, Deserialize)]
pub struct Checksums {
    version: u32,
    /// By their paths from the site's folder.
    pub files: BTreeMap<String, Checksum>,
}

/// What one file holds.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Checksum {
    /// Its length.
    pub bytes: u64,
    /// The SHA-256 of each of its chunks, in hexadecimal, so that half a download can be checked too.
    pub sha256: Vec<String>,
}

impl Default for Checksums {
    fn default() -> Self {
        Self { version: VERSION, files: BTreeMap::new() }
    }
}

impl Checksums {
    /// Its name in a site's folder.
    pub const FILE: &str = "checksums.json";
    /// The bytes in a chunk. Visitors' browsers hold files in chunks of this size.
    pub const CHUNK: u64 = 8 << 20;

    /// The file's text.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!(self))
    }

    /// `None` if `bytes` are no such file, or are of another version.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        serde_json::from_slice(bytes).ok().filter(|list: &Self| list.version == VERSION)
    }
}
