//! A `<table>` as column names and rows.

use std::rc::Rc;

use dom_query::NodeRef;
use hopscotch_data::Block;

use super::dom::{holds, is};
use super::text::{is_block, line};
use crate::{Error, Result};

/// The cells that spans add to a file's tables, each counted as its text and a `String`.
const MOST_SPANNED_BYTES: usize = 32 << 20;
/// A cell with more text than this, in several blocks, is a column of a page.
const LONGEST_CELL: usize = 600;

/// Whether a table holds rows of data, and does not merely lay a page out.
pub fn is_data(table: NodeRef) -> bool {
    if table.attr("role").is_some_and(|role| matches!(&*role, "presentation" | "none")) {
        return false;
    }
    let rows: Vec<Vec<_>> = rows(table).map(|row| cells(row).collect()).collect();
    let all = || rows.iter().flatten().copied();
    if all().any(|cell| is(cell, "th")) && rows.len() > 1 {
        return !all().any(|cell| is(cell, "td") && holds(cell, "h1 h2") && is_long(cell));
    }
    // Word processors mark no header, and may well put several paragraphs in a cell.
    let is_grid = rows.len() > 2 && rows.iter().all(|row| row.len() == rows[0].len());
    let is_page = |cell| holds(cell, "table h1 h2 pre") || (!is_grid && is_long(cell));
    rows.iter().any(|row| row.len() > 1) && !all().any(is_page)
}

fn is_long(cell: NodeRef) -> bool {
    cell.normalized_char_count() > LONGEST_CELL
        && cell.descendants_it().filter(|&it| is_block(it) || is(it, "br")).nth(1).is_some()
}

/// Its own rows, in the order in which they are drawn.
fn rows(table: NodeRef) -> impl Iterator<Item = NodeRef> {
    let groups = move |name| table.children_it(false).filter(move |&it| is(it, name));
    let groups = ["thead", "tbody", "tfoot"].into_iter().flat_map(groups);
    groups.flat_map(|group| group.children_it(false)).filter(|&it| is(it, "tr"))
}

fn cells(row: NodeRef) -> impl Iterator<Item = NodeRef> {
    row.children_it(false).filter(|&it| is(it, "td th"))
}

#[derive(Clone, Default)]
struct Cell {
    text: String,
    is_header: bool,
    is_bold: bool,
    /// The class of what holds its first words. Google Docs sets bold by one.
    class: Rc<str>,
    /// It is the cell to its left, spanning this column too.
    is_repeat: bool,
    rows_left: usize,
}

/// Reads one file's tables.
pub struct Tables<'a> {
    name: &'a str,
    spanned_bytes: usize,
}

impl<'a> Tables<'a> {
    pub fn new(name: &'a str) -> Self {
        Self { name, spanned_bytes: 0 }
    }

    /// A caption, and a row that is one cell across the table, lead in to the rows below them.
    pub fn read(&mut self, table: NodeRef) -> Result<Vec<Block>> {
        let grid = self.grid(table)?;
        let width = grid.iter().map(Vec::len).max().unwrap_or_default();
        let is_label = |row: &[Cell]| {
            width > 1 && row.len() == width && row[1..].iter().all(|cell| cell.is_repeat)
        };
        let (titles, grid) = grid.split_at(grid.iter().take_while(|it| is_label(it)).count());
        let count = header_rows(grid, is_label);
        let (header, body) = (column_names(&grid[..count]), &grid[count..]);
        let captions = table.children_it(false).filter(|&it| is(it, "caption")).map(line);
        let titles = captions.chain(titles.iter().map(|row| row[0].text.clone()));
        let mut blocks: Vec<Block> = titles.map(lead_in).collect();
        for group in body.chunk_by(|above, below| !is_label(above) && !is_label(below)) {
            if is_label(&group[0]) {
                blocks.push(lead_in(group[0][0].text.clone()));
                continue;
            }
            self.spend(header.iter().map(|name| name.len() + size_of::<String>()).sum())?;
            let rows = group.iter().map(|row| texts(row, count > 0)).collect();
            blocks.push(Block::Table { header: header.clone(), rows });
        }
        if body.iter().all(|row| is_label(row)) {
            blocks.push(Block::Table { header, rows: Vec::new() });
        }
        Ok(blocks)
    }

    /// The rows that have words, with each cell in all the places that it spans.
    fn grid(&mut self, table: NodeRef) -> Result<Vec<Vec<Cell>>> {
        let (mut grid, mut group): (Vec<Vec<Cell>>, _) = (Vec::new(), None);
        for node in rows(table) {
            let parent = node.parent().map(|it| it.id);
            let is_same_group = std::mem::replace(&mut group, parent) == parent;
            let above = grid.last().filter(|_| is_same_group).map_or(&[][..], Vec::as_slice);
            let row = self.row(node, above)?;
            grid.push(row);
        }
        grid.retain(|row| row.iter().any(|cell| !cell.text.is_empty()));
        Ok(grid)
    }

