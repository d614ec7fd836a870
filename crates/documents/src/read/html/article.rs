//! Which part of a page is its body.
//!
//! Any page loses what is marked as its site's. If Readability then finds prose, that shows where
//! the body lies. It drops too much, so each box that it left out is judged again: strictly on a
//! page that says that it is an article, and leniently on any other.

use std::collections::HashSet;

use dom_query::{Document as Dom, NodeId, NodeRef};
use dom_smoothie::{Config, Readability};

use super::blocks::HEADINGS;
use super::dom::{holds, is, remove_where};
use super::furniture::{is_byline, is_insert, is_main, is_surrounding, remove_site};
use super::size::{SHORTEST_PROSE, Sizes};
use super::text::{is_beside_words, is_block};

/// An article has at least so many bytes of prose.
const LEAST_PROSE: usize = 400;
/// Readability recurses, and goes through the text once for each level, so it is given no more.
const DEEPEST: usize = 128;
const MOST_NODES: usize = 200_000;

/// Whether a page says that it is an article, and has a date or an author. Some sites call every
/// page an article, and a thread has dates too.
pub fn is_declared(dom: &Dom) -> bool {
    let has = |marks| dom.select_single(marks).exists();
    let data = dom.select("script[type='application/ld+json']").text();
    let says = |kind: &&str| {
        data.contains(&format!("{kind}\""))
            || dom.select_single(&format!("[itemtype$={kind}]")).exists()
    };
    let is_article = has("meta[property='og:type'][content=article], .hentry, .post-body")
        || dom.select("article:not(article *)").length() == 1;
    let is_signed =
        has("time, [rel=author], [class*=byline i], [class*=publish i], [class*=date i], \
                         meta[name*=date i], meta[name=author]");
    let is_post =
        has("meta[property^='article:published']") || ["Article", "BlogPosting"].iter().any(says);
    (is_post || (is_article && is_signed))
        && !["FAQPage", "QAPage", "DiscussionForumPosting"].iter().any(says)
}

/// Removes all but the body.
pub fn keep_body(dom: &Dom, is_declared: bool) {
    let Some(body) = dom.body() else { return };
    let whole = Sizes::new(body, &HashSet::new());
    let is_small = whole.of(body).depth <= DEEPEST && dom.tree.len() <= MOST_NODES;
    let kept = if is_small { readability(dom) } else { HashSet::new() };
    remove_site(body, &whole);
    let sizes = Sizes::new(body, &kept);
    let page = sizes.of(body);
    if page.prose >= LEAST_PROSE && page.prose * 3 >= page.kept {
        Article::new(body, &sizes, is_declared).remove_the_rest(body);
    }
}

/// The nodes that Readability keeps. It works on a copy, in which they have the same ids.
fn readability(dom: &Dom) -> HashSet<NodeId> {
    let config = Config { disable_json_ld: true, keep_classes: true, ..Config::default() };
    let mut reader = Readability { doc: dom.clone(), doc_url: None, config };
    if reader.parse().is_err() {
        return HashSet::new();
    }
    let article = reader.doc.select_single("#readability-page-1");
    article.nodes().iter().flat_map(NodeRef::descendants_it).map(|node| node.id).collect()
}

struct Article<'a> {
    sizes: &'a Sizes,
    is_declared: bool,
    /// How much Readability kept, and the smallest element that holds all of that.
    kept: usize,
    core: NodeRef<'a>,
    /// The top heading above it, and all that holds that.
    title: HashSet<NodeId>,
    /// The smallest element that holds the title too, or is marked as the page's main part.
    region: Option<NodeRef<'a>>,
    /// Whether the markup says that nothing outside the region is of the body.
    is_bounded: bool,
}

impl<'a> Article<'a> {
    fn new(body: NodeRef<'a>, sizes: &'a Sizes, is_declared: bool) -> Self {
        let kept = sizes.of(body).kept;
        let holds_all = |it: &NodeRef| it.is_element() && sizes.of(*it).kept == kept;
        let inner = |outer: &NodeRef<'a>| outer.children_it(false).find(holds_all);
        let path: Vec<_> = std::iter::successors(Some(body), inner).collect();
        let is_above = |it: &NodeRef| {
            is(*it, "h1") && sizes.of(*it).all > 0 && sizes.of(*it).kept_before * 4 < kept
        };
        // A site's name is a link home. A post's title may be one to itself.
        let is_name = |it: &NodeRef| !is_declared && sizes.of(*it).is_links();
        let heading = body.descendants_it().filter(is_above).filter(|it| !is_name(it)).last();
        let title: HashSet<_> = heading
            .iter()
            .flat_map(|it| it.ancestors(None))
            .chain(heading)
            .map(|it| it.id)
            .collect();
        let innermost = |test: &dyn Fn(NodeRef) -> bool| path.iter().copied().rfind(|&it| test(it));
        let titled = innermost(&|it| title.contains(&it.id));
        let bound = match is_declared {
            true => innermost(&|it| is_main(it) || is(it, "article") || title.contains(&it.id)),
            false => {
                innermost(&|it| is_main(it) || (is_only_article(it) && title.contains(&it.id)))
            }
        };
        let (core, region) = (path[path.len() - 1], bound.or(titled));
        Self { sizes, is_declared, kept, core, title, region, is_bounded: bound.is_some() }
    }

