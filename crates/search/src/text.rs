//! Bytes to text, as editors save it.

use std::borrow::Cow;

use crate::{Error, Result};

/// Decodes UTF-8, or UTF-16 of either order, drops a byte-order mark, and ends every line with `\n`.
pub fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(name, rest, u16::from_le_bytes)?.into(),
        [0xfe, 0xff, rest @ ..] => utf16(name, rest, u16::from_be_bytes)?.into(),
        // With no mark, UTF-16 shows itself by the zero halves of its first letters.
        [1..=0x7f, 0, 1..=0x7f, 0, ..] => utf16(name, bytes, u16::from_le_bytes)?.into(),
        [0, 1..=0x7f, 0, 1..=0x7f, ..] => utf16(name, bytes, u16::from_be_bytes)?.into(),
        _ => Cow::Borrowed(utf8(name, bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes))?),
    };
    if text.contains('\0') {
        return Err(Error::file(name, "this is binary data, not text; save it as UTF-8 text"));
    }
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    })
}

fn utf8<'a>(name: &str, bytes: &'a [u8]) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|error| Error::Line {
        name: name.to_owned(),
        line: bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count(),
        problem: "this is not UTF-8 text; save the file as UTF-8".into(),
    })
}

fn utf16(name: &str, bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (pairs, odd) = bytes.as_chunks();
    let text: Option<String> =
        char::decode_utf16(pairs.iter().copied().map(unit)).map(|c| c.ok()).collect();
    text.filter(|_| odd.is_empty())
        .ok_or_else(|| Error::file(name, "its UTF-16 text is damaged; save it as UTF-8"))
}

/// Whether `c` is of a script written without spaces, where each character is taken for a word.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3040}'..='\u{30ff}' | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}')
}
