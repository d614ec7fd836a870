//! The settings in the page's address: `?model=`, `?device=`, `?kernels=`, `?method=` and `?q=`.

use leptos::prelude::window;
use wasm_bindgen::JsValue;
use web_sys::Url;

fn current() -> Option<Url> {
    Url::new(&window().location().href().ok()?).ok()
}

/// A blank value counts as none.
pub fn get(name: &str) -> Option<String> {
    current()?.search_params().get(name).filter(|value| !value.trim().is_empty())
}

/// Records a choice, so that a reload or a shared link keeps it.
pub fn set(name: &str, value: &str) {
    if let (Some(url), Ok(history)) = (current(), window().history()) {
        url.search_params().set(name, value);
        _ = history.replace_state_with_url(&JsValue::NULL, "", Some(&url.href()));
    }
}