    fn remove_the_rest(&self, body: NodeRef<'a>) {
        let inside: HashSet<_> =
            self.region.iter().flat_map(NodeRef::descendants_it).map(|it| it.id).collect();
        let is_split = |node: NodeRef| {
            self.sizes.of(node).kept > 0 || (self.title.contains(&node.id) && !is(node, "h1"))
        };
        // With no menu left above it, the page has none that is unmarked.
        let is_bare = !self.is_declared
            && self.sizes.of(self.region.unwrap_or(self.core)).before < SHORTEST_PROSE;
        remove_where(body, |node| {
            let (size, is_inside) = (self.sizes.of(node), inside.contains(&node.id));
            if size.all == 0 || is_split(node) || self.title.contains(&node.id) {
                return false;
            }
            let is_lenient = is_inside && !self.is_declared;
            if is_insert(node, size) || (!is_lenient && is_surrounding(node, size)) {
                return true;
            }
            match node.parent().filter(|&parent| is_split(parent)) {
                None => false,
                Some(_) if is_inside && self.is_signature(node) => false,
                Some(_) if is_lenient => self.is_invitation(node),
                Some(_) if !is_inside && self.is_bounded => true,
                Some(_) if is_bare => false,
                Some(parent) => !self.is_of_article(node, parent),
            }
        });
    }

    /// Readability takes the byline out. A box that only holds one must be above the text.
    fn is_signature(&self, node: NodeRef) -> bool {
        let size = self.sizes.of(node);
        let is_above = size.kept_before * 4 < self.kept;
        size.all < 2 * SHORTEST_PROSE
            && (is_byline(node) || (is_above && node.descendants_it().any(is_byline)))
    }

    /// Judges a box of which Readability kept nothing, by where it lies and by its links.
    fn is_of_article(&self, node: NodeRef, parent: NodeRef) -> bool {
        let size = self.sizes.of(node);
        let is_beside =
            parent.id == self.core.id || (1..self.kept).contains(&self.sizes.of(parent).kept);
        let is_matter =
            !is_block(node) || is(node, "p ul ol dl pre blockquote") || is(node, HEADINGS);
        let is_data = is(node, "table") || holds(node, "table");
        if holds(node, "pre") || (is_beside && (is_matter || is_data)) {
            return true;
        }
        if (1..self.kept).contains(&size.kept_before) {
            return !size.is_links() || is_list(node);
        }
        // A summary stands above an article, and an advertisement may part it in two.
        let is_summary = size.kept_before == 0 && size.all >= SHORTEST_PROSE && !holds(node, "img");
        let is_twin = |it: NodeRef| {
            self.sizes.of(it).kept > 0 && it.class().is_some() && it.class() == node.class()
        };
        let is_more = || self.core.ancestors_it(Some(3)).chain([self.core]).any(is_twin);
        size.has_few_links() && (!self.is_declared || is_beside || is_summary || is_more())
    }

    /// One last section that only sends the reader elsewhere, below what is nearly all the page.
    fn is_invitation(&self, node: NodeRef) -> bool {
        let (size, region) = (self.sizes.of(node), self.sizes.of(self.region.unwrap_or(node)));
        let is_text = |it: &NodeRef| self.sizes.of(*it).all > 0;
        let is_bare_link = |it: NodeRef| {
            is(it, "a")
                && !is_beside_words(it)
                && it.parent().is_some_and(|it| is(it, "div section"))
        };
        size.kept_before == self.kept
            && self.kept * 5 > region.all * 4
            && !std::iter::successors(node.next_sibling(), NodeRef::next_sibling)
                .any(|it| is_text(&it))
            && !size.has_few_links()
            && node.descendants_it().any(is_bare_link)
            && node.descendants_it().filter(|&it| is(it, HEADINGS)).count() == 1
            && !holds(node, "li table")
            && !node.text().contains(|c: char| c.is_numeric() || c == '@')
    }
}

/// Posts and cards are `<article>`s too, but come several together.
fn is_only_article(node: NodeRef) -> bool {
    let count = |parent: NodeRef| parent.descendants_it().filter(|&it| is(it, "article")).count();
    is(node, "article") && count(node.tree.root()) == 1
}

/// Whether it is a list, in no more than a wrapper.
fn is_list(node: NodeRef) -> bool {
    matches!(node.element_children()[..], [only] if is(only, "ul ol dl")) && !holds(node, "img")
}
