//! The engine as the agent's `Policy`: chat turns in, sampled tokens out.

use std::rc::{Rc, Weak};

use futures::StreamExt;
use futures::future::LocalBoxFuture;
use hopscotch_agent::{self as agent, Call, Generation, Policy, PolicyInfo, Prompt};
use hopscotch_engine::{AdapterId, Finish, Request};
use hopscotch_model::{Role, Segment, Tokenizer, Turn};

use crate::scheduler::Queue;

/// An adapter that a [`Scheduler`](crate::Scheduler) has loaded.
#[derive(Clone, Debug)]
pub struct LoadedAdapter {
    pub(crate) id: AdapterId,
    pub(crate) name: String,
}

impl LoadedAdapter {
    /// The decoder's handle on it.
    pub fn id(&self) -> AdapterId {
        self.id
    }
}

/// An episode's adapter and sampling. The default is the base model, greedy.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct PolicyOptions {
    /// Applied unmerged.
    pub adapter: Option<LoadedAdapter>,
    /// 0 is greedy.
    pub temperature: f32,
    /// 1 keeps every token.
    pub top_p: f32,
    /// The run's seed.
    pub seed: u64,
    /// Tells apart episodes that share a seed.
    pub episode: u64,
}

impl Default for PolicyOptions {
    fn default() -> Self {
        Self { adapter: None, temperature: 0.0, top_p: 1.0, seed: 0, episode: 0 }
    }
}

impl PolicyOptions {
    /// What keys the draws of the episode's call of that number.
    pub fn seed_of_call(&self, number: u32) -> u64 {
        mix(mix(mix(self.seed) ^ self.episode) ^ u64::from(number))
    }
}

/// One episode's use of a [`Scheduler`](crate::Scheduler).
#[derive(Clone)]
pub struct EnginePolicy {
    pub(crate) queue: Weak<Queue>,
    pub(crate) tokenizer: Rc<Tokenizer>,
    pub(crate) model: String,
    pub(crate) context: usize,
    pub(crate) options: PolicyOptions,
}

impl Policy for EnginePolicy {
    fn info(&self) -> PolicyInfo {
        let mut info = PolicyInfo::default();
        info.model.clone_from(&self.model);
        info.adapter = self.options.adapter.as_ref().map(|adapter| adapter.name.clone());
        info
    }

    fn context(&self) -> Option<usize> {
        Some(self.context)
    }

    fn count(&self, prompt: &Prompt) -> Option<usize> {
        encode_prompt(&self.tokenizer, prompt.clone()).ok().map(|ids| ids.len())
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, agent::Result<Generation>> {
        const STOPPED: &str = "the model was stopped before it finished its reply; ask again";
        Box::pin(async move {
            let stops = call.stop.clone();
            let request = self.request(call).map_err(failure)?;
            let mut reply = Generation::new("", agent::Finish::Length);
            reply.temperature = request.sampling.temperature;
            reply.repetition_penalty = request.sampling.repetition_penalty;
            reply.prompt_ids.clone_from(&request.prompt);
            let mut updates = self.queue.upgrade().ok_or_else(|| failure(STOPPED))?.push(request);
            while let Some(update) = updates.next().await {
                let update = update.map_err(|error| match *error {
                    hopscotch_engine::Error::PromptTooLong { .. } => {
                        agent::Error::Refused(error.into())
                    }
                    _ => failure(error),
                })?;
                on_text(&update.text);
                reply.text.push_str(&update.text);
                reply.ids.push(update.token);
                reply.logprobs.push(update.logprob);
                reply.finish = match update.finish {
                    None => continue,
                    Some(Finish::End) => agent::Finish::End,
                    Some(Finish::Stop) => agent::Finish::Stop,
                    Some(_) => agent::Finish::Length,
                };
                if reply.finish == agent::Finish::Stop {
                    reply.stop = earliest(stops, &self.tokenizer.decode(&reply.ids));
                }
                return Ok(reply);
            }
            Err(failure(STOPPED))
        })
    }
}

impl EnginePolicy {
    /// The same policy for another episode, whose draws are its own.
    pub fn for_episode(&self, episode: u64) -> Self {
        let mut policy = self.clone();
        policy.options.episode = episode;
        policy
    }

    fn request(&self, call: Call) -> hopscotch_model::Result<Request> {
        let options = &self.options;
        let mut request =
            Request::new(encode_prompt(&self.tokenizer, call.prompt)?, call.max_tokens);
        request.stop = call.stop;
        request.adapter = options.adapter.as_ref().map(LoadedAdapter::id);
        request.sampling.temperature = options.temperature;
        request.sampling.top_p = options.top_p;
        request.sampling.repetition_penalty = call.repetition_penalty;
        request.sampling.seed = options.seed_of_call(call.number);
        Ok(request)
    }
}

/// The tokens that the engine reads for `prompt`.
pub fn encode_prompt(tokenizer: &Tokenizer, prompt: Prompt) -> hopscotch_model::Result<Vec<u32>> {
    let turn = |turn: agent::Turn| {
        let role = match turn.role {
            agent::Role::System => Role::System,
            agent::Role::User => Role::User,
            agent::Role::Assistant => Role::Assistant,
        };
        Turn { role, segments: segments(turn.segments) }
    };
    let turns: Vec<Turn> = prompt.turns.into_iter().map(turn).collect();
    tokenizer.encode_chat(&turns, &segments(prompt.reply_start))
}

/// The tokens of a piece of a reply.
pub fn encode_segments(
    tokenizer: &Tokenizer,
    text: Vec<agent::Segment>,
) -> hopscotch_model::Result<Vec<u32>> {
    tokenizer.encode(&segments(text))
}

fn segments(segments: Vec<agent::Segment>) -> Vec<Segment> {
    let convert = |segment| match segment {
        agent::Segment::Template(text) => Segment::Template(text),
        agent::Segment::Text(text) => Segment::Text(text),
        agent::Segment::Ids(ids) => Segment::Ids(ids),
    };
    segments.into_iter().map(convert).collect()
}

fn earliest(stops: Vec<String>, text: &str) -> Option<String> {
    let found = stops.into_iter().filter_map(|stop| Some((text.find(&stop)?, stop)));
    found.min().map(|(_, stop)| stop)
}

fn failure(error: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> agent::Error {
    agent::Error::Policy(error.into())
}

/// SplitMix64's step, so that neighbouring seeds, episodes and calls draw unrelated numbers.
fn mix(x: u64) -> u64 {
    let x = x.wrapping_add(0x9e37_79b9_7f4a_7c15);
    let x = (x ^ (x >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let x = (x ^ (x >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    x ^ (x >> 31)
}
