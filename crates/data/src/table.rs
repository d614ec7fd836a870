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
}

/// Reads decoded text whose cells are separated by commas, semicolons or tabs. The header is the
/// first row that `is_header` accepts; rows above it, blank rows and repeats of it are skipped.
pub fn read_table(name: &str, text: &str, is_header: impl Fn(&[String]) -> bool) -> Result<Table> {
    find_table(name, text, is_header)?.ok_or_else(|| {
        Error::file(name, "it has no header; add a first row that names the columns")
    })
}

/// As [`read_table`], but `None` when no row is a header.
pub(crate) fn find_table(
    name: &str,
    text: &str,
    is_header: impl Fn(&[String]) -> bool,
) -> Result<Option<Table>> {
    let candidates = SEPARATORS.into_iter().filter_map(|separator| {
        let mut rows = Rows::new(name, text, separator);
        let mut sample = rows.by_ref().take(SAMPLED_ROWS).map_while(Result::ok);
        let header = sample.find(|row| is_header(&row.cells))?;
        let width = header.cells.len();
        let below = rows.clone().take(SAMPLED_ROWS).map_while(Result::ok);
        let votes = below.filter(|row| width > 1 && row.cells.len() == width).count();
        Some(((votes, width), header, rows))
    });
    let Some((_, header, rows)) = candidates.max_by_key(|(score, ..)| *score) else {
        return Ok(None);
    };
    let mut table = Table { header: header.cells, line: header.line, rows: Vec::new() };
    let width = table.header.len();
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
        if row.cells != table.header {
            table.rows.push(row);
        }
    }
    Ok(Some(table))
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
        let mut row = Row { line: self.line, cells: Vec::new() };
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
        while !self.rest.is_empty() {
            match self.row() {
                Ok(row) if row.cells.iter().all(String::is_empty) => {}
                Ok(row) => return Some(Ok(row)),
                Err(error) => {
                    self.rest = "";
                    return Some(Err(error));
                }
            }
        }
        None
    }
}
