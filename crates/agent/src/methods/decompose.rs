//! AceSearcher's method: plan the hops, search for and answer each in turn, then answer the question.
//!
//! It departs from the paper only where the pack asks: in mending the plan, and in letting the last
//! hop's answer stand.

use serde::Deserialize;

use crate::episode::Episode;
use crate::pack::{CallTemplate, Checked, PackSection, require};
use crate::passages::{Budget, Pool};
use crate::repair::{self, Repair};
use crate::template::{self, Template, Values};
use crate::words::compares;
use crate::{
    Call, CallKind, Event, Fault, Finish, Generation, Input, Method, MethodInfo, Passage, Result,
    Segment, Step, plan,
};

pub const INFO: MethodInfo = MethodInfo {
    name: "decompose",
    label: "Hop by hop",
    description: "It plans smaller questions, searches for each, and carries each answer into the next.",
    plans: true,
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../packs/default/decompose.toml");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    plan: CallTemplate,
    #[serde(default)]
    repair: Repair,
    passages: Budget,
    hop: CallTemplate,
    step: Template,
    pool: Pool,
    #[serde(default)]
    last_hop: LastHop,
    answer: CallTemplate,
    comparison: Option<Comparison>,
}

/// The first and last calls for a question that compares. Small models copy the nearest examples.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Comparison {
    plan: CallTemplate,
    answer: CallTemplate,
}

/// When the last hop's answer is the final answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum LastHop {
    #[default]
    Never,
    /// When the final call gives none.
    Fallback,
    /// Also, with no final call, when the plan is a chain that leads to it.
    Chain,
}

impl Section {
    /// The calls that plan and answer `question`.
    fn ends(&self, question: &str) -> (&CallTemplate, &CallTemplate) {
        match &self.comparison {
            Some(Comparison { plan, answer }) if compares(question) => (plan, answer),
            _ => (&self.plan, &self.answer),
        }
    }
}

impl PackSection for Section {
    fn plan_call(&self, episode: &mut Episode) -> Option<Call> {
        Some(self.ends(episode.question).0.asking(episode.question))
    }

    fn answer_template(&self, kind: CallKind, question: &str) -> Option<&CallTemplate> {
        match kind {
            CallKind::Hop(_) => Some(&self.hop),
            CallKind::Answer => Some(self.ends(question).1),
            _ => None,
        }
    }

    fn check(&self, method: Method) -> Checked {
        let section = method.name();
        let key = |name: &str| format!("{section}.{name}");
        let check_ends = |table: &str, plan: &CallTemplate, answer: &CallTemplate| {
            plan.check_unextracted(&format!("{table}.plan"), &["question"], &[])?;
            answer.check(&format!("{table}.answer"), &["question"], &["steps", "passages"])
        };
        check_ends(section, &self.plan, &self.answer)?;
        if let Some(Comparison { plan, answer }) = &self.comparison {
            check_ends(&key("comparison"), plan, answer)?;
        }
        require(self.repair.max_steps != Some(0), &key("repair"), "max_steps must be at least 1")?;
        let applies = method.info().input != Input::Claim || self.last_hop == LastHop::Never;
        require(applies, section, "last_hop does not apply to claims; remove it")?;
        self.passages.check(&key("passages"))?;
        self.hop.check(&key("hop"), &["question", "passages"], &["steps", "original_question"])?;
        self.step.check(&key("step"), &["answer"], &["question", "number"])
    }
}

pub async fn play(episode: &mut Episode<'_>, pack: &Section) -> Result<()> {
    let (answer, generation) = solve(episode, pack).await?;
    episode.conclude(vec![answer], generation);
    Ok(())
}

/// The answer, and the final call's reply if one was made.
pub async fn solve(
    episode: &mut Episode<'_>,
    pack: &Section,
) -> Result<(String, Option<Generation>)> {
    let original = episode.question;
    let (planning, answering) = pack.ends(original);
    let plan = make_plan(episode, planning, &pack.repair).await?;

    let mut done: Vec<Step> = Vec::new();
    for (step, hop) in plan.iter().zip(1..) {
        let answers: Vec<&str> = done.iter().map(|step| step.answer.as_str()).collect();
        let question = plan::substitute(step, &answers);
        let call = |passages: &[Passage]| {
            let values = Values::asking(&question)
                .text("original_question", original)
                .with("passages", pack.passages.lay_out_hits(passages))
                .with("steps", lay_out_steps(pack, &done));
            pack.hop.call(&values)
        };
        let passages = episode.search(&question, &pack.passages, call).await?;
        let (answer, generation) =
            episode.answer(CallKind::Hop(hop), &pack.hop, call(&passages), &question).await?;
        let (text, declined, citations) = (answer.clone(), false, Vec::new());
        episode.record(Event::SubAnswer { hop, text, declined, citations, generation });
        done.push(Step { question, answer, passages });
    }

    let last_answer = done.last().map(|step| step.answer.clone()).unwrap_or_default();
    let all_answered = done.iter().all(|step| !step.answer.is_empty());
    // A final call that would see one step and no passage has nothing to add.
    let is_alone = plan.len() == 1 && !answering.reads("passages");
    let is_chain = is_alone || repair::is_chain(original, &plan);
    if pack.last_hop == LastHop::Chain && all_answered && is_chain {
        return Ok((last_answer, None));
    }

    let call = |pool: &[Passage]| {
        let values = Values::asking(original)
            .with("passages", pack.passages.lay_out(pool.iter()))
            .with("steps", lay_out_steps(pack, &done));
        answering.call(&values)
    };
    let hops: Vec<_> = done.iter().map(|step| step.passages.as_slice()).collect();
    let pool = episode.fit_context(pack.pool.gather(&hops), call);
    let (mut answer, generation) =
        episode.answer(CallKind::Answer, answering, call(&pool), original).await?;
    if answer.is_empty() && pack.last_hop != LastHop::Never {
        answer = last_answer;
    }
    Ok((answer, Some(generation)))
}

/// At least one step.
async fn make_plan(
    episode: &mut Episode<'_>,
    template: &CallTemplate,
    repair: &Repair,
) -> Result<Vec<String>> {
    let question = episode.question;
    episode.show(CallKind::Plan, &template.reply_start);
    let generation = episode.call(CallKind::Plan, template.asking(question)).await?;

    let mut reply = format!("{}{}", template.reply_start, generation.text);
    let is_cut_short = generation.finish == Finish::Length && !reply.ends_with(['?', '\n']);
    if repair.drop_unfinished && is_cut_short {
        reply.truncate(reply.rfind('\n').unwrap_or(0));
        let problem = "The plan hit its token limit; its unfinished line was dropped.";
        episode.malformed(CallKind::Plan, Fault::Mended, problem);
    }
    let mut steps = plan::parse(&reply);
    for change in repair.apply(question, &mut steps) {
        episode.malformed(CallKind::Plan, Fault::Mended, change);
    }
    if steps.is_empty() {
        let problem = "The plan has no steps; the question itself is the only hop.";
        episode.malformed(CallKind::Plan, Fault::Missing, problem);
        steps.push(question.to_owned());
    }
    episode.record(Event::Plan { steps: steps.clone(), generation });
    Ok(steps)
}

fn lay_out_steps(pack: &Section, steps: &[Step]) -> Vec<Segment> {
    let lines = steps.iter().zip(1..).map(|(step, number): (_, u32)| {
        let values = Values::default().text("number", &number.to_string());
        pack.step.fill(&values.text("question", &step.question).text("answer", &step.answer))
    });
    template::join(lines, "\n")
}
