//! The page's settings, and the address that names them. An address is read from the query and the
//! fragment, and written to the fragment, which a browser never sends to the host.

use leptos::prelude::*;
use serde::{Deserialize, Serialize};
use web_sys::{Url, UrlSearchParams};

/// Blank is the default.
pub type Setting = RwSignal<String>;

macro_rules! settings {
    ($($name:ident)*) => {
        /// The visitor's choices. `docs/page.md` describes each.
        #[derive(Clone, Copy, Default)]
        pub struct Settings {
            $(pub $name: Setting,)*
        }

        const SETTINGS: &[&str] = &[$(stringify!($name),)*];

        impl Settings {
            fn named(self, names: &[&str]) -> impl Iterator<Item = (&'static str, Setting)> {
                [$((stringify!($name), self.$name),)*].into_iter().filter(|it| names.contains(&it.0))
            }
        }
    };
}

settings! {
    view hide theme tour
    model adapter corpus device kernels
    method table example open step
    compare across
    lesson by guess proposal alpha
    run at about
}

/// These are read off the episode or the group on show, so they cannot differ from it.
const OF_LIVE_WORK: &[&str] = &["q", "plan", "strike", "seed"];

impl Settings {
    /// Gives the settings called `names` the values in `address`. False if they had them already.
    pub fn load(self, names: &[&str], address: &Address) -> bool {
        let has_changed = self.named(names).any(|(name, it)| *it.read() != address.get(name));
        self.named(names).for_each(|(name, it)| it.set(address.get(name).into()));
        has_changed
    }

    pub fn address(self, names: &[&str]) -> Address {
        self.named(names)
            .fold(Address::default(), |address, (name, it)| address.with(name, it.get()))
    }
}

/// Names and their values, none of which is blank.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Address(Vec<(String, String)>);

impl Address {
    pub fn of(url: &Url) -> Self {
        let fragment = UrlSearchParams::new_with_str(url.hash().trim_start_matches('#')).ok();
        let read = |name| fragment.as_ref()?.get(name).or_else(|| url.search_params().get(name));
        names().fold(Self::default(), |all, name| all.with(name, read(name).unwrap_or_default()))
    }

    /// Puts these settings in `url`, in place of any that it had.
    pub fn write_to(&self, url: &Url) -> Option<()> {
        let fragment = UrlSearchParams::new().ok()?;
        names().for_each(|name| url.search_params().delete(name));
        self.0.iter().for_each(|(name, value)| fragment.set(name, value));
        url.set_hash(&String::from(fragment.to_string()));
        Some(())
    }

    pub fn get(&self, name: &str) -> &str {
        self.0.iter().find(|it| it.0 == name).map_or("", |it| &it.1)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).is_empty()
    }

    /// A blank value removes the setting.
    pub fn with(mut self, name: &str, value: String) -> Self {
        self.0.retain(|it| it.0 != name);
        self.0.extend((!value.trim().is_empty()).then(|| (name.into(), value)));
        self
    }

    pub fn with_some(self, name: &str, value: Option<impl ToString>) -> Self {
        self.with(name, value.map(|it| it.to_string()).unwrap_or_default())
    }

    /// Where both have a setting, `other` wins.
    pub fn and(self, other: Self) -> Self {
        other.0.into_iter().fold(self, |all, (name, value)| all.with(&name, value))
    }

    pub fn without(mut self, names: &[&str]) -> Self {
        self.0.retain(|it| !names.contains(&&*it.0));
        self
    }

    /// Whether the two agree on every setting but those called `ignored`.
    pub fn agrees_with(&self, other: &Self, ignored: &[&str]) -> bool {
        names().all(|name| ignored.contains(&name) || self.get(name) == other.get(name))
    }
}

fn names() -> impl Iterator<Item = &'static str> {
    SETTINGS.iter().chain(OF_LIVE_WORK).copied()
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
