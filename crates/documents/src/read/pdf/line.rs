//! A document as lines and tables in reading order.

use std::collections::BTreeMap;

use super::aligned::table_at;
use super::bidi::reads_leftwards;
use super::columns::frames;
use super::geometry::median;
use super::row::{LEADER, Row};
use super::sheet::Sheet;
use super::table::Table;

pub(super) enum Piece {
    Line(Line),
    /// With its page.
    Table(Table, u32),
}

#[derive(Clone)]
pub(super) struct Line {
    pub text: String,
    pub page: u32,
    /// Which column or other frame it is in, counted through the document.
    pub frame: usize,
    pub is_aside: bool,
    pub y: f32,
    pub size: f32,
    pub is_bold: bool,
    pub is_fixed_pitch: bool,
    /// The room before and after it in its frame, and its own width.
    pub indent: f32,
    pub slack: f32,
    pub width: f32,
    /// Whether it ends in a number that is set apart, as an entry of a table of contents does.
    pub is_entry: bool,
    /// Whether it has a gap too wide for a line of prose.
    pub is_row: bool,
}

pub(super) fn pieces(sheets: Vec<Sheet>) -> Vec<Piece> {
    let (mut pieces, mut frame) = (Vec::new(), 0);
    for mut sheet in sheets {
        for rows in frames(std::mem::take(&mut sheet.rows)) {
            frame += 1;
            let left = rows.iter().map(Row::left).fold(f32::MAX, f32::min);
            let right = rows.iter().map(Row::right).fold(f32::MIN, f32::max);
            let mut rest = &rows[..];
            while let Some(first) = rest.first() {
                let (length, table) = match first.main().table {
                    Some(at) => (1, Some(std::mem::take(&mut sheet.tables[at]))),
                    None => table_at(rest, &sheet.levels),
                };
                let line = |row| Piece::Line(Line::new(row, &sheet, frame, (left, right)));
                match table {
                    Some(table) => pieces.push(Piece::Table(table, sheet.page)),
                    None => pieces.extend(rest[..length].iter().map(line)),
                }
                rest = &rest[length..];
            }
        }
    }
    pieces
}

impl Line {
    fn new(row: &Row, sheet: &Sheet, frame: usize, (left, right): (f32, f32)) -> Self {
        let (main, text) = (row.main(), row.text());
        let (mut indent, mut slack) = (row.left() - left, right - row.right());
        if reads_leftwards([text.as_str()]) {
            (indent, slack) = (slack, indent);
        }
        let widest = if row.is_justified() { 0.0 } else { row.gaps().fold(0.0, f32::max) };
        let is_set_apart = widest > main.size && row.0[row.0.len() - 1].text.parse::<u16>().is_ok();
        let has_leader = text.contains(LEADER);
        Self {
            page: sheet.page,
            frame,
            is_aside: sheet.is_aside,
            y: main.y,
            size: main.size,
            is_bold: row.is_bold(),
            is_fixed_pitch: main.style.is_fixed_pitch,
            indent,
            slack,
            width: row.right() - row.left(),
            is_entry: (is_set_apart || has_leader) && text.ends_with(char::is_numeric),
            is_row: widest > 3.0 * main.size,
            text,
        }
    }
}

/// A size in half points.
pub(super) fn size_class(size: f32) -> u32 {
    (size * 2.0).round() as u32
}

/// The size of the running text: the largest that much is set in, since notes and code are smaller.
pub(super) fn body_size(sheets: &[Sheet]) -> f32 {
    let mut bytes: BTreeMap<u32, usize> = BTreeMap::new();
    for span in sheets.iter().flat_map(|sheet| &sheet.rows).flat_map(|row| &row.0) {
        *bytes.entry(size_class(span.size)).or_default() += span.text.len();
    }
    let most = bytes.values().copied().max().unwrap_or(0);
    let is_much = |count: usize| count == most || count > (most / 3).max(400);
    bytes.iter().rfind(|(_, count)| is_much(**count)).map_or(0.0, |(class, _)| *class as f32 / 2.0)
}

/// For each class of size, the usual step from a line to the next within a sentence.
pub(super) fn leadings(pieces: &[Piece]) -> BTreeMap<u32, f32> {
    let mut steps: BTreeMap<u32, Vec<f32>> = BTreeMap::new();
    for pair in pieces.windows(2) {
        if let [Piece::Line(last), Piece::Line(next)] = pair
            && (last.frame, size_class(last.size)) == (next.frame, size_class(next.size))
            && last.slack < 0.25 * last.width
            && !last.text.ends_with(['.', ':'])
            && next.y - last.y < 2.6 * last.size
        {
            steps.entry(size_class(last.size)).or_default().push(next.y - last.y);
        }
    }
    steps
        .into_iter()
        .filter(|(_, steps)| steps.len() > 2)
        .map(|(class, steps)| (class, median(steps)))
        .collect()
}
