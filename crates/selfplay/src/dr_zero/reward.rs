//! The parts of the proposer's reward.

use hopscotch_agent::metrics::normalize;
use hopscotch_agent::{Action, Event, Trace, tool_calls};

/// (n − k) / (n − 1) when `right` (k) of `attempts` (n) is neither none nor all, and otherwise 0.
pub fn difficulty(right: usize, attempts: usize) -> f32 {
    if right == 0 || right >= attempts {
        return 0.0;
    }
    (attempts - right) as f32 / (attempts - 1) as f32
}

/// Whether there is a question and an answer, and the question does not give the answer away.
pub fn passes_gate(question: &str, answer: &str) -> bool {
    let question = normalize(question);
    !question.is_empty() && !question.contains(&normalize(answer))
}

/// How well a proposal keeps to its instructions. Each part is from 0 to 1.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Format {
    /// The share of turns that open with a thought.
    pub think: f32,
    /// How many of the searches asked for were made.
    pub tool: f32,
    /// Whether the answer is short, and stands in the evidence.
    pub answer: f32,
}

impl Format {
    /// `None` if the proposer's `trace` fails the gate.
    pub fn of(trace: &Trace) -> Option<Self> {
        if !passes_gate(&trace.question, trace.answer()) {
            return None;
        }
        let (mut turns, mut thoughts, mut calls, mut results) = (0_u32, 0_u32, 0_u32, 0_u32);
        for (at, event) in trace.events.iter().enumerate() {
            let Event::Turn { text, thought, action, .. } = event else { continue };
            turns += 1;
            thoughts += u32::from(thought.is_some());
            // The authors' code sets calls against turns of results, so two in a turn earn nothing.
            if let Some(Action::Search { .. }) = action {
                calls += tool_calls(text).len().max(1) as u32;
            }
            results += u32::from(matches!(trace.events.get(at + 1), Some(Event::Query { .. })));
        }
        let (hops, searched) = (hops(trace), calls > 0 && calls == results);
        let counts = |event: &&Event| searched || matches!(event, Event::Source { .. });
        let read = trace.events.iter().filter(counts).flat_map(Event::passages);
        let evidence: Vec<&str> = read.flat_map(|it| [&*it.title, &*it.text]).collect();
        Some(Self {
            think: thoughts as f32 / turns.max(1) as f32,
            tool: if searched {
                ((1 + calls) as f32 / hops as f32).min(1.0)
            } else {
                f32::from(hops == 1)
            },
            answer: answer_score(trace.answer(), &evidence.join(" ")),
        })
    }

    /// The paper's F.
    pub fn score(self) -> f32 {
        (1.0 + self.think + self.tool + self.answer) / 4.0
    }
}

fn answer_score(answer: &str, evidence: &str) -> f32 {
    let answer = normalize(answer);
    if !matches!(answer.as_str(), "yes" | "no") && !normalize(evidence).contains(&answer) {
        return 0.0;
    }
    match answer.split_whitespace().count() {
        1..=5 => 1.0,
        6..=10 => 0.5,
        _ => 0.0,
    }
}

/// The hops that the proposer was asked for.
pub(super) fn hops(trace: &Trace) -> u32 {
    let asked = trace.events.iter().find_map(|event| match event {
        Event::Source { hops, .. } => Some(*hops),
        _ => None,
    });
    asked.unwrap_or(1).max(1)
}
