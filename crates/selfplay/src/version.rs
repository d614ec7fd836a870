//! The version of the records that a run stores.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

const KNOWN: u32 = 1;

/// Is written as this build's version of a record. Reading any other fails.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Version;

impl Serialize for Version {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        KNOWN.serialize(to)
    }
}

impl<'de> Deserialize<'de> for Version {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        match u32::deserialize(from)? {
            KNOWN => Ok(Self),
            other => Err(de::Error::custom(format!(
                "this record has version {other} and this Hopscotch reads version {KNOWN}; use the release that wrote it"
            ))),
        }
    }
}
