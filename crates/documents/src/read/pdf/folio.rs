//! The ways in which a page's number is written.

use super::row::Row;

const PAGE: [&str; 11] =
    ["page", "p.", "seite", "página", "pagina", "sida", "side", "strona", "стр.", "страница", "第"];
/// A number nearer than this many ems to what follows may be that of a section or a footnote.
const LABEL_GAP: f32 = 4.0;

/// The numbers in a row that may be the page's. One that could be something else comes with the
/// row's words, which must then come again too. Unless the row `is_modest`, as a foot is, the
/// number of "Invoice 12" is not taken at all.
pub(super) fn page_numbers(row: &Row, is_modest: bool) -> Vec<(i64, String)> {
    let all_words = row.text().replace(char::is_numeric, "");
    let mut numbers = Vec::new();
    for (place, span) in row.0.iter().enumerate() {
        let is_label =
            row.0.get(place + 1).is_some_and(|next| next.left - span.right < LABEL_GAP * span.size);
        let text = span.text.to_lowercase().replace('/', " / ");
        let words: Vec<&str> = text.split_whitespace().collect();
        for (at, word) in words.iter().enumerate() {
            let Some(number) = number(word.trim_matches(['-', '–', '—', '[', ']'])) else {
                continue;
            };
            let (before, after) =
                (at.checked_sub(1).map(|at| words[at]), words.get(at + 1).copied());
            let is_divider = |word: &str| !word.contains(char::is_alphanumeric);
            let is_set_off = before.is_none_or(is_divider)
                && after.is_none_or(is_divider)
                && before != Some("/")
                && words.get(at + 3) != Some(&"/");
            let has_total =
                at == 0 && matches!(words[..], [_, _, total] if total.parse::<u32>().is_ok());
            let is_at_end = (before.is_none() || after.is_none()) && words.len() > 2;
            if before.is_some_and(|it| PAGE.contains(&it)) || has_total || is_set_off && !is_label {
                numbers.push((number, String::new()));
            } else if is_set_off || is_at_end && is_modest {
                numbers.push((number, all_words.clone()));
            }
            if numbers.len() == 8 {
                return numbers;
            }
        }
    }
    numbers
}

/// In figures, or in the Roman numerals of a preface.
fn number(word: &str) -> Option<i64> {
    const UNITS: [&str; 10] = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
    let units = word.trim_start_matches('x');
    let roman =
        UNITS.iter().position(|it| *it == units).map(|it| it + 10 * (word.len() - units.len()));
    word.parse::<u32>().ok().map(i64::from).or(roman.map(|it| it as i64)).filter(|&it| it > 0)
}
