//! The online stages, their switches, and the models that they call on.

use serde_json::{Value, json};

use super::{arguments, lines, metrics, number, toy_world, train};
use crate::harness::{Sandbox, fixture};
use crate::mock_server::{MockServer, refuses, says};

/// The toy world, with a recipe that warms `method` up and goes on to `stages`.
pub fn world(method: &str, stages: &str) -> Sandbox {
    let sandbox = toy_world();
    let model = json!(fixture("qwen2"));
    let recipe = format!(
        "model = {model}\ndata = 'data'\nindex = 'toy.index'\nsave_seconds = 0\n\
         dev = {{ sets = ['toy'], questions = 2, before = false }}\n\
         [[stage]]\nkind = 'warm-up'\nmethods = ['{method}']\nsets = ['toy']\nepochs = 25\nlearning_rate = 0.01\n{stages}"
    );
    sandbox.write("toy.toml", recipe);
    sandbox
}

pub const GRPO: &str =
    "[[stage]]\nkind = 'grpo'\nsets = ['toy']\nbatches = 2\nlearning_rate = 0.001\n";
pub const A2SEARCH: &str = "[[stage]]\nkind = 'mine'\nsets = ['toy']\nquestions = 4\nmethod = 'ambiguous'\nsamples = 4\njudges = ['self']\n\
    [[stage]]\nkind = 'a2search'\nsets = ['mine']\nbatches = 2\nentropy_target = 9\n";
const CAFE: &str = "[[stage]]\nkind = 'bootstrap'\nsets = ['toy']\nquestions = 6\n\
    [[stage]]\nkind = 'filter'\nsets = ['toy']\nquestions = 4\n\
    [[stage]]\nkind = 'cafe'\nrepeat = true\nsets = ['filter']\nbatches = 2\nrollouts = 12\nlearning_rate = 0.001\n\
    [[stage]]\nkind = 'rdpo'\nrepeat = true\nsimilarity = 0.1\nlearning_rate = 0.001\n";

fn stepped(sandbox: &Sandbox, run: &str) -> Vec<Value> {
    let mut stages: Vec<_> =
        metrics(sandbox, run, "step").iter().map(|it| it["stage"].clone()).collect();
    stages.dedup();
    stages
}

#[test]
fn grpo_logs_what_it_is_watched_by_and_keeps_its_groups() {
    let sandbox = world("search", GRPO);
    let settings = ["grpo.kl=0.01", "grpo.minibatches=2", "grpo.ties=true", "grpo.temperature=1.2"];
    let ran = train(&sandbox, "run", &settings).succeeds();
    assert!(ran.stdout.contains("Labelled data trained on: toy."), "{}", ran.stdout);
    let batches = metrics(&sandbox, "run", "batch");
    for key in ["reward", "entropy", "kl", "format_failures", "no_signal", "seconds"] {
        assert!(batches.iter().all(|batch| batch[key].is_number()), "{key}");
    }
    assert!(number(&batches[1]["kl"]) > 0.0 && batches[0]["rollouts"] == 20);
    // The trainer scores the very ids that were sampled, at their temperature.
    assert!(batches.iter().all(|batch| number(&batch["sampler_gap"]) < 0.02), "{batches:?}");
    let group = lines(&sandbox, "run/groups/grpo/batch-2.jsonl").remove(0);
    assert!(group["rollouts"][4]["advantages"][0].is_number() && group["version"] == 1);
}

#[test]
fn a_run_that_can_learn_nothing_says_so_and_takes_no_step() {
    let sandbox = world("search", GRPO);
    let said = train(&sandbox, "run", &["warm-up.skip=true"]).succeeds().stderr;
    assert!(
        said.contains("Nothing was learned from this batch") && said.contains("warm-up"),
        "{said}"
    );
    assert_eq!(metrics(&sandbox, "run", "batch")[1]["no_signal"], 1.0);
    assert!(stepped(&sandbox, "run").is_empty());
    let report = String::from_utf8(sandbox.read("run/report.md")).unwrap();
    assert!([said, report].iter().all(|it| it.contains("changed no weight: grpo.")));
}

#[test]
fn the_entropy_bonus_rises_while_entropy_is_under_its_target_and_mining_can_be_skipped() {
    let sandbox = world("ambiguous", A2SEARCH);
    train(&sandbox, "run", &["mine.skip=true"]).succeeds();
    let bonuses: Vec<_> =
        metrics(&sandbox, "run", "batch").iter().map(|it| number(&it["entropy_bonus"])).collect();
    assert!(bonuses[0] == 0.0 && (bonuses[1] - 0.002).abs() < 1e-6, "{bonuses:?}");
    assert!(sandbox.list("run/questions").is_empty());
}

#[test]
fn a_server_that_fails_stops_the_run_and_loses_no_question() {
    let sandbox = world("ambiguous", A2SEARCH);
    let down = MockServer::start(|it| {
        if it.number == 0 { says("Yes") } else { refuses("401 Unauthorized", "no") }
    });
    let up = MockServer::start(|_| says("<think>a</think><answer>red</answer>"));
    let with = |server: &MockServer| {
        train(&sandbox, "run", &[&format!("mine.models=self,{}", server.url), "mine.method=rag"])
    };
    with(&down).fails_with(&["401"]);
    with(&up).succeeds();
    assert_eq!(lines(&sandbox, "run/questions/mine.jsonl").len(), 4);
    assert_eq!(metrics(&sandbox, "run", "questions")[0]["funnel"]["sampled"], 32);
}

