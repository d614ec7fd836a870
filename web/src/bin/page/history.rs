//! The tab's history. Beside its address, each entry keeps what a link cannot or must not hold, so
//! that a reload and Back show the same again. That part never leaves the browser.

use std::time::Duration;

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use wasm_bindgen::JsValue;
use web_sys::Url;

use crate::{address::Address, player::EventLog};

/// Browsers refuse a burst of changes to the address, such as a held key makes.
const RETRY: Duration = Duration::from_secs(1);

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    /// The link's settings, and those that mean something only in this tab.
    pub address: Address,
    /// The episode on show, so that it is not asked again.
    pub episode: Option<EventLog>,
    /// What is in the table's box, on show or not.
    pub table: String,
}

impl From<Address> for Entry {
    fn from(address: Address) -> Self {
        Self { address, episode: None, table: String::new() }
    }
}

fn url() -> Option<Url> {
    Url::new(&window().location().href().ok()?).ok()
}

/// None if the visitor has come by a link.
pub fn entry() -> Option<Entry> {
    serde_wasm_bindgen::from_value(window().history().ok()?.state().ok()?).ok()
}

pub fn link() -> Address {
    url().map(|url| Address::of(&url)).unwrap_or_default()
}

/// The page's full address with these settings.
pub fn href(link: &Address) -> Option<String> {
    let url = url()?;
    link.write_to(&url)?;
    Some(url.href())
}

/// Leaves the present entry for Back to return to.
pub fn push() -> Option<()> {
    let history = window().history().ok()?;
    history.push_state(&history.state().ok()?, "").ok()
}

/// Keeps the present entry equal to what `describe` gives. `arrive` is called when the visitor goes
/// back, forward or to a link.
pub fn mirror(
    describe: impl Fn() -> (Address, Entry) + Send + Sync + 'static,
    arrive: impl Fn() + 'static,
) {
    let (wanted, again) = (Memo::new(move |_| describe()), Trigger::new());
    let retry = StoredValue::new(None::<TimeoutHandle>);
    Effect::new(move |_| {
        again.track();
        retry.get_value().inspect(|timer| timer.clear());
        if wanted.with(|(link, entry)| replace(link, entry)).is_none() {
            retry.set_value(set_timeout_with_handle(move || again.notify(), RETRY).ok());
        }
    });
    window_event_listener_untyped("popstate", move |_| {
        arrive();
        again.notify();
    });
}

/// None if the browser would not.
fn replace(link: &Address, entry: &Entry) -> Option<()> {
    let (history, href) = (window().history().ok()?, href(link)?);
    let write = |state: &JsValue| history.replace_state_with_url(state, "", Some(&href));
    let state = entry.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).ok()?;
    // An opened trace may be more than an entry can hold.
    write(&state).or_else(|_| write(&JsValue::NULL)).ok()?;
    (window().location().href().ok()? == href).then_some(())
}
