//! What Word, PowerPoint, Excel and OpenDocument files share: XML parts in a zip archive.

mod open_document;
mod package;
mod xml;

pub use open_document::{OpenStyle, OpenStyles};
pub use package::{Links, Package};
pub use xml::Element;
pub(crate) use xml::scan;

use crate::Error;

/// The most that any [`Budget`] allows.
const MOST_BYTES: usize = 256 << 20;

/// Marks a page's number in a text: two soft hyphens, which [`crate::collapsed`] takes out.
pub const PAGE_NUMBER: &str = "\u{ad}\u{ad}";

/// Why an office file is refused.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum Refusal {
    /// The archive or a part of it cannot be parsed.
    #[error("it is damaged or cut short, or is not what its name says; open it and save it again")]
    Damaged,
    /// It is over a [`Budget`].
    #[error(
        "it unpacks to more than 256 MiB, or to more than 200 times its size; split it into \
         smaller files"
    )]
    TooLarge,
    /// Its elements lie too deep within each other.
    #[error("it is nested more than {} levels deep; open it and save it again", xml::MOST_DEPTH)]
    TooDeep,
    /// It needs a password.
    #[error("it is encrypted; save a copy without the password")]
    Encrypted,
    /// It is a binary `.doc` or `.ppt`.
    #[error("it is in the format of Office 97 to 2003; save it as .docx or .pptx")]
    Old,
}

impl Refusal {
    /// The error for the file of this `name`.
    pub fn of(self, name: &str) -> Error {
        Error::file(name, self.to_string())
    }
}

/// A result with a [`Refusal`].
pub type Result<T> = std::result::Result<T, Refusal>;

/// How many more bytes a file may grow to, by being unpacked or by repeating its text.
#[derive(Clone, Debug)]
pub struct Budget(usize);

impl Budget {
    /// What a file may grow to. A small file gets less, so that a bomb is refused quickly.
    pub fn for_file(bytes: &[u8]) -> Self {
        Self(bytes.len().saturating_mul(200).clamp(32 << 20, MOST_BYTES))
    }

    /// XML takes several times its size once it is parsed.
    pub(crate) fn for_trees(bytes: &[u8]) -> Self {
        Self(MOST_BYTES.min(4 * Self::for_file(bytes).0))
    }

    /// Takes `bytes` from what is left.
    pub fn spend(&mut self, bytes: usize) -> Result<()> {
        self.0 = self.0.checked_sub(bytes).ok_or(Refusal::TooLarge)?;
        Ok(())
    }
}

/// Whether the bytes open as a zip archive does.
pub(crate) fn is_zip(bytes: &[u8]) -> bool {
    bytes.starts_with(b"PK\x03\x04")
}

/// Whether they open as a compound file: one of Office 97 to 2003, or a later one that is encrypted.
pub(crate) fn is_compound(bytes: &[u8]) -> bool {
    bytes.starts_with(b"\xd0\xcf\x11\xe0")
}

/// Whether a compound file lists the stream that holds an encrypted archive.
pub(crate) fn wraps_encrypted_package(bytes: &[u8]) -> bool {
    let name: Vec<u8> = "EncryptedPackage".bytes().flat_map(|letter| [letter, 0]).collect();
    // Its directory's entries are 128 bytes long, and begin with their names.
    bytes.chunks(128).any(|entry| entry.starts_with(&name))
}

/// Raised digits as characters of their own, so that 10 to the 6th does not read as 106.
pub fn raised(text: &str) -> String {
    let raise = |c: char| match c {
        '-' | '−' => Some('⁻'),
        ' ' | ',' => Some(c),
        _ => "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(c.to_digit(10)? as usize),
    };
    text.chars().map(raise).collect::<Option<String>>().unwrap_or_else(|| text.to_owned())
}
