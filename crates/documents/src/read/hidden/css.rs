//! The rules of a page's own styles that can hide an element, on a wide screen.

use super::selector::{Selector, parse_list};
use super::style::{Declaration, declarations};

/// The screen's width, in pixels.
const WIDTH: f32 = 1280.0;
/// Each level of nesting repeats the selectors above it.
const MOST_NESTED_BYTES: usize = 1024;

/// The rules that hide or show.
#[derive(Default)]
pub struct Sheet(pub Vec<(Selector, Vec<Declaration>)>);

impl Sheet {
    pub fn add(&mut self, css: &str) {
        let css = without_comments(css);
        // For each open block: the selectors in force, which are none in a bare `@media`, or `None` if it does not apply.
        let mut open: Vec<Option<String>> = Vec::new();
        for piece in css.split_inclusive(['{', '}']) {
            let (body, head) = match piece.strip_suffix('{') {
                Some(text) => {
                    text.rsplit_once(';').map_or(("", Some(text)), |it| (it.0, Some(it.1)))
                }
                None => (piece.trim_end_matches('}'), None),
            };
            let outer = open.last().map_or(Some(""), Option::as_deref);
            outer.inspect(|selectors| self.add_rule(selectors, body));
            match head {
                Some(head) => open.push(outer.and_then(|outer| nested(head.trim(), outer))),
                None => _ = open.pop(),
            }
        }
    }

    fn add_rule(&mut self, selectors: &str, body: &str) {
        let declarations = declarations(body);
        if !declarations.is_empty() {
            let selectors = parse_list(selectors);
            self.0.extend(selectors.map(|selector| (selector, declarations.clone())));
        }
    }
}

/// Old pages wrap a sheet in HTML's comment marks, which CSS passes over.
pub fn without_comments(css: &str) -> String {
    let (mut kept, mut rest) = (String::new(), css);
    while let Some((before, comment)) = rest.split_once("/*") {
        kept += before;
        rest = comment.split_once("*/").map_or("", |(_, after)| after);
    }
    (kept + rest).replace("<!--", "").replace("-->", "")
}

/// Whether a list of media queries holds for a wide screen.
pub fn is_for_screens(media: &str) -> bool {
    let holds = |condition: &str| {
        let condition: String =
            condition.chars().filter(|c| !c.is_whitespace() && !"()".contains(*c)).collect();
        let bound =
            |names: [&str; 2]| names.iter().find_map(|name| pixels(condition.strip_prefix(name)?));
        matches!(condition.trim_start_matches("only"), "" | "all" | "screen")
            || bound(["min-width:", "width>="]).is_some_and(|least| least <= WIDTH)
            || bound(["max-width:", "width<="]).is_some_and(|most| most >= WIDTH)
    };
    media.to_lowercase().split(',').any(|query| query.split(" and ").all(holds))
}

pub fn pixels(length: &str) -> Option<f32> {
    let number: f32 = length.trim_end_matches(char::is_alphabetic).parse().ok()?;
    Some(if length.ends_with("em") { 16.0 * number } else { number })
}

/// The selectors of the block that `head` opens inside a block of `outer`.
fn nested(head: &str, outer: &str) -> Option<String> {
    let parent = format!(":is({outer})");
    match head.starts_with('@') {
        _ if outer.len() * (1 + head.matches('&').count()) > MOST_NESTED_BYTES => None,
        true => applies(head).then(|| outer.into()),
        false if outer.is_empty() => Some(head.into()),
        false if head.contains('&') => Some(head.replace('&', &parent)),
        false => Some(format!("{parent} :is({head})")),
    }
}

fn applies(head: &str) -> bool {
    match head.strip_prefix("@media") {
        Some(media) => is_for_screens(media),
        None if head.starts_with("@supports") => !head.contains("not "),
        None => head.starts_with("@layer"),
    }
}
