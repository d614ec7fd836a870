use hopscotch_data::{Question, read_questions};
use serde_json::{Value, json};

use crate::{encodings, read, refused};

#[track_caller]
fn one(record: Value) -> Question {
    let [question] = read(&record.to_string()).try_into().unwrap();
    question
}

fn paragraphs(question: &Question) -> Vec<(&str, &str, bool)> {
    question.paragraphs.iter().map(|p| (&*p.title, &*p.text, p.supporting)).collect()
}

#[test]
fn flashrag_metadata_is_read() {
    let metadata = json!({"type": "multiple", "supporting_ids": ["4", 9], "hops": 2,
        "answer_groups": [["Ada", "A. L."], ["Bo"]]});
    let question = one(json!({"id": 7, "question": " Who? ", "metadata": metadata,
        "golden_answers": ["Ada", "A. L.", "Bo"]}));
    assert_eq!((&*question.id, &*question.question), ("7", "Who?"));
    assert_eq!(question.answer_groups, [vec!["Ada", "A. L."], vec!["Bo"]]);
    assert_eq!(question.supporting_ids, ["4", "9"]);
    assert_eq!(question.kind.as_deref(), Some("multiple"));
    assert_eq!(Value::Object(question.metadata), metadata);
}

#[test]
fn the_sample_questions_are_read() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../runtime/sample/questions.jsonl");
    let text = std::fs::read_to_string(path).unwrap();
    let questions = read(&text);
    assert_eq!(questions.len(), text.lines().count());
    assert!(questions.iter().all(|q| !q.golden_answers.is_empty() && !q.supporting_ids.is_empty()));
}

#[test]
fn each_layout_gives_its_question_and_answers() {
    let turns = json!({"dialogue_break": ["Who", "won?"], "exe_ans_list": [1, 2.5]});
    let cases: [(Value, &[&str]); 13] = [
        (json!({"question": "Who won?", "answer": ["Ada", 1815]}), &["Ada", "1815"]),
        (json!({"question": "Who won?"}), &[]),
        (json!([{"qid": "a", "question": "Who won?", "answer": false}]), &["no"]),
        (json!({"claim": "Who won?", "label": "SUPPORT"}), &["SUPPORT"]),
        (json!([{"claim": "Who won?", "label": "refutes"}]), &["REFUTES"]),
        (json!({"question": "Who won?", "answer": "Add up.\n#### 1,200"}), &["1200"]),
        (json!({"question": "Who won?", "golden_answers": [["Ada"], ["Bo"]]}), &["Ada", "Bo"]),
        (json!({"12": {"question": "Who won?", "answer": "Ada", "table": "a | b"}}), &["Ada"]),
        (json!([{"qa": {"question": "Who won?", "answer": "35%", "exe_ans": 0.347}}]), &["0.347"]),
        (json!([{"questions": ["Who", "won?"], "answer": 2.5}]), &["2.5"]),
        (json!([{"annotation": turns, "qa": {"question": "Else?", "exe_ans": 9}}]), &["2.5"]),
        (
            json!({"question_text": "Who won?", "answers_objects": [{"number": "", "spans": ["Ada"]}]}),
            &["Ada"],
        ),
        (
            json!({"Data": [{"Question": "Who won?", "Answer": {"Value": "Ada", "Aliases": ["A", "Ada"]}}]}),
            &["Ada", "A"],
        ),
    ];
    for (record, answers) in cases {
        let question = one(record);
        assert_eq!(question.question, "Who won?");
        assert_eq!(question.golden_answers, answers);
    }
}

#[test]
fn ambigqa_takes_the_fullest_annotation_and_merges_shared_aliases() {
    let pairs = json!([{"answer": ["Ada"]}, {"answer": ["Bo"]}, {"answer": ["ada", "A. L."]}]);
    let annotations = json!([{"answer": ["Cy"]}, {"qaPairs": pairs}]);
    let question = one(json!([{"question": "Who?", "annotations": annotations}]));
    assert_eq!(question.answer_groups, [vec!["Ada", "ada", "A. L."], vec!["Bo"]]);
}

#[test]
fn paragraphs_come_with_their_titles_and_support() {
    let columns = json!({"supporting_facts": {"title": ["Ada"], "sent_id": [1]},
        "context": {"title": ["Ada", "Bo"], "sentences": [["One.", " Two."], ["Three."]]}});
    for record in [
        json!({"question": "Who?", "supporting_facts": [["Ada", 0], ["Ada", 1]],
            "context": [["Ada", ["One.", " Two."]], ["Bo", ["Three."]]]}),
        json!({"question": "Who?", "metadata": columns}),
        json!({"question": "Who?", "paragraphs": [
            {"title": "Ada", "paragraph_text": "One. Two.", "is_supporting": true},
            {"title": "Bo", "paragraph_text": "Three.", "is_supporting": false}]}),
    ] {
        let question = one(record);
        assert_eq!(paragraphs(&question), [("Ada", "One. Two.", true), ("Bo", "Three.", false)]);
        assert_eq!(question.supporting_titles, ["Ada"]);
        assert_eq!(question.document, None);
    }
    let qas = json!([{"question": "Who?", "answers": [{"text": "One"}, {"text": "One"}]}]);
    let article = json!({"title": "Ada_King", "paragraphs": [{"context": "One.", "qas": qas}]});
    let squad = one(json!({"data": [article]}));
    assert_eq!(paragraphs(&squad), [("Ada King", "One.", true)]);
    assert_eq!(squad.golden_answers, ["One"]);
    let hop = json!({"support_paragraph": {"title": "Ada", "paragraph_text": "One."}});
    let musique = one(json!({"question": "Who?", "metadata": {"question_decomposition": [hop]}}));
    assert_eq!(
        paragraphs(&musique),
        paragraphs(&one(json!({"question": "Who?", "title": "Ada", "context": "One."})))
    );
}

