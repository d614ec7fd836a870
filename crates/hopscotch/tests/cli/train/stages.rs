//! What a run does, and what it leaves.

use std::collections::HashSet;

use serde_json::{Value, json};

use super::{arguments, lines, metrics, number, toy_world, train};
use crate::harness::read_json;

const SFT_ONLY: [&str; 3] = ["play.rounds=0", "dev.sets=[]", "sft.epochs=1"];

#[test]
fn sft_and_self_play_leave_a_checkpoint_that_scores_as_the_run_said() {
    let sandbox = toy_world();
    for (tuning, flag) in [("lora", "--adapter"), ("full", "--model")] {
        let setting = format!("tuning={tuning}");
        let all = arguments(tuning, &[&setting, "quant=q8_0", "dev.before=true"]);
        let last = sandbox.run(&[&all[..], &["--json"]].concat()).json();
        let scores = metrics(&sandbox, tuning, "eval");
        assert_eq!((&scores[0]["stage"], number(&scores[0]["em"])), (&json!("start"), 0.0));
        assert_eq!((&last["em"], &last["n"]), (&scores.last().unwrap()["em"], &json!(6)));
        assert!(last["difference"]["since"] == "sft" && last["difference"]["low"].is_number());
        assert_eq!(last["by_set"]["toy"]["by_type"]["hue"]["em"], last["em"]);

        let best = scores.iter().map(|score| number(&score["em"])).fold(0.0, f64::max);
        let eval =
            ["eval", "data/toy.dev.jsonl", "--index", "toy.index", "--device", "cpu", "--json"];
        let scored = sandbox.run(&[&eval[..], &[flag, tuning]].concat()).json();
        assert!(best >= 0.5 && (number(&scored["em"]) - best).abs() < 1e-9, "{best}: {scored}");
        assert!(metrics(&sandbox, tuning, "gap").iter().all(|gap| number(&gap["mean"]) < 0.05));
    }
}

#[test]
fn dpo_starts_at_its_reference_and_logs_both_replies() {
    let sandbox = toy_world();
    let printed = train(&sandbox, "my run", &["play.epochs=3"]).succeeds().stdout;
    assert!(printed.contains("hopscotch export 'my run' --format site --out 'my run/site'"));
    let groups = lines(&sandbox, "my run/groups/play-1.jsonl");
    assert_eq!(groups.len(), 6);
    let solution = &groups[0]["plans"][0]["solutions"][3];
    assert!(solution["reward"].is_number() && solution["trace"]["events"].is_array());

    for round in ["play-1", "play-2"] {
        let mut steps = metrics(&sandbox, "my run", "step");
        steps.retain(|step| step["stage"] == round);
        assert!(number(&steps[0]["margin"]).abs() < 1e-3, "{}", steps[0]);
        assert!(number(&steps.last().unwrap()["margin"]) > 0.01);
        let apart = ["chosen_logprob", "rejected_logprob"].map(|key| number(&steps[0][key]));
        assert!(apart[0] != apart[1] && apart.iter().all(|&logprob| logprob < 0.0));
    }
}

#[test]
fn forks_give_a_prompt_one_pair() {
    let sandbox = toy_world();
    train(&sandbox, "run", &["play.rounds=1", "play.solutions=16", "play.pairing=forks"])
        .succeeds();
    let pairs = lines(&sandbox, "run/examples/play-1.jsonl");
    let prompts: HashSet<_> = pairs.iter().map(|pair| pair["prompt"].to_string()).collect();
    assert!(!pairs.is_empty() && prompts.len() == pairs.len(), "{pairs:?}");
}

#[test]
fn pairs_are_taken_as_often_as_their_kind_is_weighted() {
    let sandbox = toy_world();
    let taken = |run: &str, weight: usize| {
        let mix =
            ["plan", "sub_answer", "final_answer"].map(|it| format!("play.mix.{it}={weight}"));
        let ran = train(&sandbox, run, &["play.rounds=1", &mix[0], &mix[1], &mix[2]]).succeeds();
        (metrics(&sandbox, run, "rollouts").remove(0), ran.stderr)
    };
    let ((none, said), (twice, _)) = (taken("none", 0), taken("twice", 2));
    assert!(said.contains("`mix` left out"), "{said}");
    assert_eq!(none["pairs"], 0);
    let examples = lines(&sandbox, "twice/examples/play-1.jsonl");
    assert_eq!(examples.len() as f64, 2.0 * number(&none["left_out"]));
    assert_eq!(twice["pairs"], examples.len());
}

