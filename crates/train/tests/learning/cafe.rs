//! CAFE: feedback is asked for on the question where it helps, and not on the one where it misleads.

use hopscotch_agent::Method;
use hopscotch_selfplay::cafe::{request_rate, requests, worth};
use hopscotch_selfplay::grpo::{Group, Spread, advantages};
use serde_json::json;

use super::{World, mean};

const PACK: &str = r#"
[feedback]
protocol = "tags"
max_turns = 3
starts = ["<plan>", "", "<answer>"]
after_plan = "\n"
results = "{passages}"
passages = { count = 1, format = "{text}", separator = "" }

[feedback.turn]
system = "F"
user = "{question}"
stop = ["</plan>", "</request_feedback>"]
max_tokens = 44

[feedback.critic]
response = "{feedback}"

[feedback.critic.call]
system = "C"
user = "{trajectory}{question}"
reply_start = "<feedback>"
stop = ["</feedback>"]
max_tokens = 16
"#;

const RECIPE: &str = r#"
frozen = "critic"

[[stage]]
kind = "cafe"
name = "learn"
sets = ["toy"]
estimate = true
shaping = true
lambda = 0.5
cap = 0.5
batches = 18
batch = 2
rollouts = 20
temperature = 0.7
learning_rate = 0.0005
"#;

/// Alone the agent answers tan, and the critic has it answer red. So feedback helps with this one,
const HARD: (&str, &str) = ("x", "red");
/// and misleads it on this.
const EASY: (&str, &str) = ("y", "tan");

/// The share of rollouts that ask for feedback, on each question.
#[derive(Debug)]
struct Asking {
    hard: f64,
    easy: f64,
}

impl Asking {
    fn of(groups: &[&Group]) -> Self {
        let [hard, easy] = [HARD, EASY].map(|(question, _)| {
            mean(groups.iter().filter(|it| it.question == question).map(|it| request_rate(it)))
        });
        Self { hard, easy }
    }
}

fn has_learned(before: &Asking, after: &Asking) -> bool {
    after.hard > before.hard.max(0.75) && after.easy < before.easy.min(0.25)
}

/// Where asking paid, advantage has moved from the plan to the answer, and nowhere else.
fn check_shaping(groups: &[&Group]) {
    let mut shaped = 0;
    for group in groups {
        // The recipe's `lambda` and `cap`.
        let moved = 0.5 * worth(&group.rollouts).unwrap().clamp(0.0, 0.5);
        let rewards: Vec<f32> = group.rollouts.iter().map(|rollout| rollout.reward).collect();
        for (rollout, plain) in group.rollouts.iter().zip(advantages(&rewards, Spread::Population))
        {
            let asked = requests(&rollout.trace) > 0;
            if asked && rollout.right && group.question == HARD.0 {
                assert!(rollout.reward > 1.0, "the estimate added nothing");
                assert!(moved > 0.0 && plain > 0.0);
                assert_eq!(rollout.advantages, [(plain - moved).max(0.0), plain, plain + moved]);
                shaped += 1;
            } else if !asked || group.question == EASY.0 {
                assert!(rollout.advantages.iter().all(|&advantage| advantage == plain));
            }
        }
    }
    assert!(shaped > 0, "no rollout asked and was right");
}

#[test]
fn cafe_teaches_asking_only_where_it_helps_unless_its_advantages_are_flipped() {
    let world = World::new(PACK, &[("x", "red")]);
    let episodes = [HARD, EASY].map(|(question, _)| {
        // Its choice comes right after it repeats the question, where two layers can tie the two.
        let plan = format!("{question}</plan>");
        let alone = format!("{question}.<answer>tan</answer>");
        let request = format!("{question}?<request_feedback></request_feedback>");
        let advised = [&plan, &request, "red</feedback>", "red</answer>"];
        [&[&*plan, &alone][..], &advised].map(|it| world.solving(Method::Feedback, question, it))
    });
    let start = world.imitate(episodes.as_flattened());
    let questions = [HARD, EASY]
        .map(|(question, answer)| json!({"question": question, "golden_answers": [answer]}));

    for flipped in [false, true] {
        let batches = world.train(RECIPE, &questions, &start, flipped);
        let (before, after) = (Asking::of(&batches.before()), Asking::of(&batches.after()));
        println!("flipped: {flipped}, from {before:.2?} to {after:.2?}");
        check_shaping(&batches.before());
        assert_eq!(has_learned(&before, &after), !flipped, "from {before:?} to {after:?}");
    }
}
