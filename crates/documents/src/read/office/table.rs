//! A table as it is drawn, with merged cells, to one whose rows can each be read alone.

use hopscotch_data::Block;
use hopscotch_data::office::{Budget, Result};

use super::flow::Flow;
use crate::read::header::names_columns;

/// What a place in the grid takes in memory, besides its text.
const SLOT_BYTES: usize = 100;
/// A longer row across the table is a note, not the name of a group of rows.
const LONGEST_GROUP_BYTES: usize = 80;
/// Any further rows that are marked as the header are read as data.
const MOST_HEADER_ROWS: usize = 4;

/// A place in a table's grid.
pub(super) enum Slot {
    Cell {
        content: Flow,
        is_bold: bool,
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

/// A row whose merged cells have their text in every place that they cover.
struct Line {
    texts: Vec<String>,
    is_left: Vec<bool>,
    is_bold: Vec<bool>,
    /// Whether a cell of the row above goes on in it.
    goes_on: bool,
    is_header: bool,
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
    let mut lines = lines(rows, budget)?;
    let titles = lines.iter().take_while(|line| line.is_across()).count();
    let titles = lines.drain(..titles).map(|mut line| line.texts.swap_remove(0));
    let (title, mut blocks) = (titles.collect::<Vec<_>>().join("; "), Vec::new());
    let header = column_names(&lines.drain(..header_rows(&lines)).collect::<Vec<_>>());
    let (mut rows, mut group, mut lines) =
        (Vec::new(), String::new(), lines.into_iter().peekable());
    while let Some(mut line) = lines.next() {
        if !line.is_across() {
            rows.push(line.into_cells(&group, header.is_empty()));
            continue;
        }
        group = line.texts.swap_remove(0);
        if group.len() > LONGEST_GROUP_BYTES || lines.peek().is_none_or(Line::is_across) {
            blocks.push(Block::Paragraph(std::mem::take(&mut group)));
        }
    }
    // With a colon it is the lead-in of each row.
    let lead_in = (!title.is_empty()).then(|| format!("{}:", title.trim_end_matches([':', '.'])));
    let table = Block::Table { header, rows };
    Ok(lead_in.map(Block::Paragraph).into_iter().chain([table]).chain(blocks).collect())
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

fn lines(rows: Vec<Row>, budget: &mut Budget) -> Result<Vec<Line>> {
    let mut lines: Vec<Line> = Vec::new();
    for Row { slots, is_header } in rows {
        let is_left = slots.iter().map(|slot| matches!(slot, Slot::Left)).collect();
        let is_bold =
            slots.iter().map(|it| matches!(it, Slot::Cell { is_bold: true, .. })).collect();
        let goes_on = slots.iter().any(|slot| matches!(slot, Slot::Above));
        let (mut texts, mut has_own_text) = (Vec::<String>::new(), false);
        for slot in slots {
            let above = lines.last().and_then(|line| line.texts.get(texts.len()));
            let is_own = matches!(slot, Slot::Cell { .. });
            let text = match slot {
                Slot::Cell { content, .. } => content.into_text(),
                Slot::Left => texts.last().cloned().unwrap_or_default(),
                Slot::Above => above.cloned().unwrap_or_default(),
            };
            budget.spend(text.len())?;
            has_own_text |= is_own && !text.is_empty();
            texts.push(text);
        }
        if has_own_text {
            lines.push(Line { texts, is_left, is_bold, goes_on, is_header });
        }
    }
    Ok(lines)
}

impl Line {
    /// Whether it is one cell across the table.
    fn is_across(&self) -> bool {
        self.texts.len() > 1 && self.is_left[1..].iter().all(|&is_left| is_left)
    }

    /// A value that spans columns holds for each of them, but a row's label is said once.
    fn into_cells(mut self, group: &str, is_unnamed: bool) -> Vec<String> {
        let mut is_label = true;
        for (text, is_left) in self.texts.iter_mut().zip(self.is_left).skip(1) {
            is_label &= is_left;
            if is_left && (is_label || is_unnamed) {
                text.clear();
            }
        }
        if !group.is_empty() {
            self.texts[0] = format!("{}: {}", group.trim_end_matches(':'), self.texts[0]);
        }
        self.texts
    }
}

/// How many of the first rows name the columns.
fn header_rows(lines: &[Line]) -> usize {
    let [first, rest @ ..] = lines else { return 0 };
    let marked = lines.iter().take_while(|line| line.is_header).count();
    let is_bold = |line: &Line| {
        let own = line.texts.iter().zip(&line.is_left).map(|(it, left)| !it.is_empty() && !left);
        own.zip(&line.is_bold).all(|(is_own, &is_bold)| !is_own || is_bold)
    };
    let stands_out = is_bold(first) && !rest.iter().all(is_bold);
    // As in a form, whose labels are on the left.
    let is_sideways =
        !is_bold(first) && !first.texts[0].is_empty() && lines.iter().all(|it| it.is_bold[0]);
    let has_header = marked > 0 || stands_out || (!is_sideways && names_columns(&first.texts));
    if rest.is_empty() || !has_header {
        return 0;
    }
    // A name that spans columns has their own names below it, beside a corner of both rows.
    let subdivides = |pair: &[Line]| {
        let has_corner = pair[1].goes_on || pair[1].texts[0].is_empty();
        has_corner && pair[0].is_left.contains(&true)
    };
    let rows = 1 + lines.windows(2).take_while(|pair| subdivides(pair)).count();
    let marked = if marked == lines.len() { 1 } else { marked };
    rows.max(marked).min(MOST_HEADER_ROWS).min(rest.len())
}

fn column_names(header: &[Line]) -> Vec<String> {
    let name = |column: usize| {
        let mut parts: Vec<&str> =
            header.iter().filter_map(|it| Some(&**it.texts.get(column)?)).collect();
        parts.dedup();
        parts.join(" ").trim().to_owned()
    };
    (0..header.iter().map(|line| line.texts.len()).max().unwrap_or(0)).map(name).collect()
}
