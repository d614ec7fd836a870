//! One chat completion from one server, and what each failure means.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, MutexGuard, PoisonError};

use anyhow::Result;
use serde_json::Value;

use super::chat::Request;
use super::completion::Completion;
use super::dialect::Dialect;
use super::keys::{self, Key};
use super::{Url, timeout, unanswered};
use crate::http;
use crate::report::note;
use crate::retry::Transient;

const MOST_BYTES: u64 = 16 << 20;

pub struct Client {
    agent: ureq::Agent,
    base: Url,
    url: String,
    key: Option<Key>,
    dialect: Mutex<Dialect>,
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
    /// The request is to be put another way.
    Again(Dialect),
}

impl Client {
    pub fn from_env(base: &Url) -> Result<Self> {
        Ok(Self {
            key: Key::of_model_server(base)?,
            agent: base.agent(timeout()?),
            base: base.clone(),
            url: base.chat_url(),
            dialect: Mutex::default(),
            has_answered: false.into(),
        })
    }

    pub fn url(&self) -> &str {
        &self.url
    }

    /// One try, repeated only to put the request as the server and its model need it.
    pub fn complete(&self, request: &Request) -> Result<Completion, Failure> {
        loop {
            let dialect = self.dialect().clone();
            match self.attempt(request, &dialect)? {
                Answer::Again(found) => self.learn(found),
                Answer::Completion(completion) => {
                    self.learn(dialect.proven());
                    return self.reply_in(completion, request, &dialect);
                }
            }
        }
    }

    fn dialect(&self) -> MutexGuard<'_, Dialect> {
        self.dialect.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn learn(&self, found: Dialect) {
        let news = self.dialect().learn(found);
        news.iter().for_each(|news| note(format_args!("{} {news}.", self.url)));
    }

    /// The completion, less the model's thinking.
    fn reply_in(
        &self,
        mut completion: Completion,
        request: &Request,
        dialect: &Dialect,
    ) -> Result<Completion, Failure> {
        completion.has_own_temperature = !dialect.takes_temperature();
        if dialect.leaves_room(request) {
            completion.drop_thought(request);
            if completion.content.trim().is_empty() {
                let problem = format!("{} wrote no reply after its thinking", self.url);
                return Err(Failure::Rejected(Rejected(problem)));
            }
        } else {
            completion.restore_thought(request);
        }
        if dialect.opens_with_thought(request) {
            completion.content = completion.content.trim_start().to_owned();
        }
        Ok(completion)
    }

    fn attempt(&self, request: &Request, dialect: &Dialect) -> Result<Answer, Failure> {
        let mut post = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            post = post.header("authorization", key.header());
        }
        let sent = post.send(Value::from(dialect.body(request)).to_string());
        let mut response = sent.map_err(|error| self.unreached(&error))?;
        let body = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec();
        let body = body.map_err(|error| self.unreached(&error))?;
        let (url, status, body) = (&self.url, response.status(), String::from_utf8_lossy(&body));
        let said = || http::said(&body, self.key.as_ref().map(|key| &*key.secret));
        if status.is_success() {
            self.has_answered.store(true, Relaxed);
            let completion = Completion::parse(&body).ok_or_else(|| {
                let said = said();
                Failure::Final(format!(
                    "{url} sent no chat completion{said}; check the URL, which usually ends in /v1"
                ))
            })?;
            let again = dialect.after_reply(request, &completion);
            return Ok(again.map_or(Answer::Completion(completion), Answer::Again));
        }
        if let code @ (400 | 422 | 500) = status.as_u16()
            && let Some(found) = dialect.after_refusal(request, &body, code != 500)
        {
            return Ok(Answer::Again(found));
        }
        let problem = format!("{url} answered {status}{}", said());
        if let Some(failure) = Transient::of(&response, || problem.clone()) {
            return Err(Failure::Transient(failure));
        }
        let lacks_model =
            body.contains("model") && !request.names_model() && !self.has_answered.load(Relaxed);
        let cure = match status.as_u16() {
            300..400 => "; give the address that it redirects to",
            401 | 403 => &format!("; {}", keys::cure(self.key.as_ref(), &self.base)),
            404 | 405 => "; check the URL, which usually ends in /v1, and the model's name after #",
            _ if lacks_model => "; name a model, as in URL#NAME",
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
