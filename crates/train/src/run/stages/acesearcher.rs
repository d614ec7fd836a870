//! AceSearcher's second stage, up to its examples: roll out, reward, and pair or imitate.

use std::collections::BTreeMap;
use std::iter::repeat_n;

use hopscotch_grad::Example;
use hopscotch_selfplay::acesearcher::{self, Group, Pair, Settings, Solution};
use hopscotch_selfplay::{is_right, method_for};
use serde::Serialize;

use crate::Result;
use crate::recipe::{AceSearcher, Pairing, Round};
use crate::run::episodes::{Episodes, episode, groups_at_once, task, tokens};
use crate::run::mixing::Thinning;
use crate::run::policy::Role;
use crate::run::{Run, random};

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
    /// Pairs that `mix` did not take.
    left_out: usize,
    too_long: usize,
    /// Replies that are learnt with no rival.
    imitated: usize,
}

/// What a round's groups offer to learn from.
#[derive(Default)]
struct Harvest {
    pairs: Vec<Pair>,
    imitated: Vec<Example>,
}

impl Harvest {
    fn add(&mut self, group: &Group, play: &AceSearcher, floor: Option<f32>) {
        self.pairs.extend(match play.pairing {
            Pairing::Extremes => acesearcher::pairs(group),
            Pairing::Forks => acesearcher::forks(group, floor),
        });
        for (kind, reply) in acesearcher::winner(group, floor) {
            if play.imitate.contains(&kind) {
                let (prompt, reply) = (reply.prompt_ids.clone(), reply.ids.clone());
                self.imitated.push(Example::Sft { prompt, reply });
            }
        }
    }

    /// Counts in `rollouts` what is taken and what is not.
    fn examples(self, play: &AceSearcher, longest: usize, rollouts: &mut Rollouts) -> Vec<Example> {
        let (mut examples, mut kinds) = (Vec::new(), Thinning::default());
        let (reference, beta, nll) = ([0.0; 2], play.beta as f32, play.nll as f32);
        for Pair { kind, prompt_ids: prompt, chosen, rejected, .. } in self.pairs {
            let copies = kinds.copies(kind, play.mix.get(&kind).copied().unwrap_or(1.0));
            let example = Example::Dpo { prompt, chosen, rejected, reference, beta, nll };
            if copies == 0 {
                rollouts.left_out += 1;
            } else if example.tokens() > longest {
                rollouts.too_long += 1;
            } else {
                *rollouts.pairs_by_kind.entry(kind.name()).or_default() += copies;
                examples.extend(repeat_n(example, copies));
            }
        }
        rollouts.pairs = examples.len();
        let offered = self.imitated.len();
        examples.extend(self.imitated.into_iter().filter(|it| it.tokens() <= longest));
        rollouts.imitated = examples.len() - rollouts.pairs;
        rollouts.too_long += offered - rollouts.imitated;
        examples
    }
}

impl Run<'_> {
    pub(super) fn make_pairs(&mut self, round: &Round, play: &AceSearcher) -> Result<Vec<Example>> {
        let (harvest, mut rollouts) = self.roll_out(round, play)?;
        let examples = harvest.examples(play, self.longest(), &mut rollouts);
        self.report_rollouts(&rollouts)?;
        Ok(examples)
    }

    /// The questions on which any solution failed are handed on.
    fn roll_out(&mut self, round: &Round, play: &AceSearcher) -> Result<(Harvest, Rollouts)> {
        let (setup, retriever) = (self.setup, self.corpus.retriever());
        let questions = self.share(round.stage, round.number)?;
        let mut settings = Settings::default();
        (settings.plans, settings.solutions, settings.draws) =
            (play.plans, play.solutions, play.draws);
        settings.floor = play.floor.map(|floor| floor as f32);

        let mut sampling = self.sampling("", play.temperature, play.top_p);
        // Runs of version 1 key these draws by the round alone.
        sampling.seed = random(setup.recipe.seed, &round.name).u64(..);
        let journal = self.round_journal();
        let [policy] = self.policy.players([Role::Solver], sampling, &round.name)?;
        let play_group = async |place: usize| {
            let question = &questions[place];
            let (task, golds) = (task(method_for(question), question), &question.golden_answers);
            let sampler = |number: u64| policy.policy(episode(place, number));
            acesearcher::play(task, golds, &setup.pack, retriever, sampler, &settings).await
        };

        let (mut harvest, mut rollouts, mut earned) =
            (Harvest::default(), Rollouts::default(), 0.0);
        let (mut failed, mut each) = (Vec::new(), questions.iter());
        let mut episodes = Episodes::new(setup, &questions, journal, "rolling out");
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
            harvest.add(&group, play, settings.floor);
            let solutions = || group.plans.iter().flat_map(|plan| &plan.solutions);
            let is_right = |it: &&Solution| {
                is_right(it.trace.method, it.trace.answer(), &group.golden_answers)
            };
            rollouts.malformed +=
                solutions().filter(|it| it.reward == 0.0).filter(is_right).count();
            solutions().map(|solution| tokens(&solution.trace)).sum()
        })?;
        self.hand_on(&failed)?;
        Ok((harvest, rollouts))
    }

    fn report_rollouts(&mut self, rollouts: &Rollouts) -> Result<()> {
        let Rollouts { reward, groups, solutions, mixed_groups, pairs, .. } = *rollouts;
        let Rollouts { imitated, left_out, too_long, .. } = *rollouts;
        let stage = self.watch.status.stage.clone();
        self.watch.note(format!(
            "{stage}: reward {reward:.3} over {solutions} solutions; outcomes differed in \
             {mixed_groups} of {groups} groups, which gave {pairs} pairs"
        ));
        if imitated > 0 {
            self.watch.note(format!("{imitated} replies of right solutions are imitated."));
        }
        if rollouts.malformed > solutions / 10 {
            self.watch.note(format!(
                "{} right answers earned nothing, because their plan had no step or a hop had no \
                 answer. SFT with the `decomposition` part teaches the form.",
                rollouts.malformed
            ));
        }
        if too_long > 0 {
            self.watch.note(format!("{too_long} more examples were too long; see max_tokens."));
        }
        if rollouts.stray_groups > groups / 4 {
            self.watch.note(format!(
                "{} questions were not played, because every plan drawn was below the floor. \
                 Lower `floor`.",
                rollouts.stray_groups
            ));
        } else if pairs + imitated == 0 && left_out > 0 {
            self.watch.note(format!("`mix` left out {left_out} pairs, and none remains."));
        } else if pairs + imitated + too_long == 0 {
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
