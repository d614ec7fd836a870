//! A table as it was found on a page, and whether its first row names its columns.

use super::bidi::reads_leftwards;
use super::geometry::share;
use super::row::{LEADER, Row};
use super::wording::{is_name, is_numeric};
use crate::read::grid::SAMPLED_ROWS;
use crate::read::header::names_columns;

#[derive(Clone, Default)]
pub(super) struct Cell {
    /// Its lines, parted by `\n`.
    pub text: String,
    is_bold: bool,
}

impl Cell {
    pub fn new(lines: &[Row]) -> Self {
        let text = lines
            .iter()
            .map(|line| line.text().trim_end_matches(LEADER).to_owned())
            .collect::<Vec<_>>()
            .join("\n");
        Self { text, is_bold: !lines.is_empty() && lines.iter().all(Row::is_bold) }
    }
}

#[derive(Clone, Default)]
pub(super) struct Table {
    /// Each has a cell for each column.
    pub rows: Vec<Vec<Cell>>,
    /// The left and right of each.
    pub columns: Vec<(f32, f32)>,
    /// Whether a rule runs under its first row.
    pub is_ruled: bool,
}

impl Table {
    pub fn new(mut rows: Vec<Vec<Cell>>, columns: Vec<(f32, f32)>, is_ruled: bool) -> Self {
        if reads_leftwards(rows.iter().flatten().map(|cell| cell.text.as_str())) {
            rows.iter_mut().for_each(|row| row.reverse());
        }
        Self { rows, columns, is_ruled }
    }

    /// Whether its columns are those of `earlier`. Facing pages may have other margins.
    pub fn lines_up_with(&self, earlier: &Self) -> bool {
        let pairs = || self.columns.iter().zip(&earlier.columns);
        let shift = pairs().next().map_or(0.0, |(own, other)| own.0 - other.0);
        let overlap =
            |by: f32| pairs().all(|(own, other)| own.0 - by < other.1 && other.0 < own.1 - by);
        self.columns.len() == earlier.columns.len() && (overlap(0.0) || overlap(shift))
    }

    /// Takes off a title: a first row with only one cell, above a row of several.
    pub fn take_title(&mut self) -> Option<String> {
        let [first, second, _, ..] = &self.rows[..] else { return None };
        let is_title =
            filled(first).count() == 1 && filled(second).count() > 1 && !first[0].text.is_empty();
        is_title.then(|| self.rows.remove(0).swap_remove(0).text)
    }

    /// Puts the name of a group of rows, which has a bold row to itself, before each row's own.
    pub fn fold_groups(&mut self) {
        let is_group = |row: &Vec<Cell>| {
            row.len() > 2 && row[0].is_bold && row[0].text.len() < 100 && filled(row).count() == 1
        };
        let mut group = String::new();
        for row in &mut self.rows {
            if is_group(row) || row[0].is_bold {
                group = if is_group(row) { format!("{},\n", row[0].text) } else { String::new() };
            } else if !row[0].text.is_empty() {
                row[0].text.insert_str(0, &group);
            }
        }
        let mut next = self
            .rows
            .iter()
            .skip(1)
            .map(|row| !row[0].is_bold && !row[0].text.is_empty())
            .collect::<Vec<_>>()
            .into_iter();
        self.rows.retain(|row| !(next.next() == Some(true) && is_group(row)));
    }

    /// Whether the first row is bold and the rest are not.
    pub fn has_bold_header(&self) -> bool {
        let is_bold = |row: &Vec<Cell>| filled(row).count() > 1 && filled(row).all(|it| it.is_bold);
        self.rows.first().is_some_and(is_bold) && share(self.rows[1..].iter().map(is_bold)) < 0.5
    }

    /// Whether it is labels and their values.
    fn is_form(&self) -> bool {
        let [label, value] = &self.rows[0][..] else { return false };
        let rows = self.rows.iter().take(SAMPLED_ROWS);
        let texts: Vec<Vec<&str>> =
            rows.map(|row| row.iter().map(|it| &*it.text).collect()).collect();
        label.is_bold && !value.is_bold || !names_columns(&texts)
    }

    /// Takes off the last rows if they are totals, whose labels lie in a column of figures.
    pub fn take_totals(&mut self) -> Vec<String> {
        let (Some(item), width @ 3..) = (self.rows.get(1), self.columns.len()) else {
            return Vec::new();
        };
        let total = |row: &Vec<Cell>| {
            let at = row[..width - 1].iter().rposition(|cell| !cell.text.is_empty())?;
            let (label, sum) = (&row[at].text, &row[width - 1].text);
            let is_alone = filled(&row[..at]).all(|cell| cell.text == *label);
            (is_alone && !is_numeric(label) && is_numeric(sum) && is_numeric(&item[at].text))
                .then(|| format!("{label}\n{sum}"))
        };
        let mut totals: Vec<String> = self.rows.iter().rev().map_while(total).collect();
        self.rows.truncate(self.rows.len() - totals.len());
        totals.reverse();
        totals
    }

    /// How many rows name the columns. A second does if it divides a name above it.
    pub fn header_rows(&self) -> usize {
        let [first, body @ ..] = &self.rows[..] else { return 0 };
        let are_names = |row: &[Cell]| {
            row[1..].iter().all(|it| !it.text.is_empty()) && row.iter().all(|it| is_name(&it.text))
        };
        let has_numbers = |column: usize| {
            let cells = body.iter().map(|row| &row[column].text).filter(|text| !text.is_empty());
            share(cells.map(|text| is_numeric(text))) >= 0.75
        };
        let is_wide = first.len() > 2;
        let is_capital = |cell: &Cell| {
            cell.text.chars().next().is_none_or(|c| c.is_alphanumeric() && !c.is_lowercase())
        };
        let stands_out = (0..first.len()).any(has_numbers)
            || is_wide && (self.is_ruled || first.iter().all(is_capital));
        let is_label = first[0].text.ends_with(':') || self.is_form();
        if !(self.has_bold_header()
            || are_names(first) && stands_out && !is_label && !body.is_empty())
        {
            return 0;
        }
        let is_divided =
            first.windows(2).any(|pair| !pair[0].text.is_empty() && pair[0].text == pair[1].text);
        1 + usize::from(is_divided && body.len() > 1 && are_names(&body[0]))
    }
}

fn filled(row: &[Cell]) -> impl Iterator<Item = &Cell> {
    row.iter().filter(|cell| !cell.text.is_empty())
}
