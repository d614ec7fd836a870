//! The multi-turn methods: think, act, read the result, and go on until an answer.
//!
//! Search-R1, Dr. Zero, A2Search and CAFE share this loop. Where Search-R1 would drop the oldest
//! tokens of a full context, it cuts the new passages, and then ends the episode.

mod action;
mod ending;
mod section;
mod transcript;

use crate::context::ContextWindow;
use crate::episode::Episode;
use crate::extract::last_block;
use crate::template::{self, Values};
use crate::{Action, Call, CallKind, Event, Fault, Limit, Method, Passage, Result, Segment};
pub(crate) use action::strings;
pub use action::tool_calls;
pub(crate) use ending::conclude;
pub(crate) use section::Dialogue;
use section::{Critic, Protocol};
use transcript::Transcript;

/// The model's last turn, if it answered.
pub(crate) struct Ending {
    pub stage: CallKind,
    pub turn: String,
    pub answer: String,
}

/// Plays a method whose one answer is what stands in the last turn's tags.
pub(crate) async fn play(episode: &mut Episode<'_>, pack: &Dialogue) -> Result<()> {
    let ending = solve(episode, pack).await?;
    conclude(episode, pack, Vec::from_iter(ending.map(|ending| ending.answer)));
    Ok(())
}

/// Takes turns on the episode's question.
pub(crate) async fn solve(episode: &mut Episode<'_>, pack: &Dialogue) -> Result<Option<Ending>> {
    let mut question = episode.question.to_owned();
    if pack.protocol == Protocol::Tags && !question.ends_with('?') {
        question.push('?');
    }
    converse(episode, pack, pack.turn.asking(&question), None).await
}

/// `enough` is the number of searches after which the model is expected to answer.
pub(crate) async fn converse(
    episode: &mut Episode<'_>,
    pack: &Dialogue,
    opening: Call,
    enough: Option<u32>,
) -> Result<Option<Ending>> {
    episode.window = episode.window.at_most(pack.context);
    let mut transcript = Transcript::new(pack.protocol, opening);
    let mut searches = 0;
    for number in 1..=pack.max_turns {
        let stage = CallKind::Turn(number);
        let may_search = number < pack.max_turns && pack.max_searches.is_none_or(|n| searches < n);
        let start = pack.start(number, !may_search || enough.is_some_and(|n| searches >= n));
        let mut call = transcript.next(start);
        match episode.window.left(&call) {
            0 if number > 1 => {
                episode.notice_full_context();
                return Ok(None);
            }
            left => call.max_tokens = call.max_tokens.min(left).max(1),
        }
        episode.show(stage, start);
        let generation = episode.call(stage, call).await?;
        let turn = transcript.add_reply(start, &generation);
        let action = action::action(&turn, pack.protocol, episode.method);
        if let Some((kind, problem)) = fault(&turn, &action, episode.method, number) {
            episode.malformed(stage, kind, problem);
        }
        let (text, thought, action) = (turn.clone(), action::thought(&turn), action.ok());
        episode.record(Event::Turn { number, text, thought, action: action.clone(), generation });

        let notice = |text: Option<&String>| text.map(|text| vec![Segment::Template(text.clone())]);
        let response = match action {
            Some(Action::Answer { text }) => return Ok(Some(Ending { stage, turn, answer: text })),
            _ if number == pack.max_turns => break,
            Some(Action::Search { .. }) if !may_search => break,
            Some(Action::Search { queries }) => {
                let calls = match pack.protocol {
                    Protocol::Tags => vec![queries],
                    Protocol::ToolCalls => tool_calls(&turn),
                };
                searches += calls.len() as u32;
                Some(search(episode, pack, &transcript, &calls).await?)
            }
            Some(Action::Plan { .. }) => notice(pack.after_plan.as_ref()),
            Some(Action::RequestFeedback) => match &pack.critic {
                Some(critic) => Some(consult(episode, critic, &transcript).await?),
                None => None,
            },
            None => notice(pack.retry.as_ref()),
        };
        let Some(response) = response else { return Ok(None) };
        transcript.add_response(response);
    }
    episode.notice(Limit::Turns, "The model used up its turns or searches without answering.");
    Ok(None)
}

fn fault(
    turn: &str,
    action: &std::result::Result<Action, &'static str>,
    method: Method,
    number: u32,
) -> Option<(Fault, &'static str)> {
    match action {
        Err(problem) => Some((Fault::Missing, problem)),
        Ok(Action::Answer { text }) if text.is_empty() => {
            Some((Fault::Missing, "The answer is empty."))
        }
        Ok(Action::Plan { .. }) => None,
        Ok(_) if method.info().has_critic && number == 1 => {
            Some((Fault::Form, "The first turn is not a plan."))
        }
        Ok(_) => match turn.matches("</tool_call>").count() {
            0 | 1 => None,
            _ if method.info().has_critic => Some((Fault::Form, "The turn holds several calls.")),
            calls => (tool_calls(turn).len() < calls).then_some((
                Fault::Form,
                "One of the turn's calls cannot be read, and is not run.",
            )),
        },
    }
}

/// Runs each query as a hop, and lays out each call's results, all in one response.
async fn search(
    episode: &mut Episode<'_>,
    pack: &Dialogue,
    transcript: &Transcript,
    calls: &[Vec<String>],
) -> Result<Vec<Segment>> {
    let mut response: Vec<Segment> = Vec::new();
    for queries in calls {
        if !response.is_empty() {
            response.push(Segment::Template("\n".into()));
        }
        let mut results: Vec<Vec<Segment>> = Vec::new();
        for query in queries {
            let call = |found: &[Passage]| {
                let results = [&results[..], &[pack.passages.lay_out_hits(found)]].concat();
                let mut longer = transcript.clone();
                longer.add_response([response.clone(), pack.lay_out_results(results)].concat());
                longer.next(&pack.turn.reply_start)
            };
            let found = episode.search(query, &pack.passages, call).await?;
            results.push(pack.passages.lay_out_hits(&found));
        }
        response.extend(pack.lay_out_results(results));
    }
    Ok(response)
}

/// Has the critic read the steps so far, or the latest that fit, and lays out its feedback.
async fn consult(
    episode: &mut Episode<'_>,
    pack: &Critic,
    transcript: &Transcript,
) -> Result<Vec<Segment>> {
    let critic = episode.agent.critic.unwrap_or(episode.agent.policy);
    let (question, steps) = (episode.question, transcript.steps());
    let call = |from: usize| {
        let trajectory = template::join(steps[from..].iter().cloned(), "\n");
        pack.call.call(&Values::asking(question).with("trajectory", trajectory))
    };
    let window = ContextWindow::of(critic);
    let from = (0..steps.len()).find(|&from| window.holds(&call(from))).unwrap_or(steps.len());
    if from > 0 {
        let text = format!("The critic's context has no room for the first {from} turns.");
        episode.notice(Limit::Cut, text);
    }
    let generation = episode.call_on(critic, CallKind::Feedback, call(from)).await?;
    let stop = generation.stop.as_deref().unwrap_or_default();
    let reply = format!("{}{}{stop}", pack.call.reply_start, generation.text);
    let text = last_block(&reply, "feedback").map(str::to_owned).unwrap_or_else(|| {
        let problem = "The feedback is not in its tags; it is taken as written.";
        episode.malformed(CallKind::Feedback, Fault::Form, problem);
        generation.text.trim().to_owned()
    });
    let response = pack.response.fill(&Values::default().text("feedback", &text));
    episode.record(Event::Feedback { text, generation });
    Ok(response)
}
