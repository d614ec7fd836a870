//! Writing each cell of a table beside its column's name, since a small model cannot count columns.

use crate::metrics::parse_number;

/// Names are repeated on every row, so these bound how much a document can grow.
const MOST_COLUMNS: usize = 32;
const LONGEST_NAME: usize = 48;
const MOST_BYTES: usize = 256 << 10;

type Row<'a> = Vec<&'a str>;

/// `text` with its tables' rows as `2021: Visitors = 1200 | Tickets = 800`. Whatever is not plainly
/// a table of amounts under one row of names is left as it is.
pub(crate) fn label_cells(text: &str) -> String {
    if text.len() > MOST_BYTES {
        return text.to_owned();
    }
    let lines: Vec<&str> = text.lines().collect();
    let blocks = lines.chunk_by(|a, b| divider(a) == divider(b));
    let written = blocks.map(|block| labelled(block).unwrap_or_else(|| block.join("\n")));
    written.collect::<Vec<_>>().join("\n")
}

fn divider(line: &str) -> Option<char> {
    ['|', '\t', ','].into_iter().find(|&mark| line.contains(mark))
}

fn labelled(lines: &[&str]) -> Option<String> {
    let rows = cells(lines)?;
    // A heading that spans columns leaves some of its row empty.
    let head = rows.iter().position(|row| !row[1..].contains(&""))?;
    let (above, names, body) = (&rows[..head], &rows[head], &rows[head + 1..]);
    let has_amount = |row: &Row| row[1..].iter().any(|cell| is_number(cell) && !is_year(cell));
    let is_another_head = |row: &Row| {
        (row[0] == names[0] && !row[0].is_empty())
            || (is_year(names[1]) && row[1..].iter().all(|cell| is_year(cell)))
    };
    if above.iter().any(has_amount)
        || !could_name_columns(&names[1..])
        || !body.iter().any(has_amount)
        || body.iter().any(is_another_head)
    {
        return None;
    }

    let mut written: Vec<String> = above.iter().map(|row| row.join(" | ")).collect();
    written.extend((!names[0].is_empty()).then(|| format!("{}:", names[0])));
    for row in body {
        let filled = names.iter().zip(row).skip(1).filter(|(_, cell)| !cell.is_empty());
        let filled: Vec<_> = filled.map(|(name, cell)| format!("{name} = {cell}")).collect();
        written.push(match (row[0].trim_end_matches(':'), filled.join(" | ")) {
            ("", cells) => cells,
            (name, cells) => format!("{name}: {cells}").trim_end().to_owned(),
        });
    }
    Some(written.join("\n"))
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
        let is_figure = is_number(cell) || cell.starts_with(|c: char| c.is_ascii_digit());
        cell.len() <= LONGEST_NAME && !cells[..at].contains(cell) && (!is_figure || is_dated(cell))
    };
    cells.len() <= MOST_COLUMNS && cells.iter().enumerate().all(is_name)
}

fn is_number(cell: &str) -> bool {
    parse_number(cell).is_some()
}

fn is_year(cell: &str) -> bool {
    cell.parse().is_ok_and(|year: u32| (1800..2100).contains(&year))
}

#[cfg(test)]
mod tests {
    use super::label_cells;

    #[test]
    fn a_table_reads_the_same_however_it_was_pasted() {
        for table in [
            "Year | Calls | Texts\n2021 | 12 | 8\n2022 | 15 | 9",
            "Year\tCalls\tTexts\r\n2021\t12\t8\r\n2022\t15\t9\r\n",
            "Year,Calls,Texts\n2021,12,8\n2022,15,9\n",
            "| Year | Calls | Texts |\n|-|:--|--:|\n| 2021 | 12 | 8 |\n| 2022 | 15 | 9 |",
        ] {
            let wanted = "Year:\n2021: Calls = 12 | Texts = 8\n2022: Calls = 15 | Texts = 9";
            assert_eq!(label_cells(table), wanted, "{table}");
        }
    }

    #[test]
    fn an_empty_last_cell_does_not_end_a_table() {
        let wanted = "Year:\n2020: Sales = 5\n2021: Sales = 1900 | Costs = 2050";
        assert_eq!(label_cells("Year,Sales,Costs\n2020,5,\n2021,1900,2050"), wanted);
    }

    #[test]
    fn a_report_keeps_its_prose_and_the_rows_above_its_years() {
        let report = "Sales rose, as planned.\n | Year to May | \n | 2019 | 2018\n\
                      Income: |  | \nFees | $1,200 | \n\nThat is all.";
        let wanted = "Sales rose, as planned.\n | Year to May | \n\
                      Income:\nFees: 2019 = $1,200\n\nThat is all.";
        assert_eq!(label_cells(report), wanted);
    }

    #[test]
    fn what_is_not_plainly_a_table_under_one_head_is_left_alone() {
        for text in [
            "Apples | 3\nPears | 4",
            "Sales were 1,200\nCosts were 1,100",
            "Name | Age\nAnn | 3 | 4",
            "Name | Age",
            "Rent | 1850\nFood | 400",
            "Weight | 5 kg\nHeight | 30 cm",
            "Sales were $1,200 in May\nCosts were $1,100 in June",
            "In May, we sold 40 chairs\nIn June, we sold 55 chairs",
            "\tCosts rose in May.\n\tSales fell in June.",
            " | Price | Price\nTea | n/a | 1900\nSoup | 3 | 4",
            "Item | 2019 | 2018\nFees | 1 | 2\n | 2017 | 2016\nFees | 3 | 4",
            "Name,Sales\n\"Renn, Tomas\",5\nAnn,6",
            "|\n|",
            "",
        ] {
            assert_eq!(label_cells(text), text);
        }
    }
}
