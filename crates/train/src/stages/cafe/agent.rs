//! Learns online when to ask for feedback.

use hopscotch_agent::Method;
use hopscotch_data::Question;
use hopscotch_selfplay::cafe;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::learn::{Batch, Online, OnlineStage, reinforce};
use crate::recipe::{Checked, Frozen, StageConfig, within};
use crate::run::{Training, Weights};
use crate::stages::Stage;
use crate::{Recipe, Result};

/// GRPO for an agent that may ask for feedback.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Cafe {
    /// Whether the reward has the comparative feedback estimate.
    estimate: bool,
    /// Its weight.
    beta: f64,
    /// With it, the cost of each request after the first.
    gamma: f64,
    /// Whether advantage moves from before the first request to after it.
    shaping: bool,
    /// How much does.
    lambda: f64,
    /// The most of the estimate that counts in that.
    cap: f64,
    #[serde(flatten)]
    online: Online,
}

impl Default for Cafe {
    fn default() -> Self {
        let online = Online::default();
        Self {
            estimate: true,
            beta: 0.5,
            gamma: 0.05,
            shaping: true,
            lambda: 0.5,
            cap: 0.5,
            online,
        }
    }
}

impl Stage for Cafe {
    fn run(&self, training: &mut Training) -> Result<()> {
        let model = &mut training.model;
        if training.setup.recipe.frozen.is_some() && model.park(Weights::Frozen, Weights::Solver) {
            model.write(Weights::Frozen, training.files, "frozen")?;
        }
        reinforce(training, self)
    }

    fn check(&self, _: &StageConfig) -> Checked {
        self.online.check(2)?;
        [("beta", self.beta), ("gamma", self.gamma), ("lambda", self.lambda), ("cap", self.cap)]
            .into_iter()
            .try_for_each(|(key, value)| within(key, value, 0.0..=10.0))
    }

    fn methods(&self) -> Vec<Method> {
        vec![Method::Feedback]
    }

    fn only_plays(&self, recipe: &Recipe) -> bool {
        recipe.frozen == Some(Frozen::Agent)
    }

    fn online(&self) -> Option<&dyn OnlineStage> {
        Some(self)
    }
}

impl OnlineStage for Cafe {
    fn settings(&self) -> &Online {
        &self.online
    }

    fn roll_out(&self, training: &mut Training, questions: &[Question]) -> Result<Batch> {
        let weight = |is_on: bool, weight: f64| if is_on { weight as f32 } else { 0.0 };
        let [beta, gamma] = [self.beta, self.gamma].map(|it| weight(self.estimate, it));
        let lambda = weight(self.shaping, self.lambda);
        let settings = cafe::Settings { beta, gamma, lambda, cap: self.cap as f32 };

        let mut groups = self.online.answer(training, questions, Method::Feedback)?;
        cafe::score(&mut groups, &settings);
        self.online.keep(training, &groups)?;
        let figures = json!({
            "requests": groups.iter().map(cafe::request_rate).sum::<f32>() / groups.len() as f32,
            "request_entropy": cafe::request_entropy(&groups),
            "feedback_worth": cafe::worth(groups.iter().flat_map(|group| &group.rollouts)),
        });
        Ok(Batch::new(groups, figures))
    }
}
