//! Mending failed `feedback` rollouts.

use hopscotch_agent::{Agent, Call, Method, Policy, Segment, Task, run};
use hopscotch_synth::{Teacher, repair};
use pollster::block_on;

use crate::model::Model;
use crate::student::{Pieces, bridge, reciter, student};
use crate::world::{World, pack};

const PLAN: &str = "Hm.</think><plan>Look.</plan>";
const FIRST_HOP: &str = "Hm.</think><search>Salt Harbour</search>";
const ASTRAY: &str = "Hm.</think><search>Ostrel</search>";
const WRONG: &str = "Hm.</think><answer>Ostrel</answer>";
const REQUEST: &str = "</think><request_feedback></request_feedback>";

/// The turns that were kept, and the replies to learn, the critic's last.
fn mended(rollout: &[&str], teacher: Teacher) -> Option<(usize, Vec<String>)> {
    let (world, pack, tokens, asked) =
        (World::whole(), pack("brief"), Pieces::default(), bridge(""));
    let model = reciter(&tokens, rollout);
    let (task, agent) =
        (Task::new(Method::Feedback, &asked.question), Agent::new(&pack, &model, Some(&world)));
    let failed = block_on(run(task, agent, |_| {})).unwrap();
    let all = block_on(repair(&failed, &asked, teacher, student(&pack, &world, &tokens))).unwrap();
    tokens.whole(all.first()?);
    // The request is written where the rollout had its next turn, from the very same ids.
    let kept = failed.generations().position(|own| own.prompt_ids == all[0].turns[0].0).unwrap();
    assert_eq!(all.iter().map(|own| own.role).collect::<Vec<_>>(), ["feedback", "critic"]);
    let replies = all.iter().flat_map(|own| &own.turns).map(|(_, reply)| tokens.decode(reply));
    Some((kept, replies.collect()))
}

#[test]
fn a_rollout_is_kept_through_its_first_fruitless_search() {
    let (kept, replies) = mended(&[PLAN, FIRST_HOP, ASTRAY, ASTRAY, WRONG], Teacher::Gold).unwrap();
    assert_eq!(kept, 3);
    assert_eq!(
        replies,
        [
            &format!("Found Tomas Renn.{REQUEST}"),
            "Found Tomas Renn.</think><search>Where was Tomas Renn born?</search>",
            "Found Kessling.</think><answer>Kessling</answer>",
            "You have found Tomas Renn. Search next: Where was Tomas Renn born?</feedback>",
        ]
    );
}

#[test]
fn the_request_takes_the_place_of_a_wrong_answer_or_a_malformed_turn() {
    for last in [WRONG, "Hm, hm.¶"] {
        let (kept, replies) = mended(&[PLAN, FIRST_HOP, last], Teacher::Gold).unwrap();
        assert!(kept == 2 && replies[0].ends_with(REQUEST));
    }
}

#[test]
fn feedback_does_not_name_an_answer_that_was_read_and_missed() {
    let second_hop = "Hm.</think><search>Tomas Renn</search>";
    let (_, replies) = mended(&[PLAN, FIRST_HOP, second_hop, WRONG], Teacher::Gold).unwrap();
    let naming: Vec<_> = replies.iter().map(|reply| reply.contains("Kessling")).collect();
    assert_eq!(naming, [false, true, false]);
}

#[test]
fn a_right_rollout_or_one_with_nothing_to_keep_is_left_alone() {
    assert_eq!(mended(&[PLAN, "Hm.</think><answer>Kessling</answer>"], Teacher::Gold), None);
    assert_eq!(mended(&[WRONG], Teacher::Gold), None);
}

#[test]
fn a_model_teachers_in_text_and_only_a_fair_and_right_ending_is_kept() {
    let (search, others) = ("<think>Renn.</think>\n<search>Tomas Renn</search>", Pieces::default());
    for (advice, answer, is_kept) in [
        ("Look up Tomas Renn.", "Kessling", true),
        ("Look up Tomas Renn.", "Ostrel", false),
        ("It is Kessling.", "Kessling", false),
    ] {
        let ending = format!("<answer>{answer}</answer>");
        let replies = ["Turn 3.", advice, search, &ending];
        let model = reciter(&others, &replies);
        let teacher = Model(async |call: Call| {
            let mut sent = call.prompt.turns.iter().flat_map(|turn| &turn.segments);
            assert!(!sent.any(|segment| matches!(segment, Segment::Ids(_))));
            model.reply(call, &mut |_| {}).await.unwrap()
        });
        let made = mended(&[PLAN, FIRST_HOP, ASTRAY, ASTRAY, WRONG], Teacher::Model(&teacher));
        assert_eq!(made.is_some(), is_kept, "{advice} {answer}");
        if let Some((kept, replies)) = made {
            assert_eq!((kept, &*replies[1]), (3, "Renn.</think><search>Tomas Renn</search>"));
        }
    }
}
