//! The AnsF1 reward: every valid answer is listed, and nothing else.

use hopscotch_agent::Method;
use hopscotch_selfplay::grpo::Group;
use serde_json::json;

use super::{World, mean};

const PACK: &str = r#"
[ambiguous]
protocol = "tags"
max_turns = 2
starts = ["<think></think><search>", '<think></think><answer>{"answers":["']
results = "{passages}"
turn = { system = "L", user = "{question}", max_tokens = 32 }
passages = { count = 1, format = "{text}", separator = "" }
"#;

const RECIPE: &str = r#"
[[stage]]
kind = "a2search"
name = "learn"
sets = ["toy"]
batches = 12
batch = 2
rollouts = 24
temperature = 0.7
learning_rate = 0.0004
"#;

const VALID: [&str; 2] = ["red", "tan"];

/// A reward for any one hit would keep the lone answers, and one for recall the floods.
const LISTS: [&[&str]; 10] = [
    &["red"],
    &["tan"],
    &["big"],
    &["old"],
    &["big", "old"],
    &["old", "big"],
    &["red", "tan"],
    &["tan", "red"],
    &["red", "tan", "big", "old"],
    &["tan", "red", "big", "old"],
];

/// Means over the lists of answers.
#[derive(Debug)]
struct Lists {
    recall: f64,
    wrong_answers: f64,
}

impl Lists {
    fn of(groups: &[&Group]) -> Self {
        let lists = || groups.iter().flat_map(|it| &it.rollouts).map(|it| it.trace.answers());
        let count = |list: Vec<String>, is_valid: bool| {
            list.iter().filter(|answer| VALID.contains(&answer.as_str()) == is_valid).count() as f64
        };
        Self {
            recall: mean(lists().map(|list| count(list, true) / VALID.len() as f64)),
            wrong_answers: mean(lists().map(|list| count(list, false))),
        }
    }
}

fn has_learned(before: &Lists, after: &Lists) -> bool {
    after.recall > 0.85 && after.recall > before.recall + 0.15 && after.wrong_answers < 0.2
}

#[test]
fn ans_f1_teaches_all_the_valid_answers_and_no_others_unless_its_advantages_are_flipped() {
    let world = World::new(PACK, &[("x", "red tan")]);
    let start = world.imitate(&LISTS.map(|list| {
        let answers = format!(r#"{}"]}}</answer>"#, list.join(r#"",""#));
        world.solving(Method::Ambiguous, "x", &["x</search>", &answers])
    }));
    let metadata = json!({"answer_groups": VALID.map(|answer| [answer])});
    let questions = [json!({"question": "x", "golden_answers": VALID, "metadata": metadata})];

    for flipped in [false, true] {
        let batches = world.train(RECIPE, &questions, &start, flipped);
        let (before, after) = (Lists::of(&batches.before()), Lists::of(&batches.after()));
        println!("flipped: {flipped}, from {before:.2?} to {after:.2?}");
        assert_eq!(has_learned(&before, &after), !flipped, "from {before:?} to {after:?}");
    }
}
