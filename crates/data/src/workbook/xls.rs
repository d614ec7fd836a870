//! Excel's workbooks of 1997 to 2003. calamine reads the cells. Their formats, what is hidden and
//! how much text the cells share are read here, from the records that [MS-XLS] describes.

use std::collections::BTreeMap;
use std::io::{Cursor, Read};

use calamine::{Data, DataRef, Reader, Xls, XlsError, XlsOptions};

use super::shown::Formats;
use super::xlsx::is_shown;
use super::{CELL_BYTES, Grid, Position, Sheet, damaged};
use crate::office::{Budget, Refusal, Result, wraps_encrypted_package};

const FORMULA: u16 = 0x06;
const END: u16 = 0x0a;
const PASSWORD: u16 = 0x2f;
const CONTINUE: u16 = 0x3c;
const COLUMNS: u16 = 0x7d;
const SHEET: u16 = 0x85;
const FILTERED: u16 = 0x9b;
const SHORT_NUMBERS: u16 = 0xbd;
const STYLE: u16 = 0xe0;
const SHARED_STRINGS: u16 = 0xfc;
const SHARED_STRING: u16 = 0xfd;
const NUMBER: u16 = 0x203;
const ROW: u16 = 0x208;
const SHORT_NUMBER: u16 = 0x27e;
const FORMAT: u16 = 0x41e;
const START: u16 = 0x809;
/// calamine keeps every cell of the rectangles that the sheets fill.
const MOST_CELLS: usize = 4 << 20;

pub(super) fn read(bytes: &[u8], budget: &mut Budget) -> Result<Vec<Sheet>> {
    let stream = workbook_stream(bytes)?;
    let globals = Globals::read(&stream)?;
    let layout = |&start: &usize| layout(stream.get(start..).unwrap_or_default(), &globals, budget);
    let layouts: Vec<_> = globals.starts.iter().map(layout).collect::<Result<_>>()?;
    let mut options = XlsOptions::default();
    options.max_cells = MOST_CELLS;
    let mut workbook = match Xls::new_with_options(Cursor::new(bytes), options) {
        Err(XlsError::CellLimitExceeded { .. }) => Err(Refusal::TooLarge),
        opened => opened.map_err(damaged),
    }?;
    let code = |id: &u16| (u32::from(*id), globals.codes.get(id).map(String::as_str));
    let formats = Formats::new(globals.styles.iter().map(code), workbook.has_1904_epoch());
    let mut sheets = Vec::new();
    for (sheet, (mut grid, styles)) in workbook.sheets_metadata().to_vec().iter().zip(layouts) {
        if !is_shown(sheet) {
            continue;
        }
        let merged = workbook.merge_cells_by_sheet_name(&sheet.name).map_err(damaged)?;
        grid.merged.extend(merged.iter().map(|range| (range.start, range.end.0)));
        let range = workbook.worksheet_range(&sheet.name).map_err(damaged)?;
        budget.spend(range.width() * range.height())?;
        let (top, left) = range.start().unwrap_or_default();
        for (row, column, value) in range.used_cells() {
            let at = (top + row as u32, left + column as u32);
            let style = styles.get(&at).map_or(usize::MAX, |&style| style.into());
            grid.put(at, &formats.show(&borrowed(value), style), budget)?;
        }
        sheets.push(grid.into_sheet(&sheet.name, budget)?);
    }
    Ok(sheets)
}

fn borrowed(value: &Data) -> DataRef<'_> {
    match value {
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            DataRef::SharedString(text)
        }
        Data::Int(number) => DataRef::Int(*number),
        Data::Float(number) => DataRef::Float(*number),
        Data::Bool(truth) => DataRef::Bool(*truth),
        Data::DateTime(time) => DataRef::DateTime(*time),
        Data::Error(error) => DataRef::Error(error.clone()),
        Data::Empty => DataRef::Empty,
    }
}

fn workbook_stream(bytes: &[u8]) -> Result<Vec<u8>> {
    if wraps_encrypted_package(bytes) {
        return Err(Refusal::Encrypted);
    }
    let mut file = cfb::CompoundFile::open(Cursor::new(bytes)).map_err(damaged)?;
    let name = if file.is_stream("Workbook") { "Workbook" } else { "Book" };
    let mut stream = Vec::new();
    let opened = file.open_stream(name).map_err(damaged)?;
    opened.take(bytes.len() as u64).read_to_end(&mut stream).map_err(damaged)?;
    if stream.len() < bytes.len() { Ok(stream) } else { Err(Refusal::Damaged) }
}

/// Each record's type and data, up to the end of the workbook's or the sheet's own.
fn records(mut stream: &[u8]) -> impl Iterator<Item = (u16, &[u8])> {
    // A chart's records lie within its sheet's.
    let mut depth = 0usize;
    std::iter::from_fn(move || {
        let (kind, data);
        (kind, (data, stream)) =
            (word(stream, 0), stream.get(4..)?.split_at_checked(word(stream, 2).into())?);
        depth = if kind == START { depth + 1 } else { depth.saturating_sub((kind == END).into()) };
        (depth > 0 || kind != END).then_some((kind, data))
    })
}

