//! The site's small JSON files. The page reads them itself, because the worker may be busy.

use hopscotch_web::published::Published;
use leptos::prelude::window;
use serde::{Deserialize, de::DeserializeOwned};
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::JsFuture;
use web_sys::{RequestCache, RequestInit, Response};

/// `None` if the file is missing or is not a `T`.
pub async fn json<T: DeserializeOwned>(name: &str) -> Option<T> {
    let options = RequestInit::new();
    // A site that is exported again keeps its files' names.
    options.set_cache(RequestCache::NoCache);
    let response = JsFuture::from(window().fetch_with_str_and_init(name, &options)).await;
    let response = response.ok()?.dyn_into::<Response>().ok().filter(Response::ok)?;
    serde_wasm_bindgen::from_value(JsFuture::from(response.json().ok()?).await.ok()?).ok()
}

/// The site's own checkpoint, if it has one. The worker explains whatever is wrong with the file.
pub async fn published() -> Option<Published> {
    #[derive(Deserialize)]
    struct Site {
        published: Option<Published>,
    }
    json::<Site>("site.json").await?.published
}
