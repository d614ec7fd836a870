//! Text as people save it: with a byte-order mark, CRLF or CR line ends, or in UTF-16.

use std::io::{self, Read};
use std::path::Path;

use anyhow::{Context, Result};

pub fn read_bytes(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}

pub fn read_text(path: &Path) -> Result<String> {
    decode(&path.display().to_string(), &read_bytes(path)?)
}

/// The argument itself, or for `-` standard input without its last line end.
pub fn argument_or_stdin(argument: &str) -> Result<String> {
    if argument != "-" {
        return Ok(argument.to_owned());
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).context("cannot read standard input")?;
    let text = decode("standard input", &bytes)?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

fn decode(name: &str, bytes: &[u8]) -> Result<String> {
    Ok(hopscotch_search::decode_text(name, bytes)?.into_owned())
}
