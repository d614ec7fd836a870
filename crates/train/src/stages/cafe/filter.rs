//! CAFE's prompt filter: the questions on which asking for feedback has been seen to help.

use hopscotch_agent::Method;
use hopscotch_selfplay::cafe::shows_feedback_helping;
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use crate::Result;
use crate::recipe::{Checked, StageConfig, positive, within};
use crate::run::episodes::play_groups;
use crate::run::{Training, questions};
use crate::stages::{Stage, StageInfo};

/// CAFE's choice of questions.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Filter {
    /// Tries at each question.
    #[default(8)]
    rollouts: usize,
    /// Of those.
    #[default(1.0)]
    temperature: f64,
}

impl Stage for Filter {
    fn run(&self, training: &mut Training) -> Result<()> {
        let all = questions::of_round(training)?;
        let sampling = training.sampling("filter", self.temperature, 1.0);
        let mut helped = Vec::new();
        play_groups(training, &all, Method::Feedback, self.rollouts, sampling, |place, group| {
            helped.extend(shows_feedback_helping(&group).then(|| all[place].clone()));
        })?;
        let (name, tried, kept) = (training.name(), all.len(), helped.len());
        training.note(format!("{name}: feedback helped on {kept} of {tried} questions"));
        training.record("questions", json!({"tried": tried, "kept": kept}))?;
        if helped.is_empty() {
            training.note(
                "That leaves nothing to train on, so all are handed on. A longer bootstrap stage \
                 teaches the model to ask.",
            );
        }
        questions::hand_on(training, if helped.is_empty() { &all } else { &helped })
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo { trains: None, ..StageInfo::playing(Method::Feedback) }
    }

    fn check(&self, _: &StageConfig) -> Checked {
        within("rollouts", self.rollouts, 2..=64)?;
        positive("temperature", self.temperature, 10.0)
    }
}
