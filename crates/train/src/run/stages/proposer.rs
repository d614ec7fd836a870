//! Dr. Zero's proposer: its training against the solver, and the questions that it then writes.

use std::collections::BTreeMap;

use futures::future::try_join_all;
use hopscotch_agent::metrics::normalize;
use hopscotch_agent::{Agent, Trace, propose};
use hopscotch_data::Question;
use hopscotch_selfplay::dr_zero::{self, Diversity, FORMAT_WEIGHT, Proposal, Solver};
use hopscotch_selfplay::proposed_question;
use serde_json::json;

use crate::Result;
use crate::recipe::{Advantage, Proposer, Round, Write};
use crate::run::episodes::{Episodes, episode, groups_at_once, tokens};
use crate::run::online::{Batch, Learner};
use crate::run::policy::Role;
use crate::run::questions::UNTYPED;
use crate::run::{Run, random};

impl Run<'_> {
    pub(super) fn train_proposer(&mut self, round: &Round, stage: &Proposer) -> Result<()> {
        self.policy.park(Role::Proposer, Role::Solver);
        let student = Learner { online: &stage.online, role: Some(Role::Proposer), entropy: None };
        self.reinforce(round, &student, |run, number| {
            let by_passage = run.propose_and_solve(stage, round.stage.learning.batch, number)?;
            let mut groups = match stage.advantage {
                Advantage::Hrpo => dr_zero::by_hops(by_passage.concat()),
                Advantage::Grpo => by_passage,
            };
            groups.iter_mut().for_each(|group| dr_zero::compare(group));
            run.keep_groups(&stage.online, &groups)?;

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
        })
    }

    /// The proposals on each of `passages`, with the solver's attempts at them.
    fn propose_and_solve(
        &mut self,
        stage: &Proposer,
        passages: usize,
        number: usize,
    ) -> Result<Vec<Vec<Proposal>>> {
        let (setup, retriever, online) = (self.setup, self.corpus.retriever(), &stage.online);
        let sampling = self.sampling(&format!("batch {number}"), online.temperature, online.top_p);
        let seeds =
            self.corpus.seeds(&stage.sources, passages, &mut random(sampling.seed, "passages"));
        let each = if stage.advantage == Advantage::Hrpo { 1 } else { online.rollouts };
        let weight = if stage.format_reward { FORMAT_WEIGHT } else { 0.0 };
        let journal = self.batch_journal();
        let roles = [Role::Proposer, Role::Solver];
        let [proposer, solver] = self.policy.players(roles, sampling, &self.watch.status.stage)?;
        let play_one = async |place: usize, number: u64| {
            let ((passage, hops), first) = (&seeds[place], number * (stage.attempts as u64 + 1));
            let proposer = proposer.policy(episode(place, first));
            let trace =
                propose(passage, *hops, Agent::new(&setup.pack, &proposer, retriever), |_| {})
                    .await?;
            let policy = |attempt: u64| solver.policy(episode(place, first + 1 + attempt));
            let solver = Solver::new(stage.method, &policy, stage.attempts);
            let attempts = solver.attempt(&trace, &setup.pack, retriever).await?;
            hopscotch_agent::Result::Ok(Proposal::new(trace, attempts, weight))
        };
        let play =
            async |place: usize| try_join_all((0..each as u64).map(|n| play_one(place, n))).await;

        let mut groups = Vec::new();
        let mut episodes = Episodes::new(setup, &seeds, journal, "proposing and solving");
        episodes.at_once = groups_at_once(each * stage.attempts);
        episodes.play(&mut self.watch, play, |group: Option<Vec<Proposal>>, _| {
            let rollouts =
                group.iter().flatten().flat_map(|it| it.attempts.iter().chain([&it.rollout]));
            let count = rollouts.map(|it| tokens(&it.trace)).sum();
            groups.extend(group);
            count
        })?;
        Ok(groups)
    }

    pub(super) fn write_questions(&mut self, stage: &Write) -> Result<()> {
        let (setup, retriever, name) =
            (self.setup, self.corpus.retriever(), self.watch.status.stage.clone());
        let sampling = self.sampling("writing", stage.temperature, 1.0);
        let seeds = self.corpus.seeds(
            &stage.sources,
            stage.passages,
            &mut random(sampling.seed, "passages"),
        );
        let journal = self.round_journal();
        let [proposer] = self.policy.players([Role::Proposer], sampling, &name)?;
        let play_one = async |place: usize, number: u64| {
            let ((passage, hops), proposer) =
                (&seeds[place], proposer.policy(episode(place, number)));
            propose(passage, *hops, Agent::new(&setup.pack, &proposer, retriever), |_| {}).await
        };
        let play = async |place: usize| {
            try_join_all((0..stage.proposals as u64).map(|n| play_one(place, n))).await
        };
        let mut written = Vec::new();
        let mut episodes = Episodes::new(setup, &seeds, journal, "writing questions");
        episodes.at_once = groups_at_once(stage.proposals);
        episodes.play(&mut self.watch, play, |traces: Option<Vec<Trace>>, _| {
            let traces = traces.unwrap_or_default();
            written.extend(dr_zero::best_written(&traces).as_ref().and_then(proposed_question));
            traces.iter().map(tokens).sum()
        })?;

        let asked =
            written.iter().filter_map(|it| Some((&*it.question, &**it.golden_answers.first()?)));
        let diversity = Diversity::of(asked);
        let mut seen = self.dev_wordings();
        written.retain(|question| seen.insert(normalize(&question.question)));
        for (question, number) in written.iter_mut().zip(1..) {
            question.id = format!("{name}-{number}");
            question.metadata.insert("written_by".into(), "model".into());
        }
        self.report_written(&written, seeds.len(), &diversity)?;
        self.hand_on(&written)
    }

    fn report_written(
        &mut self,
        written: &[Question],
        passages: usize,
        diversity: &Diversity,
    ) -> Result<()> {
        let (name, kept, mut types) = (&self.watch.status.stage, written.len(), BTreeMap::new());
        for question in written {
            *types.entry(question.kind.as_deref().unwrap_or(UNTYPED)).or_insert(0) += 1;
        }
        let each: Vec<_> = types.iter().map(|(kind, count)| format!("{count} {kind}")).collect();
        self.watch.note(match kept {
            0 => format!(
                "{name}: no usable question from {passages} passages. Every proposal lacked a \
                 question or an answer, gave its answer away, or was in dev; warm up for longer."
            ),
            _ => format!(
                "{name}: {kept} model-written questions from {passages} passages ({}); distinct \
                 word pairs {:.0}%, openings {:.0}%, answers {:.0}%",
                each.join(", "),
                100.0 * diversity.bigrams,
                100.0 * diversity.openings,
                100.0 * diversity.answers,
            ),
        });
        self.record(
            "questions",
            json!({"passages": passages, "kept": kept, "types": types, "diversity": diversity}),
        )
    }
}
