//! A table as it is drawn, with merged cells, to one whose rows can each be read alone.

use std::rc::Rc;

use hopscotch_data::Block;
use hopscotch_data::office::{Budget, Result};

use super::header::{are_names, is_figure, names_columns};

/// How many of a table's rows tell whether it has a header.
pub(crate) const SAMPLED_ROWS: usize = 32;
/// A longer row across the table is a note, not the name of a group of rows.
const LONGEST_GROUP_BYTES: usize = 80;
/// Any further rows that are marked as the header are read as data.
const MOST_HEADER_ROWS: usize = 4;

/// A place in a table's grid.
#[derive(Clone, Default)]
pub(crate) struct Cell {
    pub text: String,
    pub origin: Origin,
    /// Whether the file says that it is a header.
    pub is_marked: bool,
    pub is_bold: bool,
    /// Its class or its shading, which may set a header apart.
    pub look: Option<Rc<str>>,
}

/// Which cell fills a place.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Origin {
    #[default]
    Own,
    Left,
    Above,
}

/// Rows whose merged cells have their text in every place that they cover.
#[derive(Default)]
pub(crate) struct Grid(Vec<Vec<Cell>>);

impl Grid {
    pub fn start_row(&mut self) {
        self.0.push(Vec::new());
    }

    /// Fills the last row's next place. Of a cell that is not its own, only the origin counts.
    pub fn push(&mut self, cell: Cell, budget: &mut Budget) -> Result<()> {
        let Some((row, above)) = self.0.split_last_mut() else { return Ok(()) };
        let cover = match cell.origin {
            Origin::Own => {
                row.push(cell);
                return Ok(());
            }
            Origin::Left => row.last(),
            Origin::Above => above.last().and_then(|above| above.get(row.len())),
        };
        let cell = Cell { origin: cell.origin, ..cover.cloned().unwrap_or_default() };
        budget.spend(size_of::<Cell>() + cell.text.len())?;
        row.push(cell);
        Ok(())
    }

    /// The caption, and a row that is one cell across the table, lead in to the rows below them.
    pub fn into_blocks(self, caption: &str, budget: &mut Budget) -> Result<Vec<Block>> {
        let mut rows = self.0;
        rows.retain(|row| row.iter().any(|it| it.origin == Origin::Own && !it.text.is_empty()));
        let width = rows.iter().map(Vec::len).max().unwrap_or_default();
        let is_across = |row: &[Cell]| {
            width > 1 && row.len() == width && row[1..].iter().all(|it| it.origin == Origin::Left)
        };
        let titles = rows.iter().take_while(|row| is_across(row)).count();
        let sample = rows.iter().map(Vec::as_slice).filter(|row| !is_across(row));
        let (count, header) = header(&Vec::from_iter(sample.take(SAMPLED_ROWS)));
        // Above a form, the last of them names only its first group.
        let titles = if count == 0 { titles.saturating_sub(1) } else { titles };
        let title = rows[..titles].iter().map(|row| row[0].text.as_str());
        let title = lead_in([caption].into_iter().chain(title));
        let mut plain = 0..;
        rows.retain(|row| is_across(row) || plain.next() >= Some(count));
        let mut parts = rows[titles..].chunk_by(|a, b| !is_across(a) && !is_across(b)).peekable();
        let (mut blocks, mut group, mut has_rows) = (Vec::new(), "", false);
        while let Some(part) = parts.next() {
            if is_across(&part[0]) {
                group = &part[0][0].text;
                if group.len() > LONGEST_GROUP_BYTES
                    || parts.peek().is_none_or(|it| is_across(&it[0]))
                {
                    blocks.push(Block::Paragraph(std::mem::take(&mut group).to_owned()));
                }
                continue;
            }
            budget.spend(
                header.iter().chain([&title]).map(|it| size_of::<String>() + it.len()).sum(),
            )?;
            let lead_in = Some(lead_in([&title, group])).filter(|it| !it.is_empty());
            let rows = part.iter().map(|row| texts(row, count > 0)).collect();
            blocks.extend(lead_in.map(Block::Paragraph));
            blocks.push(Block::Table { header: header.clone(), rows });
            has_rows = true;
        }
        if !has_rows {
            blocks
                .splice(..0, [Block::Paragraph(title), Block::Table { header, rows: Vec::new() }]);
        }
        Ok(blocks)
    }
}

