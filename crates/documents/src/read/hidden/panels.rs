//! Panels that a click opens, as in a FAQ or under tabs. They are read as `<details>` is.

use std::collections::{HashMap, HashSet};

use dom_query::{NodeId, NodeRef};

use crate::read::html::dom::{holds, is, is_among, is_within};
use crate::read::html::text::{is_block, is_control};

/// Roles, and words of a class, for what opens over a page and is no part of it.
const OVERLAYS: &str = "menu menubar submenu nav navbar navigation dropdown listbox dialog \
    alertdialog modal popup popover tooltip offcanvas drawer search alert status cookie consent";
const HEADS: &str = "h1 h2 h3 h4 h5 h6 dt th";

/// The controls that have been seen so far, and the panels that they open.
#[derive(Default)]
pub struct Panels<'a> {
    shown: HashSet<NodeId>,
    controls: HashMap<String, NodeRef<'a>>,
    opened: Vec<(NodeRef<'a>, Option<NodeRef<'a>>)>,
}

impl<'a> Panels<'a> {
    /// Takes note of an element that is shown.
    pub fn note(&mut self, node: NodeRef<'a>) {
        self.shown.insert(node.id);
        for id in targets(node) {
            self.controls.entry(id).or_insert(node);
        }
    }

    /// Whether an element is a panel. `is_shown` tells that of a control which comes after it.
    pub fn opens(
        &mut self,
        node: NodeRef<'a>,
        is_hidden: bool,
        is_shown: impl Fn(NodeRef) -> bool,
    ) -> bool {
        let is_tab = has_word(node, "role", "tabpanel");
        if !is_hidden && !is_tab && !node.has_attr("id") {
            return false;
        }
        let id = node.id_attr().unwrap_or_default();
        let is_toggle = |it: &NodeRef| is_hidden || is_tab || it.has_attr("aria-expanded");
        let question = || node.prev_element_sibling().filter(|&it| is_hidden && is_question(it));
        let control = self.controls.get(&*id).copied().filter(is_toggle);
        let control = control.or_else(|| question().filter(|it| self.shown.contains(&it.id)));
        // "Read more" follows what it opens.
        let is_followed = || {
            let after = [Some(node), node.parent()].map(|it| it?.next_element_sibling());
            after
                .into_iter()
                .flatten()
                .any(|it| targets(it).contains(&id.to_string()) && is_shown(it))
        };
        let is_panel = (control.is_some() || is_tab || is_followed()) && !is_overlay(node, control);
        if is_panel {
            self.opened.push((node, control));
        }
        is_panel
    }

    /// Shows each panel, under its control's words.
    pub fn unfold(self) {
        for (panel, control) in self.opened {
            panel.remove_attrs(&["hidden", "aria-hidden", "style"]);
            let is_loose = |it: &NodeRef| {
                !is(*it, HEADS)
                    && !is_within(*it, HEADS)
                    && !panel.ancestors_it(None).any(|outer| outer.id == it.id)
            };
            let Some(control) = control.filter(is_loose) else { continue };
            if is_block(panel) && !is(panel, "li dd tr td") && !control.text().trim().is_empty() {
                let [details, summary] =
                    ["details", "summary"].map(|it| panel.tree.new_element(it));
                control.children().iter().for_each(|child| summary.append_child(child));
                panel.insert_before(&details);
                details.append_child(&summary);
                details.append_child(&panel);
            }
        }
    }
}

/// The ids of what an element opens.
fn targets(node: NodeRef) -> Vec<String> {
    let is_link = ["data-bs-toggle", "data-toggle", "role"]
        .iter()
        .any(|it| has_word(node, it, "collapse tab pill"));
    let selectors =
        ["data-bs-target", "data-target", "href"].into_iter().take(2 + usize::from(is_link));
    let ids = selectors.filter_map(|it| Some(node.attr(it)?.strip_prefix('#')?.to_owned()));
    let named = node.attr("aria-controls").unwrap_or_default();
    ids.chain(named.split_whitespace().map(String::from)).filter(|id| !id.is_empty()).collect()
}

/// Whether an element opens the one after it, though it names none.
fn is_question(node: NodeRef) -> bool {
    let unfolds = |it: NodeRef| {
        targets(it).is_empty()
            && (it.has_attr("aria-expanded")
                || is(it, "button")
                    && (!is_control(it) || has_word(it, "class", "accordion collapsible")))
    };
    let is_marked = is(node, HEADS) || has_word(node, "class", "question accordion faq toggle");
    unfolds(node)
        || matches!(node.element_children()[..], [only] if unfolds(only))
        || is_marked && node.text().trim_end().ends_with(['?', '？', '؟'])
}

fn is_overlay(panel: NodeRef, control: Option<NodeRef>) -> bool {
    let is_named = |node: NodeRef, attributes: &[&str]| {
        attributes.iter().any(|it| has_word(node, it, OVERLAYS))
    };
    let pops_up = |it: NodeRef| {
        it.attr("aria-haspopup").is_some_and(|it| &*it != "false")
            || is_named(it, &["data-bs-toggle", "data-toggle"])
    };
    let letters = |node: NodeRef| node.text().chars().filter(|c| c.is_alphanumeric()).count();
    let links: Vec<usize> =
        panel.descendants_it().filter(|&it| is(it, "a button")).map(letters).collect();
    is(panel, "nav menu dialog form")
        || is_named(panel, &["role", "class"])
        || panel.has_attr("aria-modal")
        || control.is_some_and(pops_up)
        || holds(panel, "nav")
        || links.len() > 1 && links.iter().sum::<usize>() * 5 > letters(panel) * 4
}

fn has_word(node: NodeRef, attribute: &str, words: &str) -> bool {
    node.attr(attribute)
        .is_some_and(|value| value.split([' ', '-', '_']).any(|it| is_among(it, words)))
}
