//! Sentences, by Unicode's rules.

use unicode_segmentation::UnicodeSegmentation;

/// Unicode's rules end a sentence at any full stop before a capital, and leave these to the caller.
const ABBREVIATIONS: &[&str] = &[
    "Mr", "Mrs", "Ms", "Dr", "Prof", "Rev", "Gen", "Lt", "Col", "Capt", "Sgt", "Gov", "Sen", "St",
    "Mt", "Jr", "Sr", "Bros", "vs", "cf",
];

/// The rules look ahead from each mark after a stop, so a longer run of marks is given in parts.
const LONGEST_RUN: usize = 32;

/// The sentences of `text`, each with the white space after it, so that together they are `text`.
/// A line's end ends one.
pub fn sentences(text: &str) -> Vec<&str> {
    let mut marks = 0;
    let parts = text.split_inclusive(|c: char| {
        marks = if c.is_alphanumeric() { 0 } else { marks % LONGEST_RUN + 1 };
        marks == LONGEST_RUN
    });
    let (mut sentences, mut start, mut end) = (Vec::new(), 0, 0);
    for piece in parts.flat_map(str::split_sentence_bounds) {
        let at = end;
        end += piece.len();
        let is_label = at == start && piece.trim().chars().all(|c| c.is_ascii_digit() || c == '.');
        let is_last = end == text.len() || piece.ends_with('\n');
        if is_last || (!is_label && is_whole(piece, &text[end..])) {
            sentences.push(&text[start..end]);
            start = end;
        }
    }
    sentences
}

fn is_whole(piece: &str, rest: &str) -> bool {
    // As in an address with a query, or in a name such as System.Console.
    let is_inside_word = piece.ends_with(|c: char| c.is_ascii() && !c.is_whitespace());
    if is_inside_word || rest.starts_with(char::is_lowercase) {
        return false;
    }
    let Some(stem) = piece.trim_end().strip_suffix('.') else { return true };
    let last = stem.rsplit([' ', '.', '(', '-', '"', '“']).next().unwrap_or_default();
    let is_initial = last.chars().count() == 1
        && last.starts_with(|c: char| c.is_uppercase() || c.is_lowercase());
    // "No. 5", "Fig. 2" and "Sept. 11".
    let is_before_number = rest.starts_with(char::is_numeric)
        && last.chars().count() <= 4
        && (last.starts_with(char::is_uppercase) || matches!(last, "no" | "pp" | "vol" | "ca"));
    !(is_initial || is_before_number || ABBREVIATIONS.contains(&last))
}
