//! A model on OpenAI-compatible servers, as a `Policy`.

mod address;
mod chat;
mod client;
mod fleet;
mod pool;
pub mod retry;

use std::rc::Rc;
use std::time::Duration;

use anyhow::{Context, Result};
use futures::future::LocalBoxFuture;
use hopscotch_agent::{self as agent, Call, Generation, Pack, Policy, PolicyInfo, Prompt, Segment};
use hopscotch_runtime::{Advisor, PolicyOptions};

pub use address::{Address, Url};

use crate::terminal::note;
use client::Rejected;
use fleet::Fleet;
use pool::Pool;

const DEFAULT_TIMEOUT: f64 = 300.0;
const DAY: f64 = 86_400.0;

/// A server, or several with one model, that has answered once.
pub struct Server {
    policy: ServerPolicy,
    pack: Pack,
}

#[derive(Clone)]
struct ServerPolicy {
    pool: Rc<Pool>,
    /// As the user named it, to be sent back as it is.
    model: Option<String>,
    /// The address, with the model's name as the server gives it if the user gave none.
    name: String,
    options: PolicyOptions,
}

impl Server {
    /// Asks for one token, so that a wrong address, key or name is found before any long work.
    pub fn connect(address: Address, pack: Pack) -> Result<Self> {
        let fleet = Fleet::from_env(&address)?;
        let options = PolicyOptions::default();
        let greeting = chat::request(&user_call("Hi", 1), address.model.as_deref(), &options)?;
        let name = address.naming(fleet.greet(&greeting)?.as_deref());
        let pool = Rc::new(Pool::new(fleet)?);
        note(format_args!("Using {name}"));
        Ok(Self { policy: ServerPolicy { pool, model: address.model, name, options }, pack })
    }

    /// What results will record of it.
    pub fn name(&self) -> &str {
        &self.policy.name
    }
}

/// A chat of one turn.
pub fn user_call(text: &str, max_tokens: usize) -> Call {
    let mut prompt = Prompt::default();
    let segments = vec![Segment::Text(text.to_owned())];
    prompt.turns.push(agent::Turn { role: agent::Role::User, segments });
    Call::new(prompt, max_tokens)
}

impl Advisor for Server {
    fn policy(&self, options: &PolicyOptions) -> Box<dyn Policy> {
        Box::new(ServerPolicy { options: options.clone(), ..self.policy.clone() })
    }

    fn pack(&self) -> &Pack {
        &self.pack
    }
}

impl Policy for ServerPolicy {
    fn info(&self) -> PolicyInfo {
        let mut info = PolicyInfo::default();
        info.model.clone_from(&self.name);
        info
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, agent::Result<Generation>> {
        Box::pin(async move {
            let reply = self.ask(&call).await.map_err(|error| {
                let kind = if error.is::<Rejected>() {
                    agent::Error::Refused
                } else {
                    agent::Error::Policy
                };
                kind(format!("{error:#}").into())
            })?;
            on_text(&reply.text);
            Ok(reply)
        })
    }
}

impl ServerPolicy {
    async fn ask(&self, call: &Call) -> Result<Generation> {
        let request = chat::request(call, self.model.as_deref(), &self.options)?;
        let mut reply = chat::generation(call, &self.pool.send(request).await?)?;
        reply.temperature = self.options.temperature;
        reply.repetition_penalty = call.repetition_penalty;
        Ok(reply)
    }
}

/// How long a server may take over one request.
pub fn timeout() -> Result<Duration> {
    let seconds = |text: &str| text.parse().ok().filter(|seconds: &f64| *seconds > 0.0);
    let seconds = setting("HOPSCOTCH_API_TIMEOUT", seconds, "a number of seconds above 0")?;
    Ok(Duration::from_secs_f64(seconds.unwrap_or(DEFAULT_TIMEOUT).min(DAY)))
}

/// Why a request got no reply, and the cure.
pub fn unanswered(url: &str, error: &ureq::Error) -> String {
    match error {
        ureq::Error::Timeout(kind) if *kind != ureq::Timeout::Connect => {
            format!("{url} did not answer in time; raise HOPSCOTCH_API_TIMEOUT if it is only slow")
        }
        _ => format!("cannot reach {url} ({error}); check that the server is running there"),
    }
}

/// A setting from the environment, or `None` if it is unset or blank.
fn setting<T>(name: &str, parse: impl Fn(&str) -> Option<T>, wanted: &str) -> Result<Option<T>> {
    let text = std::env::var_os(name).unwrap_or_default();
    let text = text.to_string_lossy();
    let text = Some(text.trim()).filter(|text| !text.is_empty());
    // The value is left out, since one of these is a key.
    text.map(|text| parse(text).with_context(|| format!("{name} must be {wanted}"))).transpose()
}
