//! Learns online when to ask for feedback.

use hopscotch_agent::Method;
use hopscotch_data::Question;
use hopscotch_selfplay::cafe;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::learn::online::{self, Batch, OnlineStage, reinforce};
use crate::recipe::{Checked, Frozen, StageConfig, within};
use crate::run::{Training, Weights};
use crate::stages::{Stage, StageInfo};
use crate::{Recipe, Result};

/// GRPO for an agent that may ask for feedback.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Cafe {
    #[serde(flatten)]
    settings: cafe::Settings,
}

impl Stage for Cafe {
    fn run(&self, training: &mut Training) -> Result<()> {
        let model = &mut training.model;
        if training.setup.recipe.frozen.is_some() && model.park(Weights::Frozen, Weights::Solver) {
            model.write(Weights::Frozen, training.files, "frozen")?;
        }
        reinforce(training, self)
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo { online: Some(self), ..StageInfo::playing(Method::Feedback) }
    }

    fn check(&self, stage: &StageConfig) -> Checked {
        stage.online.check(2)?;
        let cafe::Settings { beta, gamma, lambda, cap, .. } = self.settings;
        let weights = [("beta", beta), ("gamma", gamma), ("lambda", lambda), ("cap", cap)];
        weights.into_iter().try_for_each(|(key, value)| within(key, value, 0.0..=10.0))
    }

    fn only_plays(&self, recipe: &Recipe) -> bool {
        recipe.frozen == Some(Frozen::Agent)
    }
}

impl OnlineStage for Cafe {
    fn roll_out(&self, training: &mut Training, questions: &[Question]) -> Result<Batch> {
        let mut groups = online::answer(training, questions, Method::Feedback)?;
        cafe::score(&mut groups, &self.settings);
        let figures = json!({
            "requests": groups.iter().map(cafe::request_rate).sum::<f32>() / groups.len() as f32,
            "request_entropy": cafe::request_entropy(&groups),
            "feedback_worth": cafe::worth(groups.iter().flat_map(|group| &group.rollouts)),
        });
        Batch::kept(training, groups, figures)
    }
}
