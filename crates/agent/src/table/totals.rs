//! Telling the rows and columns that sum up others from those that are data.
//!
//! A name is not enough, since Total is also a firm, and nor is a sum, since 30 follows 10 and 20.

use super::line::Figure;

const TOTALS: &str = "total totals subtotal subtotals sum overall all altogether totale totales totaal \
    totalt totaux gesamt gesamtsumme insgesamt summe zwischensumme somme suma summa soma razem celkem \
    toplam yhteensä итого всего 合計 合计 总计 總計 小計 小计 합계";
/// These add up to nothing, so their name must do.
const STATISTICS: &str = "average avg mean median";
const QUALIFIERS: &str = "grand sub sous général general";
/// Figures are often rounded one by one.
const ROUNDING: f64 = 0.02;

/// Sets each figure's `is_total`.
pub fn mark(figures: &mut [Figure]) {
    let is_candidate = |it: &Figure| it.key.is_empty() || labels(it).any(|it| has_any(it, TOTALS));
    let mut since_last = Vec::new();
    let mut above = Vec::new();
    for at in 0..figures.len() {
        let (figure, below) = (&figures[at], &figures[at + 1..]);
        let adds_up = || {
            let data = below.iter().filter(|it| !is_candidate(it)).map(|it| it.value);
            let section = below.iter().take_while(|it| !is_candidate(it)).map(|it| it.value);
            [&since_last, &above, &data.collect(), &section.collect()]
                .into_iter()
                .any(|parts| is_sum(figure, parts))
        };
        let ends_table =
            at > 0 && below.iter().all(|it| is_candidate(it) || is_only(it.key, STATISTICS));
        let is_total = is_only(figure.key, STATISTICS)
            || (ends_table && labels(figure).any(is_name))
            || (is_candidate(figure) && adds_up());
        match is_total {
            true => since_last.clear(),
            false => [&mut since_last, &mut above].into_iter().for_each(|it| it.push(figure.value)),
        }
        figures[at].is_total = is_total;
    }
}

/// Whether a row or a column is called Total, or the like, and nothing more.
pub fn is_name(name: &str) -> bool {
    is_only(name, TOTALS)
}

fn is_sum(figure: &Figure, parts: &[f64]) -> bool {
    let gap = (parts.iter().sum::<f64>() - figure.value).abs();
    match labels(figure).any(|label| has_any(label, TOTALS)) {
        true => !parts.is_empty() && gap <= ROUNDING * figure.value.abs(),
        // A ledger leaves a date out where it is the same as above, so the whole row must be unnamed.
        false => {
            parts.len() > 1
                && gap < 0.005
                && !labels(figure).any(|it| it.contains(char::is_alphabetic))
        }
    }
}

fn labels<'a>(figure: &'a Figure) -> impl Iterator<Item = &'a str> {
    [figure.key].into_iter().chain(figure.beside.iter().copied())
}

fn words(label: &str) -> impl Iterator<Item = String> {
    label.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase)
}

fn has_any(label: &str, list: &str) -> bool {
    words(label).any(|word| list.split(' ').any(|it| it == word))
}

fn is_only(label: &str, list: &str) -> bool {
    has_any(label, list) && words(label).all(|it| has_any(&it, list) || has_any(&it, QUALIFIERS))
}
