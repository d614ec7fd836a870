//! AceSearcher's second stage, up to its examples: roll out, reward, pair, and take the reference.

use std::collections::BTreeMap;

use hopscotch_selfplay::acesearcher::{self, Group, Pair, Settings, Solution};
use hopscotch_selfplay::is_right;
use serde::Serialize;

use super::episodes::{Episodes, task, tokens};
use super::policy::{EPISODES_AT_ONCE, Weights};
use super::{Run, random};
use crate::error::require;
use crate::recipe::{AceSearcher, Draw};
use crate::{Example, Result};

/// Pairs whose reference is taken between reports of progress.
const REFERENCES_AT_ONCE: usize = 16;

#[derive(Default, Serialize)]
struct Rollouts {
    /// The mean over every solution.
    reward: f64,
    groups: usize,
    solutions: usize,
    /// Groups whose solutions were not all right or all wrong.
    mixed_groups: usize,
    /// Right answers with no reward, because the plan or a reply on the way was empty.
    malformed: usize,
    pairs: usize,
    pairs_by_kind: BTreeMap<&'static str, usize>,
    too_long: usize,
}

impl Run<'_> {
    pub(super) fn make_pairs(
        &mut self,
        draw: &Draw,
        play: &AceSearcher,
        round: usize,
    ) -> Result<Vec<Example>> {
        let (pairs, mut rollouts) = self.roll_out(draw, play, round)?;
        let mut examples = Vec::new();
        for Pair { kind, prompt_ids: prompt, chosen, rejected, .. } in pairs {
            if prompt.len() + chosen.len() + rejected.len() > self.longest() {
                rollouts.too_long += 1;
                continue;
            }
            *rollouts.pairs_by_kind.entry(kind.name()).or_default() += 1;
            let (beta, nll) = (play.beta as f32, play.nll as f32);
            examples.push(Example::Dpo {
                prompt,
                chosen,
                rejected,
                reference: [0.0; 2],
                beta,
                nll,
            });
        }
        rollouts.pairs = examples.len();
        self.report_rollouts(&rollouts)?;
        self.take_references(&mut examples)?;
        Ok(examples)
    }

    fn roll_out(
        &mut self,
        draw: &Draw,
        play: &AceSearcher,
        round: usize,
    ) -> Result<(Vec<Pair>, Rollouts)> {
        let (setup, name) = (self.setup, self.watch.status.stage.clone());
        let all = setup.data.draw(draw, true);
        require(!all.is_empty(), || format!("`types` leaves {name} no question"))?;
        let count = draw.questions.unwrap_or(usize::MAX).min(all.len());
        let skipped = (play.first_round - 1 + round) * count % all.len();
        let questions: Vec<_> = all.iter().copied().cycle().skip(skipped).take(count).collect();
        let mut settings = Settings::default();
        (settings.plans, settings.solutions, settings.draws) =
            (play.plans, play.solutions, play.draws);

        let (scheduler, mut options) = self.policy.engine(Weights::Trained, &name)?;
        (options.temperature, options.top_p) = (play.temperature as f32, play.top_p as f32);
        options.seed = random(setup.recipe.seed, &name).u64(..);
        let policy = scheduler.policy(&options);
        let play_group = async |place: usize| {
            let (task, golds) = (task(questions[place]), &questions[place].golden_answers);
            let sampler = |number: u64| policy.for_episode(((place as u64) << 32) ^ number);
            acesearcher::play(task, golds, &setup.pack, setup.retriever(), sampler, &settings).await
        };

        let (mut pairs, mut rollouts, mut earned) = (Vec::new(), Rollouts::default(), 0.0);
        let episodes = Episodes {
            scheduler,
            device: &setup.engine,
            questions: &questions,
            at_once: (2 * EPISODES_AT_ONCE).div_ceil(play.plans * play.solutions),
            journal: self.folder.join(&format!("groups/{name}.jsonl")),
            activity: "rolling out",
        };
        episodes.play(&mut self.watch, play_group, |group: Option<Group>, watch| {
            let Some(group) = group else { return 0 };
            let rewards: Vec<f32> = group.rewards().collect();
            earned += f64::from(rewards.iter().sum::<f32>());
            rollouts.groups += 1;
            rollouts.solutions += rewards.len();
            rollouts.mixed_groups += usize::from(rewards.windows(2).any(|two| two[0] != two[1]));
            rollouts.reward = earned / rollouts.solutions.max(1) as f64;
            watch.status.reward = Some(rollouts.reward);
            pairs.extend(acesearcher::pairs(&group));
            let solutions = || group.plans.iter().flat_map(|plan| &plan.solutions);
            let is_right = |it: &&Solution| {
                is_right(it.trace.method, it.trace.answer(), &group.golden_answers)
            };
            rollouts.malformed +=
                solutions().filter(|it| it.reward == 0.0).filter(is_right).count();
            solutions().map(|solution| tokens(&solution.trace)).sum()
        })?;
        Ok((pairs, rollouts))
    }

    /// The reference is the round's starting model. It comes from the trainer and not from the
    /// rollouts, so that the first margin is zero rather than the gap between the two.
    fn take_references(&mut self, examples: &mut [Example]) -> Result<()> {
        self.watch.begin("taking the reference", 0, examples.len());
        for some in examples.chunks_mut(REFERENCES_AT_ONCE) {
            let logprobs = self.policy.trainer.logprobs(&some.iter().collect::<Vec<_>>())?;
            for (example, logprobs) in some.iter_mut().zip(logprobs) {
                if let Example::Dpo { chosen, reference, .. } = example {
                    let (chosen, rejected) = logprobs.split_at(chosen.len());
                    *reference = [chosen.iter().sum(), rejected.iter().sum()];
                }
            }
            self.watch.advance(some.len(), some.iter().map(Example::tokens).sum());
        }
        Ok(())
    }

    fn report_rollouts(&mut self, rollouts: &Rollouts) -> Result<()> {
        let Rollouts { reward, groups, solutions, mixed_groups, pairs, too_long, .. } = *rollouts;
        let stage = self.watch.status.stage.clone();
        self.watch.note(format!(
            "{stage}: reward {reward:.3} over {solutions} solutions; outcomes differed in \
             {mixed_groups} of {groups} groups, which gave {pairs} pairs"
        ));
        if rollouts.malformed > solutions / 10 {
            self.watch.note(format!(
                "{} right answers earned nothing, because their plan had no step or a hop had no \
                 answer. SFT with the `decomposition` part teaches the form.",
                rollouts.malformed
            ));
        }
        if too_long > 0 {
            self.watch.note(format!("{too_long} more pairs were too long; see max_tokens."));
        } else if pairs == 0 {
            let cure =
                if reward < 0.5 { "more SFT or easier questions" } else { "harder questions" };
            self.watch.note(format!(
                "This round has nothing to learn from, since a pair needs a right and a wrong try \
                 at one question. Try {cure}, or a higher temperature."
            ));
        }
        self.metrics.record("rollouts", &stage, self.cursor.step, rollouts)
    }
}
