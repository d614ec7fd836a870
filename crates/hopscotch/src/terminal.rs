//! Results go to stdout and notes to stderr. Neither panics on a closed pipe, and no control
//! character from a passage, a model or a file name reaches the terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result};
use serde::Serialize;

static IS_QUIET: AtomicBool = AtomicBool::new(false);
static HAS_PRINTED: AtomicBool = AtomicBool::new(false);

/// Drops results and notes, where another process says the same.
#[cfg(feature = "mpi")]
pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Relaxed);
}

/// Whether a progress bar may be drawn.
pub fn is_watched() -> bool {
    io::stderr().is_terminal() && !IS_QUIET.load(Relaxed)
}

/// Whether part of a result has gone to a file or a program, which must not be sent another.
pub fn has_piped_output() -> bool {
    HAS_PRINTED.load(Relaxed) && !io::stdout().is_terminal()
}

/// Whoever was reading stdout has gone, as `head` does. Not a failure.
#[derive(Debug)]
pub struct PipeClosed;

impl Display for PipeClosed {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("the output was closed")
    }
}

impl std::error::Error for PipeClosed {}

/// Prints part of a result at once, so that it streams.
pub fn print(text: impl Display) -> Result<()> {
    write_stdout(&printable(&text.to_string()))
}

/// Prints a line of a result.
pub fn print_line(text: impl Display) -> Result<()> {
    print(format_args!("{text}\n"))
}

/// Prints a value as one line of JSON, with its text intact but escaped.
pub fn print_json(value: &impl Serialize) -> Result<()> {
    let mut line = String::new();
    for character in serde_json::to_string(value)?.chars() {
        if steers_terminal(character) {
            write!(line, "\\u{:04x}", character as u32)?;
        } else {
            line.push(character);
        }
    }
    line.push('\n');
    write_stdout(&line)
}

/// Tells the user something on stderr.
pub fn note(text: impl Display) {
    if !IS_QUIET.load(Relaxed) {
        warn(text);
    }
}

/// A [`note`] of something that only this process can know, so it is never dropped.
pub fn warn(text: impl Display) {
    // There is nowhere left to report a failure to write to stderr.
    let _ = writeln!(io::stderr().lock(), "{}", printable(&text.to_string()));
}

/// The text without the characters that move the cursor, recolour or reorder.
pub fn printable(text: &str) -> String {
    text.chars().filter(|&character| !steers_terminal(character)).collect()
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
pub fn quoted(path: &std::path::Path) -> String {
    let text = path.display().to_string();
    let is_plain = text.chars().all(|c| c.is_alphanumeric() || "/._-+:".contains(c));
    if is_plain { text } else { format!("'{}'", text.replace('\'', r"'\''")) }
}

fn steers_terminal(character: char) -> bool {
    let reorders = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    reorders || (character.is_control() && !matches!(character, '\n' | '\t'))
}

fn write_stdout(text: &str) -> Result<()> {
    if IS_QUIET.load(Relaxed) {
        return Ok(());
    }
    HAS_PRINTED.store(true, Relaxed);
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Err(PipeClosed.into()),
        written => written.context("cannot write to standard output"),
    }
}
