//! The small files that the page reads and writes itself, because the worker may be busy.

use std::rc::Rc;

use hopscotch_formats::{Published, Site};
use hopscotch_web::{
    choice::{CACHE_PREFIX, FILE_OWNER},
    readable_size,
    readers::READERS,
};
use js_sys::{Array, JSON, Promise, Reflect};
use leptos::{
    prelude::{document, window},
    task::spawn_local,
};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Blob, Cache, Event, File, HtmlElement, RequestCache, RequestInit, Response, Url};

const MOST_BYTES: u64 = 50_000_000;

#[wasm_bindgen]
extern "C" {
    /// In `chosen-files.js`.
    #[wasm_bindgen(js_name = chosenFiles)]
    fn chosen_files(event: &Event, endings: &str) -> Promise;
}

/// The endings of the files that can be read, as a file input's `accept` lists them.
pub fn document_endings() -> String {
    let endings = READERS.iter().flat_map(|(_, endings)| *endings);
    endings.map(|ending| format!(".{ending}")).collect::<Vec<_>>().join(",")
}

/// Hands the files of a drop or of a file input to `take`, if there are any. A folder is one of them.
pub fn receive(event: &Event, take: Rc<dyn Fn(Vec<File>)>) {
    event.prevent_default();
    let chosen = JsFuture::from(chosen_files(event, &document_endings()));
    spawn_local(async move {
        let files = chosen.await.map(Array::unchecked_from_js).unwrap_or_default();
        if files.length() > 0 {
            take(files.iter().map(JsCast::unchecked_into).collect());
        }
    });
}

/// `None` if the file is missing or is not a `T`.
pub async fn json<T: DeserializeOwned>(name: &str) -> Option<T> {
    serde_wasm_bindgen::from_value(fetch(name).await?).ok()
}

async fn fetch(name: &str) -> Option<JsValue> {
    let options = RequestInit::new();
    // A site that is exported again keeps its files' names.
    options.set_cache(RequestCache::NoCache);
    let response = JsFuture::from(window().fetch_with_str_and_init(name, &options)).await;
    let response = response.ok()?.dyn_into::<Response>().ok().filter(Response::ok)?;
    JsFuture::from(response.json().ok()?).await.ok()
}

/// The site's own checkpoint, if it has one. The worker explains whatever is wrong with the file.
pub async fn published() -> Option<Published> {
    json::<Site>(Site::FILE).await?.published
}

/// Whether the browser holds a file of the visitor's. The page must know before it draws.
pub async fn are_any_stored() -> bool {
    let look = async {
        let caches = field(&window(), "caches")?.unchecked_into::<web_sys::CacheStorage>();
        let names: Array = JsFuture::from(caches.keys()).await.ok()?.unchecked_into();
        let prefix = format!("{CACHE_PREFIX}{FILE_OWNER}");
        for name in
            names.iter().filter_map(|it| it.as_string()).filter(|it| it.starts_with(&prefix))
        {
            let cache: Cache = JsFuture::from(caches.open(&name)).await.ok()?.unchecked_into();
            let entries: Array = JsFuture::from(cache.keys()).await.ok()?.unchecked_into();
            // One entry is only its record.
            if entries.length() > 1 {
                return Some(());
            }
        }
        None
    };
    look.await.is_some()
}

/// The address by which the worker can read a file on this device.
pub fn address_of(file: &File) -> String {
    format!("{}#{}", Url::create_object_url_with_blob(file).unwrap_or_default(), file.name())
}

/// The one value of a JSON file, or each line of JSON lines. A torn last line is left out.
pub async fn values(file: &File) -> Result<Vec<JsValue>, String> {
    let name = file.name();
    if file.size() > MOST_BYTES as f64 {
        return Err(format!("{name} is over {}, the most that is read", readable_size(MOST_BYTES)));
    }
    let text = JsFuture::from(file.text()).await.ok().and_then(|text| text.as_string());
    let text = text.ok_or_else(|| format!("{name} cannot be read"))?;
    if let Ok(whole) = JSON::parse(&text) {
        return Ok(vec![whole]);
    }
    let mut lines: Vec<_> =
        text.lines().filter(|it| !it.trim().is_empty()).map(JSON::parse).collect();
    lines.pop_if(|last| last.is_err());
    let values = lines.into_iter().collect::<Result<Vec<_>, _>>().ok();
    values.filter(|values| !values.is_empty()).ok_or_else(|| format!("{name} is not JSON"))
}

/// `value` as a `T`, or else a sentence that says that `name` is not `what`.
pub fn parse<T: DeserializeOwned>(value: JsValue, name: &str, what: &str) -> Result<T, String> {
    serde_wasm_bindgen::from_value(value).map_err(|error| {
        format!("{name} is not {what}: {}", error.to_string().trim_start_matches("Error: "))
    })
}

pub fn field(value: &JsValue, name: &str) -> Option<JsValue> {
    Reflect::get(value, &name.into()).ok().filter(|field| !field.is_undefined())
}

/// Has the browser save `value` as a JSON file.
pub fn save(name: &str, value: &impl Serialize) -> Option<()> {
    let value = value.serialize(&serde_wasm_bindgen::Serializer::json_compatible()).ok()?;
    let blob =
        Blob::new_with_str_sequence(&Array::of1(&JSON::stringify(&value).ok()?.into())).ok()?;
    let link: HtmlElement = document().create_element("a").ok()?.unchecked_into();
    link.set_attribute("href", &Url::create_object_url_with_blob(&blob).ok()?).ok()?;
    link.set_attribute("download", name).ok()?;
    link.click();
    Some(())
}
