//! The rows of a text, which may differ in length.

use hopscotch_data::office::Budget;
use hopscotch_data::{Cells, Row, read_rows, read_table};

use super::layout::{column, find_header, over_figures};
use crate::read::TEXT_NAMES;
use crate::read::header::{are_names, is_field};
use crate::{Error, Result};

/// The rows that fit their headers, all of one width, and those that have too many cells.
pub(super) fn rows(name: &str, text: &str) -> Result<(Vec<Row>, Vec<Row>)> {
    let is_corpus = |cells: &[String]| column(cells, TEXT_NAMES).is_some();
    let mut rows = read_rows(name, text, is_corpus)?;
    if let Some(header) = rows.get(find_header(&rows)).filter(|row| is_corpus(&row.cells)) {
        // A corpus with a text that is cut at a comma is refused.
        let long = Vec::from_iter(
            rows.iter()
                .filter(|row| row.line > header.line && extent(row) > header.cells.len())
                .take(1)
                .cloned(),
        );
        read_table(name, Cells::Rows(&[vec![header.clone()], long].concat()), |_| true)?;
    }
    let (mut width, mut fits) = (0, Vec::new());
    for (at, row) in rows.iter().enumerate() {
        if width < 2 || (extent(row) > width && heads_wider_table(&rows[at..], width)) {
            width = width.max(row.cells.len());
        }
        fits.push(extent(row) <= width);
    }
    let mut fits = fits.into_iter();
    let long = rows.extract_if(.., |_| fits.next() == Some(false)).collect();
    let missing =
        rows.iter().map(|row| width.saturating_sub(row.cells.len())).fold(0, usize::saturating_add);
    let excess =
        "most of its rows are far shorter than its header; remove the columns that are empty";
    let spent =
        Budget::for_file(text.as_bytes()).spend(missing.saturating_mul(size_of::<String>()));
    spent.map_err(|_| Error::file(name, excess))?;
    rows.iter_mut().for_each(|row| row.cells.resize(width, String::new()));
    Ok((rows, long))
}

/// As below the few details that a bank's statement opens with.
fn heads_wider_table(rows: &[Row], width: usize) -> bool {
    let first = &rows[0];
    let is_likely = first.is_after_gap
        || over_figures(rows) > 0
        || first.cells.iter().filter(|it| is_field(it)).count() > 1;
    is_likely && are_names(&first.cells) && rows.get(1).is_some_and(|next| next.cells.len() > width)
}

/// Its length without the empty cells at its end.
fn extent(row: &Row) -> usize {
    row.cells.iter().rposition(|cell| !cell.is_empty()).map_or(0, |at| at + 1)
}
