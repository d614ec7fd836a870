//! GRPO on whether the answer is right.

use hopscotch_agent::Method;
use hopscotch_data::Question;
use hopscotch_selfplay::grpo::{Spread, reward_with_format};
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use crate::Result;
use crate::learn::online::{self, Batch, OnlineStage, reinforce};
use crate::recipe::{Checked, StageConfig, answers};
use crate::run::Training;
use crate::stages::{Stage, StageInfo};

/// GRPO on whether the answer is right.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Grpo {
    /// How it answers.
    #[default(Method::Search)]
    method: Method,
    /// Whether the reward has Search-R1's part for the format.
    format_reward: bool,
}

impl Stage for Grpo {
    fn run(&self, training: &mut Training) -> Result<()> {
        reinforce(training, self)
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo { online: Some(self), ..StageInfo::playing(self.method) }
    }

    fn check(&self, stage: &StageConfig) -> Checked {
        stage.online.check(2)?;
        if self.method == Method::Ambiguous {
            return Err("any one hit would earn the whole reward, which teaches guessing; use an \
                        a2search stage"
                .into());
        }
        answers("method", self.method)
    }
}

impl OnlineStage for Grpo {
    fn roll_out(&self, training: &mut Training, questions: &[Question]) -> Result<Batch> {
        let mut groups = online::answer(training, questions, self.method)?;
        for group in &mut groups {
            for rollout in group.rollouts.iter_mut().filter(|_| self.format_reward) {
                rollout.reward = reward_with_format(rollout);
            }
            group.compare(Spread::Sample);
        }
        Batch::kept(training, groups, json!({}))
    }
}