    fn row(&mut self, node: NodeRef, above: &[Cell]) -> Result<Vec<Cell>> {
        let spanned = above.iter().rposition(|cell| cell.rows_left > 0).map_or(0, |at| at + 1);
        let is_head = node.parent().is_some_and(|group| is(group, "thead"));
        let (mut own, mut row) = (cells(node), Vec::new());
        loop {
            if let Some(cell) = above.get(row.len()).filter(|cell| cell.rows_left > 0) {
                self.repeat(Cell { rows_left: cell.rows_left - 1, ..cell.clone() }, &mut row)?;
            } else if let Some(node) = own.next() {
                let span = |name| node.attr(name).and_then(|it| it.trim().parse::<usize>().ok());
                let text = line(node);
                let cell = Cell {
                    is_header: is_head || is(node, "th"),
                    is_bold: is_bold(node, &text),
                    class: class_of_words(node).unwrap_or_default(),
                    is_repeat: false,
                    // Zero reaches to the group's end.
                    rows_left: span("rowspan").unwrap_or(1).wrapping_sub(1),
                    text,
                };
                row.push(cell.clone());
                // Browsers stop at 1,000 too.
                for _ in 1..span("colspan").unwrap_or(1).min(1000) {
                    self.repeat(Cell { is_repeat: true, ..cell.clone() }, &mut row)?;
                }
            } else if row.len() < spanned {
                self.repeat(Cell::default(), &mut row)?;
            } else {
                return Ok(row);
            }
        }
    }

    fn repeat(&mut self, cell: Cell, row: &mut Vec<Cell>) -> Result<()> {
        self.spend(cell.text.len() + size_of::<String>())?;
        row.push(cell);
        Ok(())
    }

    fn spend(&mut self, bytes: usize) -> Result<()> {
        self.spanned_bytes += bytes;
        if self.spanned_bytes > MOST_SPANNED_BYTES {
            let excess = "its tables' merged cells repeat more than 32 MiB of text; unmerge them";
            return Err(Error::file(self.name, excess));
        }
        Ok(())
    }
}

fn is_bold(cell: NodeRef, text: &str) -> bool {
    cell.descendants_it().find(|&it| is(it, "b strong")).is_some_and(|it| line(it) == text)
}

fn class_of_words(cell: NodeRef) -> Option<Rc<str>> {
    let words = cell.descendants_it().find(NodeRef::is_nonempty_text)?;
    Some(Rc::from(&*words.parent()?.class()?))
}

/// How many rows name the columns. Where none is marked, the first does if it alone is bold or
/// styled apart, or if it has no figure and stands above a column of them.
fn header_rows(grid: &[Vec<Cell>], is_label: impl Fn(&[Cell]) -> bool) -> usize {
    let all = |row: &[Cell], test: fn(&Cell) -> bool| {
        row.iter().all(|cell| cell.text.is_empty() || test(cell))
    };
    let is_marked = |row: &&Vec<Cell>| all(row, |cell| cell.is_header) && !is_label(row);
    let marked = grid.iter().take_while(is_marked).count();
    let [first, body @ ..] = grid else { return 0 };
    if marked > 0 || body.is_empty() || first.iter().any(|cell| cell.is_header) {
        // Some tables are written in `<th>` throughout.
        return if marked == grid.len() { 1 } else { marked };
    }
    let is_bold = all(first, |cell| cell.is_bold) && !all(&body[0], |cell| cell.is_bold);
    let is_word = |cell: &Cell| !cell.text.contains(char::is_numeric) && !cell.text.ends_with(':');
    let has_figures =
        |column| body.iter().all(|row| row.get(column).is_some_and(|cell: &Cell| !is_word(cell)));
    let names_figures = all(first, is_word) && body.len() > 1 && (1..first.len()).any(has_figures);
    let alike =
        |a: &[Cell], b: &[Cell]| a.iter().zip(b).filter(|(a, b)| a.class == b.class).count();
    let is_apart = matches!(body, [a, b, ..] if alike(first, a) == 0 && alike(a, b) == first.len());
    usize::from(is_bold || is_apart || names_figures)
}

/// Each column's names from the top down, as `2030 Sales`.
fn column_names(rows: &[Vec<Cell>]) -> Vec<String> {
    let mut columns: Vec<Vec<&str>> = Vec::new();
    for row in rows {
        columns.resize(columns.len().max(row.len()), Vec::new());
        for (names, cell) in columns.iter_mut().zip(row) {
            if !cell.text.is_empty() && names.last() != Some(&cell.text.as_str()) {
                names.push(&cell.text);
            }
        }
    }
    columns.iter().map(|names| names.join(" ")).collect()
}

fn texts(row: &[Cell], has_header: bool) -> Vec<String> {
    let cells: Vec<&Cell> = row.iter().filter(|cell| has_header || !cell.is_repeat).collect();
    match cells[..] {
        // A field and its value.
        [name, value] if !has_header && (name.is_header || name.text.ends_with(':')) => {
            vec![format!("{}: {}", name.text.trim_end_matches(':'), value.text)]
        }
        _ => cells.iter().map(|cell| cell.text.clone()).collect(),
    }
}

fn lead_in(mut text: String) -> Block {
    if !text.is_empty() && !text.ends_with([':', '.']) {
        text.push(':');
    }
    Block::Paragraph(text)
}
