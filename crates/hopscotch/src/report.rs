//! Notes and progress, for the program to show as it likes. Without a [`Reporter`] they are dropped.

use std::fmt::Display;
use std::path::Path;
use std::sync::OnceLock;

static REPORTER: OnceLock<Box<dyn Reporter>> = OnceLock::new();

/// Hears what the library has to say. The text may hold anything that a file or a server did.
pub trait Reporter: Send + Sync {
    /// Something that the user should know, such as a download's size.
    fn note(&self, text: &str);

    /// A note of something that only this process can know, when several train together.
    fn warn(&self, text: &str) {
        self.note(text);
    }

    /// Long work has begun. The result hears how much is done and how much there is, and is
    /// dropped at the end.
    fn begin(&self, _label: &str, _unit: Unit) -> Box<dyn FnMut(u64, u64)> {
        Box::new(|_, _| {})
    }
}

/// What long work is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Unit {
    Bytes,
    Items,
}

/// Sets the process's reporter. The first one stays.
pub fn set_reporter(reporter: impl Reporter + 'static) {
    REPORTER.get_or_init(|| Box::new(reporter));
}

pub(crate) fn note(text: impl Display) {
    REPORTER.get().inspect(|reporter| reporter.note(&text.to_string()));
}

pub(crate) fn warn(text: impl Display) {
    REPORTER.get().inspect(|reporter| reporter.warn(&text.to_string()));
}

/// Begins long work, which ends when the result is dropped.
pub(crate) fn progress(label: &str, unit: Unit) -> Box<dyn FnMut(u64, u64)> {
    REPORTER.get().map_or(Box::new(|_, _| {}), |reporter| reporter.begin(label, unit))
}

/// The text on one line, cut to `limit` characters.
pub fn excerpt(text: &str, limit: usize) -> String {
    let line = text.split_whitespace().collect::<Vec<_>>().join(" ");
    match line.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", line[..end].trim_end()),
        None => line,
    }
}

/// A path as a shell would need it typed.
pub fn quoted(path: &Path) -> String {
    let text = path.display().to_string();
    let is_plain =
        !text.is_empty() && text.chars().all(|c| c.is_alphanumeric() || "/._-+:=,".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}
