//! Rolling out a lesson's group with the trainer's own functions, and scoring its best and worst.

use hopscotch_agent::{Method, Task};
use hopscotch_data::Question;
use hopscotch_runtime::{Session, sample};
use hopscotch_selfplay::dr_zero::{self, FORMAT_WEIGHT, Proposal};
use hopscotch_selfplay::grpo;
use hopscotch_selfplay::{a2search, acesearcher, cafe};

use super::{Loaded, Result, Source};
use crate::annotated::Glossary;
use crate::lesson::{ALPHA, ATTEMPTS, Exchange, Group, Lesson, Likelihood, Paper, Update};

/// Fewer than in training, so that a browser's CPU is done in minutes.
const ROLLOUTS: usize = 6;
const SOLUTIONS: usize = 3;
const PROPOSED_HOPS: [u32; 4] = [1, 1, 2, 2];

/// The sample's questions that suit a paper.
pub fn lesson_questions(paper: Paper) -> Vec<Question> {
    let mut questions = sample::questions();
    let kind = if paper == Paper::A2Search { "ambiguous" } else { "bridge" };
    questions.retain(|it| it.kind.as_deref() == Some(kind) && it.supporting_ids.len() <= 2);
    questions
}

/// The lesson that `seed` draws: it chooses the question, or Dr. Zero's passages, and every token.
/// `models` are the untrained model, and the checkpoint that plays. `report` hears what is under way.
pub async fn lesson(
    paper: Paper,
    models: [&Loaded; 2],
    source: &Source,
    seed: u32,
    report: impl Fn(String),
    mut pause: impl AsyncFnMut(),
) -> Result<Lesson> {
    let [_, player] = models;
    let policy = player.session(Some(source), Some(seed));
    let sampler = Sampler { policy, paper, seed: seed as usize };
    let group = sampler.roll_out(&report).await?;

    let (tokenizer, mut glossary) = (player.model.tokenizer(), Glossary::default());
    for reply in group.traces().into_iter().flat_map(|trace| trace.generations()) {
        glossary.learn(reply, |id| tokenizer.token_bytes(id));
    }
    let mut update = None;
    if let Some([better, worse]) = group.contrast() {
        report("Scoring the best and the worst rollout under each checkpoint".into());
        let better = likelihood(models, better, &mut pause).await?;
        let worse = likelihood(models, worse, &mut pause).await?;
        let checkpoints = [None, sampler.policy.origin().adapter];
        update = Some(Update { checkpoints, rollouts: [better, worse] });
    }
    Ok(Lesson { group, glossary, update })
}

struct Sampler {
    policy: Session,
    paper: Paper,
    seed: usize,
}

impl Sampler {
    async fn roll_out(&self, report: &dyn Fn(String)) -> Result<Group> {
        let paper = self.paper;
        let questions = lesson_questions(paper);
        if paper == Paper::DrZero {
            return self.propose(&questions, report).await;
        }
        let question = &questions[self.seed % questions.len()];
        report(format!("Rolling out “{}”", question.question));
        let (pack, retriever) = (&self.policy.pack, self.policy.retriever.as_deref());
        let task = Task::new(paper.method(), &question.question);
        let policy = |number| self.policy.policy(number);
        if paper == Paper::AceSearcher {
            let golds = &question.golden_answers;
            let settings = acesearcher::Settings { solutions: SOLUTIONS, ..Default::default() };
            let group = acesearcher::play(task, golds, pack, retriever, policy, &settings);
            return Ok(Group::AceSearcher(group.await?));
        }
        let traces = grpo::roll_out(task, pack, retriever, &policy, None, ROLLOUTS).await?;
        let mut group = grpo::Group::new(question, traces);
        if paper == Paper::A2Search {
            a2search::score(&mut group, ALPHA);
            return Ok(Group::A2Search(group));
        }
        cafe::score(std::slice::from_mut(&mut group), &cafe::Settings::default());
        Ok(Group::Cafe(group))
    }

    /// The proposer starts from passages that are known to lead to another, and sees no question.
    async fn propose(&self, questions: &[Question], report: &dyn Fn(String)) -> Result<Group> {
        let (passages, mut proposals) = (sample::passages(), Vec::new());
        for (place, hops) in PROPOSED_HOPS.into_iter().enumerate() {
            report(format!("Writing and trying question {} of {}", place + 1, PROPOSED_HOPS.len()));
            let first = self.seed % questions.len() * PROPOSED_HOPS.len();
            let id = questions[(first + place) % questions.len()].supporting_ids.first();
            let source = passages.iter().find(|it| Some(&it.id) == id);
            let source = source.ok_or("the sample lacks a passage that its questions name")?;
            let episode = |number| (place * (ATTEMPTS + 1)) as u64 + number;
            let trace = self.policy.propose(source, hops, episode(ATTEMPTS as u64), |_| {}).await?;
            let retriever = self.policy.retriever.as_deref();
            let policy = |number| self.policy.policy(episode(number));
            let pack = &self.policy.pack;
            let attempts =
                dr_zero::attempt(&trace, Method::Search, pack, retriever, &policy, ATTEMPTS)
                    .await?;
            proposals.push(Proposal::new(trace, attempts, FORMAT_WEIGHT));
        }
        let mut groups = dr_zero::by_hops(proposals);
        groups.iter_mut().for_each(|group| dr_zero::compare(group));
        Ok(Group::DrZero(groups))
    }
}

async fn likelihood(
    models: [&Loaded; 2],
    exchanges: Vec<Exchange>,
    mut pause: impl AsyncFnMut(),
) -> Result<Likelihood> {
    let mut logprobs = [0.0; 2];
    for (Loaded { model, .. }, sum) in models.into_iter().zip(&mut logprobs) {
        let (mut decoder, adapter) = (model.decoder().await, model.adapter_id());
        for (prompt, reply) in &exchanges {
            let ids = [&prompt[..], reply].concat();
            *sum += decoder.score(&ids, prompt.len(), adapter).await?.iter().sum::<f32>();
            pause().await;
        }
    }
    Ok(Likelihood { replies: exchanges.into_iter().map(|(_, reply)| reply).collect(), logprobs })
}
