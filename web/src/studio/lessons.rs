//! Rolling out a lesson's group with the trainer's own functions, and scoring its best and worst.

use hopscotch_agent::{Agent, Method, Task, propose};
use hopscotch_data::{Question, read_questions};
use hopscotch_runtime::{EnginePolicy, Scheduler, sample};
use hopscotch_selfplay::dr_zero::{self, FORMAT_WEIGHT, Proposal, Solver};
use hopscotch_selfplay::grpo::{self, Players};
use hopscotch_selfplay::{acesearcher, cafe};

use super::{Corpus, Result, Role};
use crate::annotated::Glossary;
use crate::lesson::{
    ALPHA, ATTEMPTS, Exchange, Group, Lesson, Likelihood, Paper, Update, reward_lists,
};
use crate::lesson_stage::LessonStage;

/// Fewer than in training, so that a browser's CPU is done in minutes.
const ROLLOUTS: usize = 6;
const SOLUTIONS: usize = 3;
const PROPOSED_HOPS: [u32; 4] = [1, 1, 2, 2];

/// The checkpoints of a [`LessonStage`], loaded.
pub struct Teachers {
    stage: LessonStage,
    player: Role,
    /// Tries the questions that Dr. Zero's player writes.
    solver: Role,
    /// Those of [`LessonStage::compared`].
    compared: [Role; 2],
}

impl Teachers {
    /// `load` gives the role of a shipped checkpoint, or for `None` the untrained model's.
    pub async fn load(
        stage: LessonStage,
        mut load: impl AsyncFnMut(Option<&'static str>) -> Result<Role>,
    ) -> Result<Self> {
        let player = load(Some(stage.player.name)).await?;
        let solver = load(Some(stage.player.solver().name)).await?;
        let [before, after] = stage.compared();
        Ok(Self { stage, player, solver, compared: [load(before).await?, load(after).await?] })
    }
}

/// The sample's questions that suit a paper.
pub fn lesson_questions(paper: Paper) -> Result<Vec<Question>> {
    let mut questions = read_questions("sample.jsonl", sample::QUESTIONS.as_bytes())?;
    let kind = if paper == Paper::A2Search { "ambiguous" } else { "bridge" };
    questions.retain(|it| it.kind.as_deref() == Some(kind) && it.supporting_ids.len() <= 2);
    Ok(questions)
}

/// The lesson that `seed` draws: it chooses the question, or Dr. Zero's passages, and every token.
/// `report` hears what is under way.
pub async fn lesson(
    scheduler: &mut Scheduler,
    (teachers, corpus): (&Teachers, &Corpus),
    seed: u32,
    report: impl Fn(String),
    mut pause: impl AsyncFnMut(),
) -> Result<Lesson> {
    let [policy, solver] =
        [&teachers.player, &teachers.solver].map(|it| scheduler.policy(&it.options(Some(seed))));
    let table = Table { policy, solver, teachers, corpus, seed: seed as usize };
    let group = scheduler.run(table.roll_out(&report), &mut pause).await?;

    let (tokenizer, mut glossary) = (scheduler.decoder().tokenizer().clone(), Glossary::default());
    for reply in group.traces().into_iter().flat_map(|trace| trace.generations()) {
        glossary.learn(reply, |id| tokenizer.token_bytes(id));
    }
    let mut update = None;
    if let Some([better, worse]) = group.contrast() {
        report("Scoring the best and the worst rollout under each checkpoint".into());
        let better = likelihood(scheduler, teachers, better, &mut pause).await?;
        let worse = likelihood(scheduler, teachers, worse, &mut pause).await?;
        let checkpoints = teachers.stage.compared().map(|name| name.map(String::from));
        update = Some(Update { checkpoints, rollouts: [better, worse] });
    }
    Ok(Lesson { group, glossary, update })
}

struct Table<'a> {
    policy: EnginePolicy,
    solver: EnginePolicy,
    teachers: &'a Teachers,
    corpus: &'a Corpus,
    seed: usize,
}

