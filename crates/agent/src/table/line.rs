//! The figures of one column or row.

use super::read::{Row, Table};
use super::totals;
use crate::metrics::{currency, parse_number};

const MOST_CELLS: usize = 1000;
const MOST_KEY_BYTES: usize = 32 << 10;

/// A cell that holds a number.
pub struct Figure<'a> {
    /// The name that crosses it.
    pub key: &'a str,
    /// The other cells of its row, after the first.
    pub beside: Vec<&'a str>,
    pub value: f64,
    pub is_percent: bool,
    /// Whether it sums up or averages others.
    pub is_total: bool,
}

/// A key, a cell, and the cells beside it.
type Cell<'a> = (&'a str, &'a str, Vec<&'a str>);

/// The figures of the column called `name`, or of the rows. `None` wherever their sum could be wrong.
pub fn figures<'a>(tables: &'a [Table], name: &str) -> Option<Vec<Figure<'a>>> {
    // A model names a column as the question does, which may be for what it wants done with it.
    let is_known = tables.iter().any(|table| !lines(table, name).is_empty());
    let name = totals::without_summary(name).filter(|_| !is_known).unwrap_or(name);
    let mut lines = tables.iter().flat_map(|table| lines(table, name));
    let mut cells = lines.next().filter(|_| lines.next().is_none())?;
    cells.retain(|(_, cell, _)| cell.contains(char::is_numeric));
    let unit = |cell: &str| cell.replace(|c: char| !c.is_alphabetic(), "");
    let mut currencies = cells.iter().filter_map(|it| currency(it.1));
    let (first_unit, first_currency) = (unit(cells.first()?.1), currencies.next());
    let is_sound = cells.len() <= MOST_CELLS
        && cells.iter().map(|it| it.0.len()).sum::<usize>() <= MOST_KEY_BYTES
        && cells.iter().all(|it| unit(it.1) == first_unit)
        && currencies.all(|it| Some(it) == first_currency);
    let read = |(key, cell, beside): Cell<'a>| {
        let (value, is_percent) = (parse_number(cell)?, cell.contains('%'));
        Some(Figure { key, beside, value, is_percent, is_total: false })
    };
    let mut figures: Vec<_> =
        is_sound.then(|| cells.into_iter().map(read).collect::<Option<_>>())??;
    totals::mark(&mut figures);
    Some(figures)
}

/// Each column called `name`, in any case, and as one line all the rows that are.
fn lines<'a>(table: &'a Table, name: &str) -> Vec<Vec<Cell<'a>>> {
    let name = name.to_lowercase();
    let is_named = |own: &str| own.to_lowercase() == name;
    let cell = |key: &'a String, row: &'a Row, at: usize| {
        let beside = row[1..at].iter().chain(&row[at + 1..]).map(String::as_str);
        (key.as_str(), row[at].as_str(), beside.collect())
    };
    let column = |at: usize| table.body.iter().map(|row| cell(&row[0], row, at)).collect();
    // A ledger has its dates first, and its names after them.
    let is_by_first = table.body.iter().any(|row| is_named(&row[0]));
    let has_name = |row: &&Row| match is_by_first {
        true => is_named(&row[0]),
        false => {
            !table.names.iter().any(|it| is_named(it))
                && row.iter().any(|it| is_named(it) && parse_number(it).is_none())
        }
    };
    let mut rows: Vec<_> = table.body.iter().filter(has_name).collect();
    // One total may hold the other.
    if rows.len() > 1 && totals::is_name(&name) {
        rows.clear();
    }
    let rows = rows
        .into_iter()
        .flat_map(|row| (1..row.len()).map(move |at| cell(&table.names[at], row, at)));
    let rows: Vec<_> = rows.collect();
    let columns = (1..table.names.len()).filter(|&at| is_named(&table.names[at])).map(column);
    columns.chain((!rows.is_empty()).then_some(rows)).take(2).collect()
}
