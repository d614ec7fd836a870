use hopscotch_agent::{Method, Pack, Task, draw_plan};

use crate::script::*;

#[test]
fn a_faulty_pack_is_refused_with_its_file_and_key() {
    let example = |keys: &str| format!("max_tokens = 2048\nexamples = [{{ {keys} }}]");
    for (old, new, complaint) in [
        ("version = 1", "version = 2\nnovelty = 1", "version 2"),
        ("version = 1", "", "version"),
        ("count = 10", "cuont = 10", "unknown field `cuont`"),
        ("max_turns = 5", "max_turns = 0", "search.max_turns"),
        ("after_plan = \"Go on.\"", "", "feedback.after_plan is missing"),
        ("{trajectory}", "", "feedback.critic.call.user lacks {trajectory}"),
        ("count = 10", "count = 0", "decompose.passages.count"),
        (
            "{question}\"\"\"",
            "{claim}\"\"\"",
            "decompose.plan.user has an unknown placeholder {claim}",
        ),
        ("count = 10", "count = 10\ncandidates = 9", "decompose.passages.candidates"),
        ("{passages}", "", "decompose.hop.user lacks {passages}"),
        ("max_tokens = 512", "max_tokens = 0", "decompose.hop.max_tokens"),
        (
            "repetition_penalty = 1.05",
            "repetition_penalty = nan",
            "decompose.plan.repetition_penalty",
        ),
        (
            "extract = \"tags\"",
            "extract = \"tags\"\nstop = [\"</answer>\"]",
            "decompose.answer.stop",
        ),
        (
            "max_tokens = 2048",
            &example("question = 'q'"),
            "example 1 of decompose.plan lacks \"reply\"",
        ),
        (
            "max_tokens = 2048",
            &example("question = 'q', reply = 'r', hint = 'h'"),
            "unknown key \"hint\"",
        ),
    ] {
        let message = Pack::parse("mine.toml", &paper_with(old, new)).unwrap_err().to_string();
        assert!(message.contains("mine.toml") && message.contains(complaint), "{message}");
    }
}

#[test]
fn a_pack_saved_on_windows_is_the_same_pack_and_an_edited_one_is_not() {
    let id = |toml: &str| Pack::parse("mine.toml", toml).unwrap().id();
    let paper = Pack::built_in("paper").unwrap().id();
    assert_eq!(id(&format!("\u{feff}{}", paper_with("", "").replace('\n', "\r\n"))), paper);
    assert_ne!(id(&paper_with("count = 10", "count = 9")), paper);
}

#[test]
fn a_method_that_the_pack_lacks_is_refused() {
    let refusal = try_play(Method::Rag, &pack("dr-zero"), QUESTION, &[]).unwrap_err();
    assert!(refusal.to_string().contains("no [rag] section"));
}

#[test]
fn json_in_a_template_is_literal() {
    let played = play_paper("Question: {question}", r#"{"q": {"text": "{question}"}} {}"#, &[]);
    assert!(played.message(0).ends_with(&format!(r#"{{"q": {{"text": "{QUESTION}"}}}} {{}}"#)));
}

#[test]
fn the_whole_packs_have_the_papers_methods_and_their_baselines() {
    use Method::{Ambiguous, ClosedBook, Decompose, Feedback, Program, Rag, Verify};
    for name in Pack::built_in_names() {
        let has = |&method: &Method| pack(name).check_method(method).is_ok();
        let rest = [Decompose, Rag, ClosedBook, Verify, Program, Ambiguous, Feedback];
        assert_eq!(rest.iter().all(has), ["default", "grounded", "brief", "paper"].contains(&name));
        assert!(has(&Method::Search) && has(&Method::Propose));
    }
}

#[test]
fn every_method_has_one_name_and_default_prompts_and_plans_if_it_says_so() {
    let pack = Pack::default();
    for &method in Method::ALL {
        let info = method.info();
        assert_eq!(serde_json::json!(method), info.name);
        assert!(!info.label.is_empty() && !info.description.is_empty(), "{method}");
        pack.check_method(method).unwrap();
        let plan = block_on(draw_plan(Task::new(method, QUESTION), Script::new(&[]).agent(&pack)));
        assert_eq!(plan.is_ok(), info.plans, "{method}");
    }
}

#[test]
fn a_pack_that_extends_another_changes_only_its_own_keys_and_keeps_a_whole_copy() {
    let own = "version = 1\nname = 'mine'\nextends = 'grounded'\n\
               rag.decline.below = 0.9\nverify.pool.total = 15";
    let mine = Pack::parse("mine.toml", own).unwrap();
    let mut expected: toml::Table = pack("grounded").toml().parse().unwrap();
    expected["name"] = "mine".into();
    expected["verify"]["pool"] = toml::Value::Table("total = 15".parse().unwrap());
    expected["rag"]["decline"]["below"] = 0.9.into();
    assert_eq!(mine.toml().parse::<toml::Table>().unwrap(), expected);
    assert_eq!(Pack::parse("copy", mine.toml()).unwrap().id(), mine.id());

    for (old, new, complaint) in [
        ("grounded", "mine", "default, grounded"),
        ("below", "blow", "rag.decline"),
        ("name = 'mine'", "", "`name`"),
        ("rag.decline.below = 0.9", "verify.split_below = 75", "split_below must be from 0 to 1"),
    ] {
        let message = Pack::parse("mine.toml", &own.replace(old, new)).unwrap_err().to_string();
        assert!(message.contains("mine.toml") && message.contains(complaint), "{message}");
    }
}
