use hopscotch_agent::{CallKind, Event, Finish, Generation, Progress};
use serde_json::json;

use super::*;
use crate::graph::{Card, rows};

/// An event a line: `plan A|B`, `query A`, `said A`, `guessed A`, `setback`, `answer A` or `declined A`.
fn events(script: &str) -> Vec<Event> {
    let event = |line: &str| {
        let (kind, text) = line.trim().split_once(' ').unwrap_or((line.trim(), "Nothing."));
        let mut event = match kind {
            "plan" => json!({ "type": "plan", "steps": Vec::from_iter(text.split('|')) }),
            "query" => json!({ "type": "query" }),
            "said" | "guessed" => json!({ "type": "sub_answer", "declined": kind == "guessed" }),
            "setback" => json!({ "type": "notice", "kind": "evidence" }),
            _ => json!({ "type": "answer", "declined": kind == "declined" }),
        };
        (event["hop"], event["text"]) = (1.into(), text.into());
        event["generation"] = json!(Generation::new(text, Finish::End));
        serde_json::from_value(event).unwrap()
    };
    script.lines().map(event).collect()
}

fn played(script: &str) -> Episode {
    Episode::of(&events(script), usize::MAX)
}

fn shown(episode: &Episode) -> Vec<Option<&str>> {
    episode.hops.iter().map(Hop::answer).collect()
}

#[test]
fn text_and_results_land_in_the_hop_under_way() {
    let mut episode = played("query Where?\nsaid Oslo\nquery When?");
    for text in ["19", "05"] {
        episode.apply(Progress::Text { stage: CallKind::Hop(2), text: text.into() });
    }
    assert_eq!(shown(&episode), [Some("Oslo"), None]);
    assert_eq!(episode.hops[1].answer.draft, "1905");
    assert_eq!((episode.plan, episode.answer), (None, None));
}

#[test]
fn a_hop_that_is_asked_again_keeps_its_step_and_its_second_answer_is_carried_on() {
    let first = "plan Who?|Where was #1 born?\nquery Who?\nguessed Bo";
    let episode = played(first);
    assert_eq!((episode.planned(2), episode.needed(2, 1)), (Some("Where was #1 born?"), None));

    let episode = played(&format!("{first}\nsetback\nquery Who else?\nsaid Ada"));
    assert_eq!([episode.planned(2), episode.planned(3)], [None, Some("Where was #1 born?")]);
    assert_eq!(episode.needed(3, 1), Some("Ada"));
    let column = [Card::Plan, Card::Hop(1), Card::Hop(2), Card::Hop(3)];
    assert_eq!(rows(&episode, true), column.map(|card| vec![card]));
}

#[test]
fn steps_that_were_never_reached_are_not_drawn_above_the_answer() {
    let episode = played("plan A?|B of #1?\nquery A?\nguessed a\ndeclined a");
    assert_eq!(rows(&episode, true).concat(), [Card::Plan, Card::Hop(1), Card::Answer]);
}

#[test]
fn what_follows_from_a_guess_is_a_guess_until_the_question_is_asked_whole() {
    let episode = played(
        "plan A?|B?|C of #1?|D of #3?\nquery A?\nguessed a\nquery B?\nsaid b\nquery C of a?\nsaid c
         query D of c?\nsaid d\nsetback\nquery All?\nsaid e\nanswer e",
    );
    assert_eq!(shown(&episode), [None, Some("b"), None, None, Some("e")]);
}

#[test]
fn the_last_hops_answer_never_shows_if_it_ends_as_a_guess() {
    let hops = "plan Who?|Where was #1 born?\nquery Who?\nsaid Ada\nquery Where?\nsaid Oslo";
    assert_eq!(shown(&played(hops)), [Some("Ada"), None], "while the model works");
    for (end, last) in [("declined", None), ("answer", Some("Oslo"))] {
        let events = events(&format!("{hops}\n{end} Oslo"));
        for count in [5, 6] {
            assert_eq!(shown(&Episode::of(&events, count)), [Some("Ada"), last]);
        }
    }
}
