//! RDPO's pairs: feedback that led to a right answer, over feedback on a like history that did not.

use std::collections::HashSet;

use hopscotch_agent::{Event, Finish, Generation, Policy, Result, Trace};
use hopscotch_eval::ask_judge;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::grpo::{Group, Rollout};

const INSTRUCTION: &str = "Two coaches advised someone who was searching for an answer. Say Yes \
    if the first advice is more useful than the second, and does not simply hand over the answer. \
    Otherwise say No.";

/// How alike two rollouts must be for their feedback to be compared.
#[derive(Clone, Copy, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Matching {
    /// The least [`similarity`] of their histories.
    #[default(0.7)]
    pub similarity: f64,
    /// The most times that one feedback may be longer than the other.
    #[default(2.0)]
    pub length_ratio: f64,
}

/// Two replies of the critic. Both are learned after the prompt of `chosen`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Pair<'a> {
    /// The episode that went on to a right answer.
    pub success: &'a Trace,
    /// Its first feedback.
    pub chosen: &'a Generation,
    /// That of the most similar failure.
    pub rejected: &'a Generation,
}

/// A rollout up to its first feedback.
struct Asked<'a> {
    rollout: &'a Rollout,
    history: String,
    feedback: &'a Generation,
}

impl<'a> Asked<'a> {
    fn new(rollout: &'a Rollout) -> Option<Self> {
        let mut history = vec![rollout.trace.question.as_str()];
        for event in &rollout.trace.events {
            match event {
                Event::Feedback { generation: feedback, .. } => {
                    let asked = Self { rollout, history: history.join(" "), feedback };
                    return (!feedback.ids.is_empty()).then_some(asked);
                }
                Event::Turn { text, .. } => history.push(text),
                _ => history.extend(event.passages().iter().flat_map(|it| [&*it.title, &*it.text])),
            }
        }
        None
    }
}

/// A group's pairs, each once.
pub fn pairs<'a>(group: &'a Group, matching: &Matching) -> Vec<Pair<'a>> {
    let asked = group.rollouts.iter().filter_map(Asked::new);
    let (successes, failures): (Vec<_>, Vec<_>) = asked.partition(|it| it.rollout.right);
    let mut pairs: Vec<Pair> = Vec::new();
    for success in successes.iter().filter(|it| it.feedback.finish != Finish::Length) {
        let is_comparable = |failure: &&Asked| {
            let [ours, theirs] = [success, failure].map(|it| it.feedback.ids.len() as f32);
            success.feedback.text.trim() != failure.feedback.text.trim()
                && ours.max(theirs) <= matching.length_ratio as f32 * ours.min(theirs)
        };
        let alike = failures.iter().filter(is_comparable);
        let alike = alike.map(|failure| (similarity(&success.history, &failure.history), failure));
        let nearest = alike.min_by(|a, b| b.0.total_cmp(&a.0));
        let Some((_, failure)) = nearest.filter(|(it, _)| *it >= matching.similarity as f32) else {
            continue;
        };
        let (chosen, rejected) = (success.feedback, failure.feedback);
        let is_same = |it: &Pair| it.chosen.ids == chosen.ids && it.rejected.ids == rejected.ids;
        if !pairs.iter().any(is_same) {
            pairs.push(Pair { success: &success.rollout.trace, chosen, rejected });
        }
    }
    pairs
}

/// The Jaccard similarity of two texts' lower-case words, less their tags. 0 if neither has any.
pub fn similarity(one: &str, other: &str) -> f32 {
    let (one, other) = (words(one), words(other));
    one.intersection(&other).count() as f32 / one.union(&other).count().max(1) as f32
}

fn words(text: &str) -> HashSet<String> {
    let is_tag = |name: &str| name.chars().all(|c| c.is_ascii_alphabetic() || "/_".contains(c));
    let mut pieces = text.split('<');
    let untagged = pieces.next().into_iter().chain(pieces.map(|piece| {
        piece.split_once('>').filter(|(name, _)| is_tag(name)).map_or(piece, |(_, rest)| rest)
    }));
    let words = untagged.flat_map(|piece| piece.split(|c: char| !c.is_alphanumeric()));
    words.filter(|word| !word.is_empty()).map(str::to_lowercase).collect()
}

impl Pair<'_> {
    /// Asks `judge` whether the chosen feedback is the better. It is an error if it will not say.
    pub async fn is_sound(&self, judge: &dyn Policy) -> Result<bool> {
        let before =
            self.success.events.iter().take_while(|it| !matches!(it, Event::Feedback { .. }));
        let searches = before.filter_map(|event| match event {
            Event::Query { text, .. } => Some(text.as_str()),
            _ => None,
        });
        let case = format!(
            "Question: {}\nSearched so far: {}\nFirst advice: {}\nSecond advice: {}\nIs the first more useful?",
            self.success.question,
            searches.collect::<Vec<_>>().join("; "),
            self.chosen.text.trim(),
            self.rejected.text.trim(),
        );
        ask_judge(judge, INSTRUCTION, &[], &case).await?.required()
    }
}
