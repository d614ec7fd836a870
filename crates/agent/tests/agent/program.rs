//! Writing and running a program.

use hopscotch_agent::*;

use crate::script::*;

const TABLE: &str = "| town | sold |\n| Dunmarsh | 1,050 |\n| Kessling | 210 |";

fn play(program: &str) -> Played {
    let task = Task::new(Method::Program, "How many were sold?").with_document(TABLE);
    let replies = ["Well:\n### In Dunmarsh?\n### In Kessling?", program];
    Script::new(&replies).play(task, &pack("paper")).unwrap()
}

#[test]
fn the_program_reads_the_raw_plan_and_its_ans_is_the_answer() {
    let played = play("So:\n```python\nans = (1050 + 210) / 8\n```");
    assert_eq!((played.kinds().as_str(), played.trace.answer()), ("plan program answer", "157.5"));
    assert!(played.message(0).contains(TABLE) && played.message(1).contains(TABLE));
    assert!(played.message(1).contains("Well:\n### In Dunmarsh?"));
    assert_eq!(played.trace.origin.index, None);
}

#[test]
fn a_value_is_found_in_the_document_computed_or_missing() {
    for (value, found) in [("1050", Some(true)), ("1260", None), ("'Ostrel'", Some(false))] {
        assert_eq!(play(&format!("ans = {value}")).trace.findings()[0].found, found);
    }
}

#[test]
fn the_lines_that_hold_its_numbers_are_quoted_with_the_documents_name() {
    for (table, row) in
        [(TABLE, "| Dunmarsh | 1,050 |"), ("year,sold\n2030,1050\n2031,9", "2030,1050")]
    {
        let task = Task::new(Method::Program, "How many?").with_document(table);
        let played = Script::new(&["### How many?", "ans = 1050"]).play(task, &pack("paper"));
        let trace = played.unwrap().trace.with_document_source("sales.csv");
        let cited = trace.citations().iter().map(|it| (&*it.quote, &*it.source));
        assert_eq!(Vec::from_iter(cited), [(row, "sales.csv")]);
    }
}

#[test]
fn a_program_that_fails_is_an_event() {
    for program in ["while True: pass", "ans = 9 ** 9 ** 9", "import os", "x = 1", "I cannot.", ""]
    {
        let played = play(program);
        assert_eq!(
            (played.malformed(), played.trace.answer()),
            (vec![CallKind::Program], ""),
            "{program}"
        );
    }
}

#[test]
fn the_default_pack_takes_the_last_variable_for_a_missing_ans() {
    let replies = [" How many?", "boxes = 4\npears = boxes * 6\nif pears:\n    spare = 1\n```"];
    let played = try_play(Method::Program, &Pack::default(), "How many pears?", &replies).unwrap();
    assert_eq!((played.trace.answer(), played.malformed()), ("24", vec![CallKind::Program]));
}

#[test]
fn the_default_pack_asks_for_a_name_only_when_the_question_does() {
    for (question, wants_name) in [
        ("Which town sold most?", true),
        ("These are mine. In which town were fewest sold?", true),
        ("How many were sold where it rained?", false),
    ] {
        let task = Task::new(Method::Program, question).with_document(TABLE);
        let played = Script::new(&[" How many?", "ans = 1"]).play(task, &Pack::default()).unwrap();
        let system = format!("{:?}", played.calls[1].prompt);
        assert_eq!(system.contains("asks for a name"), wants_name, "{question}");
    }
}

#[test]
fn of_the_lines_that_have_a_figure_only_the_one_that_the_program_names_is_quoted() {
    let table =
        "The hall seats 40.\n| | then | now |\n| Repairs | 21 | 40 |\n| Moorings | 21 | 40 |";
    for program in
        ["repairs_now = 40\nans = repairs_now - 21", "ans = sum({'Repairs': [21, 40]}['Repairs'])"]
    {
        let task = Task::new(Method::Program, "How many?").with_document(table);
        let trace =
            Script::new(&["### How many?", program]).play(task, &pack("paper")).unwrap().trace;
        let quotes = Vec::from_iter(trace.citations().iter().map(|it| &*it.quote));
        assert_eq!(quotes, ["| Repairs | 21 | 40 |"], "{program}");
    }
}

#[test]
fn a_question_of_yes_or_no_gets_one_or_is_declined() {
    for (program, answer, is_declined) in
        [("ans = 1050 > 210", "Yes", false), ("ans = 840", "840", true)]
    {
        let task = Task::new(Method::Program, "Did Dunmarsh sell more?").with_document(TABLE);
        let trace =
            Script::new(&["### How many?", program]).play(task, &pack("paper")).unwrap().trace;
        assert_eq!((trace.answer(), trace.is_declined()), (answer, is_declined));
    }
}
