//! Runs programs for `scripts/checks/programs.py`.
//!
//! Each line of input is a program as a JSON string. Each line of output is `{"ans", "printed"}` or `{"error"}`.

use std::io;

use hopscotch_python::{Limits, run};
use serde_json::json;

fn main() -> io::Result<()> {
    for line in io::stdin().lines() {
        let source: String = serde_json::from_str(&line?)?;
        let result = match run(&source, &Limits::default()) {
            Ok(outcome) => json!({ "ans": outcome.ans, "printed": outcome.printed }),
            Err(error) => json!({ "error": error.to_string() }),
        };
        println!("{result}");
    }
    Ok(())
}
