//! What a model writes: the replies of every method, and programs.

use std::cell::RefCell;
use std::sync::LazyLock;

use futures::future::LocalBoxFuture;
use hopscotch_agent::{
    Agent, Call, Event, Finish, Generation, Method, Pack, Passage, Policy, Result, Retriever, Task,
    Trace, metrics,
};
use hopscotch_python::Limits;
use pollster::block_on;

use crate::repository;

const SEPARATOR: char = '~';

static PACKS: LazyLock<Vec<Pack>> =
    LazyLock::new(|| Pack::built_in_names().filter_map(Pack::built_in).collect());

/// Gives its replies in turn, and finds the same passage for every query.
struct Script<'a> {
    replies: RefCell<std::str::Split<'a, char>>,
    passage: Passage,
}

impl Policy for Script<'_> {
    fn reply<'a>(
        &'a self,
        call: Call,
        _: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        let text = self.replies.borrow_mut().next().unwrap_or_default();
        let stop = call.stop.iter().filter_map(|stop| Some((text.find(stop)?, stop))).min();
        let mut reply = match (stop, text.strip_suffix('^')) {
            (Some((at, _)), _) => Generation::new(&text[..at], Finish::Stop),
            (None, Some(cut)) => Generation::new(cut, Finish::Length),
            (None, None) => Generation::new(text, Finish::End),
        };
        reply.stop = stop.map(|(_, stop)| stop.clone());
        Box::pin(async { Ok(reply) })
    }
}

impl Retriever for Script<'_> {
    fn name(&self) -> String {
        "script".into()
    }

    fn retrieve<'a>(&'a self, _: &'a str, _: usize) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        Box::pin(async { Ok(vec![self.passage.clone()]) })
    }
}

/// A byte for the pack and one for the method, then a question, a passage and the replies.
pub fn episode(bytes: &[u8]) -> bool {
    let [pack, method, rest @ ..] = bytes else { return false };
    let (pack, text) = (&PACKS[*pack as usize % PACKS.len()], String::from_utf8_lossy(rest));
    let mut parts = text.split(SEPARATOR);
    let [question, document] = [(); 2].map(|()| parts.next().unwrap_or_default());
    let passage = Passage::new("1", "Jaws (film)", document).with_score(1.0);
    let script = Script { replies: parts.into(), passage };
    let agent = Agent::new(pack, &script, Some(&script));
    let played = match Method::ALL.get(*method as usize % (Method::ALL.len() + 1)) {
        Some(&method) => {
            let task = Task::new(method, question).with_document(document);
            block_on(hopscotch_agent::run(task, agent, |_| {})).inspect(|trace| {
                assert!(matches!(trace.events.last(), Some(Event::Answer { .. })));
            })
        }
        None => block_on(hopscotch_agent::propose(&script.passage, 2, agent, |_| {})),
    };
    let Ok(trace) = played else { return false };
    _ = (trace.steps(), trace.answers(), metrics::is_correct(trace.answer(), &[question]));
    let stored = serde_json::to_string(&trace).unwrap();
    assert_eq!(serde_json::from_str::<Trace>(&stored).unwrap(), trace);
    true
}

pub fn episode_seeds() -> Vec<Vec<u8>> {
    let start = "Where was the director of Jaws born?~Steven Spielberg made it. | 1975 | 9.5%";
    let scripts = [
        " Who directed Jaws?\n### Q2: Where was #1 born?~Steven Spielberg~Ohio~<answer>Yes</answer>",
        "### Q1: a^~```python\nans = 9.5 / 100\n```~ans = 1",
        "a</think><search>Jaws</search>~<think>b</think><request_feedback></request_feedback>~c</feedback>~\
         <think>d</think><question>Who?</question><answer>[\"Ohio\", \"Utah\"]</answer>",
        r#"<plan>a</plan><tool_call>{"name": "search", "arguments": {"query_list": ["Jaws"]}}</tool_call>~<answer>{"answers": ["Ohio"]}</answer>"#,
    ];
    let mut seeds = Vec::new();
    for (pack, script) in (0..PACKS.len() as u8).flat_map(|pack| scripts.map(|it| (pack, it))) {
        for method in 0..=Method::ALL.len() as u8 {
            seeds
                .push([&[pack, method], format!("{start}{SEPARATOR}{script}").as_bytes()].concat());
        }
    }
    seeds
}

pub fn program(bytes: &[u8]) -> bool {
    // Endless loops would otherwise take most of the time.
    let limits = Limits { steps: 20_000, memory_bytes: 4 << 20, ..Limits::default() };
    hopscotch_python::run(&String::from_utf8_lossy(bytes), &limits).is_ok()
}

pub fn program_seeds() -> Vec<Vec<u8>> {
    let cases = std::fs::read_to_string(repository("crates/python/tests/fixtures/cpython.jsonl"));
    let source = |line| {
        let case: serde_json::Value = serde_json::from_str(line).unwrap();
        case["source"].as_str().unwrap().into()
    };
    cases.unwrap().lines().map(source).collect()
}
