//! Scripts for the methods that search: questions and claims.

use hopscotch_agent::Method;
use hopscotch_agent::metrics::{exact_match, is_yes_or_no, verdict};
use hopscotch_data::{Gold, GoldStep, Question, has_words};

use super::script::{Hop, Script, Source};
use super::{compare, relations, triples};
use crate::english::capitalised;

pub(super) fn question(question: &Question, gold: &Gold) -> Script {
    let golds = &question.golden_answers;
    // An ambiguous question's steps are its readings, and no plan.
    let is_ambiguous = question.answer_groups.len() > 1;
    let hops = match gold.steps.as_slice() {
        [] => triples::hops(question, &gold.triples),
        steps => (!is_ambiguous).then(|| steps.iter().map(hop).collect()),
    };
    let Some(mut hops) = hops else {
        let sources = question.supporting_ids.len().max(question.supporting_titles.len());
        let is_one_hop = is_ambiguous || gold.hops.unwrap_or(sources as u64) == 1;
        let source = if is_one_hop { Source::Any } else { Source::All };
        // A comparison settled in one word, with no steps to lean on, can only be learnt as a guess.
        let is_choice =
            golds.iter().any(|gold| is_yes_or_no(gold) || has_words(&question.question, gold));
        let answers = if is_choice && !is_one_hop { Vec::new() } else { golds.clone() };
        // HotpotQA has no gold steps, but often says enough for one search to find both passages.
        let is_bridge = question.kind.as_deref() == Some("bridge") && sources > 1;
        return Script {
            hops: vec![Hop { question: tidy(&question.question), answers, source }],
            teaches_plan: is_one_hop || is_bridge || (sources == 0 && gold.hops.is_none()),
            is_plan_on_trial: !is_one_hop,
            answer: golds.first().filter(|_| is_one_hop).cloned(),
            ..Script::new(Method::Decompose)
        };
    };
    if let Some(last) = hops.last_mut()
        && last.answers.iter().any(|answer| exact_match(answer, golds))
    {
        last.answers.extend(golds.iter().cloned());
    }
    let is_answered = hops.iter().all(|hop| !hop.answers.is_empty());
    let answer = golds.first().filter(|_| is_answered).cloned();
    let found: Vec<_> = hops.iter().filter_map(|hop| hop.answers.first().cloned()).collect();
    let reason = |answer| compare::reason(&question.question, &hops, &found, answer);
    let facts = (!gold.facts.is_empty()).then(|| gold.facts.join(" "));
    let reasoning = answer.as_deref().and_then(|answer| reason(answer).or(facts));
    let teaches_plan = hops.iter().all(|hop| !invents(&hop.question, &question.question));
    Script { teaches_plan, reasoning, answer, hops, ..Script::new(Method::Decompose) }
}

/// With no gold steps a claim is checked whole, since its label does not say which part is false.
pub(super) fn claim(claim: &Question, gold: &Gold) -> Option<Script> {
    let label = if verdict(claim.golden_answers.first()?)? { "yes" } else { "no" }.to_owned();
    let mut hops: Vec<Hop> = gold.steps.iter().map(hop).collect();
    if hops.is_empty() {
        let (question, answers) = (claim.question.clone(), vec![label.clone()]);
        hops.push(Hop { question, answers, source: Source::All });
    }
    let answer = hops.iter().all(|hop| !hop.answers.is_empty()).then_some(label);
    let reasoning = (!gold.facts.is_empty()).then(|| gold.facts.join(" "));
    Some(Script { hops, teaches_plan: true, reasoning, answer, ..Script::new(Method::Verify) })
}

fn hop(step: &GoldStep) -> Hop {
    let question = match step.question.split_once(">>") {
        Some((subject, relation)) => relations::ask(subject.trim(), relation.trim()),
        None => tidy(&step.question),
    };
    let source = step.passage_id.clone().map_or(Source::Any, Source::Id);
    Hop { question, answers: step.answer.iter().map(|answer| bare(answer)).collect(), source }
}

/// An answer without its quotes or full stop, which the next step's question would take in.
fn bare(answer: &str) -> String {
    let is_word = |rest: &&str| rest.rsplit([' ', '.']).next().is_some_and(|last| last.len() > 3);
    let answer = answer.strip_suffix('.').filter(is_word).unwrap_or(answer);
    let inner = answer.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    inner.filter(|inner| !inner.contains('"')).unwrap_or(answer).to_owned()
}

/// Gives a step one capital and one question mark, as the other sets' steps have.
fn tidy(step: &str) -> String {
    let step = step.replace(" 's", "'s").replace(" ,", ",");
    capitalised(step.trim_end_matches(['?', ' '])) + if step.ends_with('.') { "" } else { "?" }
}

/// Whether a step has a name or a number that the question lacks. Such a plan teaches guessing.
fn invents(step: &str, question: &str) -> bool {
    let lower = question.to_lowercase();
    let words = step.split_whitespace().skip(1).filter(|word| !word.contains('#'));
    words.map(|word| word.trim_matches(|c: char| !c.is_alphanumeric())).any(|word| {
        let stem: String = word.to_lowercase().chars().take(4).collect();
        word.starts_with(|c: char| c.is_uppercase() || c.is_numeric())
            && !lower.contains(&stem)
            && !has_words(question, word.trim_end_matches("'s"))
    })
}
