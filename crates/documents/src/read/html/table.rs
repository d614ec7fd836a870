//! A `<table>` as column names and rows.

use std::rc::Rc;

use dom_query::NodeRef;
use hopscotch_data::Block;
use hopscotch_data::office::{self, Budget};

use super::dom::{holds, is};
use super::text::{is_block, line};
use crate::read::grid::{Cell, Grid, Origin};
use crate::{Error, Result};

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

/// Reads one file's tables.
pub struct Tables<'a> {
    name: &'a str,
    /// For the cells that spans add.
    budget: Budget,
}

impl<'a> Tables<'a> {
    pub fn new(name: &'a str) -> Self {
        Self { name, budget: Budget::for_file(&[]) }
    }

    pub fn read(&mut self, table: NodeRef) -> Result<Vec<Block>> {
        let captions = table.children_it(false).filter(|&it| is(it, "caption")).map(line);
        let caption = Vec::from_iter(captions).join(" ");
        let blocks = self.grid(table).and_then(|it| it.into_blocks(&caption, &mut self.budget));
        let excess = "its tables' merged cells repeat more than 32 MiB of text; unmerge them";
        blocks.map_err(|_| Error::file(self.name, excess))
    }

    fn grid(&mut self, table: NodeRef) -> office::Result<Grid> {
        let (mut grid, mut group, mut spans) = (Grid::default(), None, Vec::new());
        for node in rows(table) {
            let parent = node.parent().map(|it| it.id);
            if std::mem::replace(&mut group, parent) != parent {
                spans.clear();
            }
            spans = self.row(node, &spans, &mut grid)?;
        }
        Ok(grid)
    }

    /// Takes and gives, for each column, how many more rows its cell covers.
    fn row(
        &mut self,
        node: NodeRef,
        above: &[usize],
        grid: &mut Grid,
    ) -> office::Result<Vec<usize>> {
        let spanned = above.iter().rposition(|&left| left > 0).map_or(0, |at| at + 1);
        let is_head = node.parent().is_some_and(|group| is(group, "thead"));
        let covered = |origin| Cell { origin, ..Cell::default() };
        let (mut own, mut spans) = (cells(node), Vec::new());
        grid.start_row();
        loop {
            if let Some(left) = above.get(spans.len()).filter(|&&left| left > 0) {
                grid.push(covered(Origin::Above), &mut self.budget)?;
                spans.push(left - 1);
            } else if let Some(node) = own.next() {
                let span = |name| node.attr(name).and_then(|it| it.trim().parse::<usize>().ok());
                let (text, is_marked) = (line(node), is_head || is(node, "th"));
                let (is_bold, look) = (is_bold(node, &text), class_of_words(node));
                grid.push(
                    Cell { text, origin: Origin::Own, is_marked, is_bold, look },
                    &mut self.budget,
                )?;
                // Browsers stop at 1,000 too.
                let columns = span("colspan").unwrap_or(1).clamp(1, 1000);
                (1..columns)
                    .try_for_each(|_| grid.push(covered(Origin::Left), &mut self.budget))?;
                // Zero reaches to the group's end.
                spans.resize(spans.len() + columns, span("rowspan").unwrap_or(1).wrapping_sub(1));
            } else if spans.len() < spanned {
                self.budget.spend(size_of::<Cell>())?;
                grid.push(Cell::default(), &mut self.budget)?;
                spans.push(0);
            } else {
                return Ok(spans);
            }
        }
    }
}

fn is_bold(cell: NodeRef, text: &str) -> bool {
    cell.descendants_it().find(|&it| is(it, "b strong")).is_some_and(|it| line(it) == text)
}

/// Google Docs sets bold by a class.
fn class_of_words(cell: NodeRef) -> Option<Rc<str>> {
    let words = cell.descendants_it().find(NodeRef::is_nonempty_text)?;
    Some(Rc::from(&*words.parent()?.class()?))
}
