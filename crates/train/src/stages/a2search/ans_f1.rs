//! GRPO on AnsF1, with an entropy bonus that adapts.

use hopscotch_agent::Method;
use hopscotch_agent::metrics::Hits;
use hopscotch_data::Question;
use hopscotch_selfplay::a2search::{self, EntropyControl};
use hopscotch_selfplay::grpo::Spread;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::Result;
use crate::learn::{Batch, Online, OnlineStage, Tally, reinforce};
use crate::recipe::{Checked, StageConfig, within};
use crate::run::Training;
use crate::stages::Stage;

/// GRPO on AnsF1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct AnsF1 {
    /// What a poor list loses, beside a perfect one.
    alpha: f64,
    #[serde(flatten)]
    control: EntropyControl,
    #[serde(flatten)]
    online: Online,
}

impl Default for AnsF1 {
    fn default() -> Self {
        Self { alpha: 0.4, control: EntropyControl::default(), online: Online::default() }
    }
}

impl Stage for AnsF1 {
    fn run(&self, training: &mut Training) -> Result<()> {
        reinforce(training, self)
    }

    fn check(&self, _: &StageConfig) -> Checked {
        self.online.check(2)?;
        within("alpha", self.alpha, 0.0..=0.9)?;
        within("entropy_target", self.control.entropy_target, 0.0..=20.0)?;
        within("entropy_step", self.control.entropy_step, 0.0..=1.0)?;
        within("entropy_most", self.control.entropy_most, 0.0..=1.0)
    }

    fn methods(&self) -> Vec<Method> {
        vec![Method::Ambiguous]
    }

    fn online(&self) -> Option<&dyn OnlineStage> {
        Some(self)
    }
}

impl OnlineStage for AnsF1 {
    fn settings(&self) -> &Online {
        &self.online
    }

    fn roll_out(&self, training: &mut Training, questions: &[Question]) -> Result<Batch> {
        let mut groups = self.online.answer(training, questions, Method::Ambiguous)?;
        let mut hits = Vec::new();
        for group in &mut groups {
            for rollout in &mut group.rollouts {
                let (trace, references) = (&rollout.trace, &group.answer_groups);
                rollout.reward = a2search::reward(trace, references, self.alpha as f32);
                hits.push(Hits::new(&trace.answers(), references));
            }
            group.compare(Spread::Sample);
        }
        self.online.keep(training, &groups)?;
        let mean = |of: fn(&Hits) -> f64| hits.iter().map(of).sum::<f64>() / hits.len() as f64;
        let answers = mean(|it| it.predictions as f64);
        Ok(Batch::new(groups, json!({"ans_f1": mean(Hits::ans_f1), "answers": answers})))
    }

    fn next_entropy_bonus(&self, bonus: f32, entropy: f32) -> f32 {
        self.control.next(bonus, entropy)
    }

    /// It also learns from lists that are all partly right.
    fn shortfall(&self, tally: &Tally) -> Option<&'static str> {
        tally.shortfall().filter(|_| tally.right == 0.0)
    }
}
