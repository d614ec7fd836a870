//! One chat completion over HTTP: the key, the time-out, retries, and what each failure means.

use std::collections::BTreeSet;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Result, anyhow};
use serde_json::Value;

use super::chat::{Completion, Request};
use super::{Address, setting};
use crate::terminal::{excerpt, note};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(300);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
/// Seconds before each further try, when the server does not say how long to wait.
const PAUSES: [f64; 4] = [0.25, 1.0, 3.0, 8.0];
const LONGEST_PAUSE: f64 = 60.0;
const DAY: f64 = 86_400.0;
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
}

/// The server will not take this request, though it may take others.
#[derive(Debug)]
pub struct Rejected(String);

impl std::fmt::Display for Rejected {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.0.fmt(f)
    }
}

impl std::error::Error for Rejected {}

enum Failure {
    /// With the seconds that the server asks for.
    Transient(String, Option<f64>),
    Refused(Vec<&'static str>),
    Rejected(Rejected),
    Final(String),
}

impl Client {
    pub fn from_env(address: &Address) -> Result<Self> {
        let key = |text: &str| text.bytes().all(|b| b.is_ascii_graphic()).then(|| text.to_owned());
        let key = setting("HOPSCOTCH_API_KEY", key, "the key alone, in ASCII with no spaces")?;
        if key.is_some() && !address.is_loopback && address.base.starts_with("http:") {
            note(format_args!("Warning: the key goes to {} unencrypted.", address.base));
        }
        let seconds = |text: &str| text.parse().ok().filter(|seconds: &f64| *seconds > 0.0);
        let seconds = setting("HOPSCOTCH_API_TIMEOUT", seconds, "a number of seconds above 0")?;
        let timeout = seconds.map_or(DEFAULT_TIMEOUT, |s| Duration::from_secs_f64(s.min(DAY)));
        let mut config = ureq::Agent::config_builder()
            .tls_config(crate::tls::config())
            .http_status_as_error(false)
            .max_redirects(0)
            .user_agent(concat!("hopscotch/", env!("CARGO_PKG_VERSION")))
            .timeout_connect(Some(CONNECT_TIMEOUT))
            .timeout_global(Some(timeout));
        if address.is_loopback {
            config = config.proxy(None);
        }
        let agent = config.build().new_agent();
        Ok(Self { agent, url: address.chat_url(), key, refused: Mutex::default() })
    }

    /// `None` if the reply stopped being wanted before it was settled.
    pub fn complete(
        &self,
        mut request: Request,
        is_wanted: impl Fn() -> bool,
    ) -> Option<Result<Completion>> {
        let refused = || self.refused.lock().unwrap_or_else(PoisonError::into_inner);
        let mut pauses = PAUSES.into_iter();
        while is_wanted() {
            for &field in refused().iter() {
                if let (Some(limit), "max_tokens") = (request.remove(field), field) {
                    request.insert(MAX_COMPLETION_TOKENS.into(), limit);
                }
            }
            match self.attempt(&request) {
                Ok(completion) => return Some(Ok(completion)),
                Err(Failure::Refused(fields)) => {
                    for field in fields.into_iter().filter(|field| refused().insert(field)) {
                        note(format_args!(
                            "{} refuses \"{field}\", which is left out from now on.",
                            self.url
                        ));
                    }
                }
                Err(Failure::Rejected(rejected)) => return Some(Err(rejected.into())),
                Err(Failure::Final(problem)) => return Some(Err(anyhow!(problem))),
                Err(Failure::Transient(problem, asked)) => {
                    let Some(pause) = pauses.next() else { return Some(Err(anyhow!(problem))) };
                    let pause = asked.unwrap_or(pause).min(LONGEST_PAUSE);
                    note(format_args!("Trying again in {pause} s: {problem}"));
                    std::thread::sleep(Duration::from_secs_f64(pause));
                }
            }
        }
        None
    }

    fn attempt(&self, request: &Request) -> Result<Completion, Failure> {
        let mut post = self.agent.post(&self.url).content_type("application/json");
        if let Some(key) = &self.key {
            post = post.header("authorization", format!("Bearer {key}"));
        }
        let sent = post.send(Value::from(request.clone()).to_string());
        let mut response = sent.map_err(|error| self.unreached(&error))?;
        let body = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec();
        let body = body.map_err(|error| self.unreached(&error))?;
        let (url, status, body) = (&self.url, response.status(), String::from_utf8_lossy(&body));
        if status.is_success() {
            let completion = serde_json::from_str::<Completion>(&body).ok();
            return completion.filter(|reply| !reply.choices.is_empty()).ok_or_else(|| {
                let said = self.said(&body);
                Failure::Final(format!(
                    "{url} sent no chat completion{said}; check the URL, which usually ends in /v1"
                ))
            });
        }
        let problem = format!("{url} answered {status}{}", self.said(&body));
        let names = |field: &&str| {
            body.contains(if *field == "max_tokens" { MAX_COMPLETION_TOKENS } else { field })
        };
        let refused: Vec<_> = OPTIONAL
            .into_iter()
            .filter(|field| request.contains_key(*field))
            .filter(names)
            .collect();
        let cure = match status.as_u16() {
            408 | 429 | 500.. => {
                let asked = response.headers().get("retry-after");
                let asked = asked.and_then(|value| value.to_str().ok()?.trim().parse().ok());
                return Err(Failure::Transient(problem, asked.filter(|seconds| *seconds >= 0.0)));
            }
            400 | 422 if !refused.is_empty() => return Err(Failure::Refused(refused)),
            300..400 => "; give the address that it redirects to",
            401 | 403 if self.key.is_some() => "; check HOPSCOTCH_API_KEY",
            401 | 403 => "; put its key in HOPSCOTCH_API_KEY",
            404 | 405 => "; check the URL, which usually ends in /v1, and the model's name after #",
            _ if body.contains("model") && !request.contains_key("model") => {
                "; name a model, as in URL#NAME"
            }
            400 | 413 | 422 => return Err(Failure::Rejected(Rejected(problem))),
            _ => "",
        };
        Err(Failure::Final(problem + cure))
    }

    fn unreached(&self, error: &ureq::Error) -> Failure {
        let (url, reason) = (&self.url, error.to_string());
        match error {
            ureq::Error::Timeout(kind) if *kind != ureq::Timeout::Connect => Failure::Transient(
                format!(
                    "{url} did not answer in time; raise HOPSCOTCH_API_TIMEOUT if it is only slow"
                ),
                None,
            ),
            _ if reason.contains("certificate") => Failure::Final(format!(
                "cannot reach {url} ({reason}); name the certificates to trust in SSL_CERT_FILE"
            )),
            _ => Failure::Transient(
                format!("cannot reach {url} ({reason}); check that the server is running there"),
                None,
            ),
        }
    }

    /// The server's own words, in brackets, less the key that some repeat.
    fn said(&self, body: &str) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let places = [&json["error"]["message"], &json["error"], &json["message"], &json["detail"]];
        let words = match places.into_iter().find_map(Value::as_str).unwrap_or(body.trim()) {
            "" => return String::new(),
            page if page.starts_with('<') => "a web page",
            words => words,
        };
        let words = self.key.as_ref().map_or(words.to_owned(), |key| words.replace(key, "[key]"));
        format!(" ({})", excerpt(&words, 300))
    }
}
