//! The online stages that answer questions. They differ only in how a batch is rewarded.

use std::path::PathBuf;

use hopscotch_agent::Method;
use hopscotch_agent::metrics::Hits;
use hopscotch_data::Question;
use hopscotch_selfplay::a2search::{self, EntropyControl};
use hopscotch_selfplay::cafe;
use hopscotch_selfplay::grpo::{self, Group, Spread};
use serde_json::{Value, json};

use crate::Result;
use crate::recipe::{A2Search, Cafe, Frozen, Grpo, Round};
use crate::run::Run;
use crate::run::episodes::{Episodes, episode, groups_at_once, task, tokens};
use crate::run::online::{Batch, Learner};
use crate::run::policy::{Role, Sampling};
use crate::run::questions::turn_of;

impl Run<'_> {
    pub(super) fn train_on_outcomes(&mut self, round: &Round, grpo: &Grpo) -> Result<()> {
        let student = Learner { online: &grpo.online, role: Some(Role::Solver), entropy: None };
        self.answer_and_learn(round, grpo.method, &student, |groups| {
            for group in groups {
                for rollout in group.rollouts.iter_mut().filter(|_| grpo.format_reward) {
                    rollout.reward = grpo::reward_with_format(rollout);
                }
                group.compare(Spread::Sample);
            }
            json!({})
        })
    }

    pub(super) fn train_on_answer_sets(&mut self, round: &Round, stage: &A2Search) -> Result<()> {
        let entropy = EntropyControl::new(
            stage.entropy_target as f32,
            stage.entropy_step as f32,
            stage.entropy_most as f32,
        );
        let student =
            Learner { online: &stage.online, role: Some(Role::Solver), entropy: Some(entropy) };
        self.answer_and_learn(round, Method::Ambiguous, &student, |groups| {
            let mut hits = Vec::new();
            for group in groups {
                for rollout in &mut group.rollouts {
                    let (trace, references) = (&rollout.trace, &group.answer_groups);
                    rollout.reward = a2search::reward(trace, references, stage.alpha as f32);
                    hits.push(Hits::new(&trace.answers(), references));
                }
                group.compare(Spread::Sample);
            }
            let mean = |of: fn(&Hits) -> f64| hits.iter().map(of).sum::<f64>() / hits.len() as f64;
            json!({"ans_f1": mean(Hits::ans_f1), "answers": mean(|it| it.predictions as f64)})
        })
    }

    pub(super) fn train_agent(&mut self, round: &Round, stage: &Cafe) -> Result<()> {
        let frozen = self.setup.recipe.frozen;
        if frozen.is_some() && self.policy.park(Role::Frozen, Role::Solver) {
            self.policy.write(Role::Frozen, &self.folder, "frozen")?;
        }
        let weight = |is_on: bool, weight: f64| if is_on { weight as f32 } else { 0.0 };
        let mut settings = cafe::Settings::default();
        settings.beta = weight(stage.estimate, stage.beta);
        settings.gamma = weight(stage.estimate, stage.gamma);
        settings.lambda = weight(stage.shaping, stage.lambda);
        settings.cap = stage.cap as f32;
        let role = (frozen != Some(Frozen::Agent)).then_some(Role::Solver);
        let student = Learner { online: &stage.online, role, entropy: None };
        self.answer_and_learn(round, Method::Feedback, &student, |groups| {
            cafe::score(groups, &settings);
            json!({
                "requests": groups.iter().map(cafe::request_rate).sum::<f32>() / groups.len() as f32,
                "request_entropy": cafe::request_entropy(groups),
                "feedback_worth": cafe::worth(groups.iter().flat_map(|group| &group.rollouts)),
            })
        })
    }

    /// `reward` sets a batch's rewards and advantages, and gives its own figures.
    fn answer_and_learn(
        &mut self,
        round: &Round,
        method: Method,
        student: &Learner,
        reward: impl Fn(&mut [Group]) -> Value,
    ) -> Result<()> {
        let (online, size) = (student.online, round.stage.learning.batch);
        let pool = self.share(round.stage, round.number)?;
        self.reinforce(round, student, |run, number| {
            let sampling =
                run.sampling(&format!("batch {number}"), online.temperature, online.top_p);
            let (questions, journal) = (turn_of(&pool, number, size), run.batch_journal());
            let played = run.play_groups(&questions, method, online.rollouts, sampling, journal)?;
            let mut groups: Vec<Group> = played.into_iter().flatten().collect();
            let figures = reward(&mut groups);
            run.keep_groups(online, &groups)?;
            let groups = groups.into_iter().map(|group| group.rollouts).collect();
            Ok(Batch { groups, attempts: 0, figures })
        })
    }

    /// A group for each question that could be played.
    pub(super) fn play_groups(
        &mut self,
        questions: &[Question],
        method: Method,
        rollouts: usize,
        sampling: Sampling,
        journal: PathBuf,
    ) -> Result<Vec<Option<Group>>> {
        let (setup, retriever) = (self.setup, self.corpus.retriever());
        let roles = self.policy.agent_and_critic(method);
        let [agent, critic] = self.policy.players(roles, sampling, &self.watch.status.stage)?;
        let play = async |place: usize| {
            let agent = |number| agent.policy(episode(place, number));
            let critic = |number| critic.policy(episode(place, number));
            let task = task(method, &questions[place]);
            let traces =
                grpo::roll_out(task, &setup.pack, retriever, &agent, Some(&critic), rollouts)
                    .await?;
            Ok(Group::new(&questions[place], traces))
        };
        let mut groups = Vec::new();
        let mut episodes = Episodes::new(setup, questions, journal, "rolling out");
        episodes.at_once = groups_at_once(rollouts);
        episodes.play(&mut self.watch, play, |group: Option<Group>, _| {
            let count = group.iter().flat_map(|it| &it.rollouts).map(|it| tokens(&it.trace)).sum();
            groups.push(group);
            count
        })?;
        Ok(groups)
    }
}
