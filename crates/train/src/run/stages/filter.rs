//! CAFE's prompt filter: the questions on which asking for feedback has been seen to help.

use hopscotch_agent::Method;
use hopscotch_selfplay::cafe::shows_feedback_helping;
use serde_json::json;

use crate::Result;
use crate::recipe::{Filter, Round};
use crate::run::Run;

impl Run<'_> {
    pub(super) fn filter(&mut self, round: &Round, stage: &Filter) -> Result<()> {
        let questions = self.share(round.stage, round.number)?;
        let (sampling, journal) =
            (self.sampling("filter", stage.temperature, 1.0), self.round_journal());
        let groups =
            self.play_groups(&questions, Method::Feedback, stage.rollouts, sampling, journal)?;
        let helped = questions.iter().zip(&groups);
        let helped = helped.filter(|(_, group)| group.as_ref().is_some_and(shows_feedback_helping));
        let kept: Vec<_> = helped.map(|(question, _)| question.clone()).collect();
        self.watch.note(format!(
            "{}: feedback helped on {} of {} questions",
            round.name,
            kept.len(),
            questions.len()
        ));
        self.record("questions", json!({"tried": questions.len(), "kept": kept.len()}))?;
        if kept.is_empty() {
            self.watch.note(
                "That leaves nothing to train on, so all are handed on. A longer bootstrap stage \
                 teaches the model to ask.",
            );
            return self.hand_on(&questions);
        }
        self.hand_on(&kept)
    }
}
