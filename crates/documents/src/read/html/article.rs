//! Which part of a page is its body.
//!
//! Any page loses what is marked as its site's. If Readability then finds an article, that shows
//! where the body lies. Readability drops too much, so each box that it left out is judged again.

use std::collections::{HashMap, HashSet};

use dom_query::{Document as Dom, NodeId, NodeRef};
use dom_smoothie::{Config, Readability};

use super::blocks::HEADINGS;
use super::dom::{Step, Walk, holds, is, remove_where};
use super::furniture;
use super::text::is_block;

/// An article has at least so many characters of prose, in runs of at least so many.
const LEAST_PROSE: usize = 500;
const SHORTEST_PROSE: usize = 80;
/// Readability recurses, and goes through the text once for each level. Other pages are kept whole.
const DEEPEST: usize = 128;
const MOST_NODES: usize = 200_000;

/// The characters in a node.
#[derive(Clone, Copy, Default)]
struct Size {
    all: usize,
    linked: usize,
    /// Those that Readability kept, and those of them that are prose.
    kept: usize,
    prose: usize,
    /// How many of the page's kept characters come before it.
    kept_before: usize,
    depth: usize,
}

type Sizes = HashMap<NodeId, Size>;

/// Whether a page says that it is an article.
pub fn is_declared(dom: &Dom) -> bool {
    let marks = "meta[property='og:type'][content=article], meta[property^='article:published'], \
                 [itemtype$=Article], [itemtype$=BlogPosting], .hentry";
    let data = dom.select("script[type='application/ld+json']").text();
    let says = |kinds: &[&str]| kinds.iter().any(|kind| data.contains(kind));
    let has_one = dom.select("article:not(article *)").length() == 1;
    (dom.select_single(marks).exists() || has_one || says(&["Article\"", "BlogPosting\""]))
        && !says(&["\"FAQPage\"", "\"QAPage\"", "\"DiscussionForumPosting\""])
}

/// Removes all but the body.
pub fn keep_body(dom: &Dom, is_declared: bool) {
    let Some(body) = dom.body() else { return };
    let before = sizes(body, &HashSet::new());
    let is_small = before[&body.id].depth <= DEEPEST && dom.tree.len() <= MOST_NODES;
    let kept = if is_small { readability(dom) } else { HashSet::new() };
    remove_site(body, &before);
    let sizes = sizes(body, &kept);
    let page = sizes[&body.id];
    let is_prose = page.prose >= LEAST_PROSE && page.prose * 3 >= page.kept;
    if is_prose {
        Article::new(body, &sizes, is_declared).remove_surroundings(body);
    }
}

/// Removes the furniture of any page, and all outside `<main>`. Nothing that is most of a page is
/// furniture, unless it is links beside other text.
fn remove_site(body: NodeRef, sizes: &Sizes) {
    let page = sizes[&body.id];
    let is_main =
        |it: &NodeRef| is(*it, "main") || it.attr("role").is_some_and(|it| &*it == "main");
    let unlinked = |size: Size| size.all - size.linked;
    remove_where(body, |node| {
        let size = sizes[&node.id];
        let is_most = size.all * 10 > page.all * 9 || unlinked(size) * 2 > unlinked(page) + 400;
        size.all > 0
            && furniture::is_of_site(node)
            && !is_most
            && !node.descendants_it().any(|it| is_main(&it))
            && (is(node, "nav") || !holds(node, "h1"))
    });
}

/// The text nodes that Readability keeps.
fn readability(dom: &Dom) -> HashSet<NodeId> {
    let config = Config { disable_json_ld: true, keep_classes: true, ..Config::default() };
    let Ok(mut reader) = Readability::with_document(dom.clone(), None, Some(config)) else {
        return HashSet::new();
    };
    if reader.parse().is_err() {
        return HashSet::new();
    }
    let article = reader.doc.select_single("#readability-page-1");
    article.nodes().iter().flat_map(NodeRef::descendants_it).map(|node| node.id).collect()
}