impl Table<'_> {
    async fn roll_out(&self, report: &dyn Fn(String)) -> Result<Group> {
        let paper = self.teachers.stage.paper;
        let questions = lesson_questions(paper)?;
        if paper == Paper::DrZero {
            return self.propose(&questions, report).await;
        }
        let question = &questions[self.seed % questions.len()];
        report(format!("Rolling out “{}”", question.question));
        let (pack, retriever) = (&self.teachers.player.pack, Some(self.corpus.retriever()));
        let task = Task::new(paper.method(), &question.question);
        let policy = |number| self.policy.for_episode(number);
        if paper == Paper::AceSearcher {
            let (golds, mut settings) =
                (&question.golden_answers, acesearcher::Settings::default());
            settings.solutions = SOLUTIONS;
            let group = acesearcher::play(task, golds, pack, retriever, policy, &settings);
            return Ok(Group::AceSearcher(group.await?));
        }
        let traces =
            grpo::roll_out(task, pack, retriever, &Players::new(&policy), ROLLOUTS).await?;
        let mut group = grpo::Group::new(question, traces);
        if paper == Paper::A2Search {
            reward_lists(&mut group, ALPHA);
            return Ok(Group::A2Search(group));
        }
        cafe::score(std::slice::from_mut(&mut group), &cafe::Settings::default());
        Ok(Group::Cafe(group))
    }

    /// The proposer starts from passages that are known to lead to another, and sees no question.
    async fn propose(&self, questions: &[Question], report: &dyn Fn(String)) -> Result<Group> {
        let (pack, retriever) = (&self.teachers.player.pack, Some(self.corpus.retriever()));
        let (passages, mut proposals) = (sample::passages(), Vec::new());
        for (place, hops) in PROPOSED_HOPS.into_iter().enumerate() {
            report(format!("Writing and trying question {} of {}", place + 1, PROPOSED_HOPS.len()));
            let first = self.seed % questions.len() * PROPOSED_HOPS.len();
            let id = questions[(first + place) % questions.len()].supporting_ids.first();
            let source = passages.iter().find(|it| Some(&it.id) == id);
            let source = source.ok_or("the sample lacks a passage that its questions name")?;
            let source =
                hopscotch_agent::Passage::new(&source.id, &source.title, &source.text, 0.0);
            let episode = |number| (place * (ATTEMPTS + 1)) as u64 + number;
            let proposer = self.policy.for_episode(episode(ATTEMPTS as u64));
            let trace =
                propose(&source, hops, Agent::new(pack, &proposer, retriever), |_| {}).await?;
            let policy = |number| self.solver.for_episode(episode(number));
            let solver = Solver::new(Method::Search, &policy, ATTEMPTS);
            let attempts = solver.attempt(&trace, &self.teachers.solver.pack, retriever).await?;
            proposals.push(Proposal::new(trace, attempts, FORMAT_WEIGHT));
        }
        let mut groups = dr_zero::by_hops(proposals);
        groups.iter_mut().for_each(|group| dr_zero::compare(group));
        Ok(Group::DrZero(groups))
    }
}

async fn likelihood(
    scheduler: &mut Scheduler,
    teachers: &Teachers,
    exchanges: Vec<Exchange>,
    mut pause: impl AsyncFnMut(),
) -> Result<Likelihood> {
    let mut logprobs = [0.0; 2];
    for (role, sum) in teachers.compared.iter().zip(&mut logprobs) {
        let adapter = role.adapter.as_ref().map(|adapter| adapter.id());
        for (prompt, reply) in &exchanges {
            let ids = [&prompt[..], reply].concat();
            *sum +=
                scheduler.decoder().score(&ids, prompt.len(), adapter).await?.iter().sum::<f32>();
            pause().await;
        }
    }
    Ok(Likelihood { replies: exchanges.into_iter().map(|(_, reply)| reply).collect(), logprobs })
}