/// The two bytes at an offset, or 0 beyond the end.
fn word(data: &[u8], at: usize) -> u16 {
    data.get(at..).and_then(<[u8]>::first_chunk).map_or(0, |&pair| u16::from_le_bytes(pair))
}

fn long(data: &[u8], at: usize) -> usize {
    usize::from(word(data, at)) | usize::from(word(data, at + 2)) << 16
}

/// What comes before the sheets.
#[derive(Default)]
struct Globals {
    /// Where each sheet's records start.
    starts: Vec<usize>,
    /// Each style's format.
    styles: Vec<u16>,
    codes: BTreeMap<u16, String>,
    /// Each shared string's length.
    lengths: Vec<usize>,
}

impl Globals {
    fn read(stream: &[u8]) -> Result<Self> {
        let (mut globals, mut records) = (Self::default(), records(stream).peekable());
        // Excel 95 writes a format's code in another way, and goes without.
        let is_unicode = word(stream, 4) == 0x600;
        while let Some((kind, data)) = records.next() {
            match kind {
                PASSWORD => return Err(Refusal::Encrypted),
                SHEET => globals.starts.push(long(data, 0)),
                STYLE => globals.styles.push(word(data, 2)),
                FORMAT if is_unicode => _ = globals.codes.insert(word(data, 0), format_code(data)),
                SHARED_STRINGS => {
                    let more = std::iter::from_fn(|| records.next_if(|it| it.0 == CONTINUE));
                    let first = data.get(8..).unwrap_or_default();
                    globals.lengths = string_lengths(first, more.map(|(_, data)| data));
                }
                _ => {}
            }
        }
        Ok(globals)
    }
}

fn format_code(data: &[u8]) -> String {
    let units: Vec<u16> = match data.get(4..).unwrap_or_default() {
        [0, narrow @ ..] => narrow.iter().map(|&byte| byte.into()).collect(),
        [_, wide @ ..] => wide.chunks(2).map(|pair| word(pair, 0)).collect(),
        [] => Vec::new(),
    };
    String::from_utf16_lossy(&units)
}

/// A string may go on in the next record, which then says again how wide its characters are.
fn string_lengths<'a>(mut data: &'a [u8], mut more: impl Iterator<Item = &'a [u8]>) -> Vec<usize> {
    let mut next = || {
        while data.is_empty() {
            data = more.next()?;
        }
        let (length, mut flags) = (usize::from(word(data, 0)), *data.get(2)?);
        let (has_runs, has_sounds) = (usize::from(flags >> 3 & 1), usize::from(flags >> 2 & 1));
        let runs = has_runs * 4 * usize::from(word(data, 3));
        let mut trailer = runs.saturating_add(has_sounds * long(data, 3 + 2 * has_runs));
        data = data.get(3 + 2 * has_runs + 4 * has_sounds..)?;
        let mut left = length;
        while left << (flags & 1) > data.len() {
            left -= data.len() >> (flags & 1);
            (flags, data) = more.next()?.split_first().map(|(flags, rest)| (*flags, rest))?;
        }
        data = &data[left << (flags & 1)..];
        while trailer > data.len() {
            (trailer, data) = (trailer - data.len(), more.next()?);
        }
        data = &data[trailer..];
        Some(length)
    };
    std::iter::from_fn(&mut next).collect()
}

/// An empty grid that knows what is hidden, and the style of each number and text.
fn layout(
    stream: &[u8],
    globals: &Globals,
    budget: &mut Budget,
) -> Result<(Grid, BTreeMap<Position, u16>)> {
    let (mut grid, mut styles, mut is_filtered) = (Grid::default(), BTreeMap::new(), false);
    budget.spend(CELL_BYTES * 32)?;
    for (kind, data) in records(stream) {
        budget.spend(4 + data.len())?;
        let at = (u32::from(word(data, 0)), u32::from(word(data, 2)));
        match kind {
            NUMBER | SHORT_NUMBER | FORMULA => _ = styles.insert(at, word(data, 4)),
            SHORT_NUMBERS => {
                let numbers = data.get(4..).unwrap_or_default().as_chunks::<6>().0.iter();
                styles
                    .extend(numbers.zip(at.1..).map(|(it, column)| ((at.0, column), word(it, 0))));
            }
            SHARED_STRING => {
                styles.insert(at, word(data, 4));
                budget
                    .spend(globals.lengths.get(long(data, 6)).map_or(u16::MAX.into(), |it| *it))?
            }
            // Hidden, and in no group that a click unfolds.
            ROW if word(data, 12) & 0x27 == 0x20 => _ = grid.hidden_rows.insert(at.0),
            COLUMNS if word(data, 8) & 0x701 == 1 => grid.hidden_columns.push(at),
            FILTERED => is_filtered = true,
            _ => {}
        }
    }
    if is_filtered {
        grid.hidden_rows.clear();
    }
    Ok((grid, styles))
}
