//! Playing a script through the real agent, and keeping the calls that are sound to learn from.

use std::cell::RefCell;

use futures::future::LocalBoxFuture;
use hopscotch_agent::metrics::{exact_match, is_yes_or_no};
use hopscotch_agent::{
    Agent, Call, CallKind, Event, Fault, Finish, Generation, Method, Pack, Passage, Policy,
    Progress, Result, Retriever, Segment, Task, Trace, run,
};
use hopscotch_data::{Question, has_words};
use hopscotch_selfplay::is_right;

use super::evidence::{self, Evidence, WithGold};
use super::script::Script;
use super::{PassageLookup, compare, programs};
use crate::{Part, SftExample};

/// With no tokenizer, a reply is taken to overrun its limit at this many bytes a token.
const BYTES_A_TOKEN: usize = 3;

pub(super) async fn teach(
    script: &Script,
    question: &Question,
    pack: &Pack,
    retriever: Option<&dyn Retriever>,
    lookup: &PassageLookup,
) -> Result<Vec<SftExample>> {
    let supporting = evidence::supporting(question, lookup);
    let evidence: Vec<_> =
        script.hops.iter().map(|hop| Evidence::new(hop, &supporting, lookup)).collect();
    let mut task = Task::new(script.method, &question.question);
    task.document = question.document.as_deref();

    // A hop whose search misses is played again with its gold passages put in.
    let mut with_gold = WithGold::new(retriever, &evidence);
    let mut misses = None;
    loop {
        let (read, found, said, missed) = Default::default();
        let evidence = &evidence;
        let teacher = ScriptPolicy { script, task, pack, evidence, read, found, said, missed };
        let observer = |progress| {
            if let Progress::Event(Event::Passages { hop, passages, .. }) = progress {
                teacher.read.replace(Some((hop, passages)));
            }
        };
        let agent = Agent { retries: false, ..Agent::new(pack, &teacher, Some(&with_gold)) };
        let trace = run(task, agent, observer).await?;
        let misses = misses.get_or_insert(teacher.missed.take());
        if !with_gold.retry(&trace.steps(), |hop, step| hop.answer(&step.passages).is_none()) {
            let said = teacher.said.into_inner().into_iter();
            // With no gold passage, a search has found the evidence if it found the answer.
            let is_answered = said.as_slice().iter().any(|(stage, _)| *stage != CallKind::Plan);
            let is_found = is_answered || !supporting.is_empty();
            let teaches_plan = !script.is_plan_on_trial || (is_found && !with_gold.has_aided());
            let said = said.filter(|(stage, _)| teaches_plan || *stage != CallKind::Plan);
            let kept = said.filter(|(stage, _)| is_understood(*stage, script, &trace, question));
            return Ok(kept.map(|(_, example)| example).chain(misses.drain(..)).collect());
        }
    }
}

/// Whether the agent read the reply as it was meant.
fn is_understood(stage: CallKind, script: &Script, trace: &Trace, question: &Question) -> bool {
    let is_faulted = |event: &Event| {
        matches!(event, Event::Malformed { stage: at, kind, .. }
            // The hops of a mended plan are not the script's.
            if *at == stage || (*at == CallKind::Plan && *kind == Fault::Mended))
    };
    let is_meant = match stage {
        CallKind::Hop(hop) => {
            let mut hops = trace.steps().into_iter().zip(&script.hops).zip(1..);
            hops.any(|((step, own), at)| at == hop && exact_match(&step.answer, &own.answers))
        }
        CallKind::Plan => true,
        _ => is_right(script.method, trace.answer(), &question.golden_answers),
    };
    is_meant && !trace.events.iter().any(is_faulted)
}

struct ScriptPolicy<'a> {
    script: &'a Script,
    task: Task<'a>,
    pack: &'a Pack,
    evidence: &'a [Evidence<'a>],
    /// The hop that is about to be asked, and its passages.
    read: RefCell<Option<(u32, Vec<Passage>)>>,
    /// The hops' answers, in the spelling that each was given.
    found: RefCell<Vec<String>>,
    said: RefCell<Vec<(CallKind, SftExample)>>,
    /// The hops whose search missed, each declined.
    missed: RefCell<Vec<SftExample>>,
}

