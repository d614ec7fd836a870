//! 2Wiki's triples as hops: a chain of two, two side by side, or two chains side by side.

use hopscotch_agent::metrics::f1;
use hopscotch_data::Question;
use itertools::Itertools;

use super::relations;
use super::script::{Hop, Source};
use crate::countries;
use crate::english::without_brackets;

type Triple = [String; 3];

/// `None` unless the triples have the shape of the question's kind.
pub(super) fn hops(question: &Question, triples: &[Triple]) -> Option<Vec<Hop>> {
    // To be compared, a country may go by whichever name its passage gives it.
    let compares = question.kind.as_deref()?.ends_with("comparison");
    let aliases = |object: &str| countries::names_of(object).filter(|_| compares).map(String::from);
    let hop = |name: &str, [subject, relation, object]: &Triple| Hop {
        question: relations::ask(name, relation),
        answers: std::iter::once(object.clone()).chain(aliases(object)).collect(),
        source: Source::About(subject.clone()),
    };
    let (roots, leaves) = match (question.kind.as_deref()?, triples.len()) {
        ("compositional" | "inference", 2) => triples.split_at(1),
        ("bridge_comparison", 4) => triples.split_at(2),
        ("comparison", 2 | 4) => (triples, &[][..]),
        _ => return None,
    };
    // In the question's order, which a model can see, and not the set's, which it cannot.
    let named = roots.iter().map(|root| Some((mention(question, &root[0])?, root)));
    let mut roots: Vec<_> = named.collect::<Option<_>>()?;
    roots.sort_by_key(|((place, _), _)| *place);

    let mut hops: Vec<Hop> = roots.iter().map(|((_, name), root)| hop(name, root)).collect();
    let mut leaves: Vec<&Triple> = leaves.iter().collect();
    for ((_, [_, _, bridge]), number) in roots.iter().zip(1..) {
        let likeness = |at: &usize| f1(&leaves[*at][0], &[bridge]);
        let next = (0..leaves.len()).max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
        hops.extend(next.map(|at| hop(&format!("#{number}"), leaves.remove(at))));
    }
    hops.iter().map(|hop| &hop.question).all_unique().then_some(hops)
}

/// Where and how the question spells `subject`, so that a plan only ever copies a name.
/// The title of its article is tried first, since the question keeps that title's brackets.
fn mention<'a>(question: &'a Question, subject: &str) -> Option<(usize, &'a str)> {
    let find = |name: &str| find(&question.question, name);
    let titles = question.supporting_titles.iter();
    let likeness = |title: &&String| f1(title, &[subject]);
    let title = titles.filter(|title| find(title).is_some() && likeness(title) > 0.0);
    let title = title.max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    let bare = without_brackets(subject);
    title.and_then(|title| find(title)).or_else(|| find(subject)).or_else(|| find(bare))
}

/// The first place at which `text` has `name` in any letter case, and its spelling there.
fn find<'a>(text: &'a str, name: &str) -> Option<(usize, &'a str)> {
    let (length, name) = (name.chars().count().checked_sub(1)?, name.to_lowercase());
    text.char_indices().find_map(|(start, _)| {
        let (last, letter) = text[start..].char_indices().nth(length)?;
        let span = &text[start..start + last + letter.len_utf8()];
        (span.to_lowercase() == name).then_some((start, span))
    })
}
