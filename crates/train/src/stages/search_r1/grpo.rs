//! GRPO on whether the answer is right.

use hopscotch_agent::Method;
use hopscotch_data::Question;
use hopscotch_selfplay::grpo::{Spread, reward_with_format};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Result;
use crate::learn::{Batch, Online, OnlineStage, reinforce};
use crate::recipe::{Checked, StageConfig, answers};
use crate::run::Training;
use crate::stages::Stage;

/// GRPO on whether the answer is right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Grpo {
    /// How it answers.
    method: Method,
    /// Whether the reward has Search-R1's part for the format.
    format_reward: bool,
    #[serde(flatten)]
    online: Online,
}

impl Default for Grpo {
    fn default() -> Self {
        Self { method: Method::Search, format_reward: false, online: Online::default() }
    }
}

impl Stage for Grpo {
    fn run(&self, training: &mut Training) -> Result<()> {
        reinforce(training, self)
    }

    fn check(&self, _: &StageConfig) -> Checked {
        self.online.check(2)?;
        if self.method == Method::Ambiguous {
            return Err("any one hit would earn the whole reward, which teaches guessing; use an \
                        a2search stage"
                .into());
        }
        answers("method", self.method)
    }

    fn methods(&self) -> Vec<Method> {
        vec![self.method]
    }

    fn online(&self) -> Option<&dyn OnlineStage> {
        Some(self)
    }
}

impl OnlineStage for Grpo {
    fn settings(&self) -> &Online {
        &self.online
    }

    fn roll_out(&self, training: &mut Training, questions: &[Question]) -> Result<Batch> {
        let mut groups = self.online.answer(training, questions, self.method)?;
        for group in &mut groups {
            for rollout in group.rollouts.iter_mut().filter(|_| self.format_reward) {
                rollout.reward = reward_with_format(rollout);
            }
            group.compare(Spread::Sample);
        }
        self.online.keep(training, &groups)?;
        Ok(Batch::new(groups, json!({})))
    }
}