impl ScriptPolicy<'_> {
    /// The whole reply to a call, and the part that it teaches if it is sound.
    fn say(&self, call: &Call) -> (CallKind, String, Option<Part>) {
        let script = self.script;
        let form = |stage| self.pack.reply_form(script.method, stage, self.task.question);
        let asked = call.prompt.turns.last().map(|turn| text(&turn.segments)).unwrap_or_default();
        if call.number == 0 && script.method != Method::ClosedBook {
            let part = script.teaches_plan.then_some(Part::Decomposition);
            return (CallKind::Plan, script.plan(self.pack), part);
        }
        if let Some((hop, passages)) = self.read.take() {
            let at = (hop as usize).saturating_sub(1);
            let borne_out = self.evidence.get(at).and_then(|own| own.answer(&passages));
            let known = script.hops.get(at).and_then(|own| own.answers.first());
            let answer = borne_out.or(known.map(String::as_str)).unwrap_or_default();
            self.found.borrow_mut().push(answer.to_owned());
            let stage = CallKind::Hop(hop);
            let reply = form(stage).answer(None, answer);
            // An earlier step with no answer leaves its `#k` in this one.
            let is_filled = script.hops.iter().take(at).all(|own| !own.answers.is_empty());
            let is_missed = self.evidence.get(at).is_some_and(|own| own.is_missed(&passages));
            if let Some(guess) = form(stage).guess(None).filter(|_| is_missed && is_filled) {
                let guess = after(&call.prompt.reply_start, &guess);
                let example = SftExample::new(Part::ContextQa, call.prompt.clone(), guess);
                self.missed.borrow_mut().push(SftExample { is_open: true, ..example });
            }
            return (stage, reply, (borne_out.is_some() && is_filled).then_some(Part::ContextQa));
        }
        if script.method == Method::Program {
            let source = script.program.clone().unwrap_or_default();
            let is_sound = !source.is_empty() && programs::is_grounded(&source, &asked);
            return (CallKind::Program, source, is_sound.then_some(Part::ProgramOfThought));
        }
        let answer = script.answer.as_deref().unwrap_or_default();
        let is_read = is_yes_or_no(answer) || has_words(&asked, answer);
        let from_memory = script.method == Method::ClosedBook;
        let compared =
            compare::reason(self.task.question, &script.hops, &self.found.borrow(), answer);
        let reasoning = script.reasoning.as_ref().map(|own| compared.as_ref().unwrap_or(own));
        let form = form(CallKind::Answer);
        let reply = form.answer(reasoning.map(String::as_str), answer);
        let is_sound = match from_memory {
            true => form.reasons() && (is_read || reasoning.is_some()),
            false => is_read,
        };
        (CallKind::Answer, reply, is_sound.then_some(Part::ChainOfThought))
    }
}

impl Policy for ScriptPolicy<'_> {
    fn reply<'a>(
        &'a self,
        call: Call,
        _: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        let (stage, whole, part) = self.say(&call);
        let reply = after(&call.prompt.reply_start, &whole);
        let can_be_written = reply.len() <= call.max_tokens.saturating_mul(BYTES_A_TOKEN)
            && !call.stop.iter().any(|stop| reply.contains(stop));
        if let Some(part) = part.filter(|_| can_be_written) {
            let example = SftExample::new(part, call.prompt, reply.clone());
            self.said.borrow_mut().push((stage, example));
        }
        Box::pin(async { Ok(Generation::new(reply, Finish::End)) })
    }
}

/// What is left to write of `whole` once the pack has begun the reply.
pub(crate) fn after(begun: &[Segment], whole: &str) -> String {
    let begun = text(begun);
    match whole.strip_prefix(&begun) {
        Some(rest) => rest.to_owned(),
        None if begun.ends_with(char::is_whitespace) => whole.to_owned(),
        None => format!(" {whole}"),
    }
}

pub(super) fn text(segments: &[Segment]) -> String {
    let texts = segments.iter().filter_map(|segment| match segment {
        Segment::Template(text) | Segment::Text(text) => Some(text.as_str()),
        Segment::Ids(_) => None,
    });
    texts.collect()
}
