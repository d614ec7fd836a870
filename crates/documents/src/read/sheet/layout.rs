//! How people lay a sheet out: a title above a header, a header of two rows, or several tables.

use std::cmp::Reverse;

use hopscotch_data::{Cells, Row, Table, read_table};

use crate::read::header::{is_figure, names_columns};
use crate::read::{ID_NAMES, TEXT_NAMES, TITLE_NAMES};
use crate::{Error, Result};

/// Between two tables, no more rows than this are the second one's title.
const MOST_TITLE_ROWS: usize = 3;
/// How far down a header is looked for below notes.
const MOST_NOTE_ROWS: usize = 12;

/// One table of a sheet.
pub(super) struct Titled {
    /// What stands above it. May be empty.
    pub title: String,
    /// Empty if the first row is data like the rest.
    pub header: Vec<String>,
    pub rows: Vec<Row>,
}

/// The tables of a sheet, from the top.
pub(super) fn tables(name: &str, cells: Cells) -> Result<Vec<Titled>> {
    let Some(Table { header, line, mut above, mut rows }) = find_header(name, cells)? else {
        return Ok(Vec::new());
    };
    if column(&header, TEXT_NAMES).is_some() {
        return Ok(vec![Titled { title: title(&above), header, rows }]);
    }
    rows.insert(0, Row { line, cells: header, is_after_gap: false });
    above.extend(rows.drain(..count_notes(&rows)));
    // For each table: where its title starts, where its rows do, and where its header is.
    let mut starts = vec![(0, 0, 0)];
    for gap in (1..rows.len()).filter(|&at| rows[at].is_after_gap) {
        let &(_, first, header) = starts.last().expect("there is a first table");
        let titles = rows[gap..].iter().take(MOST_TITLE_ROWS);
        let next = gap + titles.take_while(|row| filled(&row.cells) == 1).count();
        if gap <= first || next == rows.len() {
            continue;
        }
        if opens_table(&rows[header], &rows[next..], next > gap) {
            starts.push((gap, next, next));
        } else if next > gap && rows[next].is_after_gap && filled(&rows[header].cells) > 1 {
            // The header was repeated under a new title.
            starts.push((gap, next, header));
        }
    }
    let mut tables = Vec::new();
    for (start, first, header) in starts.into_iter().rev() {
        let repeated = (header != first).then(|| rows[header].clone());
        let own = repeated.into_iter().chain(rows.split_off(first)).collect();
        let titles = rows.split_off(start);
        tables.push(Titled::new(title(if first == 0 { &above } else { &titles }), own));
    }
    tables.reverse();
    Ok(tables)
}

/// How many rows of scattered notes stand right above a header, which is much fuller than they are.
fn count_notes(rows: &[Row]) -> usize {
    let top = rows.iter().take(MOST_NOTE_ROWS).take_while(|row| !row.is_after_gap);
    let fullest = top.enumerate().max_by_key(|&(at, row)| (filled(&row.cells), Reverse(at)));
    let Some((at @ 1.., row)) = fullest else { return 0 };
    let (width, first) = (filled(&row.cells), filled(&rows[0].cells));
    let is_header =
        width >= 2 * first.max(2) || (width > first + 1 && over_figures(&rows[at..]) > 0);
    let is_second_row = two_rows(&rows[at - 1].cells, row).is_some();
    if is_header && names_columns(&row.cells) && !is_second_row { at } else { 0 }
}

/// How many of the first row's cells have a figure below them.
fn over_figures(rows: &[Row]) -> usize {
    let [names, below, ..] = rows else { return 0 };
    let pairs = names.cells.iter().zip(&below.cells);
    pairs.filter(|(name, cell)| !name.is_empty() && is_figure(cell)).count()
}

