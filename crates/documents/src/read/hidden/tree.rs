//! The elements of some HTML, with their places in it.
//!
//! It is not html5ever's tree, which has no places, and takes quadratic time on deep nesting.

use std::ops::Range;

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use crate::read::html::is_among;

/// Browsers too stop nesting here. Deeper elements are part of the one at this depth.
const DEEPEST: usize = 512;
const VOID: &str = "area base br col embed hr img input link meta source track wbr";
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

#[derive(Debug, Default)]
pub struct Tree {
    /// In the order of their start tags. They name each other by their places here.
    pub elements: Vec<Element>,
    pub comments: Vec<Range<usize>>,
    /// The elements that have not ended, outermost first.
    open: Vec<usize>,
}

#[derive(Debug)]
pub struct Element {
    pub tag: StartTag<usize>,
    /// Its end tag, which is empty if it was left out.
    pub end: Range<usize>,
    pub parent: Option<usize>,
    pub previous: Option<usize>,
    pub next: Option<usize>,
}

impl Element {
    pub fn is(&self, names: &str) -> bool {
        is_among(&self.tag.name, names)
    }

    pub fn attribute(&self, name: &str) -> Option<&str> {
        str::from_utf8(self.tag.attributes.get(name.as_bytes())?).ok()
    }
}

impl Tree {
    pub fn parse(html: &str, syntax: Syntax) -> Self {
        let (mut tree, mut emitter) = (Self::default(), DefaultEmitter::new_with_span());
        emitter.naively_switch_states(syntax == Syntax::Page);
        let is_xml = syntax == Syntax::Markdown || html.trim_start().starts_with("<?xml");
        for Ok(token) in Tokenizer::new_with_emitter(html, emitter) {
            match token {
                Token::StartTag(tag) => tree.start(tag, is_xml),
                Token::EndTag(tag) => {
                    let scope = if is_among(&tag.name, "table template") { "" } else { "table" };
                    tree.close(|it| it.tag.name == tag.name, scope, tag.span.start..tag.span.end);
                }
                Token::Comment(it) => tree.comments.push(it.span.start..it.span.end),
                _ => {}
            }
        }
        tree.open.drain(..).for_each(|at| tree.elements[at].end = html.len()..html.len());
        tree
    }

    fn start(&mut self, tag: StartTag<usize>, is_xml: bool) {
        let (start, end) = (tag.span.start, tag.span.end);
        for [_, ended, scope] in IMPLIED_ENDS.iter().filter(|it| is_among(&tag.name, it[0])) {
            self.close(|it| it.is(ended), scope, start..start);
        }
        if self.open.len() == DEEPEST {
            return;
        }
        let (at, parent) = (self.elements.len(), self.open.last().copied());
        let earlier = std::iter::successors(at.checked_sub(1), |&it| self.elements[it].parent);
        let previous = earlier.take_while(|&it| Some(it) != parent).last();
        previous.inspect(|&previous| self.elements[previous].next = Some(at));
        self.elements.push(Element { tag, end: end..end, parent, previous, next: None });
        self.open.push(at);
        // A slash ends an element only in XML, which SVG and MathML are.
        let is_foreign = || self.open.iter().any(|&it| self.elements[it].is("svg math"));
        if self.elements[at].is(VOID)
            || (self.elements[at].tag.self_closing && (is_xml || is_foreign()))
        {
            self.open.pop();
        }
    }

    /// Ends the innermost element that `is_ended`, and all in it, unless one of `scope` is nearer.
    fn close(&mut self, is_ended: impl Fn(&Element) -> bool, scope: &str, tag: Range<usize>) {
        let stops = |&at: &usize| is_ended(&self.elements[at]) || self.elements[at].is(scope);
        let Some(depth) = self.open.iter().rposition(stops) else { return };
        let ended = self.open[depth];
        if is_ended(&self.elements[ended]) {
            self.open.drain(depth..).for_each(|at| self.elements[at].end = tag.start..tag.start);
            self.elements[ended].end = tag;
        }
    }
}
