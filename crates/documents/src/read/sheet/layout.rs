//! How people lay a sheet out: a title above a header, a header of two rows, or several tables.

use std::cmp::Reverse;

use hopscotch_data::Row;

use super::parts::{opens_table, sides};
use crate::read::grid::{self, Cell, Origin, SAMPLED_ROWS};
use crate::read::header::{MANY_ROWS, are_names, count_fields, is_blank, is_figure};
use crate::read::{ID_NAMES, TEXT_NAMES, TITLE_NAMES};

/// Between two tables, no more rows than this are the second one's title.
const MOST_TITLE_ROWS: usize = 3;
/// How far down a header is looked for below notes.
const MOST_NOTE_ROWS: usize = 12;
/// And below titles.
const MOST_TOP_ROWS: usize = 50;

/// One table of a sheet.
pub(super) struct Titled {
    /// What stands above it. May be empty.
    pub title: String,
    /// Empty if the first row is data like the rest.
    pub header: Vec<String>,
    pub rows: Vec<Row>,
}

/// The tables in rows of one width, from the left and then from the top. In an export, many rows
/// are taken to have a header.
pub(super) fn tables(rows: Vec<Row>, is_export: bool) -> Vec<Titled> {
    let Some(header) = rows.get(find_header(&rows)) else { return Vec::new() };
    if column(&header.cells, TEXT_NAMES).is_some() {
        let (above, mut rows) = from_header(rows);
        return vec![Titled { title: title(&above), header: rows.remove(0).cells, rows }];
    }
    let stacked = sides(rows).into_iter().flat_map(stack);
    // A wider table above or below may fill the column between two.
    let apart = |(title, rows): (String, _)| {
        sides(rows).into_iter().map(move |rows| Titled::new(title.clone(), rows, is_export))
    };
    stacked.flat_map(apart).collect()
}

/// The rows above the header, and those from it on, in which a repeat of it is only a gap.
fn from_header(mut rows: Vec<Row>) -> (Vec<Row>, Vec<Row>) {
    let above = rows.drain(..find_header(&rows)).collect();
    rows[0].is_after_gap = false;
    let (header, mut is_after_repeat) = (rows[0].clone(), false);
    rows.retain_mut(|row| {
        row.is_after_gap |= is_after_repeat;
        is_after_repeat = row.line != header.line && row.cells == header.cells;
        !is_after_repeat
    });
    (above, rows)
}

/// The tables that stand one above another, with their titles.
fn stack(rows: Vec<Row>) -> Vec<(String, Vec<Row>)> {
    let (mut above, mut rows) = from_header(rows);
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
        if opens_table(&rows[header..gap], &rows[next..], next > gap) {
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
        tables.push((title(if first == 0 { &above } else { &titles }), own));
    }
    tables.reverse();
    tables
}

/// How many rows of scattered notes stand right above a header, which is much fuller than they are.
fn count_notes(rows: &[Row]) -> usize {
    let top = rows.iter().take(MOST_NOTE_ROWS).take_while(|row| !row.is_after_gap);
    let fullest = top.enumerate().max_by_key(|&(at, row)| (filled(&row.cells), Reverse(at)));
    let Some((at @ 1.., row)) = fullest else { return 0 };
    let (width, first) = (filled(&row.cells), filled(&rows[0].cells));
    let is_wider = width > first + usize::from(are_names(&rows[0].cells));
    let is_header = width >= 2 * first.max(2) || (is_wider && over_figures(&rows[at..]) > 0);
    let is_second_row = divides(&rows[at - 1].cells, row);
    if is_header && are_names(&row.cells) && !is_second_row { at } else { 0 }
}

/// How many of the first row's words have a figure below them.
pub(super) fn over_figures(rows: &[Row]) -> usize {
    let [names, below, ..] = rows else { return 0 };
    let pairs = names.cells.iter().zip(&below.cells);
    pairs.filter(|(name, cell)| !is_blank(name) && is_figure(cell)).count()
}

