//! Teaches a second adapter to write questions of middling difficulty.

use futures::future::try_join_all;
use hopscotch_agent::Method;
use hopscotch_data::Question;
use hopscotch_selfplay::dr_zero::{self, Diversity, FORMAT_WEIGHT, Proposal};
use serde::{Deserialize, Serialize};
use serde_json::json;
use smart_default::SmartDefault;

use super::sources::Sources;
use crate::Result;
use crate::learn::Tally;
use crate::learn::online::{self, Batch, OnlineStage, reinforce};
use crate::recipe::{Checked, StageConfig, answers, hops, within};
use crate::run::episodes::{Episodes, episode, tokens};
use crate::run::{Training, Weights};
use crate::stages::{Input, Stage, StageInfo};

/// Dr. Zero's proposer.
#[derive(Clone, Debug, SmartDefault, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Proposer {
    /// What a question's reward is compared with.
    #[default(Advantage::Hrpo)]
    advantage: Advantage,
    /// How the solver answers.
    #[default(Method::Search)]
    method: Method,
    /// The solver's tries at each question.
    #[default(5)]
    attempts: usize,
    /// Whether the reward has its part for the format.
    #[default(true)]
    format_reward: bool,
    #[serde(flatten)]
    sources: Sources,
}

/// What a proposed question's reward is compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Advantage {
    /// The batch's other questions of as many hops. Each passage gets one question.
    Hrpo,
    /// The other questions on the same passage, which gets `rollouts` of them.
    Grpo,
}

impl Stage for Proposer {
    fn run(&self, training: &mut Training) -> Result<()> {
        reinforce(training, self)
    }

    fn info(&self) -> StageInfo<'_> {
        StageInfo {
            input: Input::Passages,
            methods: vec![Method::Propose, self.method],
            hops: Some(self.sources.most_hops()),
            trains: Some(Weights::Proposer),
            online: Some(self),
        }
    }

    fn check(&self, stage: &StageConfig) -> Checked {
        stage.online.check(if self.advantage == Advantage::Hrpo { 1 } else { 2 })?;
        answers("method", self.method)?;
        within("attempts", self.attempts, 2..=64)?;
        hops(&self.sources.hops)
    }
}

impl OnlineStage for Proposer {
    fn roll_out(&self, training: &mut Training, _: &[Question]) -> Result<Batch> {
        let by_passage = self.propose_and_solve(training)?;
        let mut groups = match self.advantage {
            Advantage::Hrpo => dr_zero::by_hops(by_passage.concat()),
            Advantage::Grpo => by_passage,
        };
        groups.iter_mut().for_each(|group| dr_zero::compare(group));
        online::keep(training, &groups)?;

        let all = || groups.iter().flatten();
        let mean = |of: fn(&Proposal) -> f32| all().map(of).sum::<f32>() / all().count() as f32;
        let attempts = || all().flat_map(|proposal| &proposal.attempts);
        let asked = all().filter(|it| !it.attempts.is_empty()).map(|it| &it.rollout.trace);
        let figures = json!({
            "difficulty": mean(|it| it.difficulty),
            "format": mean(|it| it.format),
            "gated": mean(|it| it.attempts.is_empty().into()),
            "solved": attempts().filter(|it| it.right).count() as f32 / attempts().count().max(1) as f32,
            "diversity": Diversity::of(asked.map(|it| (it.question.as_str(), it.answer()))),
        });
        let attempts = attempts().count();
        let rollouts = |group: Vec<Proposal>| group.into_iter().map(|it| it.rollout).collect();
        Ok(Batch { groups: groups.into_iter().map(rollouts).collect(), attempts, figures })
    }

    fn groups_name(&self) -> &'static str {
        if self.advantage == Advantage::Hrpo { "hop groups" } else { "groups" }
    }

    fn cause_of_ties(&self, _: f32) -> &'static str {
        "The solver gets every question right or every one wrong; raise `attempts`, or warm up for longer."
    }

    fn shortfall(&self, tally: &Tally) -> Option<&'static str> {
        (tally.right == 0.0).then_some(
            "No question was of middling difficulty, so the proposer can have learned only its format.",
        )
    }
}

impl Proposer {
    /// The proposals on each of a batch's passages, with the solver's attempts at them.
    fn propose_and_solve(&self, training: &mut Training) -> Result<Vec<Vec<Proposal>>> {
        let sampling = online::sampling(training);
        let sources = self.sources.draw(training, training.stage().learning.batch, sampling.seed);
        let each =
            if self.advantage == Advantage::Hrpo { 1 } else { training.stage().online.rollouts };
        let weight = if self.format_reward { FORMAT_WEIGHT } else { 0.0 };
        let proposer = training.session(Weights::Proposer, sampling)?;
        let solver = training.session(Weights::Solver, sampling)?;
        let play_one = async |place: usize, number: u64| {
            let ((passage, hops), first) = (&sources[place], number * (self.attempts as u64 + 1));
            let trace = proposer.propose(passage, *hops, episode(place, first), |_| {}).await?;
            let policy = |attempt: u64| solver.policy(episode(place, first + 1 + attempt));
            let (pack, retriever) = (&solver.pack, solver.retriever.as_deref());
            let attempts =
                dr_zero::attempt(&trace, self.method, pack, retriever, &policy, self.attempts)
                    .await?;
            hopscotch_agent::Result::Ok(Proposal::new(trace, attempts, weight))
        };
        let play = async |place| try_join_all((0..each as u64).map(|n| play_one(place, n))).await;

        let (mut groups, ids) = (Vec::new(), sources.iter().map(|(passage, _)| &*passage.id));
        let episodes = Episodes::new(ids, "proposing and solving", each * self.attempts);
        episodes.play(training, play, |_, group: Vec<Proposal>, _| {
            let rollouts = group.iter().flat_map(|it| it.attempts.iter().chain([&it.rollout]));
            let count = rollouts.map(|it| tokens(&it.trace)).sum();
            groups.push(group);
            count
        })?;
        Ok(groups)
    }
}
