//! Finding the tables in a document.

use hopscotch_data::read_table;

use crate::metrics::parse_number;

const MOST_COLUMNS: usize = 256;
/// In order of rank, since a cell between bars may well hold a comma.
const DIVIDERS: [char; 4] = ['|', '\t', ';', ','];

pub type Row = Vec<String>;

/// A table's row of column names, and the rows below it.
pub struct Table {
    pub names: Row,
    pub body: Vec<Row>,
}

/// Whatever is plainly a table under one row of names.
pub fn tables(document: &str) -> Vec<Table> {
    blocks(document).iter().filter_map(|(mark, lines)| Table::new(cells(lines, *mark)?)).collect()
}

impl Table {
    fn new(mut rows: Vec<Row>) -> Option<Self> {
        // A spreadsheet may end every row with a divider.
        while rows.first()?.len() > 2
            && rows.iter().all(|row| row.last().is_some_and(String::is_empty))
        {
            rows.iter_mut().for_each(|row| _ = row.pop());
        }
        // A heading that spans columns leaves some of its row empty.
        let head = rows.iter().position(|row| !row[1..].iter().any(String::is_empty))?;
        if let Some(labels) = later_labels(&rows[head + 1..]) {
            rows.iter_mut().for_each(|row| row.swap(0, labels));
        }
        let body = rows.split_off(head + 1);
        let names = rows.pop().filter(|names| could_name_columns(&names[1..]))?;
        let is_by_year = is_year(&names[1]);
        let is_another_head = |row: &Row| {
            (row[0] == names[0] && !row[0].is_empty())
                || (is_by_year && row[1..].iter().all(|cell| is_year(cell)))
        };
        (!body.iter().any(is_another_head)).then_some(Self { names, body })
    }
}

/// The first column of words, if the table begins with one of amounts.
fn later_labels(body: &[Row]) -> Option<usize> {
    let is_amount = |cell: &str| parse_number(cell).is_some();
    let has_amounts_first = body.iter().all(|row| is_amount(&row[0]) && !is_year(&row[0]));
    let is_words = |&at: &usize| body.iter().all(|row| row[at].starts_with(char::is_alphabetic));
    (1..body.first()?.len()).find(is_words).filter(|_| has_amounts_first)
}

/// The runs of lines that one mark divides. A table that was cut in two would give half a sum, so
/// a row of figures goes on with one after a blank line, and so does a row with a stray mark.
fn blocks(document: &str) -> Vec<(char, Vec<&str>)> {
    let marks = |line: &str, mark: char| match mark {
        ',' | ';' => line.split('"').step_by(2).map(|part| part.matches(mark).count()).sum(),
        _ => line.matches(mark).count(),
    };
    let (mut blocks, mut open, mut is_after_gap) = (Vec::new(), None::<(char, Vec<&str>)>, false);
    for line in document.lines() {
        if line.trim().is_empty() {
            is_after_gap = true;
            continue;
        }
        let own = DIVIDERS.into_iter().find(|&mark| marks(line, mark) > 0);
        let goes_on = |(mark, lines): &(char, Vec<&str>)| {
            let is_as_wide = marks(line, *mark) == marks(lines[0], *mark);
            let has_figure = |rows: Vec<Row>| rows.iter().any(|it| !could_name_columns(&it[1..]));
            match is_after_gap {
                true => is_as_wide && cells(&[line], *mark).is_some_and(has_figure),
                false => is_as_wide || own == Some(*mark),
            }
        };
        if !open.as_ref().is_some_and(goes_on) {
            blocks.extend(std::mem::replace(&mut open, own.map(|mark| (mark, Vec::new()))));
        }
        open.iter_mut().for_each(|(_, lines)| lines.push(line));
        is_after_gap = false;
    }
    blocks.into_iter().chain(open).collect()
}

/// Without Markdown's frame, rule and bold. `None` unless each row has as many as the first, and two or more.
fn cells(lines: &[&str], mark: char) -> Option<Vec<Row>> {
    let unframed = |line: &&str| Some(line.trim().strip_prefix('|')?.strip_suffix('|')?.to_owned());
    let split =
        |line: &str| line.split(mark).map(|it| it.trim().trim_matches('*').into()).collect();
    let mut rows: Vec<Row> = match lines.iter().map(unframed).collect::<Option<Vec<_>>>() {
        Some(lines) => lines.iter().map(|line| split(line)).collect(),
        None if mark != '|' && lines.iter().any(|line| line.contains('"')) => {
            let sheet = read_table("", &lines.join("\n"), |_| true).ok()?;
            [sheet.header].into_iter().chain(sheet.rows.into_iter().map(|it| it.cells)).collect()
        }
        None => lines.iter().map(|line| split(line)).collect(),
    };
    let is_rule = |cell: &String| cell.contains('-') && cell.trim_matches(['-', ':']).is_empty();
    rows.retain(|row| !row.iter().all(is_rule));
    rows.iter().all(|row| row.len() > 1 && row.len() == rows[0].len()).then_some(rows)
}

/// A cell that begins as a figure does is a value, unless it is one of several years.
fn could_name_columns(cells: &[String]) -> bool {
    let is_dated = |cell: &str| cells.len() > 1 && cell.split(' ').any(is_year);
    let is_name = |(at, cell): (usize, &String)| {
        let is_figure =
            parse_number(cell).is_some() || cell.starts_with(|c: char| c.is_ascii_digit());
        !cells[..at].contains(cell) && (!is_figure || is_dated(cell))
    };
    cells.len() <= MOST_COLUMNS && cells.iter().enumerate().all(is_name)
}

pub fn is_year(cell: &str) -> bool {
    cell.parse().is_ok_and(|year: u32| (1800..2100).contains(&year))
}
