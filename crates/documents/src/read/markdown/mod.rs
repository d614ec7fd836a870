//! Markdown, which is rendered to HTML and read as that.

mod directives;
mod front_matter;
mod tags;

use std::collections::HashSet;

use hopscotch_data::{Block, decode_text};
use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};

use super::html::dom::is_among;
use super::html::read_rendered;
use crate::{Document, Error, Result};

/// Elements that people write without an end tag.
const UNCLOSED: &str = "br hr wbr p li dt dd tr td th";
/// The parser fills short rows up, so a small file could make a huge table.
const MOST_MISSING_CELLS: usize = 250_000;

pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    let text = decode_text(name, bytes)?;
    let (fields, body) = front_matter::split(&text);
    if missing_cells(body) > MOST_MISSING_CELLS {
        return Err(Error::file(name, "its tables' rows lack over 250,000 cells; fill them in"));
    }
    let body = tags::without_tags(&directives::without_directives(body), &fields);
    let mut document = Document::from(read_rendered(name, &render(&body))?);
    let mut rows = Vec::new();
    for (key, value) in fields {
        match key.eq_ignore_ascii_case("title") {
            true => document.title = Some(value),
            false => rows.push(vec![format!("{key}: {value}")]),
        }
    }
    document.blocks.insert(0, Block::Table { header: Vec::new(), rows });
    Ok(document)
}

fn missing_cells(markdown: &str) -> usize {
    let (mut missing, mut width) = (0_usize, 0);
    for line in markdown.lines() {
        let bars = line.matches('|').count();
        if line.trim_matches([' ', '\t', '>']).is_empty() {
            width = 0;
        } else if line.contains('-') && line.chars().all(|c| "|-:> \t".contains(c)) {
            width = width.max(bars);
        }
        missing = missing.saturating_add(width.saturating_sub(bars));
    }
    missing
}

/// Task lists need no option: `[x]` is kept as it is written.
fn parser(markdown: &str) -> Parser<'_> {
    let mut options = Options::ENABLE_TABLES
        | Options::ENABLE_FOOTNOTES
        | Options::ENABLE_STRIKETHROUGH
        | Options::ENABLE_DEFINITION_LIST;
    // A citation such as `[[1]](address)` would be taken for one.
    options.set(Options::ENABLE_WIKILINKS, !markdown.contains("]]("));
    Parser::new_ext(markdown, options)
}

fn render(markdown: &str) -> String {
    let name = |tag: &str| tag.trim().trim_matches(['<', '>']).to_ascii_lowercase();
    let events: Vec<Event> = parser(markdown).collect();
    let pieces = events.iter().filter_map(|event| match event {
        Event::Html(html) | Event::InlineHtml(html) => Some(html),
        _ => None,
    });
    let end_tags = pieces.flat_map(|html| html.split("</").skip(1));
    let closed: HashSet<_> = end_tags.filter_map(|it| Some(name(it.split_once('>')?.0))).collect();
    // Prose uses `<template>` and `<file-name>` as placeholders, and never closes them.
    let is_placeholder = |tag: &str| {
        let name = name(tag);
        tag.trim().len() == name.len() + 2
            && name.chars().all(|c| c.is_alphanumeric() || c == '-')
            && !is_among(&name, UNCLOSED)
            && !closed.contains(&name)
    };
    let events = events.into_iter().flat_map(|event| match event {
        Event::Html(tag) | Event::InlineHtml(tag) if is_placeholder(&tag) => {
            vec![Event::Text(tag)]
        }
        Event::FootnoteReference(label) => vec![Event::Text(format!("[{label}]").into())],
        Event::Start(Tag::FootnoteDefinition(label)) => {
            vec![
                Event::Html("<dl><dt>".into()),
                Event::Text(format!("[{label}]").into()),
                Event::Html("<dd>".into()),
            ]
        }
        Event::End(TagEnd::FootnoteDefinition) => vec![Event::Html("</dl>".into())],
        event => vec![event],
    });
    let mut html = String::new();
    pulldown_cmark::html::push_html(&mut html, events);
    html
}
