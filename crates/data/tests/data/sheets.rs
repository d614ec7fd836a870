use hopscotch_data::{Question, read_questions};

use crate::{encodings, read, refused};

fn without_lines(mut questions: Vec<Question>) -> Vec<Question> {
    questions.iter_mut().for_each(|question| question.line = 0);
    questions
}

#[test]
fn how_a_sheet_was_saved_changes_nothing() {
    let rows = "Where is the café?~Málaga\n\"Who said \"\"no, never\"\"?\"~Zoë | Zoe\n";
    let plain = without_lines(read(&format!("question~answer\n{rows}").replace('~', ",")));
    assert_eq!(plain[0].golden_answers, ["Málaga"]);
    assert_eq!((&*plain[1].id, &*plain[1].question), ("2", "Who said \"no, never\"?"));
    for top in ["", "Quiz questions\n\n", "Questions and answers~\n~\n", "[Draft] Year 7, term 2\n"]
    {
        for header in ["Question~Answer\n", "QUESTION ~ ANSWER\n\n~\n"] {
            for separator in [",", ";", "\t"] {
                let text = format!("{top}{header}{rows}~\n\n").replace('~', separator);
                for bytes in encodings(&text) {
                    let questions = read_questions("quiz.csv", &bytes).unwrap();
                    assert_eq!(without_lines(questions), plain, "{text}");
                }
            }
        }
    }
}

#[test]
fn pasted_accents_and_spaces_read_as_typed_ones() {
    assert_eq!(read("Q,A\nWho?,Zoe\u{308}\u{a0}Brook")[0].golden_answers, ["Zoë Brook"]);
}

#[test]
fn the_headings_that_teachers_write_are_known() {
    for header in [
        "No.,Question,Answer",
        "#,Q,A",
        "Question #,Question Text,Correct Answer",
        "Question number,Questions:,Answer(s)",
        "Q no,Quiz question,Answer key",
        "questionId,questionText,expectedAnswer",
        "id,prompt,golden_answers",
        "Item,Question (max 120 characters),Model answer",
        "Nr.,Frage,Richtige Antwort",
        "N°,Question,Réponse",
        "ID,Statement,True/False",
    ] {
        let question = &read(&format!("{header}\n7,Who?,Ada\n"))[0];
        assert_eq!((&*question.id, &*question.question), ("7", "Who?"), "{header}");
        assert_eq!(question.golden_answers, ["Ada"], "{header}");
    }
}

#[test]
fn only_accepted_answers_are_gold() {
    let header =
        "Q,Student answer,Question text,Answer,,Also accept,Answer 2,Wrong answer,Correct?";
    let question =
        &read(&format!("{header},Topic\n1,Bo,Who?,Ada,A. L.,Lovelace,King,Cy,x,Maths"))[0];
    assert_eq!(question.question, "Who?");
    assert_eq!(question.golden_answers, ["Ada", "A. L.", "Lovelace", "King"]);
    assert_eq!(question.answer_groups, std::slice::from_ref(&question.golden_answers));
    assert_eq!(question.kind.as_deref(), Some("Maths"));
    assert_eq!(question.metadata["columns"]["student answer"], "Bo");
}

#[test]
fn a_cell_can_hold_several_answers() {
    let cases: [(&str, &[&str]); 11] = [
        ("UK|Britain", &["UK", "Britain"]),
        ("[\"UK\", \"Britain\"]", &["UK", "Britain"]),
        ("['UK', \"King's land\"]", &["UK", "King's land"]),
        ("UK; Britain", &["UK", "Britain", "UK; Britain"]),
        ("UK / Britain", &["UK", "Britain", "UK / Britain"]),
        ("UK OR Britain", &["UK", "Britain", "UK OR Britain"]),
        ("UK (accept Britain)", &["UK", "Britain", "UK (accept Britain)"]),
        ("AC/DC (orchestral)", &["AC/DC (orchestral)"]),
        ("1 / 2", &["1 / 2"]),
        ("[0, 1]", &["[0, 1]"]),
        ("Washington, D.C.", &["Washington, D.C."]),
    ];
    for (cell, answers) in cases {
        assert_eq!(read(&format!("Question\tAnswer\nWhat?\t{cell}"))[0].golden_answers, answers);
    }
}

#[test]
fn a_multiple_choice_key_gives_the_text_of_its_choice() {
    for sheet in [
        "Question,A,B,C,Answer\nWho?,Bo,Ada,Cy,b",
        "Question,Option 1,Option 2,Correct answer\nWho?,Bo,Ada,Ada",
        "Question - max 95 characters,Answer 1,Answer 2,Correct answer(s) - choose\nWho?,Bo,Ada,2",
    ] {
        assert_eq!(read(sheet)[0].golden_answers, ["Ada"], "{sheet}");
    }
    let sums = read("Question,Option 1,Option 2,Answer\n1+1?,2,3,2\n3+4?,6,7,7");
    assert_eq!([&sums[0].golden_answers[..], &sums[1].golden_answers].concat(), ["2", "7"]);
}

#[test]
fn a_sheet_may_lack_its_header_or_its_answers() {
    let pairs = read("Who?;Ada\nName a river.;Nile\n");
    assert_eq!((pairs.len(), &*pairs[0].golden_answers[0]), (2, "Ada"));
    let unscored = read("Questions\nWho, and when?\n");
    assert_eq!(unscored[0].question, "Who, and when?");
    assert!(unscored[0].golden_answers.is_empty() && unscored[0].answer_groups.is_empty());
}

#[test]
fn numbering_that_starts_again_still_gives_unique_ids() {
    let questions = read("No,Question,Answer\n1,Who?,Ada\nPart B,,\n1,Where?,Oslo\n2,,\n");
    assert_eq!(questions.iter().map(|q| &q.id).collect::<Vec<_>>(), ["1", "1#2"]);
}

#[test]
fn an_empty_cell_or_list_is_a_question_with_no_answer() {
    for text in [
        "Question,Answer\nWho?,Ada\nWhere?, \n",
        "Question,Answer\nWho?,Ada\nWhere?\n",
        "Question,A,B,Correct answer\nWho?,Ada,Bo,A\nWhere?,Oslo,Rome,\n",
        r#"[{"question": "Who?", "answer": "Ada"}, {"question": "Where?", "golden_answers": []}]"#,
    ] {
        let answers: Vec<_> = read(text).into_iter().map(|it| it.golden_answers).collect();
        assert_eq!(answers, [vec!["Ada"], vec![]], "{text}");
    }
}

#[test]
fn a_bad_sheet_is_named_by_line() {
    refused("Quiz\n\nQuestion,Answer\nWho?,Ada\n,Oslo\n", &["set, line 5", "question is empty"]);
    refused("Question,Answer\n\"Who,\nthen?\",Ada\n,Oslo\n", &["line 4", "question is empty"]);
    refused("Question,Capital\nNorway?,Oslo\n", &["line 1", "rename column 2"]);
    refused("Country,Capital\nNorway,Oslo\n", &["line 1", "\"Question\" and \"Answer\""]);
    refused("Question,Answer\n", &["no questions"]);
    refused(" \n", &["no questions"]);
    refused(b"PK\x03\x04\x14\0", &["damaged or cut short"]);
}
