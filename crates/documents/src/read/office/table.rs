//! A table whose cells hold blocks: a grid of data, or a way to place text on the page.

use std::rc::Rc;

use hopscotch_data::Block;
use hopscotch_data::office::{Budget, Result};

use super::flow::Flow;
use crate::read::grid::{Cell, Grid, Origin};

/// What a place in the grid takes in memory, besides its text.
const SLOT_BYTES: usize = 200;

/// A place in a table's grid.
pub(super) enum Slot {
    Cell {
        content: Flow,
        is_bold: bool,
        shade: Option<Rc<str>>,
    },
    /// The cell on the left covers it.
    Left,
    /// The cell above does.
    Above,
}

/// A row as it is drawn.
pub(super) struct Row {
    slots: Vec<Slot>,
    /// Whether the file says that it is a header.
    is_header: bool,
}

impl Row {
    pub fn new(is_header: bool) -> Self {
        Self { slots: Vec::new(), is_header }
    }

    pub fn push(&mut self, slot: Slot, budget: &mut Budget) -> Result<()> {
        self.slots.push(slot);
        budget.spend(SLOT_BYTES)
    }

    fn cells(&self) -> impl Iterator<Item = &Flow> {
        self.slots.iter().filter_map(|slot| match slot {
            Slot::Cell { content, .. } => Some(content),
            _ => None,
        })
    }
}

/// The blocks that a table stands for.
pub(super) fn blocks(rows: Vec<Row>, budget: &mut Budget) -> Result<Vec<Block>> {
    if is_layout(&rows) {
        let contents = rows.into_iter().flat_map(|row| row.slots).flat_map(|slot| match slot {
            Slot::Cell { content, .. } => content.into_blocks(),
            _ => Vec::new(),
        });
        return Ok(contents.collect());
    }
    let mut grid = Grid::default();
    for Row { slots, is_header: is_marked } in rows {
        grid.start_row();
        for slot in slots {
            let cell = match slot {
                Slot::Cell { content, is_bold, shade: look } => Cell {
                    text: content.into_text(),
                    origin: Origin::Own,
                    is_marked,
                    is_bold,
                    look,
                },
                Slot::Left => Cell { origin: Origin::Left, ..Cell::default() },
                Slot::Above => Cell { origin: Origin::Above, ..Cell::default() },
            };
            budget.spend(cell.text.len())?;
            grid.push(cell, budget)?;
        }
    }
    grid.into_blocks("", budget)
}

/// Whether it only places text on the page: a box, side-by-side columns, or a frame around sections.
fn is_layout(rows: &[Row]) -> bool {
    let is_marked = rows.first().is_some_and(|row| row.is_header);
    let frames_sections =
        rows.len() <= 2 && rows.iter().flat_map(Row::cells).any(Flow::has_structure);
    let is_one_column = rows.iter().all(|row| row.cells().count() <= 1);
    let is_one_row = rows.len() == 1 && rows[0].cells().any(Flow::is_long);
    !is_marked && (is_one_column || is_one_row || frames_sections)
}
