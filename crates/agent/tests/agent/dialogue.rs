//! The multi-turn methods, with the papers' settings.

use hopscotch_agent::*;
use serde_json::json;

use crate::script::*;

pub fn call(key: &str, queries: &[&str]) -> String {
    let call = json!({"name": "search", "arguments": {key: queries}});
    format!("<think>t</think><tool_call>{call}</tool_call>")
}

fn play(method: Method, name: &str, replies: &[&str]) -> Played {
    try_play(method, &pack(name), "Who directed Jaws", replies).unwrap()
}

#[test]
fn search_r1_splices_results_into_one_reply() {
    let first = "<think>t</think>\n<search> q </search>";
    let played =
        play(Method::Search, "paper", &[&format!("{first} and on"), "<answer> q </answer>"]);
    assert!(played.message(0).ends_with("Question: Who directed Jaws?"));
    assert_eq!(played.calls[1].prompt.turns, played.calls[0].prompt.turns);
    let docs = [1, 2, 3].map(|n| format!("Doc {n}(Title: \"Title\") q/{n}")).join("\n");
    let reply = &played.calls[1].prompt.reply_start;
    assert_eq!(text(reply), format!("{first}\n\n<information>{docs}</information>\n\n"));
    assert_eq!(reply[0], Segment::Ids(played.trace.generations().next().unwrap().ids.clone()));
    assert_eq!(played.kinds(), "turn query passages turn answer");
    assert_eq!((played.trace.answer(), played.trace.findings()[0].found), ("q", Some(true)));
}

#[test]
fn search_r1_spends_a_turn_on_a_notice_and_does_not_run_the_fifth_search() {
    let search = "<search>q</search>";
    let played = play(Method::Search, "paper", &["Hm.", search, search, search, search, search]);
    assert!(text(&played.calls[1].prompt.reply_start).starts_with("Hm.\nThat was not an action"));
    assert_eq!((played.calls.len(), played.queries().len(), played.trace.answer()), (5, 3, ""));
    assert_eq!(played.malformed(), [CallKind::Turn(1)]);
}

#[test]
fn dr_zero_gets_results_as_json_in_a_users_turn() {
    let asked = call("query_list", &["a \"b\"", "c"]);
    let played =
        play(Method::Search, "dr-zero", &[&asked, "<answer>x</answer> <answer>y</answer>"]);
    let docs =
        |query| [1, 2, 3].map(|n| format!("Doc {n} (Title: Title)\n{query}/{n}")).join("\n\n");
    let result = json!(format!("{}\n---\n{}", docs("a \"b\""), docs("c")));
    assert_eq!(
        played.message(1),
        format!("<tool_response>\n{{\"result\": {result}}}\n</tool_response>")
    );
    let turns = &played.calls[1].prompt.turns;
    assert_eq!((turns[2].role, text(&turns[2].segments)), (Role::Assistant, asked));
    assert!(matches!(turns[2].segments[..], [Segment::Ids(_)]));
    assert_eq!((played.queries().len(), played.trace.answer()), (2, "y"));
}

#[test]
fn dr_zero_runs_every_call_of_a_turn_that_can_be_read() {
    let [first, second] = [call("query_list", &["a", "b"]), call("query_list", &["c"])];
    let alone = |turn: &str| play(Method::Search, "dr-zero", &[turn, "<answer>x</answer>"]);
    let responses = format!("{}\n{}", alone(&first).message(1), alone(&second).message(1));
    for (turn, faults) in [
        (format!("{first}\n{second}"), 0),
        (format!("<tool_call>{{</tool_call>{first}{second}"), 1),
    ] {
        let played = alone(&turn);
        assert_eq!((played.queries().len(), played.malformed().len()), (3, faults));
        assert_eq!((played.message(1), played.trace.answer()), (responses.clone(), "x"));
    }
}

#[test]
fn dr_zero_ends_on_a_call_that_cannot_be_read() {
    let wrong_function = call("query_list", &["q"]).replace("search", "browse");
    for reply in
        ["<tool_call>{search}</tool_call>", &call("query_list", &[" "]), &wrong_function, "Hm."]
    {
        let played = play(Method::Search, "dr-zero", &[reply, "<answer>x</answer>"]);
        assert_eq!(played.kinds(), "malformed turn answer", "{reply}");
    }
}

