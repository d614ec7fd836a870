//! Demonstrations of the multi-turn methods.

use hopscotch_agent::{Agent, Method, Task, propose, run};
use hopscotch_data::Question;
use hopscotch_selfplay::proposed_question;
use hopscotch_synth::demonstrate;
use pollster::block_on;
use serde_json::json;

use crate::student::{Pieces, bridge, reciter, student};
use crate::world::{LOOKUP, World, pack, question};

const SOLVERS: [Method; 3] = [Method::Search, Method::Ambiguous, Method::Feedback];

/// Each demonstration's role and whole text, with the `brief` pack.
fn shown(asked: &Question, method: Method, world: &World) -> Vec<(&'static str, String)> {
    let (pack, tokens) = (pack("brief"), Pieces::default());
    let all = block_on(demonstrate(asked, method, student(&pack, world, &tokens))).unwrap();
    all.iter().map(|own| (own.role, tokens.whole(own))).collect()
}

#[test]
fn a_search_asks_each_hop_and_states_what_it_read() {
    let [(role, text)] = &shown(&bridge(""), Method::Search, &World::reaching(0))[..] else {
        panic!()
    };
    assert_eq!(*role, "search");
    assert_eq!(
        text,
        "Search¶Where was the director of Salt Harbour born?¶\
         <think>2 steps.</think><search>Who directed Salt Harbour?</search>\n\
         <information>Salt Harbour (film): Salt Harbour is a drama directed by Tomas Renn.</information>\n\
         <think>Found Tomas Renn.</think><search>Where was Tomas Renn born?</search>\n\
         <information>Tomas Renn: Tomas Renn (born 4 May 1902 in Kessling) was a director.</information>\n\
         <think>Found Kessling.</think><answer>Kessling</answer>"
    );
}

#[test]
fn a_model_that_writes_the_replies_meets_the_same_prompts_in_every_pack() {
    let (world, tokens) = (World::whole(), Pieces::default());
    let asked = &question("Who directed Salt Harbour?", "Tomas Renn", json!({}));
    for name in ["brief", "default", "paper"] {
        let pack = pack(name);
        for method in SOLVERS {
            let all =
                block_on(demonstrate(asked, method, student(&pack, &world, &tokens))).unwrap();
            let mut turns: Vec<_> = all.iter().flat_map(|own| own.turns.clone()).collect();
            // The critic speaks before the agent's last turn.
            let last = all[0].turns.len() - 1;
            turns[last..].rotate_left(1);
            let replies: Vec<_> = turns.iter().map(|(_, reply)| tokens.decode(reply)).collect();
            let model = reciter(&tokens, &replies);
            let agent = Agent::new(&pack, &model, Some(&world));
            let trace = block_on(run(Task::new(method, &asked.question), agent, |_| {})).unwrap();
            let met = trace.generations().map(|own| tokens.decode(&own.prompt_ids));
            let taught: Vec<_> = turns.iter().map(|(prompt, _)| tokens.decode(prompt)).collect();
            assert_eq!(met.collect::<Vec<_>>(), taught, "{name} {method}");
            assert_eq!(trace.answers(), asked.golden_answers, "{name} {method}");
        }
    }
}

#[test]
fn an_answer_that_no_passage_holds_is_not_taught() {
    let asked =
        question("Who directed Salt Harbour?", "Ilse Varrow", json!({"supporting_ids": ["salt"]}));
    for method in SOLVERS.into_iter().chain([Method::Propose]) {
        assert_eq!(shown(&asked, method, &World::whole()), [], "{method}");
    }
}

#[test]
fn an_ambiguous_answer_lists_the_groups_that_were_read() {
    let groups = json!([["Tomas Renn"], ["L. Corvane", "Lia Corvane"], ["Ilse Varrow"]]);
    // Mining adds an answer, and not the passage that it stands in.
    for (supporting, reach) in [(json!(["salt", "ferry"]), 3), (json!(["salt"]), 4)] {
        let gold = json!({"answer_groups": groups, "supporting_ids": supporting});
        let mut asked = question("Who directed it?", "Tomas Renn", gold);
        asked.golden_answers = asked.answer_groups.concat();
        let (_, text) = &shown(&asked, Method::Ambiguous, &World::reaching(reach))[0];
        assert!(
            text.ends_with(r#"<answer>{"answers": ["Tomas Renn", "Lia Corvane"]}</answer>"#),
            "{text}"
        );
    }
}

#[test]
fn a_third_of_feedback_demonstrations_ask_and_show_the_critic_too() {
    let all = ["a", "b", "c"].map(|end| shown(&bridge(end), Method::Feedback, &World::whole()));
    assert!(all.iter().all(|own| {
        own[0].1.contains("<plan>Who directed Salt Harbour? Where was #1 born?</plan>")
    }));
    let asking: Vec<_> = all.iter().filter(|own| own[0].1.contains("<request_feedback>")).collect();
    let [own] = asking[..] else { panic!("{asking:?}") };
    let advice =
        "<feedback>You have found Tomas Renn. Search next: Where was Tomas Renn born?</feedback>";
    assert!(own[0].1.contains(advice) && own[1].1.ends_with(advice));
    assert_eq!(own[1].0, "critic");
}

#[test]
fn a_proposer_is_told_the_hops_and_searches_once_fewer() {
    let (_, text) = &shown(&bridge(""), Method::Propose, &World::whole())[0];
    assert!(text.starts_with("Ask¶Salt Harbour (film): ") && text.contains("Hops: 2¶"));
    assert_eq!(text.matches("<search>").count(), 1);
    assert!(text.ends_with(
        "<question>Where was the director of Salt Harbour born?</question><answer>Kessling</answer>"
    ));
    assert_eq!(shown(&bridge(" in Kessling"), Method::Propose, &World::whole()), []);
}

#[test]
fn each_example_of_decompose_is_a_demonstration_that_ends_its_turn() {
    let all = shown(&bridge(""), Method::Decompose, &World::whole());
    assert!(
        all.len() >= 3
            && all.iter().all(|(role, text)| *role == "decompose" && text.ends_with('¶'))
    );
}

#[test]
fn a_proposal_keeps_the_steps_that_its_searches_bear_out() {
    let (world, pack, tokens) = (World::whole(), pack("brief"), Pieces::default());
    let proposed = |ending: &str| {
        let replies = ["</think><search>Tomas Renn</search>", ending];
        let model = reciter(&tokens, &replies);
        let (agent, source) =
            (Agent::new(&pack, &model, Some(&world)), LOOKUP.passage("salt").unwrap());
        proposed_question(&block_on(propose(&source, 2, agent, |_| {})).unwrap())
    };
    let ending = |answer| {
        format!(
            "</think><question>Where was its director born?</question><answer>{answer}</answer>"
        )
    };
    let asked = proposed(&ending("Kessling")).unwrap();
    assert_eq!(asked.supporting_ids, ["salt", "renn"]);
    let answers: Vec<_> = asked.gold().steps.into_iter().filter_map(|step| step.answer).collect();
    assert_eq!(answers, ["Tomas Renn", "Kessling"]);
    assert_eq!(shown(&asked, Method::Search, &world).len(), 1);

    assert!(proposed(&ending("Port Ansel")).unwrap().supporting_ids.is_empty());
    assert_eq!(proposed("</think><answer>Kessling</answer>"), None);
}