/// Runs up to RDPO, puts a pair among the agent's rollouts, and goes on. The toy critic seldom varies.
fn train_with_a_pair(sandbox: &Sandbox, run: &str, settings: &[&str]) -> String {
    let said = train(sandbox, run, &[settings, &["rdpo.skip=true", "iterations=1"]].concat())
        .succeeds()
        .stderr;
    let file = format!("{run}/groups/cafe-1/batch-1.jsonl");
    let groups =
        [lines(sandbox, &file), lines(sandbox, &file.replace("batch-1", "batch-2"))].concat();
    let asked =
        groups.iter().flat_map(|group| group["rollouts"].as_array().unwrap()).find_map(|rollout| {
            let is_advice = |event: &Value| {
                event["type"] == "feedback" && event["generation"]["ids"][0].is_number()
            };
            Some((rollout, rollout["trace"]["events"].as_array()?.iter().position(is_advice)?))
        });
    let (rollout, at) = asked.unwrap_or_else(|| panic!("none asked in {run}: {said}"));
    let [mut success, mut failure] = [rollout.clone(), rollout.clone()];
    (success["right"], failure["right"]) = (true.into(), false.into());
    success["trace"]["events"][at]["generation"]["finish"] = "stop".into();
    let feedback = &mut failure["trace"]["events"][at]["generation"];
    (feedback["text"], feedback["ids"][0]) = ("Guess".into(), 7.into());
    let mut group = groups[0].clone();
    group["rollouts"] = json!([success, failure]);
    sandbox.write(&file, format!("{group}\n"));
    said + &train(sandbox, run, settings).succeeds().stderr
}

#[test]
fn cafe_alternates_and_either_role_can_be_frozen() {
    let sandbox = world("feedback", CAFE);
    let said = train_with_a_pair(&sandbox, "both", &["iterations=2"]);
    assert!(said.contains("repaired by a teacher built from gold decompositions"), "{said}");
    assert_eq!(
        stepped(&sandbox, "both")[..5],
        ["warm-up", "bootstrap", "cafe-1", "rdpo-1", "cafe-2"]
    );
    assert!(
        metrics(&sandbox, "both", "batch").iter().any(|it| number(&it["request_entropy"]) > 0.0)
    );

    let from = [
        "adapter=both/rounds/bootstrap.adapter",
        "warm-up.skip=true",
        "bootstrap.skip=true",
        "filter.skip=true",
    ];
    let judge = MockServer::start(|_| says("Yes"));
    let judged = format!("rdpo.judge={}", judge.url);
    for (role, learns) in [("critic", "cafe-1"), ("agent", "rdpo-1")] {
        train_with_a_pair(
            &sandbox,
            role,
            &[&from[..], &[&format!("frozen={role}"), &judged]].concat(),
        );
        assert_eq!(stepped(&sandbox, role), [learns]);
        let [frozen, last] =
            ["frozen", "last"].map(|it| sandbox.read(&format!("{role}/{it}.adapter")));
        assert!(frozen != last);
    }
    assert!(judge.requests().iter().any(|it| it.asked().contains("Second advice: Guess")));

    let plain = ["cafe.estimate=false", "cafe.shaping=false", "rdpo.skip=true"];
    train(&sandbox, "plain", &[&from[..], &plain].concat()).succeeds();
    for group in lines(&sandbox, "plain/groups/cafe-1/batch-1.jsonl") {
        for rollout in group["rollouts"].as_array().unwrap() {
            assert_eq!(number(&rollout["reward"]), f64::from(rollout["right"] == true));
            let advantages = rollout["advantages"].as_array().unwrap();
            assert!(advantages.iter().all(|it| *it == advantages[0]));
        }
    }
}

#[test]
fn a_short_warm_up_of_several_methods_still_teaches_a_list() {
    let sandbox = world("ambiguous", "");
    let mut questions = lines(&sandbox, "data/toy.train.jsonl");
    questions[4]["metadata"]["answer_groups"] = json!([["red"], ["b14"]]);
    let questions: Vec<_> = questions.iter().map(Value::to_string).collect();
    sandbox.write("data/toy.train.jsonl", questions.join("\n"));
    let taught = |run: &str, settings: &[&str]| {
        train(&sandbox, run, &[settings, &["warm-up.epochs=1", "dev.sets=[]"]].concat()).succeeds();
        lines(&sandbox, &format!("{run}/examples/warm-up.jsonl"))
    };
    let list = taught("alone", &["warm-up.questions=1"]).remove(0);
    let room = 4.0 * number(&metrics(&sandbox, "alone", "lessons")[0]["tokens"]);
    let settings = ["warm-up.methods=search,ambiguous", &format!("warm-up.tokens={room}")];
    assert!(taught("beside", &settings).contains(&list));
    assert!(!taught("single", &["warm-up.questions=3", "warm-up.several=0"]).contains(&list));
}

#[test]
fn the_warm_up_and_grpo_with_every_term_take_a_step_on_the_gpu() {
    let sandbox = world("search", GRPO);
    train(&sandbox, "warm", &["grpo.skip=true", "dev.sets=[]"]).succeeds();
    let settings = [
        "adapter=warm",
        "warm-up.epochs=1",
        "warm-up.questions=2",
        "warm-up.learning_rate=1e-5",
        "dev.sets=[]",
        "grpo.batches=1",
        "grpo.batch=2",
        "grpo.kl=0.01",
        "grpo.entropy=0.01",
        "grpo.ties=true",
    ];
    let all =
        arguments("run", &settings).into_iter().map(|it| if it == "cpu" { "gpu" } else { it });
    assert!(sandbox.run(&all.collect::<Vec<_>>()).succeeds().stderr.contains("burn-wgpu"));
    let steps = metrics(&sandbox, "run", "step");
    assert!(steps.len() == 2 && steps.iter().all(|step| number(&step["gradient_norm"]) > 0.0));
    assert!(number(&steps[1]["sampler_gap"]) < 0.02);
}
