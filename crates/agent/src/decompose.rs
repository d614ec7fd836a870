//! AceSearcher's method: plan the hops, search for and answer each in turn, then answer the question.
//! A claim goes the same way, in other words, and its answer is a verdict.
//!
//! It departs from the paper only where the pack asks: in mending the plan, and in letting the last
//! hop's answer stand.

use crate::episode::Episode;
use crate::extract::verdict;
use crate::pack::{CallTemplate, Decompose, LastHop};
use crate::repair::Repair;
use crate::template::{self, Values};
use crate::{CallKind, Event, Fault, Finish, Method, Passage, Result, Segment, Step, plan, repair};

pub(crate) async fn play(episode: &mut Episode<'_>, pack: &Decompose) -> Result<()> {
    let original = episode.question;
    let (planning, answering) = pack.ends(original);
    let plan = make_plan(episode, planning, &pack.repair).await?;

    let mut done: Vec<Step> = Vec::new();
    for (step, hop) in plan.iter().zip(1..) {
        let answers: Vec<&str> = done.iter().map(|step| step.answer.as_str()).collect();
        let question = plan::substitute(step, &answers);
        let call = |passages: &[Passage]| {
            let values = Values::new()
                .text("question", &question)
                .text("original_question", original)
                .with("passages", pack.passages.lay_out_hits(passages))
                .with("steps", lay_out_steps(pack, &done));
            pack.hop.call(&values)
        };
        let passages = episode.search(&question, &pack.passages, call).await?;
        let (answer, generation) =
            episode.answer(CallKind::Hop(hop), &pack.hop, call(&passages), &question).await?;
        episode.record(Event::SubAnswer { hop, text: answer.clone(), generation });
        done.push(Step { question, answer, passages });
    }

    let last_answer = done.last().map(|step| step.answer.clone()).unwrap_or_default();
    let all_answered = done.iter().all(|step| !step.answer.is_empty());
    // A final call that would see one step and no passage has nothing to add.
    let is_alone = plan.len() == 1 && !answering.reads("passages");
    let is_chain = is_alone || repair::is_chain(original, &plan);
    if pack.last_hop == LastHop::Chain && all_answered && is_chain {
        episode.conclude(vec![last_answer], None);
        return Ok(());
    }

    let call = |pool: &[Passage]| {
        let values = Values::new()
            .text("question", original)
            .with("passages", pack.passages.lay_out(&pool.iter().collect::<Vec<_>>()))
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
    if episode.method == Method::Verify && !answer.is_empty() {
        answer = verdict(&answer).map(str::to_owned).unwrap_or_else(|| {
            episode.malformed(CallKind::Answer, Fault::Form, "The verdict is neither yes nor no.");
            String::new()
        });
    }
    episode.conclude(vec![answer], Some(generation));
    Ok(())
}

/// At least one step.
async fn make_plan(
    episode: &mut Episode<'_>,
    template: &CallTemplate,
    repair: &Repair,
) -> Result<Vec<String>> {
    let question = episode.question;
    episode.show(CallKind::Plan, &template.reply_start);
    let call = template.call(&Values::new().text("question", question));
    let generation = episode.call(CallKind::Plan, call).await?;

    let mut reply = format!("{}{}", template.reply_start, generation.text);
    if repair.drop_unfinished
        && generation.finish == Finish::Length
        && !reply.ends_with(['?', '\n'])
    {
        reply.truncate(reply.rfind('\n').unwrap_or(0));
        episode.malformed(
            CallKind::Plan,
            Fault::Mended,
            "The plan hit its token limit; its unfinished line was dropped.",
        );
    }
    let mut steps = plan::parse(&reply);
    for change in repair.apply(question, &mut steps) {
        episode.malformed(CallKind::Plan, Fault::Mended, change);
    }
    if steps.is_empty() {
        episode.malformed(
            CallKind::Plan,
            Fault::Missing,
            "The plan has no steps; the question itself is the only hop.",
        );
        steps.push(question.to_owned());
    }
    episode.record(Event::Plan { steps: steps.clone(), generation });
    Ok(steps)
}

fn lay_out_steps(pack: &Decompose, steps: &[Step]) -> Vec<Segment> {
    let lines = steps.iter().zip(1..).map(|(step, number): (_, u32)| {
        let values = Values::new().text("number", &number.to_string());
        pack.step.fill(&values.text("question", &step.question).text("answer", &step.answer))
    });
    template::join(lines, "\n")
}
