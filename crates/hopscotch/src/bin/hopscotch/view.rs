//! An episode on the terminal. Finished events are printed for good. The reply being written is
//! only a draft, so it streams on stderr beside a spinner and gives way to its event.

use std::cell::RefCell;
use std::future::poll_fn;
use std::pin::pin;
use std::task::Poll;
use std::time::Duration;

use anyhow::Result;
use hopscotch::report::excerpt;
use hopscotch_agent::{Action, CallKind, Event, Guesses, Passage, Progress, Trace};
use indicatif::{ProgressBar, ProgressStyle};

use crate::outcome;
use crate::terminal::{note, print_line, printable};

/// Characters shown of a passage's title and text together.
const PASSAGE_WIDTH: usize = 92;

/// Plays `episode` and shows its progress, on stderr if stdout is kept for JSON. The episode is
/// cancelled if it cannot be shown.
pub async fn watch(
    on_stderr: bool,
    shows_guess: bool,
    episode: impl AsyncFnOnce(&mut dyn FnMut(Progress)) -> hopscotch_agent::Result<Trace>,
) -> Result<Trace> {
    let (mut view, failure) = (View::new(on_stderr), RefCell::new(None));
    let mut observer = |progress| {
        if let Err(error) = view.show(progress) {
            failure.replace(Some(error));
        }
    };
    let mut episode = pin!(episode(&mut observer));
    let trace = poll_fn(|context| {
        let polled = episode.as_mut().poll(context).map_err(Into::into);
        failure.take().map_or(polled, |error| Poll::Ready(Err(error)))
    })
    .await?;
    for line in outcome::describe(&trace, shows_guess) {
        if on_stderr { note(line) } else { print_line(line)? }
    }
    Ok(trace)
}

struct View {
    /// Whether stdout is kept for JSON.
    on_stderr: bool,
    /// Draws nothing unless stderr is a terminal.
    spinner: ProgressBar,
    draft: String,
    guesses: Guesses,
    /// The last turn's lines, which name its answer, until it is known that this is no guess.
    held: Vec<String>,
}

impl View {
    fn new(on_stderr: bool) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {msg:.dim}").expect("the template is valid");
        let spinner = ProgressBar::new_spinner().with_style(style);
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        Self {
            on_stderr,
            spinner,
            draft: String::new(),
            guesses: Guesses::default(),
            held: Vec::new(),
        }
    }

    /// What stands in for an event that would give a guess away.
    fn withhold(&mut self, event: &Event) -> Option<Vec<String>> {
        let is_followed = self.guesses.are_followed_by(event);
        match event {
            Event::Query { hop, .. } if is_followed => {
                Some(vec![format!("Hop {hop}: (it needs an answer that was not found)")])
            }
            Event::Turn { action: Some(Action::Answer { .. }), .. } => {
                self.held = describe(event);
                Some(Vec::new())
            }
            Event::Answer { declined: false, .. } | Event::Proposal { .. } => {
                Some([std::mem::take(&mut self.held), describe(event)].concat())
            }
            _ => is_followed.then(Vec::new),
        }
    }

    fn show(&mut self, progress: Progress) -> Result<()> {
        match progress {
            // Such a draft may be a guess, which is shown only on request.
            Progress::Text {
                stage: CallKind::Hop(_) | CallKind::Answer | CallKind::Turn(_),
                ..
            } => Ok(()),
            Progress::Text { text, .. } => {
                self.draft += &printable(&text).replace('\n', "\n  ");
                self.spinner.set_message(self.draft.clone());
                Ok(())
            }
            Progress::Event(event) => {
                if matches!(event, Event::Answer { .. }) {
                    self.spinner.finish_and_clear();
                }
                self.draft.clear();
                self.spinner.set_message("");
                let aside = self.on_stderr
                    || matches!(event, Event::Malformed { .. } | Event::Notice { .. });
                let lines = self.withhold(&event).unwrap_or_else(|| describe(&event));
                self.spinner.suspend(|| {
                    for line in lines {
                        if aside { note(line) } else { print_line(line)? }
                    }
                    Ok(())
                })
            }
        }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

fn describe(event: &Event) -> Vec<String> {
    let headed = |head: &str, lines: Vec<String>| [vec![head.to_owned()], lines].concat();
    match event {
        Event::Plan { steps, .. } => {
            let line = |(step, hop): (&String, u32)| format!("  {hop}. {}", one_line(step));
            headed("Plan", steps.iter().zip(1..).map(line).collect())
        }
        Event::Query { hop, text, .. } => vec![format!("Hop {hop}: {}", one_line(text))],
        Event::Passages { passages, .. } => passages.iter().map(list).collect(),
        Event::SubAnswer { declined: true, .. } => vec!["  → (not stated)".to_owned()],
        Event::SubAnswer { text, .. } => vec![format!("  → {}", one_line(text))],
        Event::Turn { thought, action, text, .. } => {
            let thought = thought.iter().map(|thought| format!("Thought: {}", one_line(thought)));
            let action = match action {
                Some(Action::Plan { text, .. }) => Some(format!("Plan: {}", one_line(text))),
                Some(Action::RequestFeedback) => Some("Asks for feedback".to_owned()),
                Some(_) => None,
                None => Some(format!("Wrote: {}", one_line(text))),
            };
            thought.chain(action).collect()
        }
        Event::Feedback { text, .. } => vec![format!("Critic: {}", one_line(text))],
        Event::Program { source, .. } => {
            headed("Program", source.lines().map(|line| format!("  {line}")).collect())
        }
        Event::Source { passage, hops, .. } => {
            headed(&format!("A {hops}-hop question from"), vec![list(passage)])
        }
        Event::Proposal { question, .. } => vec![format!("Question: {}", one_line(question))],
        Event::Malformed { problem: text, .. } | Event::Notice { text, .. } => {
            vec![format!("  ({text})")]
        }
        Event::Answer { .. } => Vec::new(),
    }
}

fn list(passage: &Passage) -> String {
    format!("  - {}", excerpt(&format!("{}: {}", title(passage), passage.text), PASSAGE_WIDTH))
}

fn title(passage: &Passage) -> &str {
    if passage.title.is_empty() { &passage.id } else { &passage.title }
}

pub fn one_line(text: &str) -> String {
    match excerpt(text, usize::MAX) {
        line if line.is_empty() => "(none)".to_owned(),
        line => line,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_thought_that_ends_a_dialogue_is_shown_only_if_its_answer_is() {
        let event = |json| serde_json::from_value::<Event>(json).unwrap();
        let generation = hopscotch_agent::Generation::new("", hopscotch_agent::Finish::End);
        let turn = event(json!({
            "type": "turn", "number": 2, "text": "", "thought": "Found Renn.",
            "action": { "kind": "answer", "text": "Renn" }, "generation": generation,
        }));
        for (declined, shown) in [(false, vec!["Thought: Found Renn."]), (true, vec![])] {
            let mut view = View::new(true);
            assert!(view.withhold(&turn).unwrap().is_empty());
            let answer =
                json!({ "type": "answer", "text": "Renn", "declined": declined, "findings": [] });
            assert_eq!(view.withhold(&event(answer)).unwrap_or_default(), shown);
        }
    }
}
