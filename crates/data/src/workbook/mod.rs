//! Workbooks as rows of text, which then read as a CSV file's do.

mod ods;
mod shown;
mod xls;
mod xlsx;

use std::collections::{BTreeMap, BTreeSet};

pub use shown::number_format;

use crate::Row;
use crate::office::{self, Budget, Package, Refusal, is_compound, is_zip};
use crate::text::{trim, with_plain_line_ends};

/// What a cell takes in memory, besides its text.
const CELL_BYTES: usize = 32;

/// A sheet that is not hidden.
#[derive(Clone, Debug, PartialEq)]
pub struct Sheet {
    /// What its tab says.
    pub name: String,
    /// The rows that are not blank, all of one width. Blank columns between others become one.
    /// A row's `line` is its number.
    pub rows: Vec<Row>,
    /// How many formulas were saved without their results, as programs that do not compute them do.
    pub uncomputed: usize,
}

/// Whether the bytes open as a workbook's do, and so are not text.
pub fn is_workbook(bytes: &[u8]) -> bool {
    is_zip(bytes) || is_compound(bytes)
}

/// The sheets of an `.xlsx`, `.xlsm`, `.xlsb`, `.xls` or `.ods` file, whatever it is called.
/// Each cell is as its number format shows it.
pub fn read_workbook(name: &str, bytes: &[u8]) -> crate::Result<Vec<Sheet>> {
    let read = |budget: &mut Budget| {
        if is_compound(bytes) {
            return xls::read(bytes, budget);
        }
        match Package::open(bytes)? {
            package if package.is_open_document() => ods::read(package, budget),
            package => xlsx::read(bytes, package, budget),
        }
    };
    read(&mut Budget::for_file(bytes)).map_err(|refusal| refusal.of(name))
}

/// A row and a column, from 0.
type Position = (u32, u32);

/// A sheet while it is read. It holds only the cells that are filled, so a far one costs nothing.
#[derive(Default)]
struct Grid {
    cells: Vec<(Position, String)>,
    hidden_rows: BTreeSet<u32>,
    /// The first and last of each run.
    hidden_columns: Vec<(u32, u32)>,
    /// The first cell of each merged range, and the range's last row.
    merged: BTreeMap<Position, u32>,
    uncomputed: usize,
}

impl Grid {
    fn put(&mut self, at: Position, text: &str, budget: &mut Budget) -> office::Result<()> {
        // Before trimming, which takes as long as the text is.
        budget.spend(text.len())?;
        if !trim(text).is_empty() {
            budget.spend(CELL_BYTES)?;
            self.cells.push((at, with_plain_line_ends(trim(text).into()).into_owned()));
        }
        Ok(())
    }

    fn into_sheet(mut self, name: &str, budget: &mut Budget) -> office::Result<Sheet> {
        self.drop_hidden_columns();
        self.cells.sort_by_key(|&(at, _)| at);
        let columns: BTreeSet<u32> = self.cells.iter().map(|&((_, column), _)| column).collect();
        let mut columns = Vec::from_iter(columns);
        let is_shown = |&column: &u32| !is_hidden(&self.hidden_columns, column);
        let gaps = columns.windows(2).filter(|pair| pair[1] - pair[0] > 1).map(|pair| pair[0] + 1);
        columns.extend(Vec::from_iter(gaps.filter(is_shown)));
        columns.sort_unstable();
        // For each column, a merged cell that still goes on, and its last row.
        let mut going_on: Vec<Option<(String, u32)>> = vec![None; columns.len()];
        let (mut rows, mut cells) = (Vec::<Row>::new(), self.cells.into_iter().peekable());
        while let Some(&((row, _), _)) = cells.peek() {
            let above = going_on.iter().map(|it| it.as_ref().filter(|(_, last)| row <= *last));
            let mut texts: Vec<_> = above.map(|it| it.map_or("", |it| &it.0).to_owned()).collect();
            budget.spend(texts.iter().map(|text| CELL_BYTES + text.len()).sum())?;
            while let Some((at, text)) = cells.next_if(|(at, _)| at.0 == row) {
                let column = columns.partition_point(|&column| column < at.1);
                // What a merged cell covers is not seen.
                if texts[column].is_empty() {
                    going_on[column] = self.merged.get(&at).map(|&last| (text.clone(), last));
                    texts[column] = text;
                }
            }
            if !self.hidden_rows.contains(&row) {
                let line = (row as usize).saturating_add(1);
                let is_blank = |line: usize| !self.hidden_rows.contains(&(line as u32));
                let is_after_gap =
                    rows.last().is_some_and(|last| (last.line..line - 1).any(is_blank));
                rows.push(Row { line, cells: texts, is_after_gap });
            }
        }
        Ok(Sheet { name: name.to_owned(), rows, uncomputed: self.uncomputed })
    }

    fn drop_hidden_columns(&mut self) {
        self.hidden_columns.sort_unstable();
        self.cells.retain(|&((_, column), _)| !is_hidden(&self.hidden_columns, column));
    }
}

fn is_hidden(runs: &[(u32, u32)], column: u32) -> bool {
    let before = &runs[..runs.partition_point(|&(first, _)| first <= column)];
    before.last().is_some_and(|&(_, last)| column <= last)
}

/// calamine's messages are about its own insides.
fn damaged(_: impl std::error::Error) -> Refusal {
    Refusal::Damaged
}