#[test]
fn a_document_is_its_text_and_table_in_reading_order() {
    let table = json!([["", "2031"], ["Sales", "$  5"]]);
    let tatqa = one(json!([{"table": {"table": table}, "paragraphs": [{"text": "After."}],
        "questions": [{"question": "Which?", "answer": ["5", "6"], "answer_type": "multi-span"}]}]));
    assert_eq!(tatqa.document.unwrap(), " | 2031\nSales | $ 5\n\nAfter.");
    assert_eq!(
        (tatqa.golden_answers, tatqa.kind),
        (vec!["5, 6".into()], Some("multi-span".into()))
    );
    let finqa = one(json!({"question": "Which?",
        "metadata": {"pre_text": ["A.", "B."], "table": table, "post_text": ["."]}}));
    assert_eq!(finqa.document.unwrap(), "A.\nB.\n\n | 2031\nSales | $ 5");
    let claim = one(json!({"claim": "So.", "evidence": "Ada\tShe [[Sum_(maths)|adds]].\nBo\tNo."}));
    assert_eq!(claim.document.unwrap(), "Ada: She adds.\nBo: No.");
}

#[test]
fn how_json_was_saved_changes_nothing() {
    let text = "{\"question\": \"Où?\", \"answer\": \"Café\"}\n\n{\"question\": \"Who?\"}\n";
    for bytes in encodings(text) {
        assert_eq!(read_questions("set", &bytes).unwrap(), read(text));
    }
    assert_eq!(read(&format!("{text}\u{feff}{text}")).len(), 4);
    assert_eq!(read(&format!("```json\n{text}```\n")), read(&format!("\n{text}")));
}

#[test]
fn a_bad_record_is_named_by_its_line() {
    let good = "{\"question\": \"Who?\"}\n";
    refused(format!("{good}\n{{\"question\": \"Cut\"\n{good}"), &["set, line 3", "not valid JSON"]);
    refused(format!("{good}{{\"question\": \"Cut\n{good}"), &["line 2", "not valid JSON"]);
    refused(format!("{good}{{\"question\": \"Cut\"\n"), &["line 2", "not valid JSON"]);
    refused(format!("{good}oops\n"), &["line 2", "not valid JSON"]);
    refused(format!("{good}{{\"query_\": 1}}"), &["line 2", "no \"question\""]);
    refused(format!("{good}{{\"question\": \" \"}}"), &["line 2", "question is empty"]);
    refused(format!("{good}7"), &["line 2", "not a record"]);
    refused("{\"question\": \"Who?\", \"golden_answers\": [{}]}", &["\"golden_answers\" must"]);
    refused("{\"question\": \"Who?\", \"context\": [[\"Ada\"]]}", &["a title and a text"]);
    refused("[\n  {\"question\": \"Who?\"},\n  {\"question\" \"Who?\"}\n]", &["line 3:"]);
    refused(format!("{}{}", "[".repeat(100_000), "]".repeat(100_000)), &["line 1"]);
    refused(format!("// Mine\n{good}"), &["line 1", "not valid JSON"]);
    refused("[]", &["no questions"]);
}

#[test]
fn a_bad_record_deep_in_pretty_json_is_named_by_its_line() {
    let records = json!([{"question": "Who [\"}?"}, {"MARK": 1}]);
    for file in [
        records.clone(),
        json!({"Data": records}),
        json!({"data": [{"paragraphs": [{"context": "One.", "qas": records}]}]}),
        json!([{"table": {"table": [["a"]]}, "questions": records}]),
    ] {
        let text = serde_json::to_string_pretty(&file).unwrap();
        let line = text.lines().position(|line| line.contains("MARK")).unwrap();
        refused(text, &[&format!("set, line {line}:"), "no \"question\""]);
    }
}

#[test]
fn damaged_files_are_read_or_refused_by_name() {
    let seeds = [
        r#"[{"_id": "a", "question": "Où?", "answer": "b", "supporting_facts": [["T", 0]], "context": [["T", ["x"]]]}]"#,
        r#"{"data": [{"title": "T", "paragraphs": [{"context": "c", "qas": [{"question": "q", "answers": [{"text": "a"}]}]}]}]}"#,
        r#"{"question": "q", "annotations": [{"qaPairs": [{"answer": ["a"]}, {"answer": ["é"]}]}], "table": [["a"]]}"#,
        "sep=;\nNo;Question;A;B;Answer\n1;\"Où \"\"é\"\"\";x;y;B\n2;q;;;['é', 'b'] (or é)\n",
    ];
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..5000 {
        let mut bytes = random.choice(seeds).unwrap().as_bytes().to_vec();
        for _ in 0..random.usize(1..4) {
            let at = random.usize(..bytes.len());
            match random.u8(..3) {
                0 => drop(bytes.remove(at)),
                1 => bytes.insert(at, *random.choice(b"\"'[]{},;:\n\t\xe9").unwrap()),
                _ => bytes[at] = random.u8(..),
            }
        }
        match read_questions("set", &bytes) {
            Ok(questions) => {
                assert!(questions.iter().all(|q| !q.question.is_empty() && q.line > 0))
            }
            Err(error) => assert!(error.to_string().starts_with("set")),
        }
    }
}
