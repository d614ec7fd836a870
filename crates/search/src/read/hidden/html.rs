//! The parts of some HTML that a browser does not draw.

use std::ops::Range;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};
use simplecss::{AttributeOperator, Element, PseudoClass};

use super::css::{Sheet, is_for_screens, without_comments};
use crate::read::html::is_among;

/// Browsers too stop nesting here. Deeper elements are shown or hidden with the one at this depth.
const DEEPEST: usize = 512;
const UNDRAWN: &str = "script style template datalist";
const VOID: &str = "area base br col embed hr img input link meta source track wbr";
/// Pages hide these only until a script has run.
const ROOTS: &str = "html head body title";
const ENDS_PARAGRAPH: &str = "p div section article main aside header footer nav blockquote pre hr ul ol li \
    dl dt dd table figure details address form fieldset h1 h2 h3 h4 h5 h6";
/// Start tags, the open elements that they end, and those that they do not look past.
const IMPLIED_ENDS: [[&str; 3]; 7] = [
    [ENDS_PARAGRAPH, "p", "td th button template"],
    ["li", "li", "ul ol menu template"],
    ["dt dd", "dt dd", "dl template"],
    ["td th", "td th caption", "table template"],
    ["tr", "tr caption", "table template"],
    ["tbody tfoot", "thead tbody caption", "table template"],
    ["option", "option", "select datalist"],
];

#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    Page,
    /// Tags among Markdown, where `<title>` is likelier a placeholder than the start of raw text.
    Markdown,
}

/// The comments and the hidden elements.
pub fn hidden(html: &str, syntax: Syntax) -> Vec<Range<usize>> {
    let (styles, mut sheet) = (styles(html, syntax), Sheet::default());
    styles.iter().for_each(|css| sheet.add(css));
    let mut tree = Tree { sheet, open: Vec::new(), ranges: Vec::new(), hidden_from: None };
    for token in tokens(html, syntax) {
        match token {
            Token::StartTag(tag) => tree.start(tag),
            Token::EndTag(tag) => tree.end(&tag.name, tag.span.start..tag.span.end),
            Token::Comment(it) => tree.ranges.push(it.span.start..it.span.end),
            _ => {}
        }
    }
    tree.ranges.extend(tree.hidden_from.map(|from| from..html.len()));
    tree.ranges
}

fn tokens(html: &str, syntax: Syntax) -> impl Iterator<Item = Token<usize>> {
    let mut emitter = DefaultEmitter::new_with_span();
    emitter.naively_switch_states(syntax == Syntax::Page);
    Tokenizer::new_with_emitter(html, emitter).flatten()
}

/// What its `<style>` elements hold, which applies to the elements before them too.
fn styles(html: &str, syntax: Syntax) -> Vec<String> {
    let (mut styles, mut from) = (Vec::new(), None);
    for token in tokens(html, syntax) {
        match token {
            Token::StartTag(tag) if **tag.name == *b"style" => {
                from = attribute(&tag, "media").is_none_or(is_for_screens).then_some(tag.span.end);
            }
            Token::EndTag(tag) if **tag.name == *b"style" => {
                styles
                    .extend(from.take().map(|from| without_comments(&html[from..tag.span.start])));
            }
            _ => {}
        }
    }
    styles
}

struct Tree<'a> {
    sheet: Sheet<'a>,
    open: Vec<Open>,
    ranges: Vec<Range<usize>>,
    /// Where the present hidden stretch began.
    hidden_from: Option<usize>,
}

struct Open {
    tag: StartTag<usize>,
    /// By `display`, which no child can undo.
    is_undrawn: bool,
    /// By `visibility`, which one can.
    is_invisible: bool,
}

