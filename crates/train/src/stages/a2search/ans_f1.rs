//! GRPO on AnsF1, with an entropy bonus that adapts.

use hopscotch_agent::Method;
use hopscotch_agent::metrics::Hits;
use hopscotch_data::Question;
use hopscotch_selfplay::a2search::{self, EntropyControl};
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use crate::Result;
use crate::learn::Tally;
use crate::learn::online::{self, Batch, OnlineStage, reinforce};
use crate::recipe::{Checked, StageConfig, within};
use crate::run::Training;
use crate::stages::{Stage, StageInfo};

/// GRPO on AnsF1.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AnsF1 {
    /// What a poor list loses, beside a perfect one.
    #[default(0.4)]
    alpha: f64,
    #[serde(flatten)]
    control: EntropyControl,
}

impl Stage for AnsF1 {
    fn run(&self, training: &mut Training) -> Result<()> {
        reinforce(training, self)
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo { online: Some(self), ..StageInfo::playing(Method::Ambiguous) }
    }

    fn check(&self, stage: &StageConfig) -> Checked {
        stage.online.check(2)?;
        within("alpha", self.alpha, 0.0..=0.9)?;
        within("entropy_target", self.control.entropy_target, 0.0..=20.0)?;
        within("entropy_step", self.control.entropy_step, 0.0..=1.0)?;
        within("entropy_most", self.control.entropy_most, 0.0..=1.0)
    }
}

impl OnlineStage for AnsF1 {
    fn roll_out(&self, training: &mut Training, questions: &[Question]) -> Result<Batch> {
        let mut groups = online::answer(training, questions, Method::Ambiguous)?;
        let mut hits = Vec::new();
        for group in &mut groups {
            a2search::score(group, self.alpha as f32);
            let lists = group.rollouts.iter().map(|rollout| rollout.trace.answers());
            hits.extend(lists.map(|list| Hits::new(&list, &group.answer_groups)));
        }
        let mean = |of: fn(&Hits) -> f64| hits.iter().map(of).sum::<f64>() / hits.len() as f64;
        let answers = mean(|it| it.predictions as f64);
        Batch::kept(training, groups, json!({"ans_f1": mean(Hits::ans_f1), "answers": answers}))
    }

    fn next_entropy_bonus(&self, bonus: f32, entropy: f32) -> f32 {
        self.control.next(bonus, entropy)
    }

    /// It also learns from lists that are all partly right.
    fn shortfall(&self, tally: &Tally) -> Option<&'static str> {
        tally.shortfall().filter(|_| tally.right == 0.0)
    }
}
