//! Bytes to text, as editors and spreadsheets save it.

use std::borrow::Cow;

use crate::{Error, Result};

const UNASSIGNED: char = char::REPLACEMENT_CHARACTER;
/// Bytes 0x80 to 0x9f. The others are their own code points.
#[rustfmt::skip]
const WINDOWS_1252: [char; 32] = [
    '€', UNASSIGNED, '‚', 'ƒ', '„', '…', '†', '‡', 'ˆ', '‰', 'Š', '‹', 'Œ', UNASSIGNED, 'Ž', UNASSIGNED,
    UNASSIGNED, '‘', '’', '“', '”', '•', '–', '—', '˜', '™', 'š', '›', 'œ', UNASSIGNED, 'ž', 'Ÿ',
];
/// No Western word has this many accented letters together; Cyrillic, Greek or Chinese text does.
const FOREIGN_RUN: usize = 6;

/// Decodes UTF-8, UTF-16 of either order or Windows-1252, drops a byte-order mark, and ends every
/// line with `\n`. Damaged UTF-8, and what looks like another code page, are refused, not garbled.
pub fn decode_text<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let binary = || Error::file(name, "this is binary data, not text; save it as UTF-8 text");
    let text = match bytes {
        [0xff, 0xfe, rest @ ..] => utf16(name, rest, u16::from_le_bytes)?.into(),
        [0xfe, 0xff, rest @ ..] => utf16(name, rest, u16::from_be_bytes)?.into(),
        // With no mark, UTF-16 shows itself by the zero halves of its first letters.
        [1..=0xff, 0, 1..=0xff, 0, ..] => utf16(name, bytes, u16::from_le_bytes)?.into(),
        [0, 1..=0xff, 0, 1..=0xff, ..] => utf16(name, bytes, u16::from_be_bytes)?.into(),
        _ if bytes.contains(&0) => return Err(binary()),
        [0xef, 0xbb, 0xbf, rest @ ..] => Cow::Borrowed(utf8(name, rest)?),
        _ => utf8(name, bytes)
            .map(Cow::Borrowed)
            .or_else(|error| windows_1252(bytes).map(Cow::Owned).ok_or(error))?,
    };
    if text.contains('\0') {
        return Err(binary());
    }
    Ok(if text.contains('\r') {
        text.replace("\r\n", "\n").replace('\r', "\n").into()
    } else {
        text
    })
}

fn utf8<'a>(name: &str, bytes: &'a [u8]) -> Result<&'a str> {
    str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|&byte| byte == b'\n').count();
        Error::line(name, line, "this is not UTF-8 text; save the file as UTF-8")
    })
}

fn utf16(name: &str, bytes: &[u8], unit: fn([u8; 2]) -> u16) -> Result<String> {
    let (pairs, odd) = bytes.as_chunks();
    let text: Option<String> =
        char::decode_utf16(pairs.iter().copied().map(unit)).map(|c| c.ok()).collect();
    text.filter(|_| odd.is_empty())
        .ok_or_else(|| Error::file(name, "its UTF-16 text is damaged; save it as UTF-8"))
}

/// `None` where the bytes are more likely something else.
fn windows_1252(bytes: &[u8]) -> Option<String> {
    let (mut sound, mut broken) = (0, 0);
    for chunk in bytes.utf8_chunks() {
        sound += chunk.valid().chars().filter(|c| !c.is_ascii()).count();
        broken += usize::from(!chunk.invalid().is_empty());
    }
    let is_foreign = |run: &[u8]| run.iter().filter(|&&byte| byte >= 0xc0).count() >= FOREIGN_RUN;
    if sound >= broken || bytes.split(u8::is_ascii).any(is_foreign) {
        return None;
    }
    let decode = |&byte: &u8| match byte {
        0x80..=0x9f => Some(WINDOWS_1252[usize::from(byte - 0x80)]).filter(|&c| c != UNASSIGNED),
        _ => Some(char::from(byte)),
    };
    bytes.iter().map(decode).collect()
}

/// The text without the spaces and invisible marks that pasting leaves around it.
pub(crate) fn trim(text: &str) -> &str {
    text.trim_matches(is_blank)
}

pub(crate) fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}')
}

pub(crate) fn count_line_ends(text: &str) -> usize {
    text.bytes().filter(|&byte| byte == b'\n').count()
}
