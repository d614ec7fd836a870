//! A model on OpenAI-compatible servers, as a `Policy`.

mod address;
mod chat;
mod client;
mod completion;
mod dialect;
mod fleet;
mod keys;
mod pool;

use std::rc::Rc;
use std::time::Duration;

use anyhow::Result;
use futures::future::LocalBoxFuture;
use hopscotch_agent::{self as agent, Call, Generation, Policy, PolicyInfo, Prompt, Segment};
use hopscotch_runtime::{LanguageModel, PolicyOptions};

pub use address::{Address, Url};
pub use keys::{Key, check_keys};

use crate::report::note;
use chat::Request;
use client::Rejected;
use fleet::Fleet;
use pool::Pool;

/// The fewest that OpenAI always takes, and enough for a thought to show.
const GREETING_TOKENS: usize = 16;

/// A server, or several with one model, that has answered once.
#[derive(Clone)]
pub struct Server {
    pool: Rc<Pool>,
    /// As the user named it, to be sent back as it is.
    model: Option<String>,
    /// The address, with the model's name as the server gives it if the user gave none.
    name: String,
    options: PolicyOptions,
}

impl Server {
    /// Greets it, so that a wrong address, key or name is found before any long work, and so is
    /// a model that thinks.
    pub fn connect(address: Address) -> Result<Self> {
        check_keys([&address.naming(None)])?;
        let fleet = Fleet::from_env(&address)?;
        let options = PolicyOptions::default();
        let greeting =
            Request::new(&user_call("Hi", GREETING_TOKENS), address.model.as_deref(), &options)?;
        let name = address.naming(fleet.greet(&greeting)?.as_deref());
        let pool = Rc::new(Pool::new(fleet)?);
        note(format_args!("Using {name}"));
        Ok(Self { pool, model: address.model, name, options })
    }

    /// What results will record of it.
    pub fn name(&self) -> &str {
        &self.name
    }
}

/// A chat of one turn.
pub fn user_call(text: &str, max_tokens: usize) -> Call {
    let mut prompt = Prompt::default();
    let segments = vec![Segment::Text(text.to_owned())];
    prompt.turns.push(agent::Turn { role: agent::Role::User, segments });
    Call::new(prompt, max_tokens)
}

impl LanguageModel for Server {
    fn policy(&self, options: &PolicyOptions) -> Box<dyn Policy> {
        Box::new(Self { options: *options, ..self.clone() })
    }
}

impl Policy for Server {
    fn info(&self) -> PolicyInfo {
        PolicyInfo { model: self.name.clone(), adapter: None }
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

impl Server {
    async fn ask(&self, call: &Call) -> Result<Generation> {
        let request = Request::new(call, self.model.as_deref(), &self.options)?;
        chat::generation(call, &self.pool.send(request).await?, self.options.temperature)
    }
}

/// How long a server may take over one request.
pub fn timeout() -> Result<Duration> {
    crate::env::timeout("HOPSCOTCH_API_TIMEOUT", Duration::from_secs(300))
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
