//! SFT examples for the `program` method, and its tolerance.

use hopscotch_agent::Method;
use hopscotch_selfplay::{is_right, method_for};
use hopscotch_synth::Part::*;
use serde_json::{Value, json};

use crate::world::*;

fn program(answer: &str, mut metadata: Value) -> Vec<String> {
    metadata["table"] = json!([["", "2031", "2030"], ["Bicycles", "1,260", "1,050"]]);
    replies(&question("How did sales change?", answer, metadata), ProgramOfThought)
}

#[test]
fn a_word_problem_gives_a_plan_a_program_and_its_working() {
    let steps = json!([
        {"question": "How many does he buy?", "answer": "He buys 4*6 = <<4*6=24>>24."},
        {"question": "How many are left?", "answer": "That leaves <<24-5=19>>19."},
    ]);
    let asked =
        question("Otto buys 4 boxes of 6 pears and eats 5.", "19", json!({"decomposition": steps}));
    assert_eq!(method_for(&asked), Method::Program);
    assert_eq!(
        replies(&asked, Decomposition),
        ["### Q1: How many does he buy?\n### Q2: How many are left?"]
    );
    assert_eq!(replies(&asked, ProgramOfThought), ["x0 = 4*6\nans = x0-5"]);
    assert_eq!(
        replies(&asked, ChainOfThought),
        ["He buys 4*6 = 24.\nThat leaves 19. <answer>19</answer>"]
    );
    for name in ["default", "paper"] {
        assert_eq!(taught(&asked, name, &World::whole(), ProgramOfThought).len(), 1, "{name}");
    }
}

#[test]
fn each_sets_arithmetic_becomes_python() {
    let operations = json!({"program": "subtract(1260, 1050), divide(#0, 1050)"});
    assert_eq!(program("0.2", operations), ["x0 = 1260-1050\nans = x0/1050"]);
    let derivation = json!({"derivation": "$1,260 / 1,050 - 1"});
    assert_eq!(program("20", derivation), ["ans = (1260/1050-1) * 100"]);
    let turns =
        json!({"decomposition": [{"question": "and?", "program": "x0 = 1260; ans = x0 / 2"}]});
    assert_eq!(program("630", turns), ["x0 = 1260\nans = x0 / 2"]);
    assert_eq!(program("yes", json!({"program": "greater(1260, 1050)"})), ["ans = 1260>1050"]);
    assert_eq!(program("Bicycles", json!({"type": "span"})), ["ans = \"Bicycles\""]);
}

#[test]
fn a_program_must_reach_the_gold_from_numbers_that_were_read() {
    assert!(program("211", json!({"program": "subtract(1260, 1050)"})).is_empty());
    assert!(program("210", json!({"program": "subtract(1270, 1060)"})).is_empty());
    assert!(program("210", json!({"program": "divide(1260, 0)"})).is_empty());
}

#[test]
fn each_method_has_its_own_measure_of_right() {
    for (method, answer, gold, right) in [
        (Method::Program, "12.009", "12", true),
        (Method::Program, "12.02", "12", false),
        (Method::Program, "34.7", "0.347", true),
        (Method::Program, "0.347", "34.7", true),
        (Method::Program, "-12", "12", false),
        (Method::Program, "True", "yes", true),
        (Method::Verify, "No", "NOT_SUPPORTED", true),
        (Method::Verify, "Yes", "REFUTES", false),
        (Method::Decompose, "the Ostrel tower.", "Ostrel Tower", true),
        (Method::Decompose, "Madison", "James Madison", false),
        (Method::Decompose, "3", "3", true),
        (Method::Decompose, "", "The", false),
        (Method::Decompose, "unknown", "No", false),
    ] {
        assert_eq!(is_right(method, answer, &[gold.into()]), right, "{answer} for {gold}");
    }
}
