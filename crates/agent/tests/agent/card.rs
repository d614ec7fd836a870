//! Packs read from a model card.

use hopscotch_agent::*;

use crate::script::*;

const CARD: &str = include_str!("../../../../tests/fixtures/model-card.md");

/// The messages of a one-hop question, a one-part claim and a program, in that order.
fn messages(card: &str) -> Vec<String> {
    let pack = Pack::from_model_card("README.md", card).unwrap();
    let mut messages = Vec::new();
    for method in [Method::Decompose, Method::Verify, Method::Program] {
        let task = Task::new(method, "Q?").with_document("DOC");
        let script = Script::new(&["### S?", "A"]);
        let played = script.play(task, &pack).unwrap();
        assert!(played.calls.iter().all(|call| call.prompt.turns.len() == 1));
        messages.extend((0..played.calls.len()).map(|call| played.message(call)));
    }
    messages
}

fn passages(ranks: &[usize]) -> String {
    ranks.iter().map(|rank| format!("S?/{rank}")).collect::<Vec<_>>().join("\n\n")
}

const FOLDED: &[usize] = &[1, 3, 5, 7, 9, 10, 8, 6, 4, 2];
const STEP: &str = "### Q1: S?, Answer for Q1: A";

#[test]
fn a_cards_strings_become_prompts_to_the_letter() {
    let hop = format!("{}\n\nAnswer 'S?'.", passages(FOLDED));
    let pool = passages(&[1, 2, 3, 4, 5]);
    let expected = [
        "Split \"Q?\"  up. \nSteps:",
        &hop,
        &format!("Read:\n{pool}\n\nSteps:\n{STEP}\n\nAnswer 'Q?' with a short span."),
        "Split the claim \"Q?\".",
        &hop,
        &format!("Steps:\n{STEP}\n\nJudge 'Q?'."),
        "DOC\nSplit 'Q?'.",
        "DOC\n'Q?' goes so:\n### S?\n\nSet ans.",
    ];
    assert_eq!(messages(CARD), expected);
    assert_eq!(messages(&CARD.replace('\n', "\r\n")), expected);
}

#[test]
fn a_card_that_lacks_a_prompt_is_refused() {
    let refusal = Pack::from_model_card("README.md", &CARD.replace("{claim}", "")).unwrap_err();
    assert!(refusal.to_string().contains("README.md: it has no prompt with {claim}"), "{refusal}");
}

/// Python reads the card's string literals and fills them, as its authors' examples do.
#[cfg(not(target_arch = "wasm32"))]
#[test]
#[ignore = "needs ../shared"]
fn acesearchers_own_card_gives_the_prompts_that_python_makes_of_it() {
    const ORACLE: &str = r#"
import ast, json, re, sys
card = open(sys.argv[1], encoding="utf-8").read()
strings = [ast.literal_eval(found) for found in re.findall(r'""".*?"""', card, re.S)]
print(json.dumps([string.format(**json.loads(sys.argv[2])).strip() for string in strings]))
"#;
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/acesearcher-model-card.txt");
    let values = serde_json::json!({
        "question": "Q?", "claim": "Q?", "original_question": "Q?", "sub_q": "S?",
        "context_text": passages(FOLDED), "passages": passages(&[1, 2, 3, 4, 5]),
        "sub_answer_text": STEP, "final_prompt": "a short span", "passage": "DOC", "decompose": "### S?",
    });
    let mut python = std::process::Command::new("python3");
    let printed = python.args(["-c", ORACLE, path, &values.to_string()]).output().unwrap().stdout;
    let theirs: Vec<String> = serde_json::from_slice(&printed).unwrap();

    let verdict = theirs[5].split_once("S?/5\n\n").unwrap().1;
    let expected: [&str; 8] = [
        &theirs[0], &theirs[2], &theirs[4], &theirs[1], &theirs[2], verdict, &theirs[6], &theirs[7],
    ];
    assert_eq!(messages(&std::fs::read_to_string(path).unwrap()), expected);
}
