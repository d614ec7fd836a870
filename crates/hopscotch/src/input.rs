//! Reading files. Text may be as people save it: with a byte-order mark, CRLF or CR line ends, or in UTF-16.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use hopscotch_documents::Format;
use sha2::{Digest, Sha256};

use crate::report::note;

pub(crate) fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    hopscotch_data::read_file(path).with_context(|| format!("cannot read {}", path.display()))
}

pub(crate) fn read_text(path: &Path) -> Result<String> {
    Ok(hopscotch_data::decode_text(&path.display().to_string(), &read_bytes(path)?)?.into_owned())
}

/// Up to `length` bytes from a file's start; none if it is missing or a folder.
pub(crate) fn first_bytes(path: &Path, length: usize) -> Result<Vec<u8>> {
    let mut start = Vec::new();
    if path.is_file() {
        let read =
            File::open(path).and_then(|file| file.take(length as u64).read_to_end(&mut start));
        read.with_context(|| format!("cannot read {}", path.display()))?;
    }
    Ok(start)
}

/// Tells an index, a model or an adapter from one made again under the same name. `None` for a name that is
/// no file or folder, such as `sample`.
pub(crate) fn fingerprint(path: Option<&Path>) -> Result<Option<String>> {
    let Some(path) = path.filter(|path| path.exists()) else { return Ok(None) };
    let digest = || -> io::Result<String> {
        let mut files = match path.is_dir() {
            true => path.read_dir()?.flatten().map(|entry| entry.path()).collect(),
            false => vec![path.to_owned()],
        };
        files.sort();
        let mut hash = Sha256::new();
        for file in files.iter().filter(|file| file.is_file()) {
            io::copy(&mut File::open(file)?, &mut hash)?;
        }
        Ok(format!("{:x}", hash.finalize())[..16].to_owned())
    };
    digest().map(Some).with_context(|| format!("cannot read {}", path.display()))
}

/// A table or a text, as the `program` method reads it.
pub fn read_document(path: &Path) -> Result<String> {
    let name = path.display().to_string();
    // A table or a text may be called anything, such as `/dev/stdin`.
    let read = Format::of(&name).unwrap_or(Format::TEXT).read_text(&name, &read_bytes(path)?)?;
    read.warnings.iter().for_each(note);
    let text = read.text;
    ensure!(!text.trim().is_empty(), "{name} is empty; give a file that holds a table or text");
    Ok(text)
}
