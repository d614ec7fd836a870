//! GRPO: a right answer takes a good search, and then a good reading of it.

use hopscotch_agent::Method;
use hopscotch_selfplay::grpo::Group;
use serde_json::json;

use super::{Batches, World, mean};

const PACK: &str = r#"
[search]
protocol = "tags"
max_turns = 2
starts = ["<search>", "<answer>"]
results = "{passages}"
turn = { system = "S", user = "{question}", max_tokens = 12 }
passages = { count = 1, format = "{text}", separator = "" }
"#;

const RECIPE: &str = r#"
[[stage]]
kind = "grpo"
name = "learn"
sets = ["toy"]
batches = 12
batch = 2
rollouts = 24
temperature = 0.7
learning_rate = 0.0005
"#;

/// A thing's first passage has its colour, and its second has not.
const PASSAGES: [(&str, &str); 4] = [("x1", "red"), ("x2", "old"), ("y1", "tan"), ("y2", "big")];

/// The share of right answers.
#[derive(Debug)]
struct Right {
    before: f64,
    after: f64,
}

impl Right {
    fn of(batches: &Batches<Group>) -> Self {
        let share = |groups: Vec<&Group>| {
            mean(groups.iter().flat_map(|group| &group.rollouts).map(|it| it.right))
        };
        Self { before: share(batches.before()), after: share(batches.after()) }
    }

    /// Each turn begins as the toss of a coin, so learning only one of them stops at a half.
    fn has_risen(&self) -> bool {
        self.after > 0.75 && self.after > self.before + 0.25
    }
}

#[test]
fn grpo_teaches_right_answers_unless_its_advantages_are_flipped() {
    let world = World::new(PACK, &PASSAGES);
    // It looks up either passage, and then gives what it read or gives up.
    let episodes = PASSAGES.map(|(title, text)| {
        [text, "no"].map(|answer| {
            let (search, answer) = (format!("{title}</search>"), format!("{answer}</answer>"));
            world.solving(Method::Search, &title[..1], &[&search, &answer])
        })
    });
    let start = world.imitate(episodes.as_flattened());
    let questions = [("x", "red"), ("y", "tan")]
        .map(|(thing, colour)| json!({"question": thing, "golden_answers": [colour]}));

    for flipped in [false, true] {
        let right = Right::of(&world.train(RECIPE, &questions, &start, flipped));
        println!("flipped: {flipped}, {right:.2?}");
        assert_eq!(right.has_risen(), !flipped, "{right:?}");
    }
}
