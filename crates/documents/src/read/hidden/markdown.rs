//! The parts of some Markdown that are not rendered.

use std::collections::HashSet;
use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Options, Parser, Tag, TagEnd};

use super::html;
use super::tree::{Syntax, Tree};

type Located<'a> = (Event<'a>, Range<usize>);

/// Its hidden HTML, comments included, its link definitions, and Obsidian's comments.
pub fn hidden(text: &str) -> Vec<Range<usize>> {
    let options = Options::ENABLE_FOOTNOTES | Options::ENABLE_YAML_STYLE_METADATA_BLOCKS;
    let events: Vec<_> = Parser::new_ext(text, options).into_offset_iter().collect();
    let html = html::hidden(&only_html(text, &events), Syntax::Markdown);
    let comments =
        [definitions, indented_comments, percent_comments].map(|find| find(text, &events));
    [html, comments.concat()].concat()
}

/// The text with a space for each byte that is not HTML, so that places in both agree.
fn only_html(text: &str, events: &[Located]) -> String {
    let name = |tag: &str| tag.trim_matches(['<', '/', '>']).to_ascii_lowercase();
    let is_html = |(event, _): &&Located| matches!(event, Event::Html(_) | Event::InlineHtml(_));
    let pieces = || events.iter().filter(is_html).map(|(_, range)| range.clone());
    let end_tags = pieces().flat_map(|range| text[range].split("</").skip(1));
    let closed: HashSet<_> = end_tags.filter_map(|it| Some(name(it.split_once('>')?.0))).collect();
    // Prose uses `<template>` and its like as placeholders, and never closes them.
    let is_placeholder =
        |tag: &str| name(tag).chars().all(char::is_alphanumeric) && !closed.contains(&name(tag));
    let mut html = String::with_capacity(text.len());
    for range in pieces() {
        if range.start >= html.len() && !is_placeholder(text[range.clone()].trim()) {
            html.extend(std::iter::repeat_n(' ', range.start - html.len()));
            html += &text[range];
        }
    }
    html.extend(std::iter::repeat_n(' ', text.len() - html.len()));
    html
}

/// People write comments as `[//]: # (…)`. A definition gives no event, so it lies in a gap between them.
fn definitions(text: &str, events: &[Located]) -> Vec<Range<usize>> {
    let is_container = |event: &Event| {
        matches!(event, Event::Start(Tag::List(_) | Tag::Item | Tag::BlockQuote(_)) | Event::End(_))
    };
    let leaves = events.iter().filter(|(event, _)| !is_container(event)).map(|it| it.1.clone());
    let (mut gaps, mut from) = (Vec::new(), 0);
    for leaf in leaves.chain(std::iter::once(text.len()..text.len())) {
        let gap = text.get(from..leaf.start).filter(|gap| gap.contains("]:"));
        gaps.extend(gap.and_then(|gap| gap.find('[')).map(|open| from + open..leaf.start));
        from = from.max(leaf.end);
    }
    gaps
}

/// What CommonMark takes for indented code is prose in the notes and tabs of other dialects.
fn indented_comments(text: &str, events: &[Located]) -> Vec<Range<usize>> {
    let is_indented = |it: &&Located| it.0 == Event::Start(Tag::CodeBlock(CodeBlockKind::Indented));
    let comments = |(_, block): &Located| {
        let (start, found) =
            (block.start, Tree::parse(&text[block.clone()], Syntax::Markdown).comments);
        let found = found.into_iter().map(move |it| start + it.start..start + it.end);
        found.filter(|it| text[it.clone()].starts_with("<!--"))
    };
    events.iter().filter(is_indented).flat_map(comments).collect()
}

/// From a `%%` to the next. Prose about `printf` has them too, but in the midst of words or between spaces.
fn percent_comments(text: &str, events: &[Located]) -> Vec<Range<usize>> {
    let (mut comments, mut open, mut in_code) = (Vec::new(), None::<usize>, false);
    for (event, range) in events {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_code = true,
            Event::End(TagEnd::CodeBlock) => in_code = false,
            Event::Text(_) if !in_code => {
                for at in text[range.clone()].match_indices("%%").map(|it| range.start + it.0) {
                    let (before, after) = (&text[..at], &text[at + 2..]);
                    let pairs = |&from: &usize| {
                        let comment = &text[from + 2..at];
                        let begins_line = from == 0 || text[..from].ends_with('\n');
                        (begins_line || comment.trim() == comment || !comment.contains('\n'))
                            && !after.starts_with(char::is_alphanumeric)
                    };
                    match open.take().filter(pairs) {
                        Some(from) => comments.push(from..at + 2),
                        None => open = (!before.ends_with(char::is_alphanumeric)).then_some(at),
                    }
                }
            }
            _ => {}
        }
    }
    comments
}
