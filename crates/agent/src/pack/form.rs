//! Writing a reply as a pack will read it.

use crate::extract::{ANSWER, Extract, GUESS};

/// How a call's reply gives its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ReplyForm(pub(super) Extract);

impl ReplyForm {
    /// Whether there is room to reason before the answer.
    pub fn reasons(self) -> bool {
        matches!(self.0, Extract::Tags | Extract::Labelled)
    }

    /// A reply that gives `answer`, after `reasoning` if there is room for that.
    pub fn answer(self, reasoning: Option<&str>, answer: &str) -> String {
        let before = |gap| reasoning.map(|it| format!("{it}{gap}")).unwrap_or_default();
        match self.0 {
            Extract::Whole | Extract::Short => answer.to_owned(),
            Extract::Tags => format!("{}<answer>{answer}</answer>", before(" ")),
            Extract::Labelled => format!("{}{ANSWER} {answer}", before("\n")),
        }
    }

    /// A reply that declines, if this form can. With no guess, it is only the start of one.
    pub fn guess(self, guess: Option<&str>) -> Option<String> {
        let guess = guess.map(|it| format!(" {it}")).unwrap_or_default();
        (self.0 == Extract::Labelled).then(|| format!("{GUESS}{guess}"))
    }
}
