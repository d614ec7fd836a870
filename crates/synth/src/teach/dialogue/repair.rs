//! CAFE's bootstrap: a failed rollout is kept up to its first mistake, and a teacher's feedback
//! turns it into a right one.

use hopscotch_agent::metrics::is_yes_or_no;
use hopscotch_agent::{Action, Event, Method, Passage, Policy, Result, Trace};
use hopscotch_data::{Question, has_words};
use hopscotch_selfplay::is_right;

use super::forcing::{Observation, Prefix, Start, force};
use super::model_teacher::ModelTeacher;
use super::{Demonstration, Student, gold};
use crate::teach::evidence::Evidence;

/// Who mends a rollout.
#[derive(Clone, Copy)]
pub enum Teacher<'a> {
    /// The question's gold steps.
    Gold,
    /// A stronger model. It is sent only text, so its tokenizer may be any.
    Model(&'a dyn Policy),
}

/// Mends a wrong `feedback` rollout. Gives the agent's turns from the inserted request on, and
/// the critic's; or nothing, unless the new ending is right.
pub async fn repair(
    failed: &Trace,
    question: &Question,
    teacher: Teacher<'_>,
    student: Student<'_>,
) -> Result<Vec<Demonstration>> {
    let (method, golds) = (Method::Feedback, &question.golden_answers);
    student.pack.check_method(method)?;
    let turns = turns(&failed.events);
    // A rollout of one turn has nothing to keep, and a request may not come first.
    if failed.method != method || turns.len() < 2 || is_right(method, failed.answer(), golds) {
        return Ok(Vec::new());
    }
    let Teacher::Model(model) = teacher else {
        let prefix = |evidence: &[Evidence]| kept(&turns, first_mistake(&turns, evidence));
        return gold::teach(question, method, student, prefix).await;
    };
    let teacher = ModelTeacher { model, question };
    let prefix = kept(&turns, teacher.first_mistake(&turns).await?);
    let start = Start::Solve(method, &question.question);
    let turn = async |seen: &Observation| teacher.turn(seen).await;
    let (trace, shown) = force(start, turn, &prefix, student.retriever, student).await?;
    let is_read = trace.findings().iter().all(|finding| finding.found != Some(false));
    Ok(if is_read && is_right(method, trace.answer(), golds) { shown } else { Vec::new() })
}

/// Whether `advice` names an answer that the question does not, or says its yes or no.
pub(super) fn gives_away(advice: &str, question: &Question) -> bool {
    let is_secret =
        |answer: &&String| is_yes_or_no(answer) || !has_words(&question.question, answer);
    question.golden_answers.iter().filter(is_secret).any(|answer| has_words(advice, answer))
}

/// Each turn's event, with those that follow from it.
pub(super) fn turns(events: &[Event]) -> Vec<&[Event]> {
    let runs = events.chunk_by(|_, next| !matches!(next, Event::Turn { .. }));
    runs.filter(|run| matches!(run, [Event::Turn { .. }, ..])).collect()
}

fn action(turn: &[Event]) -> Option<&Action> {
    match turn {
        [Event::Turn { action, .. }, ..] => action.as_ref(),
        _ => None,
    }
}

/// The first turn that is neither the opening plan, nor a first request, nor a search that bears
/// out another hop.
fn first_mistake(turns: &[&[Event]], evidence: &[Evidence]) -> usize {
    let hops_read = |turns: &[&[Event]]| {
        let events = turns.iter().copied().flatten();
        let read: Vec<Passage> = events.flat_map(Event::passages).cloned().collect();
        evidence.iter().filter(|hop| hop.answer(&read).is_some()).count()
    };
    let errs = |&at: &usize| match action(turns[at]) {
        Some(Action::Plan { .. }) => at > 0,
        Some(Action::Search { .. }) => hops_read(&turns[..=at]) == hops_read(&turns[..at]),
        Some(request @ Action::RequestFeedback) => {
            turns[..at].iter().any(|turn| action(turn) == Some(request))
        }
        _ => true,
    };
    (0..turns.len()).find(errs).unwrap_or(turns.len())
}

/// The rollout through the turn at `mistake`. The request takes the place of a turn that ended
/// the episode, or that was itself a request.
fn kept(turns: &[&[Event]], mistake: usize) -> Prefix {
    let last = turns.len() - 1;
    let is_replaced = mistake >= last
        || (mistake > 0 && action(turns[mistake]) == Some(&Action::RequestFeedback));
    Prefix::of(&turns[..mistake.min(last) + usize::from(!is_replaced)].concat())
}
