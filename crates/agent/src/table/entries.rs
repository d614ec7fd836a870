//! What a program finds under each name of a row or column, where names may repeat, as in a ledger.

use hopscotch_data::has_words;

use super::line::Figure;
use super::read::is_year;
use super::totals::has_any;

const ASKS_FOR_SUM: &str =
    "total totals sum altogether all overall combined together much many spend spent paid pay";
/// These choose among a name's rows in a way that a lookup cannot follow.
const PICKS_ROWS: &str = "not without except excluding other besides apart first last latest earliest single \
    individual each average mean highest lowest largest smallest biggest maximum minimum before after since";
const ASKS_FOR_ROW: &str = "single individual";

/// A key, and the Python for its value.
pub type Entry = (String, String);

/// For a program that only names cells. A name may stand in any column. Of several rows that have
/// it, those count that the question says most of. It is left out unless their sum is plainly meant.
pub fn looked_up(figures: &[Figure], keys: Vec<&str>, question: &str, may_sum: bool) -> Vec<Entry> {
    let is_named = |cell: &&&str| {
        (cell.contains(char::is_alphabetic) || is_year(cell)) && has_words(question, cell)
    };
    let mentions = |it: &Figure| it.beside.iter().chain([&it.key]).filter(is_named).count();
    let (is_plain, asks_for_sum) =
        (!has_any(question, PICKS_ROWS), has_any(question, ASKS_FOR_SUM));
    let entry = |key: &str| {
        let mut rows: Vec<_> = figures.iter().filter(|it| it.key == key).collect();
        if rows.is_empty() {
            rows.extend(figures.iter().filter(|it| it.beside.contains(&key)));
        }
        if rows.iter().any(|it| !it.is_total) {
            rows.retain(|it| !it.is_total);
        }
        if rows.len() > 1 && is_plain {
            let most = rows.iter().map(|it| mentions(it)).max()?;
            rows.retain(|it| mentions(it) == most);
        }
        let is_meant = rows.len() == 1 || (is_plain && asks_for_sum && may_sum);
        Some((key.to_owned(), sum(&rows).filter(|_| is_meant)?))
    };
    distinct(figures.iter().map(|it| it.key).chain(keys)).into_iter().filter_map(entry).collect()
}

/// For a program that goes through the line, and so must meet no total. A name that repeats has
/// the sum of its rows, unless rows are counted or compared, and then each has a number.
pub fn whole(figures: &[Figure], source: &str, question: &str) -> Vec<Entry> {
    let data: Vec<_> = figures.iter().filter(|it| !it.is_total).collect();
    let is_by_row = source.contains("len(")
        || source.matches(".values()").count() > source.matches("sum(").count()
        || has_any(question, ASKS_FOR_ROW);
    let entries = |key: &str| {
        let rows: Vec<_> = data.iter().copied().filter(|it| it.key == key).collect();
        match sum(&rows).filter(|_| rows.len() == 1 || !is_by_row) {
            Some(sum) => vec![(key.to_owned(), sum)],
            None => (1..)
                .zip(rows)
                .map(|(n, it)| (format!("{key} ({n})"), it.value.to_string()))
                .collect(),
        }
    };
    distinct(data.iter().map(|it| it.key)).into_iter().flat_map(entries).collect()
}

/// Written out, so that the program shows it. Percentages and totals do not add up.
fn sum(rows: &[&Figure]) -> Option<String> {
    let values: Vec<_> = rows.iter().map(|it| it.value.to_string()).collect();
    match &values[..] {
        [] => None,
        [one] => Some(one.clone()),
        _ if rows.iter().any(|it| it.is_percent || it.is_total) => None,
        _ => Some(format!("sum([{}])", values.join(", "))),
    }
}

pub fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    let mut seen = std::collections::HashSet::new();
    names.filter(|name| seen.insert(*name)).collect()
}
