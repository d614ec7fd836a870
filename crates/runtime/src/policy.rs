//! The engine as the agent's `Policy`: chat turns in, sampled tokens out.

use futures::StreamExt;
use futures::future::LocalBoxFuture;
use hopscotch_agent::{self as agent, Call, Generation, Policy, PolicyInfo, Prompt};
use hopscotch_engine::{Finish, Request};
use hopscotch_model::Tokenizer;

use crate::LocalModel;

/// A local model or a server. Its replies advance when they are awaited.
pub trait LanguageModel {
    /// A policy for one episode.
    fn policy(&self, options: &PolicyOptions) -> Box<dyn Policy>;
}

/// How an episode's tokens are drawn. The default is greedy.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct PolicyOptions {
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
        Self { temperature: 0.0, top_p: 1.0, seed: 0, episode: 0 }
    }
}

impl PolicyOptions {
    /// The same for another episode, whose draws are its own.
    pub fn for_episode(self, episode: u64) -> Self {
        Self { episode, ..self }
    }

    /// What keys the draws of the episode's call of that number.
    pub fn seed_of_call(&self, number: u32) -> u64 {
        mix(mix(mix(self.seed) ^ self.episode) ^ u64::from(number))
    }
}

impl LanguageModel for LocalModel {
    fn policy(&self, options: &PolicyOptions) -> Box<dyn Policy> {
        Box::new(EnginePolicy { model: self.clone(), options: *options })
    }
}

struct EnginePolicy {
    model: LocalModel,
    options: PolicyOptions,
}

impl Policy for EnginePolicy {
    fn info(&self) -> PolicyInfo {
        let adapter = self.model.adapter.as_ref().map(|adapter| adapter.name.clone());
        PolicyInfo { model: self.model.base.name.clone(), adapter }
    }

    fn context(&self) -> Option<usize> {
        Some(self.model.base.context)
    }

    fn count(&self, prompt: &Prompt) -> Option<usize> {
        encode_prompt(self.model.tokenizer(), prompt.clone()).ok().map(|ids| ids.len())
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, agent::Result<Generation>> {
        let scheduler = &self.model.base.scheduler;
        Box::pin(scheduler.drive(async move {
            let stops = call.stop.clone();
            let request = self.request(call).map_err(failure)?;
            let mut reply = Generation::new("", agent::Finish::Length);
            reply.temperature = request.sampling.temperature;
            reply.repetition_penalty = request.sampling.repetition_penalty;
            reply.prompt_ids.clone_from(&request.prompt);
            let mut updates = scheduler.submit(request);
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
                    Some(Finish::Length) => agent::Finish::Length,
                };
                if reply.finish == agent::Finish::Stop {
                    reply.stop = earliest(stops, &self.model.tokenizer().decode(&reply.ids));
                }
                return Ok(reply);
            }
            Err(failure("the model stopped before it finished its reply; ask again"))
        }))
    }
}

impl EnginePolicy {
    fn request(&self, call: Call) -> hopscotch_model::Result<Request> {
        let options = &self.options;
        let mut request =
            Request::new(encode_prompt(self.model.tokenizer(), call.prompt)?, call.max_tokens);
        request.stop = call.stop;
        request.adapter = self.model.adapter_id();
        request.sampling.temperature = options.temperature;
        request.sampling.top_p = options.top_p;
        request.sampling.repetition_penalty = call.repetition_penalty;
        request.sampling.seed = options.seed_of_call(call.number);
        Ok(request)
    }
}

/// The tokens that the engine reads for `prompt`.
pub fn encode_prompt(tokenizer: &Tokenizer, prompt: Prompt) -> hopscotch_model::Result<Vec<u32>> {
    tokenizer.encode_chat(&prompt.turns, &prompt.reply_start)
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