impl Titled {
    /// From rows of one width, the first of which may be a header.
    fn new(title: String, mut rows: Vec<Row>) -> Self {
        let is_used = |at: usize| rows.iter().any(|row| !row.cells[at].is_empty());
        let used: Vec<bool> = (0..rows[0].cells.len()).map(is_used).collect();
        for row in &mut rows {
            let mut used = used.iter();
            row.cells.retain(|_| used.next() == Some(&true));
        }
        let first = &rows[0].cells;
        let is_known = [ID_NAMES, TEXT_NAMES].iter().any(|names| column(first, names).is_some());
        let mut header = Vec::new();
        if is_known || names_columns(first) {
            header = rows.remove(0).cells;
        }
        if let Some(both) = rows
            .first()
            .and_then(|below| two_rows(&header, below))
            .or_else(|| with_units(&header, &rows))
        {
            header = both;
            rows.remove(0);
        }
        Self { title, header, rows }
    }
}

/// The names of a header whose first row spans groups of columns, which the second row tells apart.
fn two_rows(top: &[String], below: &Row) -> Option<Vec<String>> {
    let below = Some(&below.cells).filter(|_| !below.is_after_gap && !top.is_empty())?;
    let is_grouped = |at: usize| top[at].is_empty() && !below[at - 1].is_empty();
    let has_groups = (2..top.len()).any(|at| is_grouped(at) && !below[at].is_empty());
    // The first column's name takes both rows.
    let has_one_corner = top[0].is_empty() || below[0].is_empty() || top[0] == below[0];
    let mut group = "";
    let name = |at: usize| {
        group = if at > 0 && is_grouped(at) { group } else { &top[at] };
        let own = if below[at] == group { "" } else { &below[at] };
        format!("{group} {own}").trim().to_owned()
    };
    (has_groups && has_one_corner && names_columns(below))
        .then(|| (0..top.len()).map(name).collect())
}

/// The names of a header with the units that stand between it and its figures.
fn with_units(header: &[String], rows: &[Row]) -> Option<Vec<String>> {
    let units = &rows.first()?.cells;
    let are_units =
        units[0].is_empty() && names_columns(units) && over_figures(rows) == filled(units);
    let name = |(name, unit): (&String, &String)| match unit.trim_matches(['-', '(', ')', '[', ']'])
    {
        "" => name.clone(),
        unit => format!("{name} ({unit})"),
    };
    (are_units && !header.is_empty()).then(|| header.iter().zip(units).map(name).collect())
}

/// Whether rows that follow a gap begin with a header of their own.
fn opens_table(header: &Row, rows: &[Row], has_title: bool) -> bool {
    let [Row { cells, .. }, Row { is_after_gap: false, .. }, ..] = rows else { return false };
    let over_figures = over_figures(rows);
    let (width, before) = (filled(cells), filled(&header.cells));
    // One word among figures may be "none" in a row of data.
    let is_likely = over_figures > 1 || (has_title && over_figures > 0) || width > before + 1;
    width > 1 && is_likely && names_columns(cells)
}

fn title(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let cells = row.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty());
        cells.collect::<Vec<_>>().join(" ")
    };
    rows.iter().map(line).collect::<Vec<_>>().join("; ")
}

fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The header is the first row that names a known column, or else the first that fills two cells,
/// since a title above it fills one. A sheet with neither has one column. `None` if it is blank.
fn find_header(name: &str, cells: Cells) -> Result<Option<Table>> {
    let is_named = |cells: &[String]| {
        let has = |names| column(cells, names).is_some();
        has(TEXT_NAMES) || (filled(cells) > 1 && (has(ID_NAMES) || has(TITLE_NAMES)))
    };
    // "Prepared by:" and a name are part of the title.
    let is_wide = |cells: &[String]| {
        let is_label = cells.iter().filter(|it| !it.is_empty()).map(|it| it.ends_with(':'));
        filled(cells) > 1 && !is_label.eq([true, false])
    };
    let find = |is_header: &dyn Fn(&[String]) -> bool| match read_table(name, cells, is_header) {
        Err(Error::File { .. }) => None,
        found => Some(found),
    };
    match (find(&is_named), find(&is_wide)) {
        // A cell of data may happen to read "text" or "title".
        (Some(Ok(named)), Some(Ok(wide)))
            if wide.line < named.line && filled(&wide.header) >= filled(&named.header) =>
        {
            Ok(Some(wide))
        }
        (named, wide) => named.or(wide).or_else(|| find(&|_| true)).transpose(),
    }
}

pub(super) fn column(header: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| header.iter().position(|cell| cell.eq_ignore_ascii_case(name)))
}
