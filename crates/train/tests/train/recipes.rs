//! Reading recipes, and `--set`.

use hopscotch_train::Recipe;
use hopscotch_train::recipe::Work;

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
    assert!(matches!(&first.work, Work::Sft(sft) if sft.mix.values().eq(&[0.0])));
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
        ("sft.kind=ppo", "sft or acesearcher"),
        ("sft.name=../up", "letters, digits"),
        ("self-play.name=sft", "the name sft is taken"),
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
