//! Handing a document's tables to a program, since a small model can name a cell but copies the wrong one.

use std::collections::HashSet;

use serde_json::json;

use crate::metrics::parse_number;

const MOST_COLUMNS: usize = 256;
/// Of one program, so that what is put before it stays small.
const MOST_NAMES: usize = 16;
const MOST_CELLS: usize = 1000;
const MOST_KEY_BYTES: usize = 32 << 10;

type Row<'a> = Vec<&'a str>;

/// A table's row of column names, and the rows below it.
struct Table<'a> {
    names: Row<'a>,
    body: Vec<Row<'a>>,
}

/// `source` after a line that defines `table`, if it reads `table["NAME"]`. Each such name, of a
/// column or a row in any case, gets that line's numbers under the names that cross it.
pub fn with_table(source: &str, document: &str) -> String {
    let mut asked: Vec<&str> = Vec::new();
    for (name, _) in source.split("table[\"").skip(1).filter_map(|rest| rest.split_once('"')) {
        if !asked.contains(&name) && asked.len() < MOST_NAMES {
            asked.push(name);
        }
    }
    // Used whole, it would seem to hold only the names that were asked for.
    if asked.is_empty() || source.contains("table.") || source.contains("table)") {
        return source.to_owned();
    }
    let lines: Vec<&str> = document.lines().collect();
    let blocks = lines.chunk_by(|a, b| divider(a) == divider(b));
    let tables: Vec<Table> = blocks.filter_map(Table::read).collect();
    let entry = |name: &&str| {
        let mut lines = tables.iter().flat_map(|table| table.lines(name));
        let cells = numbers(&lines.next().filter(|_| lines.next().is_none())?)?;
        let cells: Vec<_> = cells.iter().map(|(key, it)| format!("{}: {it}", json!(key))).collect();
        Some(format!("{}: {{{}}}", json!(name), cells.join(", ")))
    };
    let entries: Vec<_> = asked.iter().filter_map(entry).collect();
    format!("table = {{{}}}\n{source}", entries.join(", "))
}

impl<'a> Table<'a> {
    /// `None` for what is not plainly a table under one row of names.
    fn read(lines: &[&'a str]) -> Option<Self> {
        let mut rows = cells(lines)?;
        // A heading that spans columns leaves some of its row empty.
        let head = rows.iter().position(|row| !row[1..].contains(&""))?;
        let body = rows.split_off(head + 1);
        let names = rows.pop().filter(|names| could_name_columns(&names[1..]))?;
        let is_by_year = is_year(names[1]);
        let is_another_head = |row: &Row| {
            (row[0] == names[0] && !row[0].is_empty())
                || (is_by_year && row[1..].iter().all(|cell| is_year(cell)))
        };
        (!body.iter().any(is_another_head)).then_some(Self { names, body })
    }

    /// The first two columns or rows called `name`, as cells under the names that cross them.
    fn lines(&self, name: &str) -> Vec<Vec<(&'a str, &'a str)>> {
        let name = name.to_lowercase();
        let is_named = |own: &str| own.to_lowercase() == name;
        let columns = (1..self.names.len()).filter(|&at| is_named(self.names[at]));
        let columns = columns.map(|at| self.body.iter().map(|row| (row[0], row[at])).collect());
        let rows = self.body.iter().filter(|row| is_named(row[0]));
        let rows = rows.map(|row| self.names.iter().copied().zip(row.clone()).skip(1).collect());
        columns.chain(rows).take(2).collect()
    }
}

/// The cells that have a figure. `None` wherever their sum could be wrong.
fn numbers<'a>(cells: &[(&'a str, &str)]) -> Option<Vec<(&'a str, f64)>> {
    let figures: Vec<_> = cells.iter().filter(|it| it.1.contains(char::is_numeric)).collect();
    let unit = |cell: &str| cell.replace(|c: char| !c.is_alphabetic(), "");
    let (first_unit, mut keys) = (unit(figures.first()?.1), HashSet::new());
    let is_sound = figures.len() <= MOST_CELLS
        && figures.iter().map(|it| it.0.len()).sum::<usize>() <= MOST_KEY_BYTES
        && figures.iter().all(|(key, cell)| keys.insert(key) && unit(cell) == first_unit);
    let read = |&&(key, cell): &&_| Some((key, parse_number(cell).filter(|it| it.is_finite())?));
    is_sound.then(|| figures.iter().map(read).collect())?
}

fn divider(line: &str) -> Option<char> {
    ['|', '\t', ','].into_iter().find(|&mark| line.contains(mark))
}

