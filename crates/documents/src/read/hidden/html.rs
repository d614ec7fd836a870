//! The parts of some HTML that a browser does not draw.

use std::ops::Range;

use super::css::{Sheet, is_for_screens};
use super::selector::Matcher;
use super::tree::{Element, Syntax, Tree};

const UNDRAWN: &str = "script style template datalist";
/// Pages hide these only until a script has run.
const ROOTS: &str = "html head body title";

#[derive(Clone, Copy, Default)]
struct Look {
    /// By `display`, which no child can undo.
    is_undrawn: bool,
    /// By `visibility`, which one can.
    is_invisible: bool,
}

/// The comments and the hidden elements.
pub fn hidden(html: &str, syntax: Syntax) -> Vec<Range<usize>> {
    let tree = Tree::parse(html, syntax);
    let looks = looks(&tree, html);
    let is_hidden =
        |at: Option<usize>| at.is_some_and(|at| looks[at].is_undrawn || looks[at].is_invisible);
    // Each of these places turns hiding on or off. A shown element keeps its tags, which may end a paragraph.
    let mut turns = Vec::new();
    for (at, element) in tree.elements.iter().enumerate() {
        if is_hidden(Some(at)) != is_hidden(element.parent) {
            turns.extend([element.tag.span.start, element.end.end]);
        }
    }
    turns.sort_unstable();
    turns.chunks_exact(2).map(|pair| pair[0]..pair[1]).chain(tree.comments).collect()
}

fn looks(tree: &Tree, html: &str) -> Vec<Look> {
    let (mut sheet, mut matcher) = (Sheet::default(), Matcher::new(tree));
    let applies =
        |it: &&Element| it.is("style") && it.attribute("media").is_none_or(is_for_screens);
    tree.elements
        .iter()
        .filter(applies)
        .for_each(|it| sheet.add(&html[it.tag.span.end..it.end.start]));
    let mut looks: Vec<Look> = Vec::with_capacity(tree.elements.len());
    for (at, element) in tree.elements.iter().enumerate() {
        let mut look = element.parent.map_or_else(Look::default, |parent| looks[parent]);
        if !look.is_undrawn && !element.is(ROOTS) {
            let style = element.attribute("style").unwrap_or_default();
            let [display, visibility] =
                sheet.hides(|selector| matcher.matches(selector, at), style);
            look.is_undrawn = is_hidden_by_markup(element) || display == Some(true);
            look.is_invisible = visibility.unwrap_or(look.is_invisible);
        }
        looks.push(look);
    }
    looks
}

fn is_hidden_by_markup(element: &Element) -> bool {
    element.is(UNDRAWN)
        || element
            .attribute("hidden")
            .is_some_and(|value| !value.eq_ignore_ascii_case("until-found"))
        || (element.is("dialog") && element.attribute("open").is_none())
}
