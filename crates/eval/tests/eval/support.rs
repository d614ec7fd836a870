//! Questions, and episodes made to order.

use hopscotch_eval::{Episode, Item, Manifest, Outcome, Scorer, Summary};
use serde_json::{Value, json};

pub fn item(question: &str, golds: &[&str]) -> Item {
    let mut item = Item::default();
    item.file = "quiz.csv".into();
    item.question = question.into();
    item.golden_answers = strings(golds);
    item
}

pub fn summary(run: &Scorer) -> Value {
    json!(Summary::new(&run.scores()))
}

pub fn pick(group: &Value, keys: &str) -> Value {
    keys.split(' ').map(|key| group[key].clone()).collect()
}

pub fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(ToString::to_string).collect()
}

/// An episode of one second that reads 3 tokens and passage `p1`, and writes 2 tokens.
/// Only the answer `Marlow` is found there.
pub fn answered(item: &Item, sample: u32, answers: &[&str]) -> Episode {
    let finding = |text: &&str| json!({"text": text, "found": *text == "Marlow", "evidence": []});
    let passage = json!({"id": "p1", "title": "Ada Stone", "text": "Born in Marlow.", "score": 1});
    let generation = json!({
        "text": "", "prompt_ids": [1, 2, 3], "ids": [4, 5], "logprobs": [-1, -1],
        "temperature": 0, "repetition_penalty": 1, "finish": "end",
    });
    let trace = json!({
        "version": 1, "method": "rag", "question": item.question,
        "origin": {"model": "m", "pack": "p"},
        "events": [
            {"type": "query", "hop": 1, "text": item.question},
            {"type": "passages", "hop": 1, "passages": [passage]},
            {
                "type": "answer", "text": answers.first().unwrap_or(&""), "generation": generation,
                "findings": answers.iter().map(finding).collect::<Value>(),
            },
        ],
    });
    Episode::new(item, sample, 1.0, Outcome::Trace(serde_json::from_value(trace).unwrap()))
}

/// A run in which each question got one answer.
pub fn played(answers: &[(Item, &str)]) -> Scorer {
    let mut run =
        Scorer::new(Manifest::new(answers.iter().map(|(item, _)| item.clone()).collect()));
    for (item, answer) in answers {
        run.add_episode(answered(item, 0, &[answer]));
    }
    run
}
