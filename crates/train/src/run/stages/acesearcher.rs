//! AceSearcher's second stage, up to its examples: roll out, reward and pair.

use std::collections::BTreeMap;

use hopscotch_selfplay::acesearcher::{self, Group, Pair, Settings, Solution};
use hopscotch_selfplay::{is_right, method_for};
use serde::Serialize;

use crate::recipe::{AceSearcher, Pairing, Round};
use crate::run::episodes::{Episodes, episode, groups_at_once, task, tokens};
use crate::run::policy::Role;
use crate::run::{Run, random};
use crate::{Example, Result};

#[derive(Default, Serialize)]
struct Rollouts {
    /// The mean over every solution.
    reward: f64,
    groups: usize,
    solutions: usize,
    /// Groups whose solutions were not all right or all wrong.
    mixed_groups: usize,
    /// Groups with no solution, because every plan drawn was below the floor.
    stray_groups: usize,
    /// Right answers with no reward, because the plan or a reply on the way was empty.
    malformed: usize,
    pairs: usize,
    pairs_by_kind: BTreeMap<&'static str, usize>,
    too_long: usize,
}

impl Run<'_> {
    pub(super) fn make_pairs(&mut self, round: &Round, play: &AceSearcher) -> Result<Vec<Example>> {
        let (pairs, mut rollouts) = self.roll_out(round, play)?;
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
        Ok(examples)
    }

    /// The questions on which any solution failed are handed on.
    fn roll_out(&mut self, round: &Round, play: &AceSearcher) -> Result<(Vec<Pair>, Rollouts)> {
        let (setup, retriever) = (self.setup, self.corpus.retriever());
        let questions = self.share(round.stage, round.number)?;
        let mut settings = Settings::default();
        (settings.plans, settings.solutions, settings.draws) =
            (play.plans, play.solutions, play.draws);
        settings.floor = play.floor.map(|floor| floor as f32);
        let pair = |group: &Group| match play.pairing {
            Pairing::Extremes => acesearcher::pairs(group),
            Pairing::Forks => acesearcher::forks(group, settings.floor),
        };

        let mut sampling = self.sampling("", play.temperature, play.top_p);
        // Runs of version 1 key these draws by the round alone.
        sampling.seed = random(setup.recipe.seed, &round.name).u64(..);
        let journal = self.round_journal();
        let (scheduler, [policy]) = self.policy.players([Role::Solver], sampling, &round.name)?;
        let play_group = async |place: usize| {
            let question = &questions[place];
            let (task, golds) = (task(method_for(question), question), &question.golden_answers);
            let sampler = |number: u64| policy.for_episode(episode(place, number));
            acesearcher::play(task, golds, &setup.pack, retriever, sampler, &settings).await
        };

        let (mut pairs, mut rollouts, mut earned) = (Vec::new(), Rollouts::default(), 0.0);
        let (mut failed, mut each) = (Vec::new(), questions.iter());
        let mut episodes = Episodes::new(scheduler, setup, &questions, journal, "rolling out");
        episodes.at_once = groups_at_once(play.plans * play.solutions);
        episodes.play(&mut self.watch, play_group, |group: Option<Group>, watch| {
            let (question, Some(group)) = (each.next(), group) else { return 0 };
            let rewards: Vec<f32> = group.rewards().collect();
            let has_failed = rewards.is_empty() || rewards.contains(&0.0);
            failed.extend(question.filter(|_| has_failed).cloned());
            earned += f64::from(rewards.iter().sum::<f32>());
            rollouts.groups += 1;
            rollouts.stray_groups += usize::from(group.plans.is_empty());
            rollouts.solutions += rewards.len();
            rollouts.mixed_groups += usize::from(rewards.windows(2).any(|two| two[0] != two[1]));
            rollouts.reward = earned / rollouts.solutions.max(1) as f64;
            watch.status.reward = Some(rollouts.reward);
            pairs.extend(pair(&group));
            let solutions = || group.plans.iter().flat_map(|plan| &plan.solutions);
            let is_right = |it: &&Solution| {
                is_right(it.trace.method, it.trace.answer(), &group.golden_answers)
            };
            rollouts.malformed +=
                solutions().filter(|it| it.reward == 0.0).filter(is_right).count();
            solutions().map(|solution| tokens(&solution.trace)).sum()
        })?;
        self.hand_on(&failed)?;
        Ok((pairs, rollouts))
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
        if rollouts.stray_groups > groups / 4 {
            self.watch.note(format!(
                "{} questions were not played, because every plan drawn was below the floor. \
                 Lower `floor`.",
                rollouts.stray_groups
            ));
        } else if too_long > 0 {
            self.watch.note(format!("{too_long} more pairs were too long; see max_tokens."));
        } else if pairs == 0 {
            let cure =
                if reward < 0.5 { "more SFT or easier questions" } else { "harder questions" };
            self.watch.note(format!(
                "This round has nothing to learn from, since a pair needs a right and a wrong try \
                 at one question. Try {cure}, or a higher temperature."
            ));
        }
        self.record("rollouts", rollouts)
    }
}
