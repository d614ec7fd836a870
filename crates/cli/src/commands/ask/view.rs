//! An episode on the terminal. Finished events are printed for good. The reply being written is
//! only a draft, so it streams on stderr beside a spinner and gives way to its event.

use std::time::Duration;

use anyhow::Result;
use hopscotch_agent::{Event, Progress};
use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal::{excerpt, note, print_line, printable};

/// Characters shown of a passage's title and text together.
const PASSAGE_WIDTH: usize = 92;

pub struct View {
    /// Whether stdout is kept for JSON.
    on_stderr: bool,
    /// Draws nothing unless stderr is a terminal.
    spinner: ProgressBar,
    draft: String,
}

impl View {
    pub fn new(on_stderr: bool) -> Self {
        let style =
            ProgressStyle::with_template("{spinner} {msg:.dim}").expect("the template is valid");
        let spinner = ProgressBar::new_spinner().with_style(style);
        if !spinner.is_hidden() {
            spinner.enable_steady_tick(Duration::from_millis(100));
        }
        Self { on_stderr, spinner, draft: String::new() }
    }

    pub fn show(&mut self, progress: Progress) -> Result<()> {
        match progress {
            Progress::Text { text, .. } => {
                self.draft += &printable(&text).replace('\n', "\n  ");
                self.spinner.set_message(self.draft.clone());
                Ok(())
            }
            Progress::Event(event) => {
                self.draft.clear();
                self.spinner.set_message("");
                let aside = self.on_stderr || matches!(event, Event::Malformed { .. });
                self.spinner.suspend(|| {
                    for line in describe(&event) {
                        if aside { note(line) } else { print_line(line)? }
                    }
                    Ok(())
                })
            }
            _ => Ok(()),
        }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        self.spinner.finish_and_clear();
    }
}

fn describe(event: &Event) -> Vec<String> {
    let one_line = |text: &str| match excerpt(text, usize::MAX) {
        line if line.is_empty() => "(none)".to_owned(),
        line => line,
    };
    match event {
        Event::Plan { steps, .. } => {
            let steps =
                steps.iter().zip(1..).map(|(step, hop)| format!("  {hop}. {}", one_line(step)));
            ["Plan".to_owned()].into_iter().chain(steps).collect()
        }
        Event::Query { hop, text, .. } => vec![format!("Hop {hop}: {}", one_line(text))],
        Event::Passages { passages, .. } => passages
            .iter()
            .map(|passage| {
                let title = if passage.title.is_empty() { &passage.id } else { &passage.title };
                format!("  - {}", excerpt(&format!("{title}: {}", passage.text), PASSAGE_WIDTH))
            })
            .collect(),
        Event::SubAnswer { text, .. } => vec![format!("  → {}", one_line(text))],
        Event::Malformed { problem, .. } => vec![format!("  ({problem})")],
        Event::Answer { text, .. } => vec![format!("Answer: {}", one_line(text))],
        _ => Vec::new(),
    }
}
