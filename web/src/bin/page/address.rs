//! The page's settings, which its address mirrors. They are read from the query and the fragment,
//! and written to the fragment, which a browser never sends to the host.

use leptos::prelude::*;
use wasm_bindgen::JsValue;
use web_sys::{Url, UrlSearchParams};

/// Blank is the default.
pub type Setting = RwSignal<String>;

macro_rules! settings {
    ($($name:ident)*) => {
        /// `docs/page.md` describes each.
        #[derive(Clone, Copy, Default)]
        pub struct Settings {
            $(pub $name: Setting,)*
        }

        impl Settings {
            pub fn from_address() -> Self {
                let settings = Self { $($name: RwSignal::new(read(stringify!($name))),)* };
                Effect::new(move |_| write(&[$((stringify!($name), settings.$name),)*]));
                // Only the visitor changes the fragment with an event, by going back or to a link.
                window_event_listener_untyped("hashchange", |_| _ = window().location().reload());
                settings
            }
        }
    };
}

settings! {
    view hide theme tour
    model adapter corpus device kernels
    q method table plan strike example open step
    compare across
    lesson by seed guess proposal alpha
    run at about
}

/// The setting, unless it is blank.
pub fn given(setting: Setting) -> Option<String> {
    Some(setting.get()).filter(|value| !value.trim().is_empty())
}

/// The setting, if it is a whole number.
pub fn number(setting: Setting) -> Option<usize> {
    setting.read().trim().parse().ok()
}

/// Puts each back to its default.
pub fn clear(settings: &[Setting]) {
    settings.iter().for_each(|setting| setting.set(String::new()));
}

fn current() -> Option<Url> {
    Url::new(&window().location().href().ok()?).ok()
}

fn read(name: &str) -> String {
    let value = |url: Url| {
        let fragment = UrlSearchParams::new_with_str(url.hash().trim_start_matches('#')).ok()?;
        fragment.get(name).or_else(|| url.search_params().get(name))
    };
    current().and_then(value).unwrap_or_default()
}

fn write(settings: &[(&str, Setting)]) -> Option<()> {
    let (url, fragment) = (current()?, UrlSearchParams::new().ok()?);
    for &(name, setting) in settings {
        url.search_params().delete(name);
        given(setting).inspect(|value| fragment.set(name, value));
    }
    url.set_hash(&String::from(fragment.to_string()));
    let (history, address) = (window().history().ok()?, url.href());
    // Back should go to the last view, and not through every step within one.
    if fragment.get("view").unwrap_or_default().trim() == read("view").trim() {
        history.replace_state_with_url(&JsValue::NULL, "", Some(&address)).ok()
    } else {
        history.push_state_with_url(&JsValue::NULL, "", Some(&address)).ok()
    }
}
