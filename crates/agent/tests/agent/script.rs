//! A model that says what it is told to, and a corpus whose passages name their query and rank.

use std::cell::RefCell;

use futures::future::LocalBoxFuture;
use hopscotch_agent::*;

pub const QUESTION: &str = "Where was the director of Jaws born?";

/// The id with which a reply ends. The other ids are its bytes.
const END: u32 = 256;

/// Replies in order, then with nothing. A reply ending in "…" has hit its token limit. A token is a byte.
pub struct Script<'a> {
    name: &'static str,
    replies: &'a [&'a str],
    pub context: Option<usize>,
    pub calls: RefCell<Vec<Call>>,
}

impl<'a> Script<'a> {
    pub fn new(name: &'static str, replies: &'a [&'a str]) -> Self {
        Self { name, replies, context: None, calls: RefCell::default() }
    }
}

pub fn text(segments: &[Segment]) -> String {
    let text = |segment: &Segment| match segment {
        Segment::Template(text) | Segment::Text(text) => text.clone(),
        Segment::Ids(ids) => {
            String::from_utf8(ids.iter().map(|&id| u8::try_from(id).unwrap()).collect()).unwrap()
        }
    };
    segments.iter().map(text).collect()
}

/// A prompt as one string, each turn ended by a "¶".
pub fn render(prompt: &Prompt) -> String {
    let turns = prompt.turns.iter().map(|turn| text(&turn.segments) + "¶");
    turns.collect::<String>() + &text(&prompt.reply_start)
}

impl Policy for Script<'_> {
    fn info(&self) -> PolicyInfo {
        PolicyInfo { model: self.name.into(), adapter: Some("round-1".into()) }
    }

    fn context(&self) -> Option<usize> {
        self.context
    }

    fn count(&self, prompt: &Prompt) -> Option<usize> {
        self.context.map(|_| render(prompt).len())
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        let reply = self.replies.get(self.calls.borrow().len()).copied().unwrap_or_default();
        let stop = call.stop.iter().filter_map(|stop| Some((reply.find(stop)?, stop))).min();
        let (text, finish) = match (stop, reply.strip_suffix('…')) {
            (Some((at, _)), _) => (&reply[..at], Finish::Stop),
            (None, Some(text)) => (text, Finish::Length),
            (None, None) => (reply, Finish::End),
        };
        text.split_inclusive(' ').for_each(on_text);
        let mut generation = Generation::new(text, finish);
        generation.stop = stop.map(|(_, stop)| stop.clone());
        generation.prompt_ids = vec![call.number];
        let written = text.bytes().chain(generation.stop.iter().flat_map(|stop| stop.bytes()));
        generation.ids =
            written.map(u32::from).chain((finish == Finish::End).then_some(END)).collect();
        generation.logprobs = generation.ids.iter().map(|&id| -(id as f32) / 7.0).collect();
        self.calls.borrow_mut().push(call);
        Box::pin(async { Ok(generation) })
    }
}

/// Each passage's text is this one's, then the query and the rank.
pub struct Echo<'a>(pub &'a str);

impl Retriever for Echo<'_> {
    fn name(&self) -> String {
        "echo".into()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        let passage = move |rank| {
            let text = format!("{}{query}/{rank}", self.0);
            Passage::new(format!("{rank}"), "Title", text).with_score(1.0 / rank as f32)
        };
        Box::pin(async move { Ok((1..=k).map(passage).collect()) })
    }
}

#[derive(Debug)]
pub struct Played {
    pub trace: Trace,
    pub calls: Vec<Call>,
    pub progress: Vec<Progress>,
}

impl Played {
    /// The last user message of a call.
    pub fn message(&self, call: usize) -> String {
        text(&self.calls[call].prompt.turns.last().unwrap().segments)
    }

    /// The `type` of each event.
    pub fn kinds(&self) -> String {
        let kind =
            |event| serde_json::to_value(event).unwrap()["type"].as_str().unwrap().to_owned();
        self.trace.events.iter().map(kind).collect::<Vec<_>>().join(" ")
    }

    pub fn queries(&self) -> Vec<String> {
        self.trace.steps().into_iter().map(|step| step.question).collect()
    }

    pub fn malformed(&self) -> Vec<CallKind> {
        let stage = |event: &Event| {
            if let Event::Malformed { stage, .. } = event { Some(*stage) } else { None }
        };
        self.trace.events.iter().filter_map(stage).collect()
    }
}

pub fn try_task(task: Task, pack: &Pack, script: &Script, corpus: &Echo) -> Result<Played> {
    let mut progress = Vec::new();
    let agent = Agent::new(pack, script, Some(corpus));
    let trace = pollster::block_on(run(task, agent, |heard| progress.push(heard)))?;
    Ok(Played { trace, calls: script.calls.take(), progress })
}

pub fn try_play(method: Method, pack: &Pack, question: &str, replies: &[&str]) -> Result<Played> {
    try_task(Task::new(method, question), pack, &Script::new("script", replies), &Echo(""))
}

pub fn pack(name: &str) -> Pack {
    Pack::built_in(name).unwrap()
}

/// `decompose` with the default pack, whose plans are begun with "### Q1:".
pub fn play(question: &str, replies: &[&str]) -> Played {
    try_play(Method::Decompose, &Pack::default(), question, replies).unwrap()
}

/// The text of the pack with the paper's settings, edited.
pub fn paper_with(old: &str, new: &str) -> String {
    let paper = pack("paper");
    let toml = paper.toml();
    assert!(toml.contains(old), "the pack has no {old:?}");
    toml.replacen(old, new, 1)
}

pub fn play_paper(old: &str, new: &str, replies: &[&str]) -> Played {
    try_play(
        Method::Decompose,
        &Pack::parse("paper", &paper_with(old, new)).unwrap(),
        QUESTION,
        replies,
    )
    .unwrap()
}
