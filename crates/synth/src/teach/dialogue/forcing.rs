//! Teacher forcing: a policy that writes what a teacher chooses, in the student's tokens and as the
//! engine would.

use std::cell::{Cell, RefCell};

use futures::future::LocalBoxFuture;
use hopscotch_agent::{
    Action, Agent, Call, Event, Finish, Generation, Method, Passage, Policy, Progress, Prompt,
    Result, Retriever, Segment, Task, Trace, propose, run,
};

use super::reply::Reply;
use super::{Demonstration, Student};
use crate::teach::teacher::text;

/// What a teacher knows when its turn comes.
pub(super) struct Observation<'a> {
    /// The episode so far.
    pub events: &'a [Event],
    /// The end of `events`, from the teacher's first turn on.
    pub own: &'a [Event],
    /// The words that the pack has written for this reply.
    pub begun: &'a str,
    pub is_critic: bool,
    /// The call's place in the episode.
    pub number: u32,
}

/// The start of a rollout, to be replayed untouched before the teacher takes over.
#[derive(Default)]
pub(super) struct Prefix {
    pub replies: Vec<Generation>,
    /// What each of its searches read.
    pub read: Vec<Vec<Passage>>,
}

impl Prefix {
    pub fn of(events: &[Event]) -> Self {
        let searches = events.iter().filter(|event| matches!(event, Event::Passages { .. }));
        Self {
            replies: events.iter().filter_map(Event::generation).cloned().collect(),
            read: searches.map(|search| search.passages().to_vec()).collect(),
        }
    }

    /// The events that follow it.
    fn sequel<'a>(&self, events: &'a [Event]) -> &'a [Event] {
        let mut replies = (0..events.len()).filter(|&at| events[at].generation().is_some());
        &events[replies.nth(self.replies.len()).unwrap_or(events.len())..]
    }
}

/// What an episode starts from.
#[derive(Clone, Copy)]
pub(super) enum Start<'a> {
    Solve(Method, &'a str),
    /// A passage, and a number of hops.
    Propose(&'a Passage, u32),
}

/// Plays an episode. Its demonstrations are empty unless the teacher's every turn could be written,
/// and was read without fault, and the last was an answer. A teacher gives up with `None`.
pub(super) async fn force(
    start: Start<'_>,
    teacher: impl AsyncFn(&Observation) -> Result<Option<Reply>>,
    prefix: &Prefix,
    retriever: Option<&dyn Retriever>,
    student: Student<'_>,
) -> Result<(Trace, Vec<Demonstration>)> {
    let method = if let Start::Solve(method, _) = start { method } else { Method::Propose };
    let (events, begun, is_spoilt) = Default::default();
    let policy = ForcedPolicy { teacher, method, prefix, student, events, begun, is_spoilt };
    let observer = |progress| match progress {
        Progress::Event(event) => policy.events.borrow_mut().push(event),
        // The policy streams nothing, so the only text is the pack's start of a turn.
        Progress::Text { text, .. } => drop(policy.begun.replace(text)),
    };
    let mut agent = Agent::new(student.pack, &policy, retriever);
    agent.recalled = &prefix.read;
    let trace = match start {
        Start::Solve(method, question) => run(Task::new(method, question), agent, observer).await?,
        Start::Propose(source, hops) => propose(source, hops, agent, observer).await?,
    };
    let own = prefix.sequel(&trace.events);
    let is_sound = !policy.is_spoilt.get()
        && !trace.answer().is_empty()
        && !own.iter().any(|event| matches!(event, Event::Malformed { .. }));
    let shown = if is_sound { demonstrations(method, own) } else { Vec::new() };
    Ok((trace, shown))
}

/// The agent's turns as one demonstration, and then each of the critic's.
fn demonstrations(method: Method, events: &[Event]) -> Vec<Demonstration> {
    let mut shown = vec![Demonstration { role: method.name(), turns: Vec::new() }];
    for event in events {
        let Some(reply) = event.generation() else { continue };
        let turn = (reply.prompt_ids.clone(), reply.ids.clone());
        match event {
            Event::Feedback { .. } => {
                shown.push(Demonstration { role: Demonstration::CRITIC, turns: vec![turn] });
            }
            _ => shown[0].turns.push(turn),
        }
    }
    shown.retain(|own| !own.turns.is_empty());
    shown
}

struct ForcedPolicy<'a, V> {
    teacher: V,
    method: Method,
    prefix: &'a Prefix,
    student: Student<'a>,
    events: RefCell<Vec<Event>>,
    begun: RefCell<String>,
    is_spoilt: Cell<bool>,
}

impl<V: AsyncFn(&Observation) -> Result<Option<Reply>>> ForcedPolicy<'_, V> {
    async fn act(&self, call: &Call) -> Result<Option<Generation>> {
        let (events, begun) = (self.events.borrow().clone(), self.begun.take());
        if let Some(reply) = self.prefix.replies.get(call.number as usize) {
            return Ok(Some(reply.clone()));
        }
        if self.is_spoilt.get() {
            return Ok(None);
        }
        let last = events.iter().rfind(|event| event.generation().is_some());
        let is_critic =
            matches!(last, Some(Event::Turn { action: Some(Action::RequestFeedback), .. }));
        let begun = if is_critic { text(&call.prompt.reply_start) } else { begun };
        let own = self.prefix.sequel(&events);
        let seen =
            Observation { events: &events, own, begun: &begun, is_critic, number: call.number };
        let turn = (self.teacher)(&seen).await?;
        match turn.and_then(|turn| turn.after(&begun, self.student.pack, self.method)) {
            Some(reply) => self.write(call, &reply),
            None => Ok(None),
        }
    }

    /// `None` if the engine would have cut the reply short.
    fn write(&self, call: &Call, segments: &[Segment]) -> Result<Option<Generation>> {
        let whole = text(segments);
        let stops = call.stop.iter().filter_map(|stop| Some((whole.find(stop)?, stop)));
        let mut reply = Generation::new(&*whole, Finish::End);
        reply.prompt_ids = self.student.tokens.prompt(&call.prompt)?;
        reply.ids = self.student.tokens.text(segments)?;
        match stops.min() {
            Some((at, stop)) if at + stop.len() < whole.len() => return Ok(None),
            Some((at, stop)) => {
                reply.text.truncate(at);
                (reply.finish, reply.stop) = (Finish::Stop, Some(stop.clone()));
            }
            None => reply.ids.push(self.student.tokens.end_of_turn()?),
        }
        Ok((reply.ids.len() <= call.max_tokens).then_some(reply))
    }
}

impl<V: AsyncFn(&Observation) -> Result<Option<Reply>>> Policy for ForcedPolicy<'_, V> {
    fn count(&self, prompt: &Prompt) -> Option<usize> {
        self.student.tokens.prompt(prompt).ok().map(|ids| ids.len())
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        _: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        Box::pin(async move {
            Ok(self.act(&call).await?.unwrap_or_else(|| {
                self.is_spoilt.set(true);
                Generation::new("", Finish::End)
            }))
        })
    }
}
