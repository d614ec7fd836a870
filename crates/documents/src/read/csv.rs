//! CSV and TSV: a passage a row.

use hopscotch_data::{Block, Passage, Record, Row, Table, decode_text, read_table};

use super::{ID_NAMES, SOURCE_NAMES, TEXT_NAMES, TITLE_NAMES};
use crate::document::stem;
use crate::{Document, Result};

pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    let (stem, text) = (stem(name), &decode_text(name, bytes)?);
    if text.trim().is_empty() {
        return Ok(Document::default());
    }
    let Table { header, rows, .. } = find_header(name, text)?;
    let [id, title, body, source] =
        [ID_NAMES, TITLE_NAMES, TEXT_NAMES, SOURCE_NAMES].map(|names| column(&header, names));
    let mut pieces = Vec::new();
    for Row { line, cells } in rows {
        let cell = |column: Option<usize>| Some(cells[column?].clone()).filter(|c| !c.is_empty());
        let (title, text) = match body {
            Some(body) if title.is_none() && header[body].eq_ignore_ascii_case("contents") => {
                let Passage { title, text, .. } = Passage::from_contents("", &cells[body]);
                (Some(title).filter(|title| !title.is_empty()), text)
            }
            Some(body) => (cell(title), cells[body].clone()),
            None => (cell(title), labelled(&header, &cells, [id, title])),
        };
        if title.is_some() || !text.is_empty() {
            let title = title.unwrap_or_else(|| stem.to_owned());
            let piece = Record { line, id: cell(id), title, text, source: cell(source) };
            pieces.push(Block::Record(piece));
        }
    }
    let mut document = Document::from(pieces);
    let unread = header.iter().enumerate().filter(|&(at, column)| {
        body.is_some() && !column.is_empty() && ![id, title, body, source].contains(&Some(at))
    });
    let unread: Vec<&str> = unread.map(|(_, column)| column.as_str()).collect();
    if !unread.is_empty() {
        let unread = unread.join(", ");
        let warning = format!("{name} has a column of text, so these are not indexed: {unread}");
        document.warnings.push(warning);
    }
    Ok(document)
}

/// The header is the first row that names a known column, or else the first that fills two cells,
/// since a title above it fills one. A file with neither has one column.
fn find_header(name: &str, text: &str) -> Result<Table> {
    let filled = |cells: &[String]| cells.iter().filter(|cell| !cell.is_empty()).count();
    let is_named = |cells: &[String]| {
        let has = |names| column(cells, names).is_some();
        has(TEXT_NAMES) || (filled(cells) > 1 && (has(ID_NAMES) || has(TITLE_NAMES)))
    };
    let find = |is_header: &dyn Fn(&[String]) -> bool| match read_table(name, text, is_header) {
        Err(hopscotch_data::Error::File { .. }) => None,
        found => Some(found),
    };
    match (find(&is_named), find(&|cells| filled(cells) > 1)) {
        // A cell of data may happen to read "text" or "title".
        (Some(Ok(named)), Some(Ok(wide)))
            if wide.line < named.line && filled(&wide.header) >= filled(&named.header) =>
        {
            Ok(wide)
        }
        (named, wide) => named.or(wide).unwrap_or_else(|| read_table(name, text, |_| true)),
    }
}

fn column(header: &[String], names: &[&str]) -> Option<usize> {
    names.iter().find_map(|name| header.iter().position(|cell| cell.eq_ignore_ascii_case(name)))
}

/// A row with no column of text, as `column: cell; column: cell`.
fn labelled(header: &[String], cells: &[String], left_out: [Option<usize>; 2]) -> String {
    let pairs = header.iter().zip(cells).enumerate();
    let pairs = pairs.filter(|(at, (_, cell))| !cell.is_empty() && !left_out.contains(&Some(*at)));
    let label = |(_, (name, cell)): (_, (&String, &String))| match name.as_str() {
        "" => cell.clone(),
        _ => format!("{name}: {cell}"),
    };
    pairs.map(label).collect::<Vec<_>>().join("; ")
}