fn sizes(body: NodeRef, kept: &HashSet<NodeId>) -> Sizes {
    let (mut sizes, mut open) = (Sizes::new(), vec![Size::default()]);
    // The kept characters so far, and the unlinked ones of them in this paragraph.
    let (mut kept_before, mut run, mut links) = (0, 0, 0);
    for step in Walk::new(body) {
        let (Step::Enter(node) | Step::Leave(node)) = step;
        let is_link = usize::from(is(node, "a") && node.has_attr("href"));
        if is_block(node)
            && let Some(size) = open.last_mut()
        {
            size.prose +=
                Some(std::mem::take(&mut run)).filter(|&it| it >= SHORTEST_PROSE).unwrap_or(0);
        }
        if let Step::Enter(_) = step {
            links += is_link;
            let all = if node.is_text() { length(&node.text()) } else { 0 };
            let (linked, kept) = (all * links.min(1), all * usize::from(kept.contains(&node.id)));
            open.push(Size { all, linked, kept, kept_before, ..Size::default() });
            (kept_before, run) = (kept_before + kept, run + kept.saturating_sub(linked));
        } else if let (Some(size), Some(parent)) = (open.pop(), open.last_mut()) {
            links -= is_link;
            parent.all += size.all;
            parent.linked += size.linked;
            parent.kept += size.kept;
            parent.prose += size.prose;
            parent.depth = parent.depth.max(size.depth + 1);
            sizes.insert(node.id, size);
        }
    }
    sizes.insert(body.id, Size { prose: open[0].prose + run, ..open[0] });
    sizes
}

/// In bytes, since a Chinese character says about as much as three letters.
fn length(text: &str) -> usize {
    text.split_whitespace().map(str::len).sum()
}

struct Article<'a> {
    sizes: &'a Sizes,
    is_declared: bool,
    /// All that Readability kept.
    kept: usize,
    /// The heading above it, and what holds that.
    title: HashSet<NodeId>,
    /// Nothing outside this is of the body.
    scope: NodeRef<'a>,
    /// The smallest element that holds all that Readability kept.
    core: NodeRef<'a>,
}

impl<'a> Article<'a> {
    fn new(body: NodeRef<'a>, sizes: &'a Sizes, is_declared: bool) -> Self {
        let kept = sizes[&body.id].kept;
        let holds_all = |it: &NodeRef| it.is_element() && sizes[&it.id].kept == kept;
        let path: Vec<_> =
            std::iter::successors(Some(body), |it| it.children_it(false).find(holds_all)).collect();
        let is_above = |it: &NodeRef| {
            is(*it, "h1") && sizes[&it.id].all > 0 && sizes[&it.id].kept_before * 4 < kept
        };
        let heading = body.descendants_it().filter(is_above).last();
        let title: HashSet<_> = heading
            .iter()
            .flat_map(|it| it.ancestors(None))
            .chain(heading)
            .map(|it| it.id)
            .collect();
        let is_scope = |it: &&NodeRef| {
            let is_main = is(**it, "main") || it.attr("role").is_some_and(|role| &*role == "main");
            is_main || (is_declared && (title.contains(&it.id) || is(**it, "article")))
        };
        let scope = path.iter().rfind(is_scope).copied().unwrap_or(body);
        Self { sizes, is_declared, kept, title, scope, core: path[path.len() - 1] }
    }

    fn remove_surroundings(&self, body: NodeRef<'a>) {
        let inside: HashSet<_> = self.scope.descendants_it().map(|it| it.id).collect();
        let mut spared = HashSet::new();
        remove_where(body, |node| {
            let size = self.sizes[&node.id];
            let parent = node.parent().unwrap_or(body);
            if size.kept > 0 || size.all == 0 {
                return false;
            }
            if self.title.contains(&node.id) || spared.contains(&parent.id) {
                spared.extend((is(node, "h1") || spared.contains(&parent.id)).then_some(node.id));
                return false;
            }
            if !inside.contains(&node.id) || self.is_furniture(node) {
                return true;
            }
            let is_outermost = self.sizes[&parent.id].kept > 0 || self.title.contains(&parent.id);
            is_outermost && !self.is_of_body(node, parent)
        });
    }

    fn is_furniture(&self, node: NodeRef) -> bool {
        furniture::is_of_article(node) || (self.is_declared && furniture::is_comments(node))
    }

    /// Judges a box of which Readability kept nothing.
    fn is_of_body(&self, node: NodeRef, parent: NodeRef) -> bool {
        let size = self.sizes[&node.id];
        let is_amid = (1..self.kept).contains(&size.kept_before);
        let is_beside =
            parent.id == self.core.id || (1..self.kept).contains(&self.sizes[&parent.id].kept);
        let is_matter =
            !is_block(node) || is(node, "p ul ol dl table pre blockquote") || is(node, HEADINGS);
        if is_beside && is_matter {
            return true;
        }
        match is_amid {
            true => size.linked * 2 < size.all || holds(node, "th pre") || !self.is_declared,
            false => size.linked * 5 < size.all || holds(node, "th pre"),
        }
    }
}
