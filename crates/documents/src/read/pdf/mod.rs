//! A PDF in reading order. `hayro-syntax` reads the file's objects, and the rest is done here:
//!
//! 1. `page` runs the drawing instructions, for glyphs and rules.
//! 2. `sheet` turns them upright, and makes spans, rows and ruled tables of them.
//! 3. `margins` compares the pages, to remove running heads.
//! 4. `line` orders the columns, and finds the tables that have no rules.
//! 5. `paragraph` joins the lines, and `blocks` says what each paragraph is.

mod address;
mod aligned;
mod bidi;
mod blocks;
mod columns;
mod encoding;
mod fields;
mod folio;
mod font;
mod geometry;
mod glyph;
mod grid;
mod groups;
mod hyphens;
mod layers;
mod letters;
mod line;
mod margins;
mod metrics;
mod page;
mod paint;
mod paragraph;
mod printout;
mod row;
mod sheet;
mod span;
mod stacks;
mod state;
mod stream;
mod table;
mod wording;

use hayro_syntax::{LoadPdfError, Pdf};
use hopscotch_data::{Block, collapsed};

use crate::{Document, Error, Result};

/// How far from its start or end a PDF's marker may be.
const MARKER_WINDOW: usize = 2048;
const TOO_LARGE: &str = "the PDF unpacks to far more than a document does; print it to a new PDF";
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
    let (mut document, faults) =
        std::panic::catch_unwind(|| parse(bytes)).unwrap_or(Err(DAMAGED)).map_err(refuse)?;
    let faults = faults.into_iter();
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

/// Why some of a page's text may be missing, the gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Fault {
    Damaged,
    Unmapped,
    Scanned,
}

/// The document, and each page's fault.
fn parse(bytes: &[u8]) -> std::result::Result<(Document, Vec<Option<Fault>>), &'static str> {
    if !stream::tables_fit(bytes) {
        return Err(TOO_LARGE);
    }
    let pdf = Pdf::new(bytes.to_vec()).map_err(|error| match error {
        LoadPdfError::Decryption(_) => "the PDF is encrypted; save a copy without its password",
        LoadPdfError::Invalid => DAMAGED,
    })?;
    let title = pdf.metadata().title.as_deref().map(text_string);
    let title = title.map(|title| collapsed(&title));
    let mut shared = page::Shared {
        budget: stream::Budget::new(bytes),
        layers: layers::Layers::new(&pdf),
        fonts: Default::default(),
        drawings: Default::default(),
    };
    let (mut sheets, mut faults) = (Vec::new(), Vec::new());
    for (page, number) in pdf.pages().iter().zip(1..) {
        let (read, fault) = page::read(page, number, &mut shared);
        if shared.budget.is_spent() {
            return Err(TOO_LARGE);
        }
        sheets.extend(read);
        faults.push(fault);
    }
    if faults.is_empty() {
        return Err(DAMAGED);
    }
    Ok((Document { title, ..lay_out(sheets).into() }, faults))
}

fn lay_out(mut sheets: Vec<sheet::Sheet>) -> Vec<Block> {
    sheets.iter_mut().for_each(printout::remove_browsers_lines);
    let body_size = line::body_size(&sheets);
    margins::remove_running_heads(&mut sheets, body_size);
    let spelling = hyphens::Spelling::new(sheets.iter().flat_map(|sheet| &sheet.rows));
    let parts = paragraph::parts(line::pieces(sheets), &spelling);
    blocks::blocks(parts, body_size, &spelling)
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
