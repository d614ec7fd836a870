//! HTTP for the Wikipedia retriever: who is asking, and how long to wait for a reply.

use std::time::Duration;

use anyhow::{Result, ensure};
use futures::future::LocalBoxFuture;
use hopscotch_runtime::wikipedia::{Fetch, Reply, is_contact, user_agent};

use crate::report::note;
use crate::retry::Transient;
use crate::{env, http};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(20);
const MOST_BYTES: u64 = 8 << 20;

pub struct Http {
    agent: ureq::Agent,
    has_contact: bool,
}

impl Http {
    pub fn from_env() -> Result<Self> {
        let timeout = env::timeout("HOPSCOTCH_WIKIPEDIA_TIMEOUT", DEFAULT_TIMEOUT)?;
        let contact = contact()?;
        let caller = format!("{} ureq/3", user_agent(contact.as_deref()));
        let config = http::config().user_agent(caller).timeout_global(Some(timeout));
        Ok(Self { agent: config.build().new_agent(), has_contact: contact.is_some() })
    }

    fn send(&self, url: &str) -> Result<Reply, ureq::Error> {
        let mut response = self.agent.get(url).call()?;
        let body = response.body_mut().with_config().limit(MOST_BYTES).read_to_vec()?;
        let asked = Transient::of(&response, String::new).and_then(|busy| busy.asked);
        let retry_after = asked.map(|seconds| seconds.ceil() as u64);
        Ok(Reply { status: response.status().as_u16(), retry_after, body })
    }
}

impl Fetch for Http {
    fn get<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, Result<Reply, String>> {
        let explain = |error| match error {
            ureq::Error::Timeout(_) => "no answer within HOPSCOTCH_WIKIPEDIA_TIMEOUT".into(),
            error => error.to_string(),
        };
        Box::pin(async move { self.send(url).map_err(explain) })
    }

    fn wait<'a>(&'a self, seconds: f64, why: &'a str) -> LocalBoxFuture<'a, ()> {
        Box::pin(async move {
            note(format_args!("{why}: waiting {} s.", seconds.ceil()));
            std::thread::sleep(Duration::from_secs_f64(seconds));
        })
    }

    fn is_identified(&self) -> bool {
        self.has_contact
    }
}

/// Wikimedia wants the contact of whoever runs a program, so none can be built in.
fn contact() -> Result<Option<String>> {
    let Some(contact) = env::text("HOPSCOTCH_CONTACT") else {
        note("Wikimedia answers sooner if HOPSCOTCH_CONTACT is set to your email or web address.");
        return Ok(None);
    };
    ensure!(
        contact.bytes().all(|byte| byte == b' ' || byte.is_ascii_graphic()),
        "HOPSCOTCH_CONTACT goes in an HTTP header; write it in ASCII, on one line"
    );
    ensure!(
        is_contact(&contact),
        "HOPSCOTCH_CONTACT is \"{contact}\", which Wikimedia cannot reach you by; give an email, \
         a web address with https://, or a page such as User:Ada"
    );
    Ok(Some(contact))
}
