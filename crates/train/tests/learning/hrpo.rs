//! HRPO: the proposer learns to ask what the solver gets right only sometimes.

use hopscotch_agent::Method;
use hopscotch_selfplay::dr_zero::Proposal;

use super::{Batches, World, mean};

const PACK: &str = r#"
[search]
protocol = "tags"
max_turns = 1
results = "{passages}"
turn = { system = "S", user = "{question}", reply_start = "<answer>", max_tokens = 12 }
passages = { count = 1, format = "{text}", separator = "" }

[propose]
protocol = "tags"
max_turns = 2
last_start = "<question>"
results = "{passages}"
turn = { system = "P", user = "{passage}{hops}", reply_start = "<search>", max_tokens = 32 }
source = { count = 1, format = "{text}", separator = "" }
passages = { count = 1, format = "{text}", separator = "" }
"#;

const RECIPE: &str = r#"
[[stage]]
kind = "proposer"
name = "learn"
advantage = "hrpo"
hops = [1, 1]
attempts = 5
batches = 8
batch = 40
temperature = 0.7
learning_rate = 0.0007
"#;

/// Each question, and the solver's answers. The proposer's answer is always red, so the solver
/// gets the first two always, the next two never, and the last sometimes.
const QUESTIONS: [(&str, &[&str]); 5] =
    [("v", &["red"]), ("w", &["red"]), ("x", &["tan"]), ("y", &["tan"]), ("z", &["red", "tan"])];

/// For one hop and for two, the share of questions that some attempts got and some did not.
#[derive(Debug)]
struct Middling {
    before: [f64; 2],
    after: [f64; 2],
}

impl Middling {
    fn of(batches: &Batches<Vec<Proposal>>) -> Self {
        let is_middling = |proposal: &Proposal| {
            let has = |right: bool| proposal.attempts.iter().any(|it| it.right == right);
            has(true) && has(false)
        };
        let shares = |groups: Vec<&Vec<Proposal>>| {
            let all = || groups.iter().copied().flatten();
            [1, 2].map(|hops| mean(all().filter(|it| it.hops == hops).map(is_middling)))
        };
        Self { before: shares(batches.before()), after: shares(batches.after()) }
    }

    fn has_risen(&self) -> bool {
        self.before
            .into_iter()
            .zip(self.after)
            .all(|(before, after)| after > 0.65 && after > before + 0.2)
    }
}

#[test]
fn hrpo_teaches_questions_of_middling_difficulty_unless_its_advantages_are_flipped() {
    let world = World::new(PACK, &[("x", "red")]);
    let mut episodes = Vec::new();
    for (question, answers) in QUESTIONS {
        let proposal = format!("{question}</question><answer>red</answer>");
        episodes.push(world.proposing(1, &[&proposal]));
        episodes.push(world.proposing(2, &["x</search>", &proposal]));
        for answer in answers {
            let answer = format!("{answer}</answer>");
            episodes.push(world.solving(Method::Search, question, &[&answer]));
        }
    }
    let start = world.imitate(&episodes);

    for flipped in [false, true] {
        let batches: Batches<Vec<Proposal>> = world.train(RECIPE, &[], &start, flipped);
        let hops = |group: &&Vec<Proposal>| {
            assert!(group.iter().all(|it| it.hops == group[0].hops), "a group mixes hop counts");
            group[0].hops
        };
        assert_eq!(batches.before().iter().map(hops).collect::<Vec<_>>(), [1, 2]);
        let middling = Middling::of(&batches);
        println!("flipped: {flipped}, {middling:.2?}");
        assert_eq!(middling.has_risen(), !flipped, "{middling:?}");
    }
}