impl Titled {
    /// From rows of one width, the first of which may be a header.
    fn new(title: String, mut rows: Vec<Row>, is_export: bool) -> Self {
        let is_used = |at: usize| rows.iter().any(|row| !row.cells[at].is_empty());
        let used: Vec<bool> = (0..rows[0].cells.len()).map(is_used).collect();
        for row in &mut rows {
            let mut used = used.iter();
            row.cells.retain(|_| used.next() == Some(&true));
        }
        let first = &rows[0].cells;
        let has_ids = first.len() > 2 && column(first, ID_NAMES).is_some();
        let is_long = is_export && rows.len() >= MANY_ROWS && first.len() == 2 && are_names(first);
        let labels = rows.iter().take(MANY_ROWS).skip(1).map(|row| row.cells[0].as_str());
        let is_list = is_long && count_fields(labels) < 3;
        let is_known = has_ids || is_list || column(first, TEXT_NAMES).is_some();
        let cells = |row: &Row| {
            Vec::from_iter(row.cells.iter().map(|it| Cell { text: it.clone(), ..Cell::default() }))
        };
        let mut top = Vec::from_iter(rows.iter().take(SAMPLED_ROWS).map(cells));
        top[0].iter_mut().for_each(|cell| cell.is_marked = is_known);
        if rows.get(1).is_some_and(|below| divides(first, below)) {
            // Merged cells are saved as blanks.
            for at in (1..first.len()).filter(|&at| is_spanned(first, &rows[1].cells, at)) {
                top[0][at] = Cell { origin: Origin::Left, ..top[0][at - 1].clone() };
            }
            top[1][0].origin = Origin::Above;
        }
        let (count, header) = grid::header(&Vec::from_iter(top.iter().map(Vec::as_slice)));
        rows.drain(..count);
        Self { title, header, rows }
    }
}

/// Whether a header's names span groups of columns, which the row below tells apart.
fn divides(top: &[String], Row { cells: below, is_after_gap, .. }: &Row) -> bool {
    let has_groups = (2..top.len()).any(|at| is_spanned(top, below, at) && !below[at].is_empty());
    // The first column's name takes both rows.
    let has_one_corner = top[0].is_empty() || below[0].is_empty() || top[0] == below[0];
    !is_after_gap && has_groups && has_one_corner && are_names(below)
}

fn is_spanned(top: &[String], below: &[String], at: usize) -> bool {
    top[at].is_empty() && !below[at - 1].is_empty()
}

fn title(rows: &[Row]) -> String {
    let line = |row: &Row| {
        let cells = row.cells.iter().map(String::as_str).filter(|cell| !cell.is_empty());
        cells.collect::<Vec<_>>().join(" ")
    };
    rows.iter().map(line).collect::<Vec<_>>().join("; ")
}

pub(super) fn filled(cells: &[String]) -> usize {
    cells.iter().filter(|cell| !cell.is_empty()).count()
}

/// The header is the first row that names a known column, or else the first that fills two cells,
/// since a title above it fills one. A sheet with neither has one column.
pub(super) fn find_header(rows: &[Row]) -> usize {
    let is_named = |cells: &[String]| {
        let has = |names| column(cells, names).is_some();
        has(TEXT_NAMES) || (filled(cells) > 1 && (has(ID_NAMES) || has(TITLE_NAMES)))
    };
    // "Prepared by:" and a name are part of the title.
    let is_wide = |cells: &[String]| {
        let is_label = cells.iter().filter(|it| !it.is_empty()).map(|it| it.ends_with(':'));
        filled(cells) > 1 && !is_label.eq([true, false])
    };
    let top = || rows.iter().take(MOST_TOP_ROWS).map(|row| row.cells.as_slice());
    match (top().position(is_named), top().position(is_wide)) {
        // A cell of data may happen to read "text" or "title".
        (Some(named), Some(wide))
            if wide < named && filled(&rows[wide].cells) >= filled(&rows[named].cells) =>
        {
            wide
        }
        (named, wide) => named.or(wide).unwrap_or_default(),
    }
}

pub(super) fn column(header: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| header.iter().position(|cell| cell.eq_ignore_ascii_case(name)))
}
