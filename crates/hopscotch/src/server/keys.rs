//! Which key goes to which host. A host is a scheme, a name and a port.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use anyhow::{Result, bail, ensure};

use super::{Address, Url};
use crate::env;

/// The key of the only model server in use.
const LONE_KEY: &str = "HOPSCOTCH_API_KEY";
/// `URL=KEY,URL=KEY`. With it, the lone key goes nowhere.
const KEYS: &str = "HOPSCOTCH_API_KEYS";

/// The host that each lone key belongs to. A program may open one session after another.
static OWNERS: Mutex<BTreeMap<String, String>> = Mutex::new(BTreeMap::new());

/// A bearer token.
pub struct Key {
    pub secret: String,
    /// Where it came from.
    pub variable: &'static str,
}

impl Key {
    /// The key that is listed for this host.
    pub fn listed(url: &Url) -> Result<Option<Self>> {
        let secret = listed_keys()?.and_then(|mut keys| keys.remove(url.host()));
        Ok(secret.map(|secret| Self { secret, variable: KEYS }))
    }

    /// The listed key, or else the lone one, which from then on is this host's.
    pub fn of_model_server(url: &Url) -> Result<Option<Self>> {
        match lone_key_for(&[url])? {
            Some(secret) => Ok(Some(Self { secret, variable: LONE_KEY })),
            None => Self::listed(url),
        }
    }

    pub fn header(&self) -> String {
        format!("Bearer {}", self.secret)
    }
}

/// Given all the models that a command names, stops it before a lone key goes to the first of
/// several hosts, which may not be its own.
pub fn check_keys<'a>(models: impl IntoIterator<Item = &'a String>) -> Result<()> {
    let mut urls = Vec::new();
    for model in models {
        // A malformed one is reported where its flag is known.
        urls.extend(Address::parse(model).ok().flatten().into_iter().flat_map(|it| it.bases));
    }
    lone_key_for(&urls.iter().collect::<Vec<_>>()).map(drop)
}

/// What to do when a model server turns a request away.
pub fn cure(key: Option<&Key>, url: &Url) -> String {
    match key {
        Some(key) => format!("check {}", key.variable),
        None if env::text(KEYS).is_some() => format!("add {}=KEY to {KEYS}", url.host()),
        None => format!("put its key in {LONE_KEY}"),
    }
}

/// The lone key, if it is in use. It is refused unless these have one host, which is then its owner.
fn lone_key_for(urls: &[&Url]) -> Result<Option<String>> {
    let Some(first) = urls.first() else { return Ok(None) };
    if listed_keys()?.is_some() {
        return Ok(None);
    }
    let Some(key) = env::parsed(LONE_KEY, secret, "the key alone, in ASCII with no spaces")? else {
        return Ok(None);
    };
    let mut owners = OWNERS.lock().unwrap_or_else(PoisonError::into_inner);
    let mut hosts: Vec<_> = urls.iter().map(|url| url.host()).collect();
    hosts.extend(owners.get(&key).map(String::as_str));
    hosts.sort_unstable();
    hosts.dedup();
    let example = hosts.iter().map(|host| format!("{host}=KEY")).collect::<Vec<_>>().join(",");
    if let [one, another, ..] = hosts[..] {
        bail!(
            "{LONE_KEY} is one key, and {one} and {another} are different hosts; give each its own \
             with {KEYS}={example}, leaving out any that needs none"
        );
    }
    ensure!(
        !first.is_exposed(),
        "{LONE_KEY} would go to {} unencrypted; use https, unset it if the server needs no key, \
         or allow this with {KEYS}={example}",
        first.host()
    );
    owners.insert(key.clone(), first.host().to_owned());
    Ok(Some(key))
}

/// By host.
fn listed_keys() -> Result<Option<BTreeMap<String, String>>> {
    let parse = |text: &str| {
        let mut keys = BTreeMap::new();
        for entry in text.split([',', '\n']).filter(|entry| !entry.trim().is_empty()) {
            let (url, key) = entry.trim().split_once('=')?;
            if keys.insert(Url::parse(url)?.host().to_owned(), secret(key)?).is_some() {
                return None;
            }
        }
        Some(keys)
    };
    let wanted = "like https://api.example.com=KEY,http://localhost:8080=KEY, with each host once";
    env::parsed(KEYS, parse, wanted)
}

fn secret(text: &str) -> Option<String> {
    (!text.is_empty() && text.bytes().all(|byte| byte.is_ascii_graphic())).then(|| text.to_owned())
}
