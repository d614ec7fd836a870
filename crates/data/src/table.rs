//! CSV and TSV, as spreadsheets save them and as people type them.
//!
//! The splitter is ours because the usual ones let a quote that is never closed swallow the rest of
//! the file in silence, and take a quote after a space for text.

use crate::text::{count_line_ends, trim};
use crate::{Error, Result};

/// A tie goes to the later one, which is less likely to be part of a sentence.
const SEPARATORS: [char; 3] = [',', ';', '\t'];
/// How many rows are searched for the header, and how many below it vote on the separator.
const SAMPLED_ROWS: usize = 50;

/// A header and the rows below it. Cells are trimmed.
#[derive(Clone, Debug, PartialEq)]
pub struct Table {
    /// The columns' names, as written.
    pub header: Vec<String>,
    /// The header's line, from 1.
    pub line: usize,
    /// The rows above the header, such as a title.
    pub above: Vec<Row>,
    /// The rows that are not blank, each as wide as the header.
    pub rows: Vec<Row>,
}

/// One row of a [`Table`].
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    /// The line that it starts on, from 1.
    pub line: usize,
    /// A cell for each column.
    pub cells: Vec<String>,
    /// Whether a blank row or a repeat of the header parts it from the row before.
    pub is_after_gap: bool,
}

/// What a table is read from.
#[derive(Clone, Copy, Debug)]
pub enum Cells<'a> {
    /// Decoded text, whose cells are separated by commas, semicolons or tabs.
    Text(&'a str),
    /// The rows of a workbook's sheet.
    Rows(&'a [Row]),
}

impl<'a, T: AsRef<str> + ?Sized> From<&'a T> for Cells<'a> {
    fn from(text: &'a T) -> Self {
        Self::Text(text.as_ref())
    }
}

/// Reads a table whose header is the first row that `is_header` accepts. Blank rows and repeats of
/// the header are skipped.
pub fn read_table<'a>(
    name: &str,
    cells: impl Into<Cells<'a>>,
    is_header: impl Fn(&[String]) -> bool,
) -> Result<Table> {
    find_table(name, cells.into(), &is_header)?.ok_or_else(|| {
        Error::file(name, "it has no header; add a first row that names the columns")
    })
}

type IsHeader<'a> = &'a dyn Fn(&[String]) -> bool;

/// As [`read_table`], but `None` when no row is a header.
pub(crate) fn find_table(name: &str, cells: Cells, is_header: IsHeader) -> Result<Option<Table>> {
    let text = match cells {
        Cells::Text(text) => text,
        Cells::Rows(rows) => {
            let mut rows = rows.iter().cloned().map(Ok);
            return head(&mut rows, is_header).map(|it| it.with_rows(name, rows)).transpose();
        }
    };
    best_head(name, text, is_header).map(|(table, rows)| table.with_rows(name, rows)).transpose()
}

/// The rows that are not blank, each as long as it was written. The separator is the one that suits
/// a header that `is_header` accepts, or else the one that makes most rows of one length.
pub fn read_rows(
    name: &str,
    text: &str,
    is_header: impl Fn(&[String]) -> bool,
) -> Result<Vec<Row>> {
    let evenness = |&separator: &char| {
        let rows = Rows::new(name, text, separator).take(SAMPLED_ROWS).map_while(Result::ok);
        let mut widths = Vec::from_iter(rows.map(|row| row.cells.len()).filter(|&it| it > 1));
        widths.sort_unstable();
        widths.chunk_by(|a, b| a == b).map(|same| (same.len(), same[0])).max()
    };
    let named = best_head(name, text, &is_header).map(|(_, rows)| rows.separator);
    let separator = named.or_else(|| SEPARATORS.into_iter().max_by_key(evenness));
    Rows::new(name, text, separator.unwrap_or(',')).collect()
}

/// The header and the rest, by the separator that makes most rows as wide as it.
fn best_head<'a>(name: &'a str, text: &'a str, is_header: IsHeader) -> Option<(Table, Rows<'a>)> {
    let candidates = SEPARATORS.into_iter().filter_map(|separator| {
        let mut rows = Rows::new(name, text, separator);
        let table = head(&mut rows, is_header)?;
        let width = table.header.len();
        let below = rows.clone().take(SAMPLED_ROWS).map_while(Result::ok);
        let votes = below.filter(|row| width > 1 && row.cells.len() == width).count();
        Some(((votes, width), table, rows))
    });
    candidates.max_by_key(|(score, ..)| *score).map(|(_, table, rows)| (table, rows))
}