#[test]
fn each_group_with_a_right_solution_has_its_plan_imitated_beside_the_pairs() {
    let sandbox = toy_world();
    train(&sandbox, "run", &["play.rounds=1", r#"play.imitate=["plan"]"#]).succeeds();
    let groups = lines(&sandbox, "run/groups/play-1.jsonl");
    let plans = |group: &Value| group["plans"].as_array().unwrap().clone();
    let won = groups.iter().filter(|it| plans(it).iter().any(|plan| plan["reward"] != 0.0));
    let examples = lines(&sandbox, "run/examples/play-1.jsonl");
    let count = |loss: &str| examples.iter().filter(|it| it["loss"] == loss).count();
    assert_eq!(count("sft"), won.count());
    assert!(count("sft") > 0 && count("dpo") > 0);
    assert_eq!(metrics(&sandbox, "run", "rollouts")[0]["imitated"], count("sft"));
}

#[test]
fn a_floor_that_no_plan_reaches_is_named_as_the_cause() {
    let sandbox = toy_world();
    let settings = ["play.rounds=1", "play.temperature=10", "play.floor=-1"];
    let run = train(&sandbox, "run", &settings).succeeds();
    assert!(run.stderr.contains("Lower `floor`"), "{}", run.stderr);
    let rollouts = &metrics(&sandbox, "run", "rollouts")[0];
    assert_eq!(rollouts["stray_groups"], rollouts["groups"]);
}

#[test]
fn the_mixture_follows_its_weights_and_its_budget_and_takes_chats() {
    let sandbox = toy_world();
    let chat = json!({"messages": [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "Ho"}]});
    let mut unwanted = chat.clone();
    unwanted["messages"][1]["weight"] = 0.into();
    sandbox.write("chats.jsonl", format!("\u{feff}{chat}\r\n{chat}\r\n{unwanted}\r\n"));
    let mixture = |run: &str, settings: &[&str]| {
        train(&sandbox, run, &[&SFT_ONLY, settings].concat()).succeeds();
        metrics(&sandbox, run, "lessons").remove(0)
    };
    assert_eq!(mixture("a", &[])["examples"], json!({"context_qa": 12, "decomposition": 12}));
    let weighted = ["sft.mix.context_qa=0", "sft.mix.decomposition=0.5", "sft.mix.chat=2"];
    let weighted = mixture("b", &[&weighted[..], &["sft.chats=chats.jsonl"]].concat());
    assert_eq!(weighted["examples"], json!({"decomposition": 6, "chat": 4}));
    assert_eq!(mixture("d", &["sft.types.hue=0.25"])["examples"]["context_qa"], 3);
    assert!((400.0..=500.0).contains(&number(&mixture("c", &["sft.tokens=500"])["tokens"])));
}

#[test]
fn drills_need_no_labels_and_typing_adds_plans() {
    let sandbox = toy_world();
    let drills = ["sft.sets=[]", "sft.drills.plans=9", "sft.drills.comparisons=5"];
    let settings = [&SFT_ONLY[..], &drills].concat();
    let named = "\"Salt Harbour\"\nA film.|\"Kessling\"\nA town.".split('|').enumerate();
    let named = named.map(|(id, text)| json!({"id": id.to_string(), "contents": text}).to_string());
    sandbox.write("named.jsonl", named.collect::<Vec<_>>().join("\n"));
    sandbox
        .run(&["index", "named.jsonl", "--retriever", "bm25", "--out", "named.index"])
        .succeeds();
    let examples = |run: &str, typed: &str| {
        train(&sandbox, run, &[&settings[..], &["index=named.index", typed]].concat()).succeeds();
        metrics(&sandbox, run, "lessons").remove(0)["examples"].take()
    };
    let (plain, typed) = (examples("plain", "sft.typed=0"), examples("typed", "sft.typed=1"));
    assert_eq!(plain["chain_of_thought"], 5);
    assert!(number(&typed["decomposition"]) > number(&plain["decomposition"]) + 5.0);
    assert_eq!(read_json(sandbox.path("plain/run.json"))["labelled"], json!([]));
    train(&sandbox, "nameless", &[&settings[..], &["index=toy.index"]].concat())
        .fails_with(&["titles"]);
}

#[test]
fn a_run_starts_from_another_runs_adapter() {
    let sandbox = toy_world();
    let brief = sandbox.run(&["prompts", "brief"]).succeeds().stdout;
    sandbox.write("mine.toml", brief.replace("\"Read\"", "\"Look\""));
    train(&sandbox, "first", &["play.rounds=0", "dev.sets=[]", "prompts=mine.toml"]).succeeds();
    train(&sandbox, "second", &[&SFT_ONLY[..], &["adapter=first"]].concat()).succeeds();
    let [fresh, carried] =
        ["first", "second"].map(|run| number(&metrics(&sandbox, run, "step")[0]["loss"]));
    assert!(carried < fresh / 4.0, "{carried} against {fresh}");
    assert!(sandbox.read("first/prompts.toml") == sandbox.read("second/prompts.toml"));

    let carry_on =
        ["play.first_round=2", "play.rounds=1", "sft.epochs=1", "adapter=first/rounds/sft.adapter"];
    train(&sandbox, "third", &carry_on).succeeds();
    assert_eq!(sandbox.list("third/rounds"), ["play-2.adapter", "sft.adapter"]);
}

#[test]
fn the_gpu_takes_the_same_steps_as_the_cpu() {
    let sandbox = toy_world();
    let settings = [&SFT_ONLY[..], &["sft.questions=4"]].concat();
    train(&sandbox, "on-cpu", &settings).succeeds();
    let all =
        arguments("on-gpu", &settings).into_iter().map(|it| if it == "cpu" { "gpu" } else { it });
    assert!(sandbox.run(&all.collect::<Vec<_>>()).succeeds().stderr.contains("burn-wgpu"));
    let [cpu, gpu] =
        ["on-cpu", "on-gpu"].map(|run| number(&metrics(&sandbox, run, "step")[1]["loss"]));
    assert!((cpu - gpu).abs() < 1e-3 * cpu, "{cpu} against {gpu}");
}

#[test]
fn memory_levels_off_over_300_steps_of_varying_length() {
    let sandbox = toy_world();
    let mut random = fastrand::Rng::with_seed(0);
    let chat = |_| {
        let turn =
            |(role, most)| json!({"role": role, "content": "é".repeat(random.usize(1..most))});
        json!({"messages": ([("user", 100), ("assistant", 30)].map(turn))}).to_string()
    };
    sandbox.write("chats.jsonl", (0..300).map(chat).collect::<Vec<_>>().join("\n"));
    let settings = ["sft.sets=[]", "sft.chats=chats.jsonl", "sft.batch=1", "save_seconds=60"];
    train(&sandbox, "run", &[&SFT_ONLY[..], &settings].concat()).succeeds();
    let steps = metrics(&sandbox, "run", "step");
    let most = |from: usize| {
        steps[from..from + 100].iter().map(|step| number(&step["memory_bytes"])).fold(0.0, f64::max)
    };
    assert!(most(200) < 1.1 * most(0), "{} against {}", most(200), most(0));
}

#[test]
fn a_sheet_of_questions_and_answers_teaches_a_plan_where_search_finds_the_answer() {
    let sandbox = toy_world();
    sandbox
        .write("quiz.csv", "Question,Answer\nHue of b10?,red\nHue of b11?,tan\nHue of b12?,teal\n");
    let said =
        train(&sandbox, "run", &[&SFT_ONLY[..], &["sft.sets=quiz.csv"]].concat()).succeeds().stderr;
    assert!(said.contains("(2 context_qa, 2 decomposition). 1 questions gave none"), "{said}");
}

#[test]
fn questions_with_no_answer_are_passed_over() {
    let sandbox = toy_world();
    let settings = ["sft.sets=learn.csv", "sft.epochs=1", "play.rounds=0", "dev=quiz.csv"];
    let made = |run: &str, [learnt, asked]: [&str; 2]| {
        sandbox.write("learn.csv", format!("Question,Answer\nHue of b10?,red\n{learnt}"));
        sandbox.write("quiz.csv", format!("Question,Answer\nHue of b11?,tan\n{asked}"));
        train(&sandbox, run, &settings).succeeds();
        ["examples", "dev"].map(|folder| sandbox.all_text(&format!("{run}/{folder}")))
    };
    let plain = made("plain", ["", ""]);
    assert!(plain.iter().all(|text| !text.is_empty()));
    assert_eq!(made("gaps", ["Hue of b98?,", "Hue of b99?,"]), plain);
}
