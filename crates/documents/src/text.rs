//! A whole file as one text, for a question about that file alone.

use hopscotch_data::{Block, Item, Record, collapsed, decode_text};

use crate::{Document, Format, Result};

/// The `program` method reads no wider table, so no row is filled out beyond this.
const MOST_FILLED: usize = 257;

/// A file's text. A table has a line a row and ` | ` between cells, unless the file was text already.
#[derive(Debug, Default)]
pub struct Text {
    /// Empty if the file has none.
    pub text: String,
    /// As a [`Document`]'s.
    pub warnings: Vec<String>,
}

pub(crate) fn as_written(_: Format, name: &str, bytes: &[u8]) -> Result<Text> {
    Ok(Text { text: decode_text(name, bytes)?.into_owned(), warnings: Vec::new() })
}

pub(crate) fn of_blocks(format: Format, name: &str, bytes: &[u8]) -> Result<Text> {
    format.read(name, bytes).map(Text::from)
}

pub(crate) fn of_sheets(_: Format, name: &str, bytes: &[u8]) -> Result<Text> {
    crate::read::sheet::read_as_tables(name, bytes).map(Text::from)
}

impl From<Document> for Text {
    fn from(Document { blocks, warnings, .. }: Document) -> Self {
        let blocks = blocks.iter().map(lines).filter(|text| !text.trim().is_empty());
        Self { text: blocks.collect::<Vec<_>>().join("\n\n"), warnings }
    }
}

fn lines(block: &Block) -> String {
    match block {
        Block::Heading { text, .. } | Block::Paragraph(text) => collapsed(text),
        Block::List(items) => {
            let line = |Item { label, text, .. }: &Item| {
                format!("{} {}", if label.is_empty() { "-" } else { label }, collapsed(text))
            };
            items.iter().map(line).collect::<Vec<_>>().join("\n")
        }
        Block::Table { header, rows } => table(header, rows),
        Block::Place(_) => String::new(),
        Block::Record(Record { title, text, .. }) => format!("{title}\n{text}").trim().to_owned(),
    }
}

/// A short row is filled out, since only rows of one width are taken for a table.
fn table(header: &[String], rows: &[Vec<String>]) -> String {
    let line = |row: &[String]| {
        let mut cells: Vec<_> = row.iter().map(|cell| collapsed(cell).replace('|', "/")).collect();
        cells.resize(cells.len().max(header.len().min(MOST_FILLED)), String::new());
        cells.join(" | ")
    };
    let rows = [header].into_iter().chain(rows.iter().map(Vec::as_slice));
    let filled = rows.filter(|row| row.iter().any(|cell| !cell.trim().is_empty()));
    filled.map(line).collect::<Vec<_>>().join("\n")
}
