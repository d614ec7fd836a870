//! `site.json`: a deployment's own checkpoint, and where it keeps weights that are not in `models/`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Published;

const VERSION: u32 = 1;
/// A part is held whole while its hash is checked.
const LARGEST_PART: u64 = 100_000_000;

/// A site's settings.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Site {
    version: u32,
    /// The model hub's address. Without one, the page never asks a hub for anything.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hub: Option<String>,
    /// The `api.php` of the wiki that visitors may choose to search, if not English Wikipedia's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wikipedia: Option<String>,
    /// Another host of this site's GGUF files.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub weights: Option<Weights>,
    /// The checkpoint that the site was exported for.
    pub published: Option<Published>,
}

/// GGUF files cut into parts, for hosts that limit a file's size.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Weights {
    /// The folder that holds the parts.
    pub url: String,
    /// Each file's parts in order, by the name it would have in `models/`.
    pub files: BTreeMap<String, Vec<Part>>,
}

/// One piece of a file.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Part {
    /// Its name within [`Weights::url`].
    pub name: String,
    /// Its length.
    pub bytes: u64,
    /// Its SHA-256, in hexadecimal.
    pub sha256: String,
}

impl Default for Site {
    fn default() -> Self {
        Self {
            version: VERSION,
            hub: Some("https://huggingface.co".into()),
            wikipedia: None,
            weights: None,
            published: None,
        }
    }
}

impl Site {
    /// Its name in a site's folder.
    pub const FILE: &str = "site.json";

    /// An exported site, which holds all that it needs and so names no hub.
    pub fn exported(published: Published) -> Self {
        Self { hub: None, published: Some(published), ..Self::default() }
    }

    /// The file's text.
    pub fn to_json(&self) -> String {
        format!("{:#}\n", json!(self))
    }

    /// Reads and checks the text of `site.json`.
    pub fn parse(text: &str) -> Result<Self, String> {
        Self::checked(text.trim_start_matches('\u{feff}')).map_err(|cause| {
            format!("site.json is not valid: {cause}. The site's owner must correct it.")
        })
    }

    fn checked(text: &str) -> Result<Self, String> {
        let site: Self = serde_json::from_str(text).map_err(|error| error.to_string())?;
        if site.version != VERSION {
            return Err(format!("it has version {}, and this page reads {VERSION}", site.version));
        }
        for (file, parts) in site.weights.iter().flat_map(|weights| &weights.files) {
            if parts.is_empty() {
                return Err(format!("{file} has no parts"));
            }
            for Part { name, bytes, sha256 } in parts {
                if !(1..=LARGEST_PART).contains(bytes) {
                    return Err(format!("{name} must be between 1 byte and 100 MB long"));
                }
                if sha256.len() != 64 || !sha256.bytes().all(|digit| digit.is_ascii_hexdigit()) {
                    return Err(format!("the sha256 of {name} is not 64 hexadecimal digits"));
                }
            }
        }
        Ok(site)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn with_part(bytes: u64, sha256: &str) -> Result<Site, String> {
        let part = json!({ "name": "m.0", "bytes": bytes, "sha256": sha256 });
        let weights = json!({ "url": "parts/", "files": { "m.gguf": [part] } });
        Site::parse(&format!("\u{feff}{{\"version\": 1,\r\n\"weights\": {weights}}}"))
    }

    #[test]
    fn a_part_needs_a_hash_and_a_modest_size() {
        let hash = "aB".repeat(32);
        assert!(with_part(LARGEST_PART, &hash).is_ok());
        assert!(with_part(LARGEST_PART + 1, &hash).unwrap_err().contains("100 MB"));
        assert!(with_part(5, "abc").unwrap_err().contains("sha256 of m.0"));
    }

    #[test]
    fn a_later_version_or_a_misspelt_key_is_refused() {
        assert!(Site::parse(r#"{"version": 2}"#).unwrap_err().contains("version 2"));
        assert!(Site::parse(r#"{"version": 1, "hubb": ""}"#).unwrap_err().contains("hubb"));
    }
}
