//! A toy world, the starting policy that it is given, and a run in it.

use futures::future::LocalBoxFuture;
use hopscotch_agent::{
    Agent, Call, Event, Finish, Generation, Method, Pack, Passage, Policy, Result, Retriever,
    Segment, Task, Trace, propose, run,
};
use hopscotch_data::{Journal, Question, Storage};
use hopscotch_grad::{Example, Hardware, Optimiser, Rates, Trainer, fresh_adapter};
use hopscotch_model::{Adapter, Checkpoint, Config, Tokenizer};
use hopscotch_runtime::encode_prompt;
use pollster::block_on;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::model::Model;
use super::support::{InMemory, checkpoint, engine};
use crate::learn::online::{Batch, OnlineStage, reinforce};
use crate::run::{Training, train_by};
use crate::{Data, Recipe, Setup};

const SEED: u64 = 1;
/// Enough that the format is seldom broken, so that mending it cannot pass for learning.
const IMITATION_STEPS: usize = 120;
const IMITATION_RATE: f32 = 0.006;

pub struct World {
    checkpoint: Checkpoint,
    pack: Pack,
    shelf: Shelf,
}

/// The groups of each batch of a run.
pub struct Batches<G>(Vec<Vec<G>>);

impl World {
    /// `sections` are a pack's, and each of `passages` is a title and a text.
    pub fn new(sections: &str, passages: &'static [(&str, &str)]) -> Self {
        let pack = Pack::parse("toy", &format!("version = 1\nname = 'toy'\n{sections}")).unwrap();
        Self { checkpoint: checkpoint("qwen2"), pack, shelf: Shelf(passages) }
    }

    /// The episode in which the model, or its critic, gives each of `replies` in turn.
    pub fn solving(&self, method: Method, question: &str, replies: &[&str]) -> Trace {
        let script = script(self.checkpoint.tokenizer(), replies);
        block_on(run(Task::new(method, question), self.agent(&script), |_| {})).unwrap()
    }

    /// The same for a proposer, which starts from the first passage.
    pub fn proposing(&self, hops: u32, replies: &[&str]) -> Trace {
        let script = script(self.checkpoint.tokenizer(), replies);
        let (title, text) = self.shelf.0[0];
        let source = Passage::new(title, title, text);
        block_on(propose(&source, hops, self.agent(&script), |_| {})).unwrap()
    }

    fn agent<'a>(&'a self, script: &'a dyn Policy) -> Agent<'a> {
        Agent::new(&self.pack, script, Some(&self.shelf))
    }

    /// An adapter that plays each of `episodes` about equally often.
    pub fn imitate(&self, episodes: &[Trace]) -> Adapter {
        let example = |trace: &Trace| {
            let is_fault = |event: &Event| matches!(event, Event::Malformed { .. });
            assert!(!trace.events.iter().any(is_fault), "a script breaks the format: {trace:?}");
            let turns = trace.generations().map(|it| (it.prompt_ids.clone(), it.ids.clone()));
            Example::Turns { turns: turns.collect() }
        };
        let examples: Vec<_> = episodes.iter().map(example).collect();
        let Config::Decoder(config) = self.checkpoint.config() else { unreachable!() };
        let fresh = fresh_adapter(config, 16, 32.0, SEED).unwrap();
        let mut trainer =
            Trainer::new(&one_thread(), &self.checkpoint, Some(&fresh), Optimiser::AdamW).unwrap();
        for step in 0..IMITATION_STEPS {
            // The rate falls away, so that the odds of each choice settle.
            let left = 1.0 - step as f32 / IMITATION_STEPS as f32;
            let rates = Rates::new(IMITATION_RATE * (2.0 * left).min(1.0));
            trainer.step(&Vec::from_iter(&examples), rates).unwrap();
        }
        trainer.adapter(&fresh, Default::default()).unwrap()
    }

