//! AceSearcher's second stage: roll out, reward, pair or imitate, and learn.

use std::collections::BTreeMap;
use std::iter::repeat_n;
use std::ops::Range;

use hopscotch_grad::Example;
use hopscotch_selfplay::acesearcher::{self, Group, Pair, PairKind, Settings};
use hopscotch_selfplay::{is_right, method_for};
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::learn::learn_from;
use crate::recipe::{Checked, StageConfig, mix, positive, preference, within};
use crate::run::episodes::{Episodes, episode, task, tokens};
use crate::run::mixing::Thinning;
use crate::run::{Training, Weights, questions};
use crate::stages::{Stage, StageInfo};
use crate::{Recipe, Result};

/// AceSearcher's second stage: rollouts, then DPO.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct SelfPlay {
    /// Times that it samples and then learns.
    #[default(1)]
    rounds: usize,
    /// The first round's number, for a run that carries on from another's checkpoint.
    #[default(1)]
    first_round: usize,
    #[serde(flatten)]
    settings: Settings,
    /// Of the rollouts.
    #[default(0.7)]
    temperature: f64,
    /// Of the rollouts.
    #[default(0.99)]
    top_p: f64,
    /// Which replies are paired.
    #[default(Pairing::Extremes)]
    pairing: Pairing,
    /// How often each kind of pair is taken: 0 leaves it out, and one not named has 1.
    mix: BTreeMap<PairKind, f64>,
    /// The kinds of reply that are also imitated, in each group's likeliest right solution.
    imitate: Vec<PairKind>,
    /// DPO's β.
    #[default(0.1)]
    beta: f64,
    /// The weight of the chosen reply's likelihood.
    #[default(0.2)]
    nll: f64,
}

/// Which of a group's replies are paired.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Pairing {
    /// The paper's: the best plan with the worst, and a plan's best solutions with its worst.
    Extremes,
    /// At each prompt, the best reply with the likeliest of those that fared clearly worse.
    Forks,
}

#[derive(Default, Serialize)]
struct Rollouts {
    /// The mean over every solution.
    reward: f64,
    #[serde(skip)]
    earned: f64,
    groups: usize,
    solutions: usize,
    /// Groups whose solutions were not all right or all wrong.
    mixed_groups: usize,
    /// Groups with no solution, because every plan drawn was below the floor.
    stray_groups: usize,
    /// Right answers with no reward, because the plan or a reply on the way was empty.
    malformed: usize,
    pairs: usize,
    pairs_by_kind: BTreeMap<PairKind, usize>,
    /// Pairs that `mix` did not take.
    left_out: usize,
    too_long: usize,
    /// Replies that are learnt with no rival.
    imitated: usize,
}

impl Stage for SelfPlay {
    fn run(&self, training: &mut Training) -> Result<()> {
        learn_from(training, |training| {
            let mut figures = Rollouts::default();
            let (pairs, imitated) = self.roll_out(training, &mut figures)?;
            let examples = self.examples(pairs, imitated, training.longest(), &mut figures);
            figures.report(training)?;
            Ok(examples)
        })
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo::default()
    }

    fn check(&self, _: &StageConfig) -> Checked {
        let Settings { plans, solutions, draws, floor } = self.settings;
        if plans == 1 && solutions == 1 {
            return Err(
                "one plan with one solution gives no pair; raise `plans` or `solutions`".into()
            );
        }
        within("rounds", self.rounds, 0..=100)?;
        within("first_round", self.first_round, 1..=1000)?;
        within("plans", plans, 1..=32)?;
        within("solutions", solutions, 1..=32)?;
        within("draws", draws, plans..=128)?;
        positive("temperature", self.temperature, 10.0)?;
        positive("top_p", self.top_p, 1.0)?;
        within("floor", floor.unwrap_or(-1.0), -1000.0..=-1.0)?;
        mix(&self.mix)?;
        preference(self.beta, self.nll)
    }

    fn rounds(&self, _: &Recipe) -> Option<Range<usize>> {
        let first = self.first_round.saturating_sub(1);
        Some(first..first + self.rounds)
    }

    /// They are those on which any solution failed.
    fn gives_questions(&self) -> bool {
        true
    }
}

