//! Reading recipes, and `--set`.

use hopscotch_train::Recipe;
use serde_json::json;

fn quickstart(settings: &[&str]) -> hopscotch_train::Result<Recipe> {
    Recipe::parse("quickstart", Recipe::built_in("quickstart").unwrap(), settings)
}

#[test]
fn every_built_in_recipe_reads_back_the_same_once_resolved() {
    for name in Recipe::built_in_names() {
        let recipe = Recipe::parse(name, Recipe::built_in(name).unwrap(), &["data=here"]).unwrap();
        assert_eq!(Recipe::parse(name, &recipe.to_toml().unwrap(), &[""; 0]).unwrap(), recipe);
    }
}

#[test]
fn a_value_needs_no_quotes_or_brackets() {
    let recipe = quickstart(&[
        "data=2024",
        "dev.sets=a, b",
        "lora.alpha=8",
        "sft.tokens=1e6",
        "sft.learning_rate=1e-3",
        "sft.mix.context_qa=0",
        "sft.questions=",
        "self-play.sets={a = 2, b = 0.5}",
    ])
    .unwrap();
    assert_eq!(recipe.data, Some("2024".into()));
    assert_eq!((recipe.dev.sets, recipe.lora.alpha), (vec!["a".into(), "b".into()], 8.0));
    let [first, second] = &recipe.stages[..] else { panic!("a stage was lost") };
    assert_eq!((first.learning.learning_rate, first.draw.questions), (1e-3, None));
    assert_eq!(json!(first)["mix"], json!({"context_qa": 0.0}));
    assert_eq!(second.draw.sets.0["b"], 0.5);
}

#[test]
fn a_mistake_is_named_with_its_key() {
    for (setting, expected) in [
        ("learning_rate=1", "as in sft.batch"),
        ("sft.lr=1", "unknown key `lr`; the keys here are batch"),
        ("sft.lr=", "unknown key `lr`"),
        ("sft.beta=0.1", "unknown key `beta`"),
        ("lora.r=8", "unknown field `r`"),
        ("sft.mix.plans=0", "context_qa"),
        ("sft.batch=many", "`batch`"),
        ("sft.batch=0", "`batch` is 0"),
        ("sft.learning_rate=nan", "`learning_rate` is NaN"),
        ("sft.kind=ppo", "must be sft, acesearcher, warm-up, grpo"),
        ("sft.name=../up", "letters, digits"),
        ("self-play.name=sft", "the name sft is taken"),
        ("self-play.floor=6", "`floor` is 6"),
        ("self-play.mix.plan=-1", "`mix.plan` is -1"),
        ("self-play.mix.hop=0", "`sub_answer`"),
        (r#"self-play.imitate=["hop"]"#, "`sub_answer`"),
        ("self-play.pairing=all", "`extremes` or `forks`"),
        ("sft.sets=[]", "nothing to learn from"),
        ("tuning=half", "`lora` or `full`"),
        ("version=2", "reads version 1"),
        ("seed", "KEY=VALUE"),
        ("sft=1", "one of the stage's keys"),
    ] {
        let error = quickstart(&[setting]).unwrap_err().to_string();
        assert!(error.contains(expected), "{setting}: {error}");
    }
    let error = Recipe::parse("mine.toml", "modle = 'x'\n[[stage]]\nkind = 'sft'", &[""; 0]);
    assert!(error.unwrap_err().to_string().starts_with("mine.toml: unknown key `modle`"));
}

#[test]
fn stages_that_do_not_fit_together_are_refused_with_the_cure() {
    for (name, setting, expected) in [
        ("dr-zero", "write.skip=true", "come from write, which does not run"),
        ("dr-zero", "solver.sets=proposer", "which gives no questions"),
        ("dr-zero", "write.repeat=false", "next to each other"),
        ("dr-zero", "write.learning_rate=1", "unknown key `learning_rate`"),
        ("dr-zero", "proposer.sets=nq", "unknown key `sets`"),
        ("dr-zero", "proposer.hops=0:0", "such as [4, 3, 2, 1]"),
        ("dr-zero", "proposer.method=propose", "answers nothing"),
        ("dr-zero", "tuning=full", "use tuning=lora"),
        ("dr-zero", "frozen=critic", "a recipe with a cafe stage"),
        ("dr-zero", "warm-up.methods=rag", "must name some of search"),
        ("a2search", "lists.several=75", "several"),
        ("grpo", "grpo.rollouts=1", "must be at least 2"),
        ("a2search", "mine.judges=[]", "needs `models` and `judges`"),
        ("grpo", "grpo.method=ambiguous", "use an a2search stage"),
        ("dr-zero", "proposer.eval_every=2", "drop `eval_every`"),
        ("a2search", "mine.method=closed-book", "finds no answers in passages"),
        ("a2search", "mine.judges=self,self", "given twice"),
        ("a2search", "mine.votes=2", "must be at most 1"),
        ("cafe", "agent.skip=true", "--set frozen=agent"),
    ] {
        let error = Recipe::parse(name, Recipe::built_in(name).unwrap(), &[setting]).unwrap_err();
        assert!(error.to_string().contains(expected), "{setting}: {error}");
    }
}

#[test]
fn dev_takes_a_file_and_hops_take_a_ratio() {
    let settings = ["dev=mine.csv", "proposer.hops=1:1"];
    let recipe = Recipe::parse("", Recipe::built_in("dr-zero").unwrap(), &settings).unwrap();
    assert_eq!((recipe.dev.sets, recipe.dev.questions), (vec!["mine.csv".into()], Some(60)));
    assert_eq!(json!(recipe.stages[1])["hops"], json!([1.0, 1.0]));
}

#[test]
fn no_setting_panics() {
    let mut random = fastrand::Rng::with_seed(0);
    let keys = ["sft", "self-play", "stage", "dev", "lora", "sets", "mix", "name", "kind", "", "0"];
    let values = ["", "0", "-1", "[]", "[1]", "{}", "[{}]", "x,y", "'", "1e99", "true", "é"];
    let mut accepted = 0;
    for _ in 0..1000 {
        let key: Vec<_> = (0..random.usize(1..4)).filter_map(|_| random.choice(keys)).collect();
        let setting = format!("{}={}", key.join("."), random.choice(values).unwrap());
        if let Ok(recipe) = quickstart(&[&setting]) {
            assert_eq!(Recipe::parse("", &recipe.to_toml().unwrap(), &[""; 0]).unwrap(), recipe);
            accepted += 1;
        }
    }
    assert!((1..500).contains(&accepted));
}

#[test]
fn the_papers_recipes_have_their_authors_settings() {
    let recipe =
        |name| json!(Recipe::parse(name, Recipe::built_in(name).unwrap(), &["data=here"]).unwrap());
    let [acesearcher, dr_zero] = ["acesearcher-paper", "dr-zero-paper"].map(recipe);
    let [sft, dpo] = [0, 1].map(|stage| &acesearcher["stage"][stage]["warmup"]);
    assert_eq!(json!([acesearcher["max_tokens"], sft, dpo]), json!([2304, 0.1, 0.05]));
    assert_eq!([0, 2].map(|stage| &dr_zero["stage"][stage]["ties"]), [true; 2]);
}
