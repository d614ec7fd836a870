//! Telling the rows and columns that sum up others from those that are data.
//!
//! A name is not enough, since Total is also a firm, and nor is a sum, since 30 follows 10 and 20.

use super::line::Figure;

const TOTALS: &str = "total totals subtotal subtotals sum overall altogether totale totales totaal \
    totalt totaux gesamt gesamtsumme insgesamt summe zwischensumme somme suma summa soma razem celkem \
    toplam yhteensä итого всего 合計 合计 总计 總計 小計 小计 합계";
/// These are often data too, so they count only where the figures add up.
const HINTS: &str = "all balance due payable owed";
const STATISTICS: &str = "average avg mean median";
const QUALIFIERS: &str = "grand sub sous général general net gross due payable owed paid amount to pay \
    incl including excl excluding tax vat";
/// Figures are often rounded one by one.
const ROUNDING: f64 = 0.005;
/// How far out a row that is named as a summary may be, if no data follows it.
const AT_THE_END: f64 = 0.15;

/// Sets each figure's `is_total`.
pub fn mark(figures: &mut [Figure]) {
    let is_hinted = |it: &Figure| {
        labels(it).any(|it| [TOTALS, HINTS, STATISTICS].iter().any(|list| has_any(it, list)))
    };
    let hinted: Vec<bool> = figures.iter().map(is_hinted).collect();
    let is_summary = |it: &Figure| is_called_total(it) || is_only(it.key, STATISTICS);
    // Those at the foot need not add up: they may take off a discount, or cover rows not shown.
    let foot =
        figures.iter().rposition(|it| !is_summary(it)).map_or(figures.len(), |last| last + 1);
    let (mut above, mut section) = (Vec::new(), 0);
    for at in 0..figures.len() {
        let figure = &figures[at];
        let below = || (at + 1..figures.len()).map(|at| (!hinted[at]).then_some(figures[at].value));
        let sums_below = || {
            let parts: [Vec<f64>; 2] =
                [below().flatten().collect(), below().map_while(|it| it).collect()];
            parts.iter().any(|parts| is_sum(figure, parts))
        };
        // A ledger leaves a date out where it is the same as above, so the whole row must be unnamed.
        let is_unnamed = figure.key.is_empty() && !labels(figure).any(has_letters);
        let sums_above = || is_sum(figure, &above) || is_sum(figure, &above[section..]);
        let ends_table = above.len() > 1 && hinted[at..].iter().all(|&it| it);
        let is_total = at >= foot
            || (ends_table && is_about_right(figure, &above))
            || ((hinted[at] || is_unnamed) && (sums_above() || sums_below()));
        match is_total {
            true => section = above.len(),
            false => above.push(figure.value),
        }
        figures[at].is_total = is_total;
    }
}

/// Whether a row or a column is called Total, or the like, and nothing more.
pub fn is_name(name: &str) -> bool {
    is_only(name, TOTALS)
}

/// By the first of its row's cells that has words, since a ledger begins with a date.
fn is_called_total(figure: &Figure) -> bool {
    labels(figure).find(|label| has_letters(label)).is_some_and(is_name)
}

fn is_sum(figure: &Figure, parts: &[f64]) -> bool {
    let gap = (parts.iter().sum::<f64>() - figure.value).abs();
    match parts.len() {
        0 => false,
        1 => gap == 0.0 && is_called_total(figure),
        _ => gap <= ROUNDING * figure.value.abs(),
    }
}

/// Whether it is named as a total or an average of `parts`, and is near enough to be one.
fn is_about_right(figure: &Figure, parts: &[f64]) -> bool {
    let sum: f64 = parts.iter().sum();
    let is_near = |list, wanted: f64| {
        labels(figure).any(|it| has_any(it, list))
            && (figure.value - wanted).abs() <= AT_THE_END * wanted.abs()
    };
    is_near(TOTALS, sum) || is_near(STATISTICS, sum / parts.len() as f64)
}

/// "Amount" of "Total amount" or "Average amount".
pub fn without_summary(name: &str) -> Option<&str> {
    name.split_once(' ')
        .filter(|(first, _)| is_name(first) || is_only(first, STATISTICS))
        .map(|it| it.1)
}

fn labels<'a>(figure: &'a Figure) -> impl Iterator<Item = &'a str> {
    [figure.key].into_iter().chain(figure.beside.iter().copied())
}

fn has_letters(label: &str) -> bool {
    label.contains(char::is_alphabetic)
}

fn words(text: &str) -> impl Iterator<Item = String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase)
}

/// Whether `text` has a word of the `list`.
pub fn has_any(text: &str, list: &str) -> bool {
    words(text).any(|word| list.split(' ').any(|it| it == word))
}

fn is_only(label: &str, list: &str) -> bool {
    has_any(label, list) && words(label).all(|it| has_any(&it, list) || has_any(&it, QUALIFIERS))
}
