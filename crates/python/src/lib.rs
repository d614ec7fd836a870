//! A bounded evaluator for the Python that models write.
//!
//! [`run`] parses a subset of Python 3.11 and walks its tree. A program can reach nothing but its own values
//! and `math`, gives the same result on every platform, and is stopped when it passes one of the [`Limits`].
//!
//! ```
//! use hopscotch_python::{Limits, run};
//!
//! let outcome = run("ans = round((130 - 104) / 104 * 100, 1)", &Limits::default()).unwrap();
//! assert_eq!(outcome.ans.as_deref(), Some("25.0"));
//! ```

#![warn(missing_docs)]

mod error;
mod eval;
mod library;
mod limits;
mod number;
mod scan;
mod syntax;
mod text;
mod value;

pub use error::{Error, ErrorKind};
pub use limits::Limits;

/// What a program that ran to its end left behind.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Outcome {
    /// Python's `str(ans)`, or `None` if the program never set the global `ans`.
    pub ans: Option<String>,
    /// All that it printed.
    pub printed: String,
}

/// Runs a program.
pub fn run(source: &str, limits: &Limits) -> Result<Outcome, Error> {
    let program = syntax::parse(source, limits)?;
    eval::Machine::new(&program, limits).run()
}
