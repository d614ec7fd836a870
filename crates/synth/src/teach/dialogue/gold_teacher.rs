//! What the gold says at each turn. It states only what the passages read so far bear out.

use hopscotch_agent::metrics::is_yes_or_no;
use hopscotch_agent::metrics::{exact_match, substring_match};
use hopscotch_agent::{Action, Event, Method, Passage};
use hopscotch_data::Question;

use super::forcing::Observation;
use super::repair::gives_away;
use super::reply::{Act, Reply};
use crate::teach::evidence::Evidence;
use crate::teach::script::Script;

/// One `feedback` demonstration in this many has a request.
const ASKS_ONE_IN: usize = 3;

pub(super) struct GoldTeacher<'a> {
    pub question: &'a Question,
    pub method: Method,
    pub script: &'a Script,
    pub evidence: &'a [Evidence<'a>],
    /// The hops that it has to search for, in order.
    pub searches: Vec<usize>,
    /// Whether it takes over a rollout, and so opens with a request.
    pub is_repair: bool,
}

impl GoldTeacher<'_> {
    pub fn turn(&self, seen: &Observation) -> Option<Reply> {
        let read: Vec<Passage> = seen.events.iter().flat_map(Event::passages).cloned().collect();
        let made = seen.own.iter().filter(|event| matches!(event, Event::Passages { .. })).count();
        let left = self.searches.get(made..)?;
        // The answers of the hops before the next search.
        let done = &self.evidence[..left.first().copied().unwrap_or(self.evidence.len())];
        let found: Vec<&str> = done.iter().map(|hop| hop.answer(&read)).collect::<Option<_>>()?;
        let query = left.first().map(|&hop| self.query(hop, &found));
        if seen.is_critic {
            return Some(Reply::Feedback(self.advice(&found, query.as_deref())));
        }

        let is_first = !seen.events.iter().any(|event| event.generation().is_some());
        let thought = match (found.last(), self.evidence.len()) {
            (Some(last), _) => sentence(&format!("Found {last}")),
            (None, _) if !is_first => "Step 1.".into(),
            (None, 1) => "1 step.".into(),
            (None, steps) => format!("{steps} steps."),
        };
        if self.method == Method::Feedback && is_first {
            let steps: Vec<_> = self.script.hops.iter().map(|hop| hop.question.as_str()).collect();
            return Some(Reply::Turn(thought, Act::Plan(steps.join(" "))));
        }
        if self.method == Method::Feedback && self.asks(seen, made) {
            // With every hop read, to say what was found would hand the critic the answer.
            let thought = if query.is_some() { thought } else { "Unsure.".into() };
            return Some(Reply::Turn(thought, Act::Request));
        }
        match query {
            Some(query) => Some(Reply::Turn(thought, Act::Search(query))),
            None => self.ending(thought, found.last()?, &read),
        }
    }

    /// A solver asks the hop's question. A proposer has none yet, and looks up what it last found.
    fn query(&self, hop: usize, found: &[&str]) -> String {
        if let Some(last) = found.last().filter(|_| self.method == Method::Propose) {
            return (*last).to_owned();
        }
        // From the last, so that #1 does not take the start of #10.
        let asked = self.script.hops[hop].question.clone();
        let numbered = found.iter().enumerate().rev();
        numbered.fold(asked, |asked, (at, answer)| asked.replace(&format!("#{}", at + 1), answer))
    }

    /// Unprompted, it asks once the first results are in, when there is most to choose.
    fn asks(&self, seen: &Observation, searches_made: usize) -> bool {
        let has_asked = seen.own.iter().any(|event| {
            matches!(event, Event::Turn { action: Some(Action::RequestFeedback), .. })
        });
        let draw = self.question.question.bytes().map(usize::from).sum::<usize>();
        let is_due = self.is_repair || (searches_made == 1 && draw.is_multiple_of(ASKS_ONE_IN));
        seen.begun.contains("<request_feedback") || (is_due && !has_asked)
    }

    fn advice(&self, found: &[&str], query: Option<&str>) -> String {
        let Some(query) = query else {
            return "You have found enough. Answer from what you read.".into();
        };
        let last = sentence(found.last().unwrap_or(&"nothing yet"));
        Some(format!("You have found {last} Search next: {query}"))
            .filter(|advice| !gives_away(advice, self.question))
            .unwrap_or_else(|| "You have found part of it. Search for the rest.".into())
    }

    fn ending(&self, thought: String, last: &str, read: &[Passage]) -> Option<Reply> {
        let Question { question, golden_answers, answer_groups, .. } = self.question;
        let is_last_hops = exact_match(last, golden_answers) && self.script.reasoning.is_none();
        if self.method == Method::Propose {
            let is_fair =
                is_last_hops && !is_yes_or_no(last) && !substring_match(question, &[last]);
            let act = Act::Propose { question: question.clone(), answer: last.to_owned() };
            return is_fair.then_some(Reply::Turn(thought, act));
        }
        if self.method == Method::Ambiguous && answer_groups.len() > 1 {
            let evidence = self.evidence.last()?;
            let held = answer_groups.iter().filter_map(|group| evidence.alternative(group, read));
            let answers: Vec<String> = held.map(str::to_owned).collect();
            let thought = sentence(&format!("Found {}", answers.join("; ")));
            return Some(Reply::Turn(thought, Act::Answers(answers)));
        }

        let answer = if is_last_hops { last } else { self.script.answer.as_deref()? }.to_owned();
        if !is_yes_or_no(&answer) && !read.iter().any(|passage| passage.holds(&answer)) {
            return None;
        }
        let thought = match &self.script.reasoning {
            Some(reasoning) if is_yes_or_no(&answer) => reasoning.clone(),
            // A comparison's reasoning breaks off before the name that it chooses.
            Some(reasoning) => sentence(&format!("{reasoning} {answer}")),
            None => thought,
        };
        let is_list = self.method == Method::Ambiguous;
        let act = if is_list { Act::Answers(vec![answer]) } else { Act::Answer(answer) };
        Some(Reply::Turn(thought, act))
    }
}

fn sentence(words: &str) -> String {
    format!("{}.", words.strip_suffix('.').unwrap_or(words))
}
