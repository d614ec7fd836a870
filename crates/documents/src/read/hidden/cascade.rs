//! What a page's style sheets say of each of its elements.

use std::collections::HashMap;

use dom_query::{Document as Dom, NodeId, NodeRef};

use super::css::{Sheet, is_for_screens};
use super::style::Style;
use crate::{Error, Result};

/// How often a rule may be tried on an element, in all.
const MOST_TRIES: usize = 20_000_000;

/// The elements that have one of a selector's keys.
#[derive(Default)]
struct Candidates<'a> {
    elements: Vec<NodeRef<'a>>,
    /// The sum of their counts of earlier siblings.
    siblings: usize,
}

pub fn cascade(name: &str, dom: &Dom) -> Result<HashMap<NodeId, Style>> {
    let (mut sheet, mut styles) = (Sheet::default(), HashMap::<_, Style>::new());
    for style in dom.select("style").nodes() {
        if style.attr("media").is_none_or(|media| is_for_screens(&media)) {
            sheet.add(&style.text());
        }
    }
    let by_key = if sheet.0.is_empty() { HashMap::new() } else { by_key(dom) };
    // Most of a site's rules are for its other pages.
    sheet.0.retain(|(selector, _)| selector.keys.iter().all(|key| by_key.contains_key(key)));
    let rules = || sheet.0.iter().filter_map(|rule| Some((rule, by_key.get(rule.0.keys.last()?)?)));
    let mut tries = rules().map(|((selector, _), candidates)| {
        candidates.elements.len().max(candidates.siblings * usize::from(selector.looks_back))
    });
    if tries.try_fold(MOST_TRIES, usize::checked_sub).is_none() {
        let excess = "its styles need over 20 million tries to tell what they hide; simplify them";
        return Err(Error::file(name, excess));
    }
    for ((selector, declarations), candidates) in rules() {
        let mut caches = Default::default();
        for node in &candidates.elements {
            if selector.matcher.match_element_with_caches(node, &mut caches) {
                styles.entry(node.id).or_default().declare(declarations, selector.specificity);
            }
        }
    }
    Ok(styles)
}

fn by_key(dom: &Dom) -> HashMap<String, Candidates<'_>> {
    let mut by_key = HashMap::<_, Candidates>::new();
    let parents = std::iter::once(dom.root()).chain(dom.root().descendants());
    for (place, node) in parents.flat_map(|it| it.element_children().into_iter().enumerate()) {
        let classes = node.class().unwrap_or_default();
        let classes = classes.split_ascii_whitespace().map(|class| format!(".{class}"));
        let id = node.id_attr().map(|id| format!("#{id}"));
        for key in classes.chain(id).chain(node.node_name().map(String::from)).chain(["*".into()]) {
            let candidates = by_key.entry(key.to_ascii_lowercase()).or_default();
            candidates.elements.push(node);
            candidates.siblings = candidates.siblings.saturating_add(place);
        }
    }
    by_key
}
