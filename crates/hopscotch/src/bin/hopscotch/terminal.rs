//! Results go to stdout and notes to stderr. Neither panics on a closed pipe, and no control
//! character from a passage, a model or a file name reaches the terminal.

use std::fmt::{Display, Write as _};
use std::io::{self, IsTerminal, Read, Write};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

use anyhow::{Context, Result, ensure};
use serde::Serialize;

const MOST_STDIN_BYTES: u64 = 4 << 20;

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
#[derive(Debug, thiserror::Error)]
#[error("the output was closed")]
pub struct PipeClosed;

/// The argument itself, or for `-` standard input without its last line end.
pub fn argument_or_stdin(argument: &str) -> Result<String> {
    if argument != "-" {
        return Ok(argument.to_owned());
    }
    // Kept for a command that begins again on the CPU.
    static READ: Mutex<Vec<u8>> = Mutex::new(Vec::new());
    let mut bytes = READ.lock().unwrap_or_else(PoisonError::into_inner);
    if bytes.is_empty() {
        let mut input = io::stdin().take(MOST_STDIN_BYTES + 1);
        input.read_to_end(&mut bytes).context("cannot read standard input")?;
    }
    ensure!(
        bytes.len() as u64 <= MOST_STDIN_BYTES,
        "standard input is over {} MiB, which is more than any model can read",
        MOST_STDIN_BYTES >> 20
    );
    let text = hopscotch_data::decode_text("standard input", &bytes)?;
    Ok(text.strip_suffix('\n').unwrap_or(&text).to_owned())
}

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