    /// Runs `recipe` from `start`. Its one stage is named `learn`, and `questions` are the set `toy`.
    pub fn train<G: DeserializeOwned>(
        &self,
        recipe: &str,
        questions: &[Value],
        start: &Adapter,
        flipped: bool,
    ) -> Batches<G> {
        let (inputs, out) = (InMemory::default(), InMemory::default());
        let lines: Vec<_> = questions.iter().map(Value::to_string).collect();
        inputs.0.borrow_mut().insert("toy".into(), lines.join("\n").into());
        let recipe = format!("seed = {SEED}\nindex = 'toy'\n{recipe}");
        let recipe = Recipe::parse("toy", &recipe, &[""; 0]).unwrap();
        let data = Data::read(&inputs, &recipe, &self.pack).unwrap();

        let (pack, base) = (self.pack.clone(), self.checkpoint.clone());
        let mut setup = Setup::new(recipe, data, pack, base, engine(), one_thread());
        let stored = |&(title, text)| Passage::new(title, title, text);
        setup.search(std::rc::Rc::new(self.shelf), self.shelf.0.iter().map(stored).collect());
        setup.adapter = Some(start.clone());
        let work = |training: &mut Training| match &training.stage().kind {
            kind if flipped => reinforce(training, &Flipped(kind.info().online.unwrap())),
            kind => kind.run(training),
        };
        train_by(&setup, &out, &mut |_| {}, &work).unwrap();

        let batch = |number| {
            let (file, mut groups) = (format!("groups/learn/batch-{number}.jsonl"), Vec::new());
            out.is_file(&file).then(|| {
                Journal::read(&out, &file, |group| groups.push(group)).unwrap();
                groups
            })
        };
        Batches((1..).map_while(batch).collect())
    }
}

/// The same stage, with every advantage negated.
struct Flipped<'a>(&'a dyn OnlineStage);

impl OnlineStage for Flipped<'_> {
    fn roll_out(&self, training: &mut Training, questions: &[Question]) -> crate::Result<Batch> {
        let mut batch = self.0.roll_out(training, questions)?;
        let advantages = batch.groups.iter_mut().flatten().flat_map(|it| &mut it.advantages);
        advantages.for_each(|advantage| *advantage = -*advantage);
        Ok(batch)
    }

    fn next_entropy_bonus(&self, bonus: f32, entropy: f32) -> f32 {
        self.0.next_entropy_bonus(bonus, entropy)
    }
}

impl<G> Batches<G> {
    /// The first batch, which the starting policy played.
    pub fn before(&self) -> Vec<&G> {
        self.0[0].iter().collect()
    }

    /// The last two.
    pub fn after(&self) -> Vec<&G> {
        self.0[self.0.len() - 2..].iter().flatten().collect()
    }
}

pub fn mean(values: impl Iterator<Item = impl Into<f64>>) -> f64 {
    let values: Vec<f64> = values.map(Into::into).collect();
    assert!(!values.is_empty(), "there is nothing to measure");
    values.iter().sum::<f64>() / values.len() as f64
}

fn one_thread() -> Hardware {
    Hardware::cpu(1).unwrap()
}

/// Finds the passage whose title is the query.
#[derive(Clone, Copy)]
struct Shelf(&'static [(&'static str, &'static str)]);

impl Retriever for Shelf {
    fn name(&self) -> String {
        "toy".into()
    }

    fn retrieve<'a>(
        &'a self,
        query: &'a str,
        _: usize,
    ) -> LocalBoxFuture<'a, Result<Vec<Passage>>> {
        let found = self.0.iter().filter(move |(title, _)| *title == query);
        Box::pin(async {
            Ok(found.map(|&(id, text)| Passage::new(id, id, text).with_score(1.0)).collect())
        })
    }
}

/// Gives set replies, each ending in a stop string, in the tokens that the engine would record.
fn script(tokenizer: &Tokenizer, replies: &[&str]) -> impl Policy {
    Model(async move |call: Call| {
        let whole = replies[call.number as usize];
        let stop = call.stop.into_iter().find(|stop| whole.ends_with(stop)).unwrap();
        let mut reply = Generation::new(&whole[..whole.len() - stop.len()], Finish::Stop);
        reply.stop = Some(stop);
        reply.prompt_ids = encode_prompt(tokenizer, call.prompt).unwrap();
        reply.ids = tokenizer.encode(&[Segment::Text(whole.into())]).unwrap();
        assert!(reply.ids.len() <= call.max_tokens, "the pack has no room for {whole}");
        reply
    })
}
