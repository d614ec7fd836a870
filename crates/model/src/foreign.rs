//! Says what a file is when it is not the model file it was taken for.

use serde::de::DeserializeOwned;

use crate::error::{Fault, Parsed, damaged};

const BOM: &[u8] = b"\xef\xbb\xbf";

/// A fault for a file that begins with `start` and should have been in the format `expected`.
pub(crate) fn not_a(expected: &str, start: &[u8]) -> Fault {
    let found = recognise(start).unwrap_or("check that it is the right file");
    Fault::Malformed(format!("not a {expected} file: {found}"))
}

/// Parses a JSON file, with or without a byte order mark.
pub(crate) fn parse_json<T: DeserializeOwned>(bytes: &[u8]) -> Parsed<T> {
    let text = without_bom(bytes);
    if !text.trim_ascii_start().starts_with(b"{") {
        return Err(not_a("JSON settings", bytes));
    }
    serde_json::from_slice(text).map_err(|error| damaged(format!("invalid JSON ({error})")))
}

pub(crate) fn without_bom(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix(BOM).unwrap_or(bytes)
}

fn recognise(start: &[u8]) -> Option<&'static str> {
    let text = without_bom(start).trim_ascii_start();
    Some(match text {
        _ if start.is_empty() => "it is empty; delete it and download it again",
        _ if start.get(8..10) == Some(b"{\"") => {
            "it holds safetensors weights; give the folder that has it beside config.json"
        }
        [b'<', b'!' | b'?' | b'h' | b'H', ..] => {
            "it is an HTML page, probably an error or sign-in page; check the address"
        }
        _ if text.starts_with(b"version https://git-lfs") => {
            "it is a Git LFS pointer; run `git lfs pull` to fetch the real file"
        }
        [b'P', b'K', 3, 4, ..] | [0x80, 2..=5, ..] => {
            "it is a zip archive or a PyTorch pickle; use the model's safetensors or GGUF weights"
        }
        [0x1f, 0x8b, ..] => "it is compressed with gzip; unpack it first",
        _ if text.starts_with(b"GGUF") => "it is a GGUF file; give its own path, ending in .gguf",
        [b'l', b'm', b'g', b'g', ..] | [b't', b'j', b'g', b'g', ..] => {
            "it is in the GGML format that came before GGUF; use a GGUF of the model"
        }
        [b'{', ..] => "it is JSON text; give the model's folder or its .gguf file",
        _ => return None,
    })
}
