//! The text of a PDF, page by page. `hayro-syntax` reads the file's objects; fonts and the placing
//! of glyphs are read here, because a renderer would double the time of a first build.

mod font;
mod layout;
mod page;

use std::borrow::Cow;

use hayro_syntax::object::Stream;
use hayro_syntax::{Filter, LoadPdfError, Pdf};
use miniz_oxide::inflate::decompress_to_vec_zlib_with_limit;

use hopscotch_data::{Block, Place, plain_blocks};

use crate::{Document, Error, Result};

/// How far from its start or end a PDF's marker may be.
const MARKER_WINDOW: usize = 2048;
/// The most that one compressed stream may unpack to.
const MAX_STREAM_BYTES: usize = 256 << 20;
const DAMAGED: &str = "the PDF is damaged; get another copy, or print it to a new PDF";

pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    let refuse = |problem| Error::file(name, problem);
    let end = bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    if find(&bytes[..end.min(MARKER_WINDOW)], b"%PDF-").is_none() {
        return Err(refuse("this is not a PDF; give it the ending of what it is"));
    }
    // The parser would mend a file that is cut short, and its last pages be missed in silence.
    if find(&bytes[end.saturating_sub(MARKER_WINDOW)..end], b"%%EOF").is_none() {
        return Err(refuse("the PDF is cut short; download or copy it again"));
    }
    // No input is known to make the parser panic, but one bad file must not end a long job.
    let (title, mut pages) =
        std::panic::catch_unwind(|| parse(bytes)).unwrap_or(Err(DAMAGED)).map_err(refuse)?;
    layout::mend_hyphens(&mut pages);

    let mut document = Document { title, ..Document::default() };
    for (page, number) in pages.iter().zip(1..).filter(|(page, _)| !page.text.trim().is_empty()) {
        document.blocks.push(Block::Place(Place::Page(number)));
        document.blocks.extend(plain_blocks(&page.text));
    }
    let faults = pages.iter().map(|page| page.fault);
    if document.blocks.is_empty() {
        return Err(refuse(match faults.flatten().min() {
            Some(Fault::Damaged) => DAMAGED,
            Some(Fault::Unmapped) => {
                "the PDF's fonts do not say which letters they draw; run OCR on it"
            }
            _ => "the PDF holds no text, and may be a scan; run OCR on it",
        }));
    }
    for (fault, problem) in [
        (Fault::Damaged, "damage, so text may be missing; get another copy"),
        (Fault::Unmapped, "fonts that do not say which letters they draw; run OCR to index it"),
        (Fault::Scanned, "a picture and no text; if that is a scan, run OCR to index it"),
    ] {
        let mut numbers = faults.clone().zip(1..).filter(|(found, _)| *found == Some(fault));
        let Some((_, first)) = numbers.next() else { continue };
        document.warnings.push(match numbers.count() {
            0 => format!("{name}: page {first} has {problem}"),
            more => format!("{name}: page {first}, like {more} more, has {problem}"),
        });
    }
    Ok(document)
}

/// What was read from a page. Lines end with `\n`, and paragraphs with a blank line.
struct PageText {
    text: String,
    fault: Option<Fault>,
}

/// Why some of a page's text may be missing, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Damaged,
    Unmapped,
    Scanned,
}

fn parse(bytes: &[u8]) -> std::result::Result<(Option<String>, Vec<PageText>), &'static str> {
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => "the PDF is encrypted; save a copy without its password",
        LoadPdfError::Invalid => DAMAGED,
    })?;
    let title = pdf.metadata().title.as_deref().map(text_string);
    let title = title.map(|title| title.split_whitespace().collect::<Vec<_>>().join(" "));
    let mut fonts = font::Fonts::default();
    let pages: Vec<_> = pdf.pages().iter().map(|page| page::read(page, &mut fonts)).collect();
    if pages.is_empty() {
        return Err(DAMAGED);
    }
    Ok((title.filter(|title| !title.is_empty() && !title.eq_ignore_ascii_case("untitled")), pages))
}

/// A stream's bytes, or as an error those that could be had from a damaged one.
fn unpack<'a>(stream: &Stream<'a>) -> std::result::Result<Cow<'a, [u8]>, Vec<u8>> {
    // The parser neither checks the usual compression's checksum nor bounds what it unpacks.
    if stream.filters()[..] == [Filter::FlateDecode] && !stream.dict().contains_key("DecodeParms") {
        let packed = stream.raw_data();
        if packed.is_empty() {
            return Ok(packed);
        }
        let unpacked = decompress_to_vec_zlib_with_limit(&packed, MAX_STREAM_BYTES);
        return unpacked.map(Cow::Owned).map_err(|error| error.output);
    }
    stream.decoded().map_err(|_| Vec::new())
}

/// Decodes a string that is meant for people, such as a title.
fn text_string(bytes: &[u8]) -> String {
    /// Where PDF's own encoding departs from Latin-1, from byte 0x80 on.
    const PUNCTUATION: &str = "•†‡…—–ƒ⁄‹›−‰„“”‘’‚™ﬁﬂŁŒŠŸŽıłœšž €";
    let text = match bytes {
        [0xfe, 0xff, rest @ ..] => {
            let units: Vec<u16> =
                rest.as_chunks().0.iter().map(|&b| u16::from_be_bytes(b)).collect();
            String::from_utf16_lossy(&units)
        }
        [0xef, 0xbb, 0xbf, rest @ ..] => String::from_utf8_lossy(rest).into_owned(),
        _ => {
            let special = |byte: u8| PUNCTUATION.chars().nth(byte.checked_sub(0x80)?.into());
            bytes.iter().map(|&byte| special(byte).unwrap_or(byte.into())).collect()
        }
    };
    text.replace('\0', "")
}

fn find(bytes: &[u8], wanted: &[u8]) -> Option<usize> {
    bytes.windows(wanted.len()).position(|window| window == wanted)
}