/// Takes the rows up to the header.
fn head(rows: impl Iterator<Item = Result<Row>>, is_header: IsHeader) -> Option<Table> {
    let mut above = Vec::new();
    for row in rows.take(SAMPLED_ROWS).map_while(Result::ok) {
        if is_header(&row.cells) {
            return Some(Table { header: row.cells, line: row.line, above, rows: Vec::new() });
        }
        above.push(row);
    }
    None
}

impl Table {
    fn with_rows(mut self, name: &str, rows: impl Iterator<Item = Result<Row>>) -> Result<Self> {
        let width = self.header.len();
        let mut is_after_header = false;
        for row in rows {
            let mut row = row?;
            if row.cells.iter().skip(width).any(|cell| !cell.is_empty()) {
                let problem = format!(
                    "this row has {} cells, but the header has {width}; put a cell that holds a \
                     comma or semicolon in double quotes",
                    row.cells.len()
                );
                return Err(Error::line(name, row.line, problem));
            }
            row.cells.resize(width, String::new());
            row.is_after_gap |= is_after_header;
            is_after_header = row.cells == self.header;
            if !is_after_header {
                self.rows.push(row);
            }
        }
        Ok(self)
    }
}

/// The rows that are not blank.
#[derive(Clone)]
struct Rows<'a> {
    name: &'a str,
    rest: &'a str,
    line: usize,
    separator: char,
}

impl<'a> Rows<'a> {
    fn new(name: &'a str, text: &'a str, separator: char) -> Self {
        // Excel's hint, such as `sep=;`, is not a row.
        let hint = text.split_once('\n').filter(|(first, _)| {
            first.trim_matches(['"', ' ']).strip_prefix("sep=").is_some_and(|rest| rest.len() == 1)
        });
        let (rest, line) = hint.map_or((text, 1), |(_, rest)| (rest, 2));
        Self { name, rest, line, separator }
    }

    fn row(&mut self) -> Result<Row> {
        let mut row = Row { line: self.line, cells: Vec::new(), is_after_gap: false };
        loop {
            let cell = self.quoted_cell()?.unwrap_or_else(|| self.plain_cell());
            row.cells.push(trim(&cell).to_owned());
            let Some(rest) = self.rest.strip_prefix(self.separator) else { break };
            self.rest = rest;
        }
        self.rest = self.rest.strip_prefix('\n').unwrap_or(self.rest);
        self.line += 1;
        Ok(row)
    }

    fn plain_cell(&mut self) -> String {
        let end = self.rest.find([self.separator, '\n']).unwrap_or(self.rest.len());
        let (cell, rest) = self.rest.split_at(end);
        self.rest = rest;
        cell.to_owned()
    }

    /// `None` for a cell that is not wrapped in quotes, though it may open with a quotation.
    fn quoted_cell(&mut self) -> Result<Option<String>> {
        let Some(body) = self.rest.trim_start_matches(' ').strip_prefix('"') else {
            return Ok(None);
        };
        let unclosed = || {
            let problem = "a double quote opens a cell and is not closed; close it or remove it";
            Error::line(self.name, self.line, problem)
        };
        let mut end = body.find('"').ok_or_else(unclosed)?;
        while let Some(rest) = body[end..].strip_prefix("\"\"") {
            end += 2 + rest.find('"').ok_or_else(unclosed)?;
        }
        let (cell, rest) = (&body[..end], body[end + 1..].trim_start_matches(' '));
        if !(rest.is_empty() || rest.starts_with([self.separator, '\n'])) {
            return if cell.contains('\n') { Err(unclosed()) } else { Ok(None) };
        }
        self.line += count_line_ends(cell);
        self.rest = rest;
        Ok(Some(cell.replace("\"\"", "\"")))
    }
}

impl Iterator for Rows<'_> {
    type Item = Result<Row>;

    fn next(&mut self) -> Option<Result<Row>> {
        let line = self.line;
        while !self.rest.is_empty() {
            match self.row() {
                Ok(row) if row.cells.iter().all(String::is_empty) => {}
                Ok(row) => return Some(Ok(Row { is_after_gap: row.line > line, ..row })),
                Err(error) => {
                    self.rest = "";
                    return Some(Err(error));
                }
            }
        }
        None
    }
}
