//! What is logged of each batch, and what the user is told when it teaches nothing.

use hopscotch_selfplay::grpo::{self, Rollout};
use serde::{Deserialize, Serialize};

use super::Batch;
use crate::Result;
use crate::recipe::{Advantage, Online, Round, Work};
use crate::run::Run;
use crate::run::watch::clock;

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
#[derive(Clone, Default, Serialize, Deserialize)]
pub(in crate::run) struct Tally {
    reward: f32,
    right: f32,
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

    fn cause_of_silence(&self, work: &Work) -> &'static str {
        if self.format_failures > 0.5 {
            "Most rollouts break the format; teach it with a longer warm-up stage."
        } else if self.entropy < COLLAPSED {
            "The model writes the same thing every time; raise `temperature`, or lower `learning_rate`."
        } else if matches!(work, Work::Proposer(_)) {
            "The solver gets every question right or every one wrong; raise `attempts`, or warm up for longer."
        } else if self.right < 0.5 {
            "The questions are too hard; try easier ones, more `rollouts` or a longer warm-up."
        } else {
            "The questions are too easy; try harder ones."
        }
    }
}

impl Run<'_> {
    pub(super) fn report_batch(
        &mut self,
        round: &Round,
        online: &Online,
        figures: &Figures,
        seconds_left: f64,
    ) -> Result<()> {
        let Figures { batch, reward, entropy, format_failures, no_signal, .. } = *figures;
        let kl = figures.kl.map_or("-".into(), |kl| format!("{kl:.4}"));
        // Most of a proposer's reward can be for its format alone.
        let parts = ["difficulty", "gated", "solved"].into_iter().filter_map(|name| {
            figures.own[name].as_f64().map(|value| format!(" | {name} {value:.2}"))
        });
        let parts: String = parts.collect();
        self.watch.note(format!(
            "{}, batch {batch}/{}: reward {reward:.3}{parts} | entropy {entropy:.2} | KL {kl} | format \
             failures {:.0}% | groups with no signal {:.0}% | {} left",
            round.name,
            online.batches,
            100.0 * format_failures,
            100.0 * no_signal,
            clock(seconds_left),
        ));
        let tally = &mut self.cursor.tally;
        tally.reward += reward;
        tally.right += figures.right;
        tally.format_failures += format_failures;
        tally.groups += figures.groups;
        tally.mixed_groups += figures.mixed_groups;
        tally.too_long += figures.too_long;
        tally.idle = if no_signal == 1.0 { tally.idle + 1 } else { 0 };
        if tally.idle % WARN_EVERY == 1 {
            self.watch.note(format!(
                "Nothing was learned from this batch: within each group, every rollout earned the \
                 same. {}",
                figures.cause_of_silence(&round.stage.work)
            ));
        }
        self.warn_of_gap(figures.sampler_gap.unwrap_or_default());
        self.record("batch", figures)
    }

    pub(super) fn report_round(&mut self, round: &Round) {
        let Tally { reward, right, format_failures, groups, mixed_groups, too_long, .. } =
            self.cursor.tally;
        let batches = self.cursor.round_step.max(1) as f32;
        let kind = match &round.stage.work {
            Work::Proposer(it) if it.advantage == Advantage::Hrpo => "hop groups",
            _ => "groups",
        };
        self.watch.note(format!(
            "{}: mean reward {:.3}; outcomes differed in {mixed_groups} of {groups} {kind}",
            round.name,
            reward / batches
        ));
        match round.stage.work {
            Work::Proposer(_) if right == 0.0 => self.watch.note(
                "No question was of middling difficulty, so the proposer can have learned only its format.",
            ),
            // A2Search also learns from lists that are all partly right.
            Work::Proposer(_) | Work::A2Search(_) if right > 0.0 => {}
            _ if mixed_groups == 0 => self.watch.note(
                "No group had both a right and a wrong rollout, so this round taught nothing of which answers are right.",
            ),
            _ => {}
        }
        if format_failures / batches > 0.5 {
            self.watch.note("Most rollouts broke the format. A longer warm-up stage teaches it.");
        }
        if too_long > 0 {
            self.watch
                .note(format!("{too_long} rollouts were too long to learn from; see max_tokens."));
        }
    }
}
