//! The evaluator, against CPython's recorded results and against programs that must be stopped.

mod cpython;
mod limits;
mod mutations;
mod refusals;

use hopscotch_python::{Error, Limits, run};
use serde_json::Value;

/// Each has a `source`, and either `ans` and `printed` or `raises`. `scripts/oracles/python_programs.py` writes them.
fn recorded() -> Vec<Value> {
    include_str!("../fixtures/cpython.jsonl")
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

/// `str(ans)` of a program that must run to its end.
fn ans(source: &str) -> String {
    run(source, &Limits::default()).unwrap().ans.unwrap()
}

fn failure(source: &str) -> Error {
    run(source, &Limits::default()).expect_err(source)
}