#[test]
fn one_rollout_gives_several_answers_each_with_its_evidence() {
    let answer = r#"<answer>{"answers": ["Rome/2", "the rome/2", 1975, ""]}</answer>"#;
    let played = play(Method::Ambiguous, "paper", &[&call("query_list", &["Rome"]), answer]);
    assert_eq!(played.trace.steps()[0].passages.len(), 5);
    assert_eq!(
        json!(played.trace.findings()),
        json!([
            {"text": "Rome/2", "found": true, "evidence": ["2"]},
            {"text": "1975", "found": false, "evidence": []},
        ])
    );
    for (block, answers) in [
        ("Rome", vec!["Rome"]),
        ("[1975]", vec!["1975"]),
        ("{\"answers\": []}", vec![]),
        ("[\"Ro", vec![]),
    ] {
        let played = play(Method::Ambiguous, "paper", &[&format!("<answer>{block}</answer>")]);
        assert_eq!(played.trace.answers(), answers);
        assert_eq!(played.malformed(), [CallKind::Turn(1)]);
    }
}

const PLAN: &str = "<think>t</think><plan>p</plan>";
const REQUEST: &str = "<think>t</think><request_feedback></request_feedback>";
const ADVICE: &str = "<feedback> Try Ohio. </feedback>";

#[test]
fn the_same_model_answers_as_critic_and_the_agent_goes_on() {
    let replies = [PLAN, &call("query", &["q"]), REQUEST, ADVICE, "<answer>Ohio</answer>"];
    let played = play(Method::Feedback, "paper", &replies);
    assert_eq!(played.kinds(), "turn turn query passages turn feedback turn answer");
    let review = played.message(3);
    assert!(review.contains(&format!("<query> Who directed Jaws </query>\n<trajectory> {PLAN}")));
    assert!(review.contains("q/3") && review.ends_with(&format!("{REQUEST} </trajectory>")));
    assert_eq!(played.message(4), "<feedback>Try Ohio.</feedback>");
    assert!(render(&played.calls[4].prompt).starts_with(&render(&played.calls[2].prompt)));
    assert_eq!((played.trace.answer(), &played.trace.origin.critic), ("Ohio", &None));
}

#[test]
fn another_model_can_be_the_critic() {
    let (policy, pack) = (Script::new(&[PLAN, REQUEST]), pack("paper"));
    let critic = Script { name: "critic", ..Script::new(&[ADVICE]) };
    let agent = Agent { critic: Some(&critic), ..policy.agent(&pack) };
    let trace = block_on(run(Task::new(Method::Feedback, QUESTION), agent, |_| {})).unwrap();
    assert_eq!((trace.origin.critic.as_deref(), critic.calls.borrow().len()), (Some("critic"), 1));
    assert!(render(&policy.calls.borrow()[2].prompt).contains("Try Ohio."));
}

#[test]
fn cafe_stops_at_a_step_with_two_actions_and_after_thirty_calls() {
    let played = play(Method::Feedback, "paper", &["<plan>p</plan><answer>x</answer>"]);
    assert_eq!((played.kinds().as_str(), played.trace.answer()), ("malformed turn answer", ""));
    let search = call("query", &["q"]);
    assert_eq!(play(Method::Feedback, "paper", &[search.as_str(); 40]).queries().len(), 30);
}

fn proposal(name: &str, hops: u32, script: &Script) -> Result<Trace> {
    let (pack, source) = (pack(name), Passage::new("7", "Jaws", "By Spielberg."));
    block_on(propose(&source, hops, script.agent(&pack), |_| {}))
}

#[test]
fn the_proposer_turns_a_passage_into_a_question() {
    let last =
        "<think>t</think><question>x</question><question> Where? </question><answer>Ohio</answer>";
    let replies = [&call("query_list", &["Ohio"]), last];
    let script = Script::new(&replies);
    let trace = proposal("paper", 2, &script).unwrap();
    assert_eq!(
        (trace.method, trace.question.as_str(), trace.answer()),
        (Method::Propose, "Where?", "Ohio")
    );
    let opening = render(&script.calls.borrow()[0].prompt);
    assert!(opening.contains("takes 2 hops") && opening.contains("(Title: Jaws)\nBy Spielberg."));

    let trace = proposal("paper", 1, &Script::new(&["<answer>Spielberg</answer>"])).unwrap();
    assert_eq!(
        (trace.question.as_str(), &trace.findings()[0].evidence[..]),
        ("", &["7".to_owned()][..])
    );
    assert!(matches!(proposal("paper", 0, &script), Err(Error::Hops { .. })));
}

#[test]
fn an_untrained_proposer_is_steered_to_one_search_fewer_than_its_hops() {
    let search = format!(" x{}", call("query_list", &["q"]));
    let replies = [&search, &search, " x</think><question>Q</question><answer>A</answer>"];
    let script = Script::new(&replies);
    assert_eq!(proposal("default", 3, &script).unwrap().question, "Q");
    let starts: Vec<_> =
        script.calls.take().iter().map(|call| text(&call.prompt.reply_start)).collect();
    assert!(starts[0] == starts[1] && starts[1] != starts[2], "{starts:?}");
}
