//! Handing a document's tables to a program, since a small model can name a cell but copies the wrong one.

mod entries;
mod line;
mod read;
mod totals;

use hopscotch_data::has_words;
use serde_json::json;

use entries::{distinct, looked_up, whole};

/// Of one program, so that what is put before it stays small.
const MOST_NAMES: usize = 16;

/// `source` after a line that defines `table`, if it reads `table["NAME"]`. Each such name, of a
/// column or a row in any case, gets that line's numbers under the names that cross it.
pub fn with_table(source: &str, document: &str, question: &str) -> String {
    let reads: Vec<_> = source.split("table[\"").skip(1).filter_map(name_and_key).collect();
    // Used whole, it would seem to hold only the names that were asked for.
    if reads.is_empty() || source.contains("table.") || source.contains("table)") {
        return source.to_owned();
    }
    let (tables, names) = (read::tables(document), distinct(reads.iter().map(|it| it.0)));
    // Prices times counts, summed, is not the product of their sums.
    let may_sum = !source.replace(' ', "").contains("]*table[");
    let line = |name: &str| {
        let mut figures = line::figures(&tables, name)?;
        // "The total cost" is one cell of a row of totals, whose others count other things.
        if totals::is_name(name) && figures.iter().any(|it| has_words(question, it.key)) {
            figures
                .retain(|it| has_words(question, it.key) || reads.contains(&(name, Some(it.key))));
        }
        let keys: Option<Vec<_>> = reads.iter().filter(|it| it.0 == name).map(|it| it.1).collect();
        let entries = match keys {
            Some(keys) => looked_up(&figures, keys, question, may_sum),
            None => whole(&figures, source, question),
        };
        let entries: Vec<_> =
            entries.iter().map(|(key, it)| format!("{}: {it}", json!(key))).collect();
        Some(format!("{}: {{{}}}", json!(name), entries.join(", ")))
    };
    let lines: Vec<_> = names.into_iter().take(MOST_NAMES).filter_map(line).collect();
    format!("table = {{{}}}\n{source}", lines.join(", "))
}

/// From what follows `table["`. There is no key if the line is used whole.
fn name_and_key(rest: &str) -> Option<(&str, Option<&str>)> {
    let (name, rest) = rest.split_once('"')?;
    Some((name, rest.strip_prefix("][\"").and_then(|rest| Some(rest.split_once('"')?.0))))
}

#[cfg(test)]
mod tests {
    use super::with_table;

    /// The line that is put before a program that reads `name`.
    fn bound(name: &str, document: &str) -> String {
        let source = with_table(&format!("ans = table[\"{name}\"]"), document, "");
        source.lines().next().unwrap().to_owned()
    }

    #[test]
    fn a_table_reads_the_same_however_it_was_pasted() {
        for table in [
            "Year | Calls | Texts\n2021 | $1,200 | 8\n2022 | 1.5 | ",
            "Year\tCalls\tTexts\r\n2021\t1200\t8\r\n2022\t1.5\t\r\n",
            "Year,Calls,Texts\n2021,\"1,200\",8\n\n2022,1.5,",
            "Year;Calls;Texts\n2021;1200;8\n2022;1.5;",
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
            "Name | Fees\nAnn | $3\nBo | €4",
            " | Price | Price\nTea | n/a | 1900\nFees | 3 | 4",
            "Item | 2019 | 2018\nTea | 1 | 2\n | 2017 | 2016\nFees | 3 | 4",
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
        let source = with_table("ans = list(table[\"N\"])[0]", "K | N\na\": 1}} # \\ é | 2", "");
        let outcome = hopscotch_python::run(&source, &Default::default()).unwrap();
        assert_eq!(outcome.ans.unwrap(), "a\": 1}} # \\ é");
    }

    #[test]
    fn a_program_that_reads_no_table_is_left_alone() {
        assert_eq!(with_table("ans = 1", "K | N\na | 2", ""), "ans = 1");
    }
}
