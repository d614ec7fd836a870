//! CSV, TSV and workbooks: a passage a row.

mod csv;
mod layout;
mod parts;

use hopscotch_data::{
    Block, Passage, Place, Record, Row, Sheet, decode_text, labelled_row, read_workbook,
    without_fence,
};

use super::{ID_NAMES, SOURCE_NAMES, TEXT_NAMES, TITLE_NAMES};
use crate::document::stem;
use crate::{Document, Result};
use layout::{Titled, column};

/// The levels of a sheet's name and of a title above a header. Level 1 would title the file.
const SHEET_LEVEL: u8 = 2;
const TITLE_LEVEL: u8 = 3;
/// What is longer than this above a header is a text of its own, and is not repeated in each record.
const LONGEST_TITLE_BYTES: usize = 400;

/// Makes blocks of a table, given the title of the rows that have none of their own.
type Reading = fn(Titled, &str) -> Vec<Block>;

pub(crate) fn read_csv(name: &str, bytes: &[u8]) -> Result<Document> {
    let text = decode_text(name, bytes)?;
    let (rows, long) = csv::rows(name, without_fence(&text))?;
    let tables = layout::tables(rows, true).into_iter();
    let mut document =
        Document::from(Vec::from_iter(tables.flat_map(|it| records_or_table(it, &stem(name)))));
    if let Some(Row { line, .. }) = long.first() {
        let others =
            if long.len() > 1 { format!(" (the first of {})", long.len()) } else { String::new() };
        document.warnings.push(format!(
            "{name}, line {line}: this row{others} has more cells than the header, so it is read \
             without column names; put a cell that holds a comma or semicolon in double quotes"
        ));
        document.blocks.extend(plain_table(Titled {
            title: String::new(),
            header: Vec::new(),
            rows: long,
        }));
    }
    Ok(document)
}

pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    workbook(name, bytes, records_or_table)
}

/// A workbook whose rows all stay rows, whatever their columns are called.
pub(crate) fn read_as_tables(name: &str, bytes: &[u8]) -> Result<Document> {
    workbook(name, bytes, |table, _| plain_table(table))
}

fn workbook(name: &str, bytes: &[u8], reading: Reading) -> Result<Document> {
    let (sheets, mut document) = (read_workbook(name, bytes)?, Document::default());
    let is_alone = sheets.iter().filter(|sheet| !sheet.rows.is_empty()).count() == 1;
    for Sheet { name: tab, rows, uncomputed } in sheets {
        let place = Place::Sheet(tab.clone());
        if uncomputed > 0 {
            document.warnings.push(format!(
                "{}: {uncomputed} of its formulas had no value saved; open it in a \
                 spreadsheet program and save it again",
                place.in_file(name)
            ));
        }
        if rows.is_empty() {
            continue;
        }
        let tables = layout::tables(rows, false);
        let is_news = !is_unnamed(&tab, is_alone) && !tab.eq_ignore_ascii_case(&stem(name));
        let text = if is_news { tab } else { String::new() };
        let title = joined([&stem(name), &text]);
        document.blocks.extend([Block::Place(place), Block::Heading { level: SHEET_LEVEL, text }]);
        document.blocks.extend(tables.into_iter().flat_map(|table| reading(table, &title)));
    }
    Ok(document)
}

/// "Sheet", "Sheet2", or a lone sheet's name in any language's form of "Sheet1".
fn is_unnamed(tab: &str, is_alone: bool) -> bool {
    let is_word = |word: &str| word.chars().count() > 3 && word.chars().all(char::is_alphabetic);
    tab.trim_end_matches(|c: char| c.is_ascii_digit()) == "Sheet"
        || (is_alone && tab.strip_suffix('1').is_some_and(is_word))
}

fn joined(titles: [&str; 2]) -> String {
    titles.into_iter().filter(|title| !title.is_empty()).collect::<Vec<_>>().join(": ")
}

fn plain_table(Titled { title, header, rows }: Titled) -> Vec<Block> {
    let rows = rows.into_iter().map(|row| row.cells).collect();
    vec![Block::Heading { level: TITLE_LEVEL, text: title }, Block::Table { header, rows }]
}

/// Records, if a column is known to hold their ids, titles, texts or sources.
fn records_or_table(table: Titled, untitled: &str) -> Vec<Block> {
    let known = [ID_NAMES, TITLE_NAMES, TEXT_NAMES, SOURCE_NAMES];
    let [id, title, body, source] = known.map(|names| column(&table.header, names));
    if id.or(title).or(body).or(source).is_none() {
        return plain_table(table);
    }
    let is_long = table.title.len() > LONGEST_TITLE_BYTES;
    let untitled = joined([untitled, if is_long { "" } else { &table.title }]);
    let notes = is_long.then_some(Block::Paragraph(table.title));
    let header = &table.header;
    // Beside a text, an id and a source only say where it is from. So do pandas's row numbers.
    let row_numbers = header[0].is_empty().then_some(0);
    let unlabelled = body.map_or(vec![title], |_| vec![id, title, body, source, row_numbers]);
    let has_title_line =
        title.is_none() && body.is_some_and(|at| header[at].eq_ignore_ascii_case("contents"));
    let record = |Row { line, cells, .. }| {
        let cell = |column: Option<usize>| Some(cells[column?].clone()).filter(|it| !it.is_empty());
        let Passage { title, mut text, .. } = match cell(body).unwrap_or_default() {
            contents if has_title_line => Passage::from_contents("", &contents),
            text => Passage::new("", cell(title).unwrap_or_default(), text),
        };
        let others = (0..cells.len()).filter(|&at| !unlabelled.contains(&Some(at)));
        let others = labelled_row(others.map(|at| (header[at].as_str(), cells[at].as_str())));
        text.extend([if text.is_empty() || others.is_empty() { "" } else { "\n" }, &others]);
        let is_blank = title.is_empty() && text.is_empty();
        let title = if title.is_empty() { untitled.clone() } else { title };
        let record = Record { line, id: cell(id), title, text, source: cell(source) };
        (!is_blank).then_some(Block::Record(record))
    };
    notes.into_iter().chain(table.rows.into_iter().filter_map(record)).collect()
}