/// Without Markdown's frame and rule. `None` unless each row has as many as the first, and two or more.
fn cells<'a>(lines: &[&'a str]) -> Option<Vec<Row<'a>>> {
    let mark = divider(lines[0])?;
    // A quoted cell may hold a comma.
    if mark == ',' && lines.iter().any(|line| line.contains('"')) {
        return None;
    }
    let unframed = |line: &&'a str| line.trim_end().strip_prefix('|')?.strip_suffix('|');
    let lines = lines.iter().map(unframed).collect::<Option<_>>().unwrap_or_else(|| lines.to_vec());
    let mut rows: Vec<Row> =
        lines.into_iter().map(|line| line.split(mark).map(str::trim).collect()).collect();
    let is_rule = |cell: &&str| cell.contains('-') && cell.trim_matches(['-', ':']).is_empty();
    rows.retain(|row| !row.iter().all(is_rule));
    rows.iter().all(|row| row.len() > 1 && row.len() == rows[0].len()).then_some(rows)
}

/// A cell that begins as a figure does is a value, unless it is one of several years.
fn could_name_columns(cells: &[&str]) -> bool {
    let is_dated = |cell: &str| cells.len() > 1 && cell.split(' ').any(is_year);
    let is_name = |(at, cell): (usize, &&str)| {
        let is_figure =
            parse_number(cell).is_some() || cell.starts_with(|c: char| c.is_ascii_digit());
        !cells[..at].contains(cell) && (!is_figure || is_dated(cell))
    };
    cells.len() <= MOST_COLUMNS && cells.iter().enumerate().all(is_name)
}

fn is_year(cell: &str) -> bool {
    cell.parse().is_ok_and(|year: u32| (1800..2100).contains(&year))
}

#[cfg(test)]
mod tests {
    use super::with_table;

    /// The line that is put before a program that reads `name`.
    fn bound(name: &str, document: &str) -> String {
        let source = with_table(&format!("ans = table[\"{name}\"]"), document);
        source.lines().next().unwrap().to_owned()
    }

    #[test]
    fn a_table_reads_the_same_however_it_was_pasted() {
        for table in [
            "Year | Calls | Texts\n2021 | $1,200 | 8\n2022 | 1.5 | ",
            "Year\tCalls\tTexts\r\n2021\t1200\t8\r\n2022\t1.5\t\r\n",
            "Our figures.\nYear,Calls,Texts\n2021,1200,8\n2022,1.5,\n",
            "| Year | Calls | Texts |\n|-|:--|--:|\n| 2021 | 1200 | 8 |\n| 2022 | 1.5 | n/a |",
            " | To May | \n | 2021 | 2022\nIn: |  | \nCalls | 1200 | 1.5\nTexts | 8 | ",
        ] {
            assert_eq!(bound("calls", table), r#"table = {"calls": {"2021": 1200, "2022": 1.5}}"#);
            assert_eq!(bound("2021", table), r#"table = {"2021": {"Calls": 1200, "Texts": 8}}"#);
            assert_eq!(bound("Texts", table), r#"table = {"Texts": {"2021": 8}}"#);
        }
    }

    #[test]
    fn a_name_whose_numbers_are_in_doubt_gets_none() {
        for text in [
            "Rent | 1850\nFees | 400",
            "Weight | 5 kg\nFees | 30",
            "Name | Fees\nAnn | 3 | 4",
            "Name | Fees\nAnn | 3\nAnn | 4",
            "Item | Cost\nFees | 3\nFees | 4",
            " | Price | Price\nTea | n/a | 1900\nFees | 3 | 4",
            "Item | 2019 | 2018\nTea | 1 | 2\n | 2017 | 2016\nFees | 3 | 4",
            "Name,Fees\n\"Renn, Tomas\",5\nAnn,6",
            "Name | Fees\nAnn | 3\nBo | 1.2k",
            "Name | Fees\nAnn | 2 million\nBo | 900 thousand",
            "Name | Fees\nAnn | 3\n\nName | Fees\nBo | 4",
            "Name | Fees",
            "|\n|",
            "--|--",
            "",
        ] {
            assert_eq!(bound("Fees", text), "table = {}", "{text}");
        }
    }

    #[test]
    fn a_cells_name_stays_text() {
        let source = with_table("ans = list(table[\"N\"])[0]", "K | N\na\": 1}} # \\ é | 2");
        let outcome = hopscotch_python::run(&source, &Default::default()).unwrap();
        assert_eq!(outcome.ans.unwrap(), "a\": 1}} # \\ é");
    }

    #[test]
    fn a_program_that_reads_no_table_is_left_alone() {
        assert_eq!(with_table("ans = 1", "K | N\na | 2"), "ans = 1");
    }
}
