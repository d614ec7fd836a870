//! What a piece of text shows of its role.

use hopscotch_data::Item;

use crate::read::header::is_year;

/// The item that a line opens. A bullet needs no space after it.
pub(super) fn item(text: &str) -> Option<Item> {
    let bulleted = text.strip_prefix(['•', '●', '▪', '◦', '■', '➢', '►', '∙']).map(str::trim);
    let bulleted = bulleted.filter(|text| !text.is_empty());
    bulleted.map(|text| Item { text: text.into(), ..Item::default() }).or_else(|| Item::parse(text))
}

pub(super) fn is_stopped(text: &str) -> bool {
    // A footnote's mark may follow the stop.
    let unmarked = text.trim_end_matches(char::is_numeric);
    let is_marked = unmarked.strip_suffix('.').is_some_and(|it| it.ends_with(char::is_alphabetic));
    let text = if is_marked { unmarked } else { text };
    let text = text.trim_end_matches(['"', '”', '’', '»', ')', '」']);
    text.ends_with(['.', '!', '?', ':', '。', '！', '？', '：', '؟', '।'])
}

pub(super) fn starts_lower(text: &str) -> bool {
    text.starts_with(char::is_lowercase)
}

/// Such as "Figure 3: ..." or "Tabelle 2.1. ...".
pub(super) fn is_caption(text: &str) -> bool {
    let mut words = text.split(' ');
    let is_named = words.next().is_some_and(|it| {
        ["Fig", "Tab", "Abb", "Рис", "Таб"].iter().any(|name| it.starts_with(name))
    });
    is_named
        && words.next().is_some_and(|it| it.starts_with(char::is_numeric))
        && !words.next().is_some_and(starts_lower)
}

/// Whether a cell is an amount, a date or the like.
pub(super) fn is_numeric(text: &str) -> bool {
    let count = |is_kind: fn(char) -> bool| text.chars().filter(|&c| is_kind(c)).count();
    let opens = text.chars().find(|c| c.is_alphanumeric()).is_some_and(char::is_numeric);
    opens && count(char::is_numeric) + 2 >= count(char::is_alphabetic)
}

/// Whether it may name a column.
pub(super) fn is_name(text: &str) -> bool {
    text.split_whitespace().count() <= 10 && (text.lines().any(is_year) || !is_numeric(text))
}

/// Whether it is more than numbers and the letters of a formula.
pub(super) fn has_word(text: &str) -> bool {
    text.split(|c: char| !c.is_alphabetic()).any(|word| word.len() > 2)
}
