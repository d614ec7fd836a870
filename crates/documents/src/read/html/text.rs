//! The words of elements that run on in a line.

use dom_query::NodeRef;

use super::dom::{Step, Walk, holds, is, is_within, tag};

/// A run of base64's letters this long is no word. Mail and certificates wrap it at 64 or 76.
const SHORTEST_BASE64: usize = 60;

/// Whether an element starts and ends a paragraph.
#[rustfmt::skip]
pub fn is_block(node: NodeRef) -> bool {
    matches!(&*tag(node), "p" | "div" | "section" | "article" | "main" | "aside" | "header"
        | "footer" | "nav" | "blockquote" | "pre" | "hr" | "ul" | "ol" | "menu" | "li" | "dl" | "dt"
        | "dd" | "table" | "caption" | "tr" | "td" | "th" | "figure" | "figcaption" | "details"
        | "summary" | "address" | "form" | "fieldset" | "legend" | "center" | "dialog" | "button"
        | "h1" | "h2" | "h3" | "h4" | "h5" | "h6")
}

/// Adds what a step through text, or through an element that is no block, shows.
pub fn push_inline(text: &mut String, step: Step) {
    let (Step::Enter(node) | Step::Leave(node)) = step;
    match (step, &*tag(node)) {
        (Step::Enter(_), "") => text.push_str(&node.text()),
        (_, "br" | "img" | "input" | "label") => text.push(' '),
        // Struck words are seen, and must not read as if they held.
        (_, "del" | "s" | "strike") => text.push_str("~~"),
        (Step::Enter(_), "a") if node.prev_sibling().is_some_and(|it| is(it, "a")) => {
            text.push(' ')
        }
        // A power or a note's number must not lengthen the word or the figure before it.
        (Step::Enter(_), "sup") => {
            let is_number = node.text().starts_with(|c: char| c.is_numeric() || "-−".contains(c));
            let is_note = holds(node, "a") || node.parent().is_some_and(|it| is(it, "a"));
            if is_number && is_note {
                text.push(' ');
            } else if is_number && text.ends_with(char::is_alphanumeric) {
                text.push('^');
            }
        }
        _ => {}
    }
}

/// All that is in a heading or a cell, as one line.
pub fn line(root: NodeRef) -> String {
    let mut text = String::new();
    for step in Walk::new(root) {
        match step {
            Step::Enter(node) if is(node, "li tr") => {
                text.truncate(text.trim_end().len());
                text.push_str(if text.ends_with(char::is_alphanumeric) { ", " } else { " " });
            }
            Step::Enter(node) | Step::Leave(node) if is_block(node) => text.push(' '),
            step => push_inline(&mut text, step),
        }
    }
    let text = tidy(&text);
    // A tick or a logo may be all that there is.
    let pictures = || root.descendants_it().filter_map(description).collect::<Vec<_>>().join(" ");
    if text.is_empty() { tidy(&pictures()) } else { text }
}

/// A picture's `alt`, unless a program made that up.
pub fn description(node: NodeRef) -> Option<String> {
    let alt = node.attr("alt").filter(|_| is(node, "img"))?;
    let plain = alt.trim().to_lowercase();
    let endings = [".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp"];
    let is_file = endings.iter().any(|it| plain.ends_with(it)) || plain.contains("://");
    let bare = plain.trim_matches(|c: char| !c.is_alphabetic());
    let is_stock = matches!(bare, "" | "image" | "img" | "alt" | "alt text" | "screenshot");
    (!is_file && !is_stock).then(|| alt.into())
}

/// Whether an element takes input or a click, and says nothing of its own.
pub fn is_control(node: NodeRef) -> bool {
    match &*tag(node) {
        "select" | "textarea" => true,
        // The questions of a FAQ are often buttons that unfold their answers.
        "button" => {
            let unfolds = node.has_attr("aria-expanded")
                || node
                    .class()
                    .is_some_and(|it| it.contains("accordion") || it.contains("collaps"));
            let text = node.text();
            !((unfolds && text.split_whitespace().nth(1).is_some())
                || text.contains(['?', '？'])
                || is_within(node, "h2 h3 h4 h5 h6 dt th") && !is_beside_words(node))
        }
        // Generated manuals put a ¶ or a # beside each heading, which links to it.
        "a" => {
            let is_mark = |text: &str| text.trim().chars().all(|c| "¶§#↩\u{fe0e}🔗".contains(c));
            node.attr("href").is_some_and(|it| it.contains('#'))
                && node.first_element_child().is_none()
                && is_mark(&node.text())
        }
        _ => false,
    }
}

pub fn is_beside_words(node: NodeRef) -> bool {
    [node.prev_sibling(), node.next_sibling()].iter().flatten().any(NodeRef::is_nonempty_text)
}

/// Text with single spaces, and without base64 or what has no width.
pub fn tidy(text: &str) -> String {
    let text = text.replace(['\u{200b}', '\u{feff}', '\u{2060}'], "");
    let words = text.split_whitespace().map(without_base64).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join(" ")
}

fn without_base64(word: &str) -> String {
    let is_letter = |c: char| c.is_ascii_alphanumeric() || "+/=".contains(c);
    let (mut kept, mut is_announced) = (String::new(), false);
    for piece in word.split_inclusive(|c| !is_letter(c)) {
        let run = piece.trim_end_matches(|c| !is_letter(c));
        let is_mixed = || {
            let count = |kind: fn(&u8) -> bool| run.bytes().filter(kind).count();
            count(u8::is_ascii_uppercase).min(count(u8::is_ascii_lowercase)) * 4 > run.len()
        };
        let is_base64 = is_announced || (run.len() >= SHORTEST_BASE64 && is_mixed());
        kept += if is_base64 { &piece[run.len()..] } else { piece };
        is_announced = kept.ends_with(";base64,");
    }
    kept
}
