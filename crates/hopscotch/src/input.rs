//! Reading files. Text may be as people save it: with a byte-order mark, CRLF or CR line ends, or in UTF-16.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use sha2::{Digest, Sha256};

const MOST_STDIN_BYTES: u64 = 4 << 20;

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    hopscotch_data::read_file(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    decode(&path.display().to_string(), &read_bytes(path)?)
}

/// The argument itself, or for `-` standard input without its last line end.
pub fn argument_or_stdin(argument: &str) -> Result<String> {
    if argument != "-" {
        return Ok(argument.to_owned());
    }
    // Kept for a command that begins again on the CPU.
    static READ: Mutex<Vec<u8>> = Mutex::new(Vec::new());
    let mut bytes = READ.lock().unwrap_or_else(PoisonError::into_inner);
    if bytes.is_empty() {
        let mut input = io::stdin().take(MOST_STDIN_BYTES + 1);
        input.read_to_end(&mut bytes).context("cannot read standard input")?;
    }
    ensure!(
        bytes.len() as u64 <= MOST_STDIN_BYTES,
        "standard input is over {} MiB, which is more than any model can read",
        MOST_STDIN_BYTES >> 20
    );
    let text = decode("standard input", &bytes)?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

/// Tells an index, a model or an adapter from one made again under the same name. `None` for a name that is
/// no file or folder, such as `sample`.
pub fn fingerprint(path: Option<&Path>) -> Result<Option<String>> {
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

fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    Ok(hopscotch_search::decode_text(name, bytes)?.into_owned())
}
