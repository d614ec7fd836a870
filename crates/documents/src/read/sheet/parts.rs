//! Where one table of a sheet ends and another begins.

use std::ops::Range;

use hopscotch_data::Row;

use super::layout::{filled, over_figures};
use crate::read::header::{are_alike, are_names, has_digit, is_blank, is_field, is_figure};

/// How many rows on either side of a gap are compared.
const COMPARED_ROWS: usize = 8;

/// The tables that blank columns part. One that only spaces out a table's figures parts nothing.
pub(super) fn sides(mut rows: Vec<Row>) -> Vec<Vec<Row>> {
    let width = rows.first().map_or(0, |row| row.cells.len());
    let cells = |at: usize| rows.iter().map(move |row| &row.cells[at]).filter(|it| !it.is_empty());
    let columns = Vec::from_iter((0..width).filter(|&at| cells(at).next().is_some()));
    let runs = Vec::from_iter(columns.chunk_by(|a, b| a + 1 == *b));
    // A table has labels, or the same header as the first.
    let is_table = |run: &[usize]| {
        let has_labels =
            2 * cells(run[0]).filter(|it| is_figure(it)).count() < cells(run[0]).count() - 1;
        let is_twin = || cells(run[0]).next() == cells(columns[0]).next();
        run.len() > 1 && (has_labels || is_twin())
    };
    let later = runs.iter().skip_while(|run| run.len() < 2).skip(1);
    let starts = Vec::from_iter(later.filter(|run| is_table(run)).map(|run| run[0]));
    if starts.is_empty() {
        return vec![rows];
    }
    let bounds = [&[0], &starts[..], &[width]].concat();
    bounds.windows(2).map(|bounds| take_columns(&mut rows, bounds[0]..bounds[1])).collect()
}

fn take_columns(rows: &mut [Row], columns: Range<usize>) -> Vec<Row> {
    let (mut taken, mut is_after_blank) = (Vec::new(), false);
    for row in rows {
        let cells = Vec::from_iter(row.cells[columns.clone()].iter_mut().map(std::mem::take));
        let is_after_gap = !taken.is_empty() && (row.is_after_gap || is_after_blank);
        is_after_blank = filled(&cells) == 0;
        taken.extend((!is_after_blank).then_some(Row { line: row.line, cells, is_after_gap }));
    }
    taken
}

/// Whether the rows `below` a gap are not more of the table `above` it.
pub(super) fn opens_table(above: &[Row], below: &[Row], has_title: bool) -> bool {
    let (header, cells) = (&above[0].cells, &below[0].cells);
    let body = &above[1..above.len().min(COMPARED_ROWS)];
    let more = below[1..].iter().take(COMPARED_ROWS).take_while(|row| !row.is_after_gap);
    let block = &below[..1 + more.count()];
    let values = |at: usize| body.iter().map(move |row| &row.cells[at]).filter(|it| !is_blank(it));
    let has_words_for_figures = |at: usize| {
        let is_word = |row: &Row| !is_blank(&row.cells[at]) && !has_digit(&row.cells[at]);
        at > 0
            && block.iter().all(is_word)
            && values(at).count() > 0
            && values(at).all(|it| is_figure(it))
    };
    let width = filled(cells);
    if width < 2 || (block.len() < 2 && below.len() > 1) {
        return false;
    }
    if (0..cells.len()).any(has_words_for_figures) {
        return true;
    }
    let goes_on = (0..cells.len()).any(|at| values(at).any(|it| are_alike(it, &cells[at])));
    let is_far = below[0].line > above[above.len() - 1].line + 2 && !has_title;
    let (over_figures, fields) =
        (over_figures(below), cells.iter().filter(|it| is_field(it)).count());
    let is_likely = over_figures > 1
        || (over_figures > 0 && (has_title || width == 2 || fields > 0))
        || width > filled(header) + 1
        || (!goes_on && (is_far || 2 * fields > width || !are_names(header)));
    block.len() > 1 && is_likely && are_names(cells)
}
