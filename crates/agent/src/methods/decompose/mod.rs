//! AceSearcher's method: plan the hops, search for and answer each in turn, then answer the question.
//!
//! It departs from the paper only where the pack asks: in mending the plan, in letting the last hop's
//! answer stand, in declining, and in trying again.

mod hops;
mod planning;
mod section;

use hopscotch_data::has_words;

use self::hops::Hop;
use self::section::LastHop;
pub use self::section::Section;
use crate::citation::cite;
use crate::episode::{Episode, Retrial};
use crate::metrics::is_yes_or_no;
use crate::question::wanted;
use crate::reading::{Asked, Reading};
use crate::template::Values;
use crate::{CallKind, Limit, MethodInfo, Passage, Result, plan, repair};

pub const INFO: MethodInfo = MethodInfo {
    name: "decompose",
    label: "Hop by hop",
    description: "It plans smaller questions, searches for each, and carries each answer into the next.",
    plans: true,
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../../packs/default/decompose.toml");

pub async fn play(episode: &mut Episode<'_>, pack: &Section) -> Result<()> {
    let reading = solve(episode, pack).await?;
    episode.conclude(reading);
    Ok(())
}

pub async fn solve(episode: &mut Episode<'_>, pack: &Section) -> Result<Reading> {
    let asked = episode.asked(pack.decline.as_ref());
    let plan = planning::make_plan(episode, pack).await?;
    if plan.len() == 1 && pack.unsplit.is_some() {
        return Ok(hops::take(episode, pack, asked, &[]).await?.reading);
    }

    let mut done: Vec<Hop> = Vec::new();
    for step in &plan {
        let answers: Vec<&str> = done.iter().map(|hop| hop.reading.text.as_str()).collect();
        let question = &plan::substitute(step, &answers);
        let asked = Asked { question, wanted: wanted(question), ..asked };
        done.push(hops::take(episode, pack, asked, &done).await?);
    }
    let planned = conclude(episode, pack, asked, &plan, &done).await?;
    if !(planned.declined && pack.retry.is_some() && episode.agent.retries) {
        return Ok(planned);
    }
    episode.notice(Limit::Evidence, "That plan found no answer, so the question is asked whole.");
    let (asked, search) =
        (Asked { is_second_try: true, ..asked }, (asked.question, Retrial::default()));
    let whole = hops::read(episode, pack, asked, &[], search).await?.reading;
    Ok(if whole.is_better_than(&planned) { whole } else { planned })
}

/// Answers the question that was asked, from the hops.
async fn conclude(
    episode: &mut Episode<'_>,
    pack: &Section,
    asked: Asked<'_>,
    plan: &[String],
    done: &[Hop],
) -> Result<Reading> {
    let (_, answering) = pack.ends(asked.question);
    let readings = || done.iter().map(|hop| &hop.reading);
    // A chain is as sure as its weakest hop.
    let mut reading = Reading {
        text: readings().next_back().map(|it| it.text.clone()).unwrap_or_default(),
        declined: readings().any(|it| it.declined),
        is_checked: asked.decline.is_some(),
        confidence: readings().filter_map(|it| it.confidence).reduce(f32::min),
        citations: readings().flat_map(|it| it.citations.clone()).collect(),
        generation: None,
    };
    // A final call that would see one step and no passage has nothing to add.
    let is_alone = plan.len() == 1 && !answering.reads("passages");
    let is_chain = is_alone || repair::is_chain(asked.question, plan);
    if !(pack.last_hop == LastHop::Chain && is_chain && readings().all(|it| !it.text.is_empty())) {
        let call = |pool: &[Passage]| {
            let values = Values::asking(asked.question)
                .with("passages", pack.passages.lay_out(pool.iter()))
                .with("steps", hops::lay_out(pack, done));
            answering.call(&values)
        };
        let read: Vec<_> = done.iter().map(|hop| hop.passages.as_slice()).collect();
        let pool = episode.fit_context(pack.pool.gather(&read), call);
        let (reply, generation) =
            episode.answer(CallKind::Answer, answering, call(&pool), asked.question).await?;
        if !reply.answer.is_empty() || pack.last_hop == LastHop::Never {
            reading.text = reply.answer;
        }
        reading.declined |= reply.is_guess;
        reading.generation = Some(generation);
    }

    // A verdict or a choice follows from the hops' quotes. Any other answer must stand in a quote.
    let text = &reading.text;
    let follows = is_yes_or_no(text)
        || has_words(asked.question, text)
        || readings().any(|it| has_words(&it.text, text) && !it.citations.is_empty())
        || reading.citations.iter().any(|it| has_words(&it.quote, text));
    let own = (!follows).then(|| cite(&episode.hits, text, None));
    let is_grounded = own.as_ref().is_none_or(Option::is_some);
    reading.citations.extend(own.flatten().map(|(citation, _)| citation));
    if asked.decline.is_some() && !(is_grounded && asked.admits(text)) {
        (reading.declined, reading.confidence) = (true, Some(0.0));
    }
    if reading.declined || !is_grounded {
        reading.citations.clear();
    }
    Ok(reading)
}
