//! The few passages of an episode that a judge needs to read.

use hopscotch_agent::{Passage, Step, Trace};

const MOST_HOLDING: usize = 2;
const MOST_LINKS: usize = 3;
const MOST_WORDS: usize = 150;

/// A passage for each hop that led to `answer`, and then those that hold it. Empty if none does.
pub(super) fn of(answer: &str, trace: &Trace) -> Vec<Passage> {
    let steps = trace.steps();
    let holds = |passage: &&Passage| passage.holds(answer);
    let Some(last) = steps.iter().rposition(|step| step.passages.iter().any(|p| holds(&p))) else {
        return Vec::new();
    };
    let holding = steps[last].passages.iter().filter(holds).take(MOST_HOLDING);
    let mut shown: Vec<Passage> = holding.map(|passage| around(passage, answer)).collect();
    for link in steps[..last].iter().rev().filter_map(link).take(MOST_LINKS) {
        if shown.iter().all(|passage| passage.id != link.id) {
            shown.insert(0, link);
        }
    }
    shown
}

/// The passage that holds a hop's own answer, or else its best.
fn link(step: &Step) -> Option<Passage> {
    let holding = step.passages.iter().find(|passage| passage.holds(&step.answer));
    holding.or(step.passages.first()).map(|passage| around(passage, &step.answer))
}

/// A long passage is cut to its first stretch that holds `answer`.
fn around(passage: &Passage, answer: &str) -> Passage {
    let words: Vec<&str> = passage.text.split_whitespace().collect();
    let stretch = |start: usize| {
        let mut part = passage.clone();
        part.text = words[start..words.len().min(start + MOST_WORDS)].join(" ");
        part
    };
    let mut stretches = (0..words.len()).step_by(MOST_WORDS / 2).map(stretch);
    stretches.find(|part| part.holds(answer)).unwrap_or_else(|| stretch(0))
}
