//! Bytes to text, as editors and spreadsheets save it.

use std::borrow::Cow;

use chardetng::{EncodingDetector, Iso2022JpDetection, Utf8Detection};
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};

use crate::{Error, Result};

/// Decodes UTF-8, UTF-16, or the legacy encoding that a browser would take the bytes for. It drops
/// a byte-order mark, and ends every line with `\n`.
pub fn decode_text<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let binary = || Error::file(name, "this is binary data, not text; save it as UTF-8 text");
    let encoding = match (Encoding::for_bom(bytes), bytes) {
        (Some((marked, _)), _) => marked,
        // chardetng knows no UTF-16, which shows itself by the zero halves of its first letters.
        (_, [1..=0xff, 0, 1..=0xff, 0, ..]) => UTF_16LE,
        (_, [0, 1..=0xff, 0, 1..=0xff, ..]) => UTF_16BE,
        _ if bytes.contains(&0) => return Err(binary()),
        _ if str::from_utf8(bytes).is_ok() => UTF_8,
        _ => {
            let mut detector = EncodingDetector::new(Iso2022JpDetection::Deny);
            detector.feed(bytes, true);
            detector.guess(None, Utf8Detection::Deny)
        }
    };
    match encoding.decode_with_bom_removal(bytes) {
        (_, true) => {
            let problem = format!("its {} text is damaged; save it as UTF-8", encoding.name());
            Err(Error::file(name, problem))
        }
        (text, _) if text.contains('\0') => Err(binary()),
        (text, _) => Ok(with_plain_line_ends(text)),
    }
}

pub(crate) fn with_plain_line_ends(text: Cow<str>) -> Cow<str> {
    if text.contains('\r') { text.replace("\r\n", "\n").replace('\r', "\n").into() } else { text }
}

/// On one line, with single spaces and no soft hyphens.
pub fn collapsed(text: &str) -> String {
    text.replace('\u{ad}', "").split_whitespace().collect::<Vec<_>>().join(" ")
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

/// What is inside a Markdown code block, as copied from a chat. Lines keep their numbers.
pub fn without_fence(text: &str) -> &str {
    let inside = || text.strip_prefix("```")?.trim_end().strip_suffix("```");
    inside().and_then(|inside| inside.get(inside.find('\n')?..)).unwrap_or(text)
}
