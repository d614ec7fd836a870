//! HTML as a browser's tree, within limits, and ways through it that do not recurse.

use std::cell::Cell;

use dom_query::{Document as Dom, NodeId, NodeRef};
use html5ever::tokenizer::{
    BufferQueue, EndTag, StartTag, Tag, Token, TokenSink, TokenSinkResult, Tokenizer,
};
use html5ever::tree_builder::{Tracer, TreeBuilder};
use html5ever::{LocalName, TokenizerResult};

use crate::{Error, Result};

/// The parser looks through all open elements at each tag. Browsers stop nesting at 512.
const DEEPEST: usize = 1024;
/// Counting the open elements costs as much, so it is done once in so many tokens.
const TOKENS_A_COUNT: usize = 16;
const VOID: &str = "area base br col embed hr img input link meta source track wbr";

/// With `is_xml`, a tag such as `<script/>` ends its element.
pub fn parse(name: &str, html: &str, is_xml: bool) -> Result<Dom> {
    if u32::try_from(html.len()).map_or(true, |bytes| bytes > 1 << 30) {
        return Err(Error::file(name, "it is over 1 GiB; split it into smaller files"));
    }
    let guard = Guard {
        builder: TreeBuilder::new(Dom::default(), Default::default()),
        is_xml,
        most_nodes: html.len() + 10_000,
        tokens: Cell::new(0),
        refusal: Cell::new(None),
    };
    let (tokenizer, input) = (Tokenizer::new(guard, Default::default()), BufferQueue::default());
    input.push_back(html.into());
    while !matches!(tokenizer.feed(&input), TokenizerResult::Done) {}
    tokenizer.end();
    match tokenizer.sink.refusal.get() {
        Some(refusal) => Err(Error::file(name, format!("{refusal}; simplify it"))),
        None => Ok(tokenizer.sink.builder.sink),
    }
}

/// Stands between the tokenizer and the tree, and stops the tree at its limits.
struct Guard {
    builder: TreeBuilder<NodeId, Dom>,
    is_xml: bool,
    /// An unclosed `<b>` is made again in each paragraph, so a tree can outgrow its text.
    most_nodes: usize,
    tokens: Cell<usize>,
    refusal: Cell<Option<&'static str>>,
}

impl Guard {
    fn excess(&self) -> Option<&'static str> {
        let open = Count::default();
        self.builder.trace_handles(&open);
        if open.0.get() > DEEPEST {
            return Some("its markup is nested more than 1,024 deep");
        }
        let is_large = self.builder.sink.tree.len() > self.most_nodes;
        is_large.then_some("its unclosed tags make more elements than it has bytes")
    }
}

impl TokenSink for Guard {
    type Handle = NodeId;

    fn process_token(&self, token: Token, line: u64) -> TokenSinkResult<NodeId> {
        self.tokens.set(self.tokens.get() + 1);
        if self.refusal.get().is_none() && self.tokens.get().is_multiple_of(TOKENS_A_COUNT) {
            self.refusal.set(self.excess());
        }
        match token {
            _ if self.refusal.get().is_some() => TokenSinkResult::Continue,
            Token::ParseError(_) | Token::CommentToken(_) => TokenSinkResult::Continue,
            Token::TagToken(tag @ Tag { kind: StartTag, self_closing: true, .. })
                if self.is_xml && !is_among(&tag.name, VOID) =>
            {
                let start = Tag { self_closing: false, ..tag };
                let end = Tag { kind: EndTag, attrs: Vec::new(), ..start.clone() };
                _ = self.builder.process_token(Token::TagToken(start), line);
                self.builder.process_token(Token::TagToken(end), line)
            }
            token => self.builder.process_token(token, line),
        }
    }

    fn end(&self) {
        self.builder.end();
    }

    fn adjusted_current_node_present_but_not_in_html_namespace(&self) -> bool {
        self.builder.adjusted_current_node_present_but_not_in_html_namespace()
    }
}

#[derive(Default)]
struct Count(Cell<usize>);

impl Tracer for Count {
    type Handle = NodeId;

    fn trace_handle(&self, _: &NodeId) {
        self.0.set(self.0.get() + 1);
    }
}

#[derive(Clone, Copy)]
pub enum Step<'a> {
    Enter(NodeRef<'a>),
    Leave(NodeRef<'a>),
}

/// The way into and out of each node within a root, in reading order.
pub struct Walk<'a> {
    root: NodeId,
    next: Option<Step<'a>>,
}

impl<'a> Walk<'a> {
    pub fn new(root: NodeRef<'a>) -> Self {
        Self { root: root.id, next: root.first_child().map(Step::Enter) }
    }

    /// Goes on after the node that was just entered, without its contents or its `Leave`.
    pub fn pass_over(&mut self, node: NodeRef<'a>) {
        let out = || node.parent().filter(|parent| parent.id != self.root).map(Step::Leave);
        self.next = node.next_sibling().map(Step::Enter).or_else(out);
    }
}

impl<'a> Iterator for Walk<'a> {
    type Item = Step<'a>;

    fn next(&mut self) -> Option<Step<'a>> {
        let step = self.next?;
        match step {
            Step::Enter(node) => {
                self.next = Some(node.first_child().map_or(Step::Leave(node), Step::Enter))
            }
            Step::Leave(node) => self.pass_over(node),
        }
        Some(step)
    }
}

/// Removes the outermost nodes within `root` that `is_unwanted`.
pub fn remove_where<'a>(root: NodeRef<'a>, mut is_unwanted: impl FnMut(NodeRef<'a>) -> bool) {
    let (mut walk, mut unwanted) = (Walk::new(root), Vec::new());
    while let Some(step) = walk.next() {
        if let Step::Enter(node) = step
            && is_unwanted(node)
        {
            unwanted.push(node);
            walk.pass_over(node);
        }
    }
    unwanted.iter().for_each(NodeRef::remove_from_parent);
}

/// An element's name. Empty for text.
pub fn tag(node: NodeRef) -> LocalName {
    node.qual_name_ref().map(|name| name.local.clone()).unwrap_or_default()
}

/// Whether a node is one of the elements that `names` lists.
pub fn is(node: NodeRef, names: &str) -> bool {
    node.qual_name_ref().is_some_and(|name| is_among(&name.local, names))
}

/// Whether it holds one of them.
pub fn holds(node: NodeRef, names: &str) -> bool {
    node.descendants_it().any(|inner| is(inner, names))
}

/// Whether it lies within one of them.
pub fn is_within(node: NodeRef, names: &str) -> bool {
    node.ancestors_it(None).any(|outer| is(outer, names))
}

pub fn is_among(name: &str, names: &str) -> bool {
    names.as_bytes().split(|&byte| byte == b' ').any(|it| it == name.as_bytes())
}