impl Tree<'_> {
    fn start(&mut self, tag: StartTag<usize>) {
        let (start, end) = (tag.span.start, tag.span.end);
        for [_, ended, scope] in IMPLIED_ENDS.iter().filter(|it| is_among(&tag.name, it[0])) {
            self.close(|name| is_among(name, ended), scope);
        }
        self.mark(start);
        // A slash ends an element only in SVG and XHTML, but people who write one mean it.
        let is_empty = tag.self_closing || is_among(&tag.name, VOID);
        if is_empty || self.open.len() == DEEPEST {
            return;
        }
        let (is_undrawn, is_invisible) =
            self.open.last().map_or((false, false), |it| (it.is_undrawn, it.is_invisible));
        let is_styled = !is_undrawn && !is_among(&tag.name, ROOTS);
        let mut element = Open { tag, is_undrawn, is_invisible };
        if is_styled {
            let style = attribute(&element.tag, "style").unwrap_or_default();
            let [display, visibility] = self.sheet.hides(&Path(&self.open, &element), style);
            element.is_undrawn = is_hidden_by_markup(&element.tag) || display == Some(true);
            element.is_invisible = visibility.unwrap_or(is_invisible);
        }
        self.open.push(element);
        self.mark(if self.hidden_from.is_some() { end } else { start });
    }

    fn end(&mut self, name: &[u8], tag: Range<usize>) {
        let was_hidden = self.open.iter().rfind(|it| **it.tag.name == *name).map(Open::is_hidden);
        self.close(
            |open| open == name,
            if is_among(name, "table template") { "" } else { "table" },
        );
        // A shown element's end tag stays, since it may end a paragraph.
        self.mark(if was_hidden == Some(true) { tag.end } else { tag.start });
    }

    /// Ends the innermost element that `is_ended`, and all in it, unless one of `scope` is nearer.
    fn close(&mut self, is_ended: impl Fn(&[u8]) -> bool, scope: &str) {
        let stops = |it: &Open| is_ended(&it.tag.name) || is_among(&it.tag.name, scope);
        if let Some(at) = self.open.iter().rposition(stops)
            && is_ended(&self.open[at].tag.name)
        {
            self.open.truncate(at);
        }
    }

    /// Begins or ends a hidden stretch at `place`, as the innermost element calls for.
    fn mark(&mut self, place: usize) {
        match self.open.last().is_some_and(Open::is_hidden) {
            true => _ = self.hidden_from.get_or_insert(place),
            false => self.ranges.extend(self.hidden_from.take().map(|from| from..place)),
        }
    }
}

impl Open {
    fn is_hidden(&self) -> bool {
        self.is_undrawn || self.is_invisible
    }
}

fn is_hidden_by_markup(tag: &StartTag<usize>) -> bool {
    is_among(&tag.name, UNDRAWN)
        || attribute(tag, "hidden").is_some_and(|value| !value.eq_ignore_ascii_case("until-found"))
        || (**tag.name == *b"dialog" && attribute(tag, "open").is_none())
}

fn attribute<'a>(tag: &'a StartTag<usize>, name: &str) -> Option<&'a str> {
    str::from_utf8(tag.attributes.get(name.as_bytes())?).ok()
}

/// An element's ancestors, and the element. Selectors on siblings and states match nothing.
struct Path<'a>(&'a [Open], &'a Open);

impl Element for Path<'_> {
    fn parent_element(&self) -> Option<Self> {
        self.0.split_last().map(|(parent, above)| Self(above, parent))
    }

    fn prev_sibling_element(&self) -> Option<Self> {
        None
    }

    fn has_local_name(&self, name: &str) -> bool {
        self.1.tag.name.eq_ignore_ascii_case(name.as_bytes())
    }

    fn attribute_matches(&self, name: &str, operator: AttributeOperator) -> bool {
        attribute(&self.1.tag, name).is_some_and(|value| match operator {
            AttributeOperator::Contains(word) => value.split_whitespace().any(|it| it == word),
            operator => operator.matches(value),
        })
    }

    fn pseudo_class_matches(&self, _: PseudoClass) -> bool {
        false
    }
}
