//! One hop: search, read, and if that finds nothing, try once more.

use hopscotch_data::keywords;

use super::Section;
use crate::episode::{Episode, Retrial};
use crate::reading::{Asked, Reading};
use crate::template::{self, Values};
use crate::{CallKind, Event, Limit, Passage, Result, Segment};

/// A step of the plan, once it has been played.
pub(super) struct Hop {
    pub question: String,
    pub passages: Vec<Passage>,
    pub reading: Reading,
}

/// Plays the step that follows `done`.
pub(super) async fn take(
    episode: &mut Episode<'_>,
    pack: &Section,
    asked: Asked<'_>,
    done: &[Hop],
) -> Result<Hop> {
    let first = read(episode, pack, asked, done, (asked.question, Retrial::default())).await?;
    // After a hop that failed, this one asks about a guess.
    let may_retry = episode.agent.retries && done.iter().all(|hop| !hop.reading.declined);
    let Some(retry) = pack.retry.as_ref().filter(|_| first.reading.declined && may_retry) else {
        return Ok(first);
    };
    let mut sentences = episode.latest_hits().iter().flat_map(|hit| &hit.sentences);
    if sentences.any(|it| it.relevance.is_some_and(|score| score >= retry.found)) {
        return Ok(first);
    }
    episode.notice(Limit::Evidence, "That hop found nothing, so it is asked another way.");
    let (mut query, mut retrial) =
        (String::new(), Retrial { in_vain: &first.passages, generation: None });
    if let Some(reword) = &retry.reword {
        let (stage, call) = (CallKind::Hop(episode.hops + 1), reword.asking(asked.question));
        let (reply, generation) = episode.answer(stage, reword, call, "").await?;
        (query, retrial.generation) = (reply.answer, Some(generation));
    }
    if query.is_empty() {
        query = keywords(asked.question.split_whitespace()).join(" ");
    }
    let asked = Asked { is_second_try: true, ..asked };
    let second = read(episode, pack, asked, done, (&query, retrial)).await?;
    Ok(if second.reading.is_better_than(&first.reading) { second } else { first })
}

/// Searches for `query`, and asks the model what was `asked`.
pub(super) async fn read(
    episode: &mut Episode<'_>,
    pack: &Section,
    asked: Asked<'_>,
    done: &[Hop],
    (query, retrial): (&str, Retrial<'_>),
) -> Result<Hop> {
    let (original, question) = (episode.question, asked.question);
    let call = |passages: &[Passage]| {
        let values = Values::asking(question)
            .text("original_question", original)
            .with("passages", pack.passages.lay_out_hits(passages))
            .with("steps", lay_out(pack, done));
        pack.hop.call(&values)
    };
    let passages = episode.search_again(query, retrial, &pack.passages, call).await?;
    let hop = episode.hops;
    let (reply, generation) =
        episode.answer(CallKind::Hop(hop), &pack.hop, call(&passages), question).await?;
    let mut reading = asked.judge(reply, Some(generation.clone()), episode.latest_hits());
    reading.generation = None;
    let Reading { text, declined, citations, .. } = reading.clone();
    episode.record(Event::SubAnswer { hop, text, declined, citations, generation });
    Ok(Hop { question: question.to_owned(), passages, reading })
}

/// The value of `{steps}`.
pub(super) fn lay_out(pack: &Section, done: &[Hop]) -> Vec<Segment> {
    let lines = done.iter().zip(1..).map(|(Hop { question, reading, .. }, number): (_, u32)| {
        let values = Values::asking(question)
            .text("number", &number.to_string())
            .text("answer", &reading.text)
            .text("quote", reading.citations.first().map_or("", |it| &it.quote));
        pack.step.fill(&values)
    });
    template::join(lines, "\n")
}
