//! The spelling of names and sentences.

pub(crate) fn capitalised(text: &str) -> String {
    let mut letters = text.chars();
    letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect()
}

/// "Jaws" for "Jaws (film)".
pub(crate) fn without_brackets(title: &str) -> &str {
    title.split_once(" (").map_or(title, |(name, _)| name)
}