impl SelfPlay {
    /// The pairs of the round's groups, and the replies to imitate.
    fn roll_out(
        &self,
        training: &mut Training,
        figures: &mut Rollouts,
    ) -> Result<(Vec<Pair>, Vec<Example>)> {
        let questions = questions::of_round(training)?;
        let Settings { plans, solutions, floor, .. } = self.settings;
        let mut sampling = training.sampling("", self.temperature, self.top_p);
        // Runs of version 1 key these draws by the round alone.
        sampling.seed = training.random(training.name()).u64(..);
        let solver = training.session(Weights::Solver, sampling)?;
        let play = async |place: usize| {
            let (question, retriever) = (&questions[place], solver.retriever.as_deref());
            let (task, golds) = (task(method_for(question), question), &question.golden_answers);
            let policy = |number| solver.policy(episode(place, number));
            acesearcher::play(task, golds, &solver.pack, retriever, policy, &self.settings).await
        };

        let (mut pairs, mut imitated, mut failed) = (Vec::new(), Vec::new(), Vec::new());
        let episodes = Episodes::on(&questions, "rolling out", plans * solutions);
        episodes.play(training, play, |place, group: Group, status| {
            pairs.extend(match self.pairing {
                Pairing::Extremes => acesearcher::pairs(&group),
                Pairing::Forks => acesearcher::forks(&group, floor),
            });
            for (kind, reply) in acesearcher::winner(&group, floor) {
                if self.imitate.contains(&kind) {
                    let (prompt, reply) = (reply.prompt_ids.clone(), reply.ids.clone());
                    imitated.push(Example::Sft { prompt, reply });
                }
            }
            if group.plans.is_empty() || group.rewards().any(|reward| reward == 0.0) {
                failed.push(questions[place].clone());
            }
            figures.add(&group);
            status.reward = Some(figures.reward);
            group.solutions().map(|it| tokens(&it.trace)).sum()
        })?;
        questions::hand_on(training, &failed)?;
        Ok((pairs, imitated))
    }

    /// Counts in `figures` what is taken and what is not.
    fn examples(
        &self,
        pairs: Vec<Pair>,
        mut imitated: Vec<Example>,
        longest: usize,
        figures: &mut Rollouts,
    ) -> Vec<Example> {
        let (mut examples, mut kinds) = (Vec::new(), Thinning::default());
        let (reference, beta, nll) = ([0.0; 2], self.beta as f32, self.nll as f32);
        for Pair { kind, prompt_ids: prompt, chosen, rejected, .. } in pairs {
            let copies = kinds.copies(kind, self.mix.get(&kind).copied().unwrap_or(1.0));
            let example = Example::Dpo { prompt, chosen, rejected, reference, beta, nll };
            if copies == 0 {
                figures.left_out += 1;
            } else if example.tokens() > longest {
                figures.too_long += 1;
            } else {
                *figures.pairs_by_kind.entry(kind).or_default() += copies;
                examples.extend(repeat_n(example, copies));
            }
        }
        figures.too_long += imitated.extract_if(.., |it| it.tokens() > longest).count();
        (figures.pairs, figures.imitated) = (examples.len(), imitated.len());
        examples.extend(imitated);
        examples
    }
}

impl Rollouts {
    fn add(&mut self, group: &Group) {
        let rewards: Vec<f32> = group.rewards().collect();
        self.groups += 1;
        self.stray_groups += usize::from(group.plans.is_empty());
        self.solutions += rewards.len();
        self.mixed_groups += usize::from(rewards.windows(2).any(|two| two[0] != two[1]));
        self.earned += f64::from(rewards.iter().sum::<f32>());
        self.reward = self.earned / self.solutions.max(1) as f64;
        for solution in group.solutions() {
            let (trace, golds) = (&solution.trace, &group.golden_answers);
            let was_right = is_right(trace.method, trace.answer(), golds);
            self.malformed += usize::from(was_right && solution.reward == 0.0);
        }
    }

    fn report(&self, training: &mut Training) -> Result<()> {
        let Self { reward, groups, solutions, mixed_groups, stray_groups, malformed, .. } = *self;
        let (name, Self { pairs, imitated, left_out, too_long, .. }) = (training.name(), self);
        training.note(format!(
            "{name}: reward {reward:.3} over {solutions} solutions; outcomes differed in \
             {mixed_groups} of {groups} groups, which gave {pairs} pairs"
        ));
        if *imitated > 0 {
            training.note(format!("{imitated} replies of right solutions are imitated."));
        }
        if malformed > solutions / 10 {
            training.note(format!(
                "{malformed} right answers earned nothing, because their plan had no step or a hop \
                 had no answer. SFT with the `decomposition` part teaches the form."
            ));
        }
        if *too_long > 0 {
            training.note(format!("{too_long} more examples were too long; see max_tokens."));
        }
        if stray_groups > groups / 4 {
            training.note(format!(
                "{stray_groups} questions were not played, because every plan drawn was below the \
                 floor. Lower `floor`."
            ));
        } else if pairs + imitated == 0 && *left_out > 0 {
            training.note(format!("`mix` left out {left_out} pairs, and none remains."));
        } else if pairs + imitated + too_long == 0 {
            let cure =
                if reward < 0.5 { "more SFT or easier questions" } else { "harder questions" };
            training.note(format!(
                "This round has nothing to learn from, since a pair needs a right and a wrong try \
                 at one question. Try {cure}, or a higher temperature."
            ));
        }
        training.record("rollouts", self)
    }
}