/// With a colon, it is repeated before each row.
fn lead_in<'a>(titles: impl IntoIterator<Item = &'a str>) -> String {
    let titles = titles.into_iter().map(|it| it.trim_end_matches([':', '.']));
    Vec::from_iter(titles.filter(|it| !it.is_empty()).map(|it| format!("{it}:"))).join(" ")
}

/// A value that spans named columns holds for each of them, but a row's label is said once.
fn texts(row: &[Cell], is_named: bool) -> Vec<String> {
    let label = 1 + row.iter().skip(1).take_while(|it| it.origin == Origin::Left).count();
    let cells = row.iter().enumerate().filter(|(_, it)| is_named || it.origin != Origin::Left);
    cells.map(|(at, it)| if (1..label).contains(&at) { "" } else { &it.text }.to_owned()).collect()
}

/// How many of a table's first rows name its columns, and each column's names from the top down.
pub(crate) fn header(rows: &[&[Cell]]) -> (usize, Vec<String>) {
    let count = header_rows(rows);
    let name = |column: usize| {
        let parts = rows[..count].iter().filter_map(|row| Some(&*row.get(column)?.text));
        let mut parts = Vec::from_iter(parts.filter(|part| !part.is_empty()));
        parts.dedup();
        parts.join(" ")
    };
    let width = rows[..count].iter().map(|row| row.len()).max().unwrap_or_default();
    let mut names: Vec<String> = (0..width).map(name).collect();
    let Some(units) = units(&rows[count..]).filter(|it| it.len() <= width) else {
        return (count, names);
    };
    for (name, unit) in names.iter_mut().zip(units) {
        let unit = unit.trim_matches(['-', '(', ')', '[', ']']);
        name.extend((!unit.is_empty()).then(|| format!(" ({unit})")));
    }
    (count + 1, names)
}

fn header_rows(rows: &[&[Cell]]) -> usize {
    let [first, body @ ..] = rows else { return 0 };
    let all =
        |row: &[Cell], test: fn(&Cell) -> bool| row.iter().all(|it| it.text.is_empty() || test(it));
    let marked = rows.iter().take_while(|row| all(row, |it| it.is_marked)).count();
    let is_bold = |row: &&[Cell]| all(row, |it| it.is_bold);
    let alike = |a: &[Cell], b: &[Cell]| a.iter().zip(b).filter(|(a, b)| a.look == b.look).count();
    let is_apart = matches!(body, [a, b, ..] if alike(first, a) == 0 && alike(a, b) == first.len());
    let stands_out = marked > 0 || is_apart || (is_bold(first) && !body.iter().all(is_bold));
    // As in a form, whose labels are on the left.
    let is_label = |row: &&[Cell]| !row[0].text.is_empty() && (row[0].is_bold || row[0].is_marked);
    let is_sideways = !is_bold(first) && rows.iter().all(is_label);
    // A name that spans columns has their own names below it, beside a corner of both rows.
    let subdivides = |pair: &&[&[Cell]]| {
        let has = |at: usize, origin| pair[at].iter().any(|cell| cell.origin == origin);
        let has_corner = has(1, Origin::Above) || pair[1][0].text.is_empty();
        has(0, Origin::Left) && has_corner
    };
    let levels = 1 + rows.windows(2).take_while(subdivides).count();
    let sample = Vec::from_iter([first].into_iter().chain(&rows[levels..]).map(|row| words(row)));
    if body.is_empty() || !(stands_out || (!is_sideways && names_columns(&sample))) {
        return 0;
    }
    // Some tables are marked throughout.
    let marked = if marked == rows.len() { 1 } else { marked };
    levels.max(marked).min(MOST_HEADER_ROWS).min(body.len())
}

/// The first row, if it only gives the units of the figures below it.
fn units<'a>(body: &[&'a [Cell]]) -> Option<Vec<&'a str>> {
    let [units, below, ..] = body else { return None };
    let is_unit =
        |(unit, cell): (&Cell, &Cell)| matches!(&*unit.text, "" | "-") || is_figure(&cell.text);
    let are_units = units[0].text.is_empty()
        && units.len() <= below.len()
        && units.iter().zip(*below).all(is_unit);
    Some(words(units)).filter(|units| are_units && are_names(units))
}

fn words(row: &[Cell]) -> Vec<&str> {
    row.iter().map(|cell| cell.text.as_str()).collect()
}
