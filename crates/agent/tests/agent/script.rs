//! A model that says what it is told to, and a corpus whose passages name their query and rank.

use std::cell::RefCell;

use futures::future::LocalBoxFuture;
use hopscotch_agent::*;
pub use pollster::block_on;

pub const QUESTION: &str = "Where was the director of Jaws born?";

/// The id with which a reply ends. The other ids are its bytes.
const END: u32 = 256;

/// Replies in order, then with nothing. A reply ending in "…" has hit its token limit. A token is a byte.
#[derive(Default)]
pub struct Script<'a> {
    pub name: &'static str,
    pub replies: &'a [&'a str],
    pub context: Option<usize>,
    /// What each passage says before its query and its rank.
    pub corpus: &'a str,
    /// What every search finds instead, unless it is empty.
    pub shelf: &'a [Passage],
    /// Whether each token has all the probability.
    pub is_sure: bool,
    pub calls: RefCell<Vec<Call>>,
}

impl<'a> Script<'a> {
    pub fn new(replies: &'a [&'a str]) -> Self {
        Self { name: "script", replies, ..Self::default() }
    }

    pub fn agent(&'a self, pack: &'a Pack) -> Agent<'a> {
        Agent::new(pack, self, Some(self))
    }

    pub fn play(&self, task: Task, pack: &Pack) -> Result<Played> {
        let mut progress = Vec::new();
        let trace = block_on(run(task, self.agent(pack), |heard| progress.push(heard)))?;
        Ok(Played { trace, calls: self.calls.take(), progress })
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
        let logprob = |&id: &u32| if self.is_sure { 0.0 } else { -(id as f32) / 7.0 };
        generation.logprobs = generation.ids.iter().map(logprob).collect();
        self.calls.borrow_mut().push(call);
        Box::pin(async { Ok(generation) })
    }
}

impl Retriever for Script<'_> {
    fn name(&self) -> String {
        "echo".into()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        k: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        let passage = move |rank| {
            let text = format!("{}{query}/{rank}", self.corpus);
            Passage::new(format!("{rank}"), "Title", text).with_score(1.0 / rank as f32)
        };
        let found = match self.shelf {
            [] => (1..=k).map(passage).collect(),
            shelf => shelf.iter().take(k).cloned().collect(),
        };
        Box::pin(async { Ok(found) })
    }
}

/// The `type` of an event.
pub fn kind(event: &Event) -> String {
    serde_json::json!(event)["type"].as_str().unwrap().to_owned()
}

#[derive(Debug)]
pub struct Played {
    pub trace: Trace,
    pub calls: Vec<Call>,
    pub progress: Vec<Progress>,
}

impl Played {
    /// Whether any prompt has `words` among the pack's own.
    pub fn has_in_template(&self, words: &str) -> bool {
        let mut segments = self.calls.iter().flat_map(|Call { prompt, .. }| {
            prompt.turns.iter().flat_map(|turn| &turn.segments).chain(&prompt.reply_start)
        });
        segments.any(|segment| matches!(segment, Segment::Template(text) if text.contains(words)))
    }

    /// The last user message of a call.
    pub fn message(&self, call: usize) -> String {
        text(&self.calls[call].prompt.turns.last().unwrap().segments)
    }

    /// The `type` of each event.
    pub fn kinds(&self) -> String {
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

pub fn try_play(method: Method, pack: &Pack, question: &str, replies: &[&str]) -> Result<Played> {
    Script::new(replies).play(Task::new(method, question), pack)
}

pub fn pack(name: &str) -> Pack {
    Pack::built_in(name).unwrap()
}

/// A pack that a user stored: the default one of the first release.
pub fn stored() -> Pack {
    let toml = include_str!("../../../../tests/fixtures/release-0.1.0/default-pack.toml");
    Pack::parse("stored", toml).unwrap()
}

/// `decompose` with that pack, whose plans are begun with "### Q1:".
pub fn play(question: &str, replies: &[&str]) -> Played {
    try_play(Method::Decompose, &stored(), question, replies).unwrap()
}

/// The text of the pack with the paper's settings, edited.
pub fn paper_with(old: &str, new: &str) -> String {
    let paper = pack("paper");
    let toml = paper.toml();
    assert!(toml.contains(old), "the pack has no {old:?}");
    toml.replacen(old, new, 1)
}

pub fn play_paper(old: &str, new: &str, replies: &[&str]) -> Played {
    let pack = Pack::parse("paper", &paper_with(old, new)).unwrap();
    try_play(Method::Decompose, &pack, QUESTION, replies).unwrap()
}
