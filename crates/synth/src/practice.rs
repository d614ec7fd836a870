//! Written practice: a few passages, with questions that they do and do not answer.

use std::cell::RefCell;

use futures::future::LocalBoxFuture;
use hopscotch_agent::{
    Agent, Call, CallKind, Finish, Generation, Method, Pack, Passage, Policy, Prompt, Result,
    Retriever, Task, run,
};
use serde::Deserialize;

use crate::teach::{after, write_plan};
use crate::{Part, SftExample};

/// One line of a practice file. Its questions share their passages, which are then read only once.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Practice {
    /// Each title and text, in the order that a search would rank them.
    passages: Vec<(String, String)>,
    /// Questions or claims that the passages settle, each with its answer.
    answers: Vec<(String, String)>,
    /// Those that they do not, each with the guess that they tempt a reader to, if any.
    guesses: Vec<(String, Option<String>)>,
    /// Questions, each with its steps. One with none is not to be split.
    plans: Vec<(String, Vec<String>)>,
}

impl Practice {
    /// Reads JSON Lines. `name` is for messages.
    pub fn read(name: &str, bytes: &[u8]) -> std::result::Result<Vec<Self>, String> {
        let lines = serde_json::Deserializer::from_slice(bytes).into_iter();
        lines.collect::<serde_json::Result<_>>().map_err(|error| format!("{name}: {error}"))
    }

    /// What it teaches, in the words of `pack`. A pack that cannot decline learns no guess.
    pub async fn sft_examples(&self, pack: &Pack) -> Result<Vec<SftExample>> {
        let mut examples = Vec::new();
        let form = |question| pack.reply_form(Method::Decompose, CallKind::Hop(1), question);
        let answers =
            self.answers.iter().map(|(it, own)| (it, Some(form(it).answer(None, own)), false));
        let guesses = self
            .guesses
            .iter()
            .map(|(it, own)| (it, form(it).guess(own.as_deref()), own.is_none()));
        for (question, reply, is_open) in answers.chain(guesses) {
            if let (Some(reply), [_, prompt, ..]) = (reply, &*self.prompts(question, pack).await?) {
                examples.push(SftExample { is_open, ..example(Part::ContextQa, prompt, &reply) });
            }
        }
        for (question, steps) in &self.plans {
            let steps = if steps.is_empty() { std::slice::from_ref(question) } else { steps };
            let plan = write_plan(pack, Method::Decompose, steps);
            let prompts = self.prompts(question, pack).await?;
            examples.extend(prompts.first().map(|it| example(Part::Decomposition, it, &plan)));
        }
        Ok(examples)
    }

    /// The prompts of an episode whose only hop is `question`, and reads these passages.
    async fn prompts(&self, question: &str, pack: &Pack) -> Result<Vec<Prompt>> {
        let passages = self.passages.iter().map(|(title, text)| Passage::new("", title, text));
        let (silent, recalled) = (Silent::default(), [passages.collect()]);
        let agent = Agent {
            retries: false,
            recalled: &recalled,
            ..Agent::new(pack, &silent, Some(&silent))
        };
        run(Task::new(Method::Decompose, question), agent, |_| {}).await?;
        Ok(silent.0.take())
    }
}

fn example(part: Part, prompt: &Prompt, reply: &str) -> SftExample {
    SftExample::new(part, prompt.clone(), after(&prompt.reply_start, reply))
}

/// A model that says nothing and keeps its prompts, and a corpus with nothing in it.
#[derive(Default)]
struct Silent(RefCell<Vec<Prompt>>);

impl Policy for Silent {
    fn reply<'a>(
        &'a self,
        call: Call,
        _: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, Result<Generation>> {
        self.0.borrow_mut().push(call.prompt);
        Box::pin(async { Ok(Generation::new("", Finish::End)) })
    }
}

impl Retriever for Silent {
    fn name(&self) -> String {
        String::new()
    }

    fn retrieve<'a>(&'a self, _: &'a str, _: usize) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        Box::pin(async { Ok(Vec::new()) })
    }
}
