//! Settings from the environment. A blank variable counts as unset.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result};

/// People write "never" as a huge number, which would overflow a deadline.
const DAY: f64 = 86_400.0;

pub fn trimmed(value: &str) -> Option<String> {
    let value = value.trim_start_matches('\u{feff}').trim();
    (!value.is_empty()).then(|| value.to_owned())
}

pub fn text(name: &str) -> Option<String> {
    trimmed(&env::var_os(name)?.to_string_lossy())
}

/// With a leading `~` expanded.
pub fn path(name: &str) -> Option<PathBuf> {
    let path = PathBuf::from(env::var_os(name).filter(|value| !value.is_empty())?);
    match (path.strip_prefix("~"), env::home_dir()) {
        (Ok(rest), Some(home)) => Some(home.join(rest)),
        _ => Some(path),
    }
}

/// The error leaves the value out, since it may be a key.
pub fn parsed<T>(name: &str, parse: impl Fn(&str) -> Option<T>, wanted: &str) -> Result<Option<T>> {
    let read = |text: String| parse(&text).with_context(|| format!("{name} must be {wanted}"));
    text(name).map(read).transpose()
}

pub fn timeout(name: &str, default: Duration) -> Result<Duration> {
    let seconds = |text: &str| text.parse().ok().filter(|seconds: &f64| *seconds > 0.0);
    let seconds = parsed(name, seconds, "a number of seconds above 0")?;
    Ok(seconds.map_or(default, |seconds| Duration::from_secs_f64(seconds.min(DAY))))
}
