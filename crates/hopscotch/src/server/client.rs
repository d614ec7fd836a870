//! One chat completion from one server: the key, and what each failure means.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use anyhow::Result;
use serde_json::Value;

use super::chat::{Completion, Request};
use super::{Url, timeout, unanswered};
use crate::report::note;
use crate::retry::Transient;
use crate::{env, http};

const MOST_BYTES: u64 = 16 << 20;
/// What a reply can do without. A strict server refuses those that it does not know, by name.
const OPTIONAL: [&str; 7] = [
    "continue_final_message",
    "add_generation_prompt",
    "repetition_penalty",
    "repeat_penalty",
    "seed",
    "stop",
    "max_tokens",
];
/// OpenAI's newer name for `max_tokens`, which is dropped only in favour of it.
const MAX_COMPLETION_TOKENS: &str = "max_completion_tokens";

pub struct Client {
    agent: ureq::Agent,
    url: String,
    key: Option<String>,
    refused: Mutex<BTreeSet<&'static str>>,
    has_answered: AtomicBool,
}

/// The server will not take this request, though it may take others.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Rejected(String);

pub enum Failure {
    Transient(Transient),
    Rejected(Rejected),
    Final(String),
}

enum Answer {
    Completion(Completion),
    /// The optional fields that the server does not know.
    Refusal(Vec<&'static str>),
}

impl Client {
    pub fn from_env(base: &Url) -> Result<Self> {
        let key = |text: &str| text.bytes().all(|b| b.is_ascii_graphic()).then(|| text.to_owned());
        let key = env::parsed("HOPSCOTCH_API_KEY", key, "the key alone, in ASCII with no spaces")?;
        if key.is_some() && base.is_exposed() {
            note(format_args!("Warning: the key goes to {base} unencrypted."));
        }
        let agent = base.agent(timeout()?);
        Ok(Self {
            agent,
            url: base.chat_url(),
            key,
            refused: Mutex::default(),
            has_answered: false.into(),
        })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// One try, repeated only to leave out a field that the server refuses.
    pub fn complete(&self, request: &Request) -> Result<Completion, Failure> {
        let refused = || self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        let mut request = request.clone();
        loop {
            for &field in refused().iter() {
                if let (Some(limit), "max_tokens") = (request.remove(field), field) {
                    request.insert(MAX_COMPLETION_TOKENS.into(), limit);
                }
            }
            let fields = match self.attempt(&request)? {
                Answer::Completion(completion) => return Ok(completion),
                Answer::Refusal(fields) => fields,
            };
            for field in fields.into_iter().filter(|field| refused().insert(field)) {
                let url = &self.url;
                note(format_args!("{url} refuses \"{field}\", which is left out from now on."));
            }
        }
    }

    fn attempt(&self, request: &Request) -> Result<Answer, Failure> {
        let mut post = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            post = post.header("authorization", format!("Bearer {key}"));
        }
        let sent = post.send(Value::from(request.clone()).to_string());
        let mut response = sent.map_err(|error| self.unreached(&error))?;
        let body = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec();
        let body = body.map_err(|error| self.unreached(&error))?;
        let (url, status, body) = (&self.url, response.status(), String::from_utf8_lossy(&body));
        let said = || http::said(&body, self.key.as_deref());
        if status.is_success() {
            self.has_answered.store(true, Relaxed);
            let completion = serde_json::from_str::<Completion>(&body).ok();
            let completion = completion.filter(|reply| !reply.choices.is_empty());
            return completion.map(Answer::Completion).ok_or_else(|| {
                let said = said();
                Failure::Final(format!(
                    "{url} sent no chat completion{said}; check the URL, which usually ends in /v1"
                ))
            });
        }
        let problem = format!("{url} answered {status}{}", said());
        if let Some(failure) = Transient::of(&response, || problem.clone()) {
            return Err(Failure::Transient(failure));
        }
        let names = |field: &&str| {
            body.contains(if *field == "max_tokens" { MAX_COMPLETION_TOKENS } else { field })
        };
        let refused: Vec<_> = OPTIONAL
            .into_iter()
            .filter(|field| request.contains_key(*field))
            .filter(names)
            .collect();
        let cure = match status.as_u16() {
            400 | 422 if !refused.is_empty() => return Ok(Answer::Refusal(refused)),
            300..400 => "; give the address that it redirects to",
            401 | 403 if self.key.is_some() => "; check HOPSCOTCH_API_KEY",
            401 | 403 => "; put its key in HOPSCOTCH_API_KEY",
            404 | 405 => "; check the URL, which usually ends in /v1, and the model's name after #",
            _ if body.contains("model")
                && !request.contains_key("model")
                && !self.has_answered.load(Relaxed) =>
            {
                "; name a model, as in URL#NAME"
            }
            400 | 413 | 422 => return Err(Failure::Rejected(Rejected(problem))),
            _ => "",
        };
        Err(Failure::Final(problem + cure))
    }

    fn unreached(&self, error: &ureq::Error) -> Failure {
        let (url, reason) = (&self.url, error.to_string());
        if reason.contains("certificate") {
            return Failure::Final(format!(
                "cannot reach {url} ({reason}); name the certificates to trust in SSL_CERT_FILE"
            ));
        }
        Failure::Transient(Transient::new(unanswered(url, error)))
    }
}
