//! A copy of the page's own files, which `offline.js` serves when the host fails.

use hopscotch_formats::Published;
use hopscotch_web::{readers::READERS, recordings};
use js_sys::{Array, Promise};
use leptos::prelude::{document, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Cache, Element, Request, Url};

use crate::browser::navigator;

const ALWAYS: [&str; 5] = ["./", "site.json", "start-worker.js", "worker.js", "worker_bg.wasm"];

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["navigator", "serviceWorker"], catch)]
    async fn register(script: &str) -> Result<JsValue, JsValue>;
}

pub fn is_possible() -> bool {
    navigator("serviceWorker").is_some()
}

/// As `offline.js` names it. Sites on one host each have their own.
fn copy_name() -> Result<String, JsValue> {
    let folder = Url::new_with_base("./", &window().location().href()?)?.href();
    Ok(format!("hopscotch-offline-1 {folder}"))
}

pub async fn is_stored() -> bool {
    let ask = async {
        let name = copy_name()?;
        let caches = window().caches()?;
        if !JsFuture::from(caches.has(&name)).await?.is_truthy() {
            return Ok(JsValue::FALSE);
        }
        let cache: Cache = JsFuture::from(caches.open(&name)).await?.unchecked_into();
        JsFuture::from(cache.match_with_str("./")).await
    };
    is_possible() && ask.await.is_ok_and(|found: JsValue| found.is_truthy())
}

pub async fn remove() -> Result<(), JsValue> {
    JsFuture::from(window().caches()?.delete(&copy_name()?)).await.map(drop)
}

/// Stores all the files or none, so an earlier copy outlasts a failure.
pub async fn store(site: Option<&Published>) -> Result<(), JsValue> {
    let mut files = match site {
        // An exported site takes no files from visitors, and so has no readers.
        None => {
            let mut files = recordings::files();
            for (name, _) in READERS {
                files.extend([format!("{name}.js"), format!("{name}_bg.wasm")]);
            }
            files
        }
        Some(site) => {
            let recordings = site.examples.iter().filter_map(|example| example.recording.clone());
            recordings.chain(site.history.clone()).chain([site.prompts.clone()]).collect()
        }
    };
    files.extend(ALWAYS.map(String::from));
    let links = document().query_selector_all("link[href]")?;
    let links = (0..links.length()).filter_map(|place| links.item(place));
    files.extend(links.filter_map(|link| link.unchecked_into::<Element>().get_attribute("href")));
    let (here, mut urls) = (window().location().href()?, Vec::new());
    for file in files {
        urls.push(Url::new_with_base(&file, &here)?.href());
    }
    urls.sort_unstable();
    urls.dedup();

    // First, since a later visit takes the copy as a sign that it can be served.
    register("offline.js").await?;
    let cache: Cache =
        JsFuture::from(window().caches()?.open(&copy_name()?)).await?.unchecked_into();
    let list: Array = urls.iter().map(JsValue::from).collect();
    JsFuture::from(cache.add_all_with_str_sequence(&list)).await?;
    for request in JsFuture::from(cache.keys()).await?.unchecked_into::<Array>() {
        let request: Request = request.unchecked_into();
        if !urls.contains(&request.url()) {
            JsFuture::from(cache.delete_with_request(&request)).await?;
        }
    }
    let ready = navigator("serviceWorker").and_then(|it| crate::files::field(&it, "ready"));
    JsFuture::from(Promise::resolve(&ready.unwrap_or_default())).await.map(drop)
}
