//! How much text each node of a page holds, and of what kind.

use std::collections::{HashMap, HashSet};

use dom_query::{NodeId, NodeRef};

use super::dom::{Step, Walk, is};
use super::text::is_block;

/// A paragraph with this much text outside links is prose.
pub const SHORTEST_PROSE: usize = 80;

/// In bytes, since a Chinese character says about as much as three letters.
#[derive(Clone, Copy, Default)]
pub struct Size {
    pub all: usize,
    /// In links to pages. One to an e-mail address or a telephone is a fact like any other.
    pub linked: usize,
    /// What Readability kept, and how much of that is prose.
    pub kept: usize,
    pub prose: usize,
    /// How much of the page, and of what was kept, comes before this node.
    pub before: usize,
    pub kept_before: usize,
    /// The levels of nodes within it.
    pub depth: usize,
}

impl Size {
    pub fn is_links(self) -> bool {
        self.linked * 2 > self.all
    }

    pub fn has_few_links(self) -> bool {
        self.linked * 5 < self.all
    }

    pub fn unlinked(self) -> usize {
        self.all - self.linked
    }

    fn add(&mut self, child: Self) {
        self.all += child.all;
        self.linked += child.linked;
        self.kept += child.kept;
        self.prose += child.prose;
        self.depth = self.depth.max(child.depth + 1);
    }
}

pub struct Sizes(HashMap<NodeId, Size>);

impl Sizes {
    /// Measures `root` and all within it. `kept` has the text nodes that Readability kept.
    pub fn new(root: NodeRef, kept: &HashSet<NodeId>) -> Self {
        let (mut sizes, mut open) = (HashMap::new(), vec![Size::default()]);
        // `run` is the paragraph's kept text so far, and `links` counts those that are open.
        let (mut before, mut kept_before, mut run, mut links) = (0, 0, 0, 0);
        for step in Walk::new(root) {
            let (Step::Enter(node) | Step::Leave(node)) = step;
            if let Some(size) = open.last_mut().filter(|_| is_block(node)) {
                size.prose += if run >= SHORTEST_PROSE { run } else { 0 };
                run = 0;
            }
            if let Step::Enter(_) = step {
                links += usize::from(is_link(node));
                let text = if node.is_text() { node.text() } else { Default::default() };
                let all: usize = text.split_whitespace().map(str::len).sum();
                let linked = all * links.min(1);
                let kept = all * usize::from(kept.contains(&node.id));
                open.push(Size { all, linked, kept, before, kept_before, ..Size::default() });
                before += all;
                (kept_before, run) = (kept_before + kept, run + kept.saturating_sub(linked));
            } else if let (Some(size), Some(parent)) = (open.pop(), open.last_mut()) {
                links -= usize::from(is_link(node));
                parent.add(size);
                sizes.insert(node.id, size);
            }
        }
        sizes.insert(root.id, Size { prose: open[0].prose + run, ..open[0] });
        Self(sizes)
    }

    pub fn of(&self, node: NodeRef) -> Size {
        self.0.get(&node.id).copied().unwrap_or_default()
    }
}

fn is_link(node: NodeRef) -> bool {
    let is_page = |address: &str| !address.starts_with("mailto:") && !address.starts_with("tel:");
    is(node, "a") && node.attr("href").is_some_and(|address| is_page(&address))
}
