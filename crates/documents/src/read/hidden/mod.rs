//! Cutting out of a document what its readers are never shown, so that no index gives it away.

mod css;
mod html;
mod markdown;
mod selector;
mod tree;

use std::ops::Range;

/// A page without its comments and the elements that it hides.
pub(super) fn shown_html(page: &str) -> String {
    without(page, html::hidden(page, tree::Syntax::Page))
}

/// Markdown without its comments, link definitions and hidden HTML. Lines keep their numbers.
pub(super) fn shown_markdown(text: &str) -> String {
    without(text, markdown::hidden(text))
}

fn without(text: &str, mut ranges: Vec<Range<usize>>) -> String {
    ranges.sort_by_key(|range| range.start);
    let (mut kept, mut from) = (String::with_capacity(text.len()), 0);
    for range in ranges {
        let (start, end) = (range.start.max(from), range.end.max(from));
        kept += &text[from..start];
        kept.extend(text[start..end].matches('\n'));
        from = end;
    }
    kept + &text[from..]
}
