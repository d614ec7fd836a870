//! What the browser says of itself and its device.

use std::time::Duration;

use hopscotch_web::wait::Machine;
use js_sys::Promise;
use leptos::prelude::{document, set_timeout, window};
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Element, Node};

use crate::files::field;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["navigator", "clipboard"], js_name = writeText, catch)]
    fn write_text(text: &str) -> Result<Promise, JsValue>;

    #[wasm_bindgen(js_namespace = ["navigator", "storage"], catch)]
    fn persist() -> Result<Promise, JsValue>;

    #[wasm_bindgen(js_name = Element)]
    type Scrollable;

    #[wasm_bindgen(method, js_name = scrollIntoView)]
    fn scroll_with(this: &Scrollable, options: &JsValue);
}

/// Otherwise a browser that is short of space may clear the site's storage unasked.
pub fn ask_to_persist() {
    _ = persist();
}

/// False if the browser would not, as over plain http.
pub async fn copy(text: &str) -> bool {
    let Ok(written) = write_text(text) else { return false };
    JsFuture::from(written).await.is_ok()
}

pub fn navigator(name: &str) -> Option<JsValue> {
    field(&field(&window(), "navigator")?, name)
}

pub fn user_agent() -> String {
    navigator("userAgent").and_then(|agent| agent.as_string()).unwrap_or_default()
}

pub fn machine(hardware_gpu: bool) -> Machine {
    let memory = navigator("deviceMemory").and_then(|memory| memory.as_f64());
    Machine { hardware_gpu, phone: user_agent().contains("Mobi"), memory }
}

pub fn wants_stillness() -> bool {
    let query = window().match_media("(prefers-reduced-motion: reduce)");
    query.ok().flatten().is_some_and(|it| it.matches())
}

/// It waits a little for what a recording has yet to draw.
pub fn scroll_to(selector: &str) {
    fn attempt(selector: String, left: u32) {
        if let Ok(Some(element)) = document().query_selector(&selector) {
            element.scroll_into_view();
        } else if left > 0 {
            set_timeout(move || attempt(selector, left - 1), Duration::from_millis(200));
        }
    }
    attempt(selector.into(), 15);
}

/// Scrolls as little as brings `element` into view. If that is at all, `frame` goes to the top first.
pub fn reveal(element: &Node, frame: &Element) -> Option<()> {
    let nearest = js_sys::JSON::parse(r#"{"block": "nearest"}"#).ok()?;
    let (element, before) = (element.unchecked_ref::<Scrollable>(), window().scroll_y());
    element.scroll_with(&nearest);
    if window().scroll_y() != before {
        frame.scroll_into_view();
        element.scroll_with(&nearest);
    }
    Some(())
}
