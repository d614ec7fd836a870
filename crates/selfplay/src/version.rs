//! The version of the records that a run stores.

use serde::{Deserialize, Deserializer, de};

/// Reads a version, and refuses any other than `KNOWN`.
pub(crate) fn known<'de, const KNOWN: u32, D: Deserializer<'de>>(from: D) -> Result<u32, D::Error> {
    match u32::deserialize(from)? {
        found if found == KNOWN => Ok(found),
        other => Err(de::Error::custom(format!(
            "this record has version {other} and this Hopscotch reads version {KNOWN}; use the release that wrote it"
        ))),
    }
}
