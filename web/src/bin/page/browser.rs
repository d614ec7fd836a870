//! What the browser says of itself and its device.

use std::time::Duration;

use hopscotch_web::wait::Machine;
use leptos::prelude::{document, set_timeout, window};
use wasm_bindgen::JsValue;

use crate::files::field;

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
