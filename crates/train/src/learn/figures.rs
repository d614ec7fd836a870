//! What is logged of each batch, and what the user is told when it teaches nothing.

use hopscotch_selfplay::grpo::{self, Rollout};
use serde::{Deserialize, Serialize};

use super::{Batch, OnlineStage, warn_of_gap};
use crate::Result;
use crate::run::{Training, clock};

/// A warning is given again after this many more batches with no signal.
const WARN_EVERY: usize = 5;
/// Nats a token. Below it, rollouts are nearly always alike.
const COLLAPSED: f32 = 0.02;

#[derive(Default, Serialize)]
pub(super) struct Figures {
    batch: usize,
    pub reward: f32,
    /// The share of the rollouts that were right.
    right: f32,
    pub entropy: f32,
    pub entropy_bonus: f32,
    pub kl: Option<f32>,
    pub sampler_gap: Option<f32>,
    /// The share of the rollouts that broke the format.
    format_failures: f32,
    groups: usize,
    /// Groups with both a right and a wrong rollout.
    mixed_groups: usize,
    /// The share of the groups whose advantages are all zero.
    no_signal: f32,
    /// Every episode played, the solver's attempts included.
    rollouts: usize,
    pub too_long: usize,
    rollout_seconds: f64,
    pub seconds: f64,
    #[serde(flatten)]
    own: serde_json::Value,
}

/// A round's sums so far.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    reward: f32,
    pub right: f32,
    format_failures: f32,
    groups: usize,
    mixed_groups: usize,
    too_long: usize,
    /// The latest batches in a row with no signal.
    idle: usize,
}

impl Figures {
    pub fn of(batch: &Batch, number: usize, rollout_seconds: f64) -> Self {
        let all = || batch.groups.iter().flatten();
        let mean =
            |of: fn(&Rollout) -> f32| all().map(of).sum::<f32>() / all().count().max(1) as f32;
        let groups = |is: fn(&[Rollout]) -> bool| batch.groups.iter().filter(|it| is(it)).count();
        let silent = groups(|group| !group.iter().any(Rollout::has_signal));
        Self {
            batch: number,
            reward: mean(|it| it.reward),
            right: mean(|it| it.right.into()),
            entropy: grpo::entropy(all().map(|it| &it.trace)),
            format_failures: mean(|it| (!grpo::is_well_formed(&it.trace)).into()),
            groups: batch.groups.len(),
            mixed_groups: groups(|group| group.windows(2).any(|two| two[0].right != two[1].right)),
            no_signal: silent as f32 / batch.groups.len().max(1) as f32,
            rollouts: all().count() + batch.attempts,
            rollout_seconds,
            own: batch.figures.clone(),
            ..Self::default()
        }
    }

    pub fn report(
        &self,
        training: &mut Training,
        stage: &dyn OnlineStage,
        seconds_left: f64,
    ) -> Result<()> {
        let Self { batch, reward, entropy, format_failures, no_signal, .. } = *self;
        let kl = self.kl.map_or("-".into(), |kl| format!("{kl:.4}"));
        // Most of a proposer's reward can be for its format alone.
        let part = |name| self.own[name].as_f64().map(|value| format!(" | {name} {value:.2}"));
        let parts: String =
            ["difficulty", "gated", "solved"].into_iter().filter_map(part).collect();
        training.note(format!(
            "{}, batch {batch}/{}: reward {reward:.3}{parts} | entropy {entropy:.2} | KL {kl} | format \
             failures {:.0}% | groups with no signal {:.0}% | {} left",
            training.name(),
            training.stage().online.batches,
            100.0 * format_failures,
            100.0 * no_signal,
            clock(seconds_left),
        ));
        let tally = &mut training.cursor.tally;
        tally.reward += reward;
        tally.right += self.right;
        tally.format_failures += format_failures;
        tally.groups += self.groups;
        tally.mixed_groups += self.mixed_groups;
        tally.too_long += self.too_long;
        tally.idle = if no_signal == 1.0 { tally.idle + 1 } else { 0 };
        if tally.idle % WARN_EVERY == 1 {
            let cause = if format_failures > 0.5 {
                "Most rollouts break the format; teach it with a longer warm-up stage."
            } else if entropy < COLLAPSED {
                "The model writes the same thing every time; raise `temperature`, or lower `learning_rate`."
            } else {
                stage.cause_of_ties(self.right)
            };
            training.note(format!(
                "Nothing was learned from this batch: within each group, every rollout earned the \
                 same. {cause}"
            ));
        }
        warn_of_gap(training, self.sampler_gap.unwrap_or_default());
        training.record("batch", self)
    }
}

impl Tally {
    /// The usual [`OnlineStage::shortfall`].
    pub fn shortfall(&self) -> Option<&'static str> {
        (self.mixed_groups == 0).then_some(
            "No group had both a right and a wrong rollout, so this round taught nothing of which answers are right.",
        )
    }

    pub(super) fn report(self, training: &mut Training, stage: &dyn OnlineStage) {
        let Self { reward, format_failures, groups, mixed_groups, too_long, .. } = self;
        let (name, batches) = (training.name(), training.cursor.round_step.max(1) as f32);
        training.note(format!(
            "{name}: mean reward {:.3}; outcomes differed in {mixed_groups} of {groups} {}",
            reward / batches,
            stage.groups_name()
        ));
        if let Some(shortfall) = stage.shortfall(&self) {
            training.note(shortfall);
        }
        if format_failures / batches > 0.5 {
            training.note("Most rollouts broke the format. A longer warm-up stage teaches it.");
        }
        if too_long > 0 {
            training
                .note(format!("{too_long} rollouts were too long to learn from; see max_tokens."));
        }
    }
}
