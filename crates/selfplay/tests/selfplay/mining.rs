//! Mining, with scripted samplers and judges.

use std::cell::RefCell;

use hopscotch_agent::*;
use hopscotch_data::Question;
use hopscotch_selfplay::mining::{Mined, Sampler, Settings, mine};
use serde_json::json;

use crate::model::Model;
use crate::world::*;

const GOLD: &str = "Tomas Renn";
const OTHER: &str = "Lia Corvane";

/// Its reply is a function of its prompt's last turn.
fn model(reply: impl Fn(&str, u32) -> String) -> impl Policy {
    Model(async move |call: Call| {
        let text = reply(render(&call.prompt).rsplit('¶').nth(1).unwrap(), call.number);
        Generation::new(text, Finish::End)
    })
}

fn asked() -> Question {
    question("Who made the picture about Ostrel?", GOLD, json!({"supporting_ids": ["salt"]}))
}

/// A sampler for each list of episodes, whose replies are parted by "|", and a judge for each vote.
/// The judges find the pairs in `same` to be one answer. Also gives what they were asked.
fn play(
    method: Method,
    samplers: &[&[&'static str]],
    votes: &[&str],
    same: &[[&str; 2]],
) -> (Mined, Vec<String>) {
    try_to_play(method, samplers, votes, same).unwrap()
}

fn try_to_play(
    method: Method,
    samplers: &[&[&'static str]],
    votes: &[&str],
    same: &[[&str; 2]],
) -> hopscotch_agent::Result<(Mined, Vec<String>)> {
    let settings = Settings { samples: samplers[0].len(), votes: None };
    let episodes = samplers.concat();
    let policy = |number: u64| {
        let replies = episodes[number as usize].split('|');
        model(move |_, call| replies.clone().nth(call as usize).unwrap().into())
    };
    let text = "version = 1\nname = \"all\"\n[rag.passages]\ncount = 6\nformat = \"{text}\"\nseparator = \" \"\n\
                [rag.answer]\nuser = \"{passages} {question}\"\nmax_tokens = 9\nextract = \"short\"";
    let pack =
        if method == Method::Rag { Pack::parse("all", text).unwrap() } else { Pack::default() };
    let samplers: Vec<_> =
        samplers.iter().map(|_| Sampler { pack: &pack, method, policy }).collect();
    let heard = RefCell::new(Vec::new());
    let judge = |&vote: &&str| {
        let (heard, vote) = (&heard, vote.to_owned());
        model(move |asked, _| {
            heard.borrow_mut().push(asked.to_owned());
            let is_same = same.iter().any(|it| asked.contains(&it.join("\nPupil's answer: ")));
            if asked.contains("mean the same") { is_same.to_string() } else { vote.clone() }
        })
    };
    let judges: Vec<_> = votes.iter().map(judge).collect();
    let mined = pollster::block_on(mine(&asked(), &samplers, &judges, &World::whole(), &settings));
    Ok((mined?, heard.take()))
}

fn found(samplers: &[&[&'static str]], same: &[[&str; 2]]) -> Vec<Vec<String>> {
    play(Method::Rag, samplers, &["Yes"], same).0.alternatives
}

#[test]
fn three_votes_of_four_keep_an_answer_and_an_unreadable_vote_decides_nothing() {
    let kept =
        |votes: [&str; 4]| play(Method::Rag, &[&[GOLD, OTHER]], &votes, &[]).0.alternatives.len();
    assert_eq!(kept(["Yes", "yes.", "**Yes**", "No"]), 1);
    assert_eq!(kept(["Yes", "Yes", "No", "No"]), 0);
    assert_eq!(kept(["Yes", "Yes", "Yes", ""]), 1);
    assert_eq!(kept(["Yes", "No", "No", ""]), 0);
    let open = try_to_play(Method::Rag, &[&[GOLD, OTHER]], &["Yes", "Yes", "No", "Perhaps"], &[]);
    assert!(open.unwrap_err().to_string().contains("Perhaps"));
}

#[test]
fn the_votes_needed_are_three_quarters_rounded_up_and_must_be_possible() {
    let mut settings = Settings::default();
    assert_eq!([1, 3, 4, 5].map(|judges| settings.votes_needed(judges).unwrap()), [1, 3, 3, 4]);
    assert!(settings.votes_needed(0).is_err());
    for votes in [0, 3] {
        settings.votes = Some(votes);
        assert!(settings.votes_needed(2).is_err());
    }
}

#[test]
fn a_sampler_counts_only_if_it_reached_the_reference_in_some_words() {
    assert_eq!(found(&[&[GOLD, OTHER], &["Kessling", "Dunmarsh"]], &[]), [[OTHER]]);
    assert_eq!(found(&[&["Old Tom", "Kessling"]], &[[GOLD, "Old Tom"]]), [["Kessling"]]);
}

#[test]
fn an_answer_that_means_the_same_as_the_reference_is_dropped() {
    assert_eq!(found(&[&[GOLD, "Kessling", OTHER]], &[[GOLD, "Kessling"]]), [[OTHER]]);
}

#[test]
fn no_judge_is_asked_about_a_part_of_the_reference_or_the_question_or_an_answer_with_no_evidence() {
    let (mined, heard) =
        play(Method::Rag, &[&["Renn", "Ostrel", "Odo Brandt", "yes", ""]], &["Yes"], &[]);
    assert!(mined.candidates.is_empty() && heard.is_empty());
}

#[test]
fn identical_answers_get_one_vote_and_equivalent_ones_become_aliases() {
    let samplers: [&[_]; 2] =
        [&[GOLD, "Corvane", OTHER, "Kessling"], &[GOLD, "lia corvane", "Dunmarsh", "1871"]];
    let (mined, _) = play(Method::Rag, &samplers, &["Yes"], &[["Kessling", "Dunmarsh"]]);
    assert_eq!(mined.alternatives, [&[OTHER, "Corvane"][..], &["Kessling", "Dunmarsh"], &["1871"]]);
    assert_eq!(mined.funnel.to_string(), "8 sampled, 5 past the filter, 5 verified, 3 new");
}

#[test]
fn a_judge_reads_the_passages_that_hold_the_answer_and_one_from_each_hop_before() {
    let ids = |mined: Mined| {
        mined.candidates[0].evidence.iter().map(|one| one.id.clone()).collect::<Vec<_>>()
    };
    let (mined, heard) = play(Method::Rag, &[&[GOLD, OTHER]], &["Yes"], &[]);
    assert_eq!(ids(mined), ["ferry", "corvane"]);
    assert!(heard[1].contains("is a comedy") && !heard[1].contains("is a drama"));

    let hops = "</think><search>Ostrel</search>|</think><search>film</search>|</think><answer>drama</answer>";
    let (mined, _) =
        play(Method::Search, &[&["</think><answer>Tomas Renn</answer>", hops]], &["Yes"], &[]);
    assert_eq!(ids(mined), ["ostrel", "salt"]);
}

#[test]
fn mined_answers_join_the_question_marked_as_model_labelled() {
    let (mined, _) = play(Method::Rag, &[&[GOLD, OTHER]], &["Yes"], &[]);
    let question = mined.added_to(&asked(), &json!("a judge"));
    assert_eq!(question.golden_answers, [GOLD, OTHER]);
    assert_eq!(question.answer_groups, [[GOLD], [OTHER]]);
    assert_eq!(
        question.metadata["mined"],
        json!({"label": "model-labelled", "answers": [[OTHER]], "by": ["a judge"]})
    );
    let again = Mined::default().added_to(&question, &json!("another"));
    assert_eq!(again.answer_groups, question.answer_groups);
    assert_eq!(again.metadata["mined"]["by"], json!(["a judge", "another"]));

    let mut stored = json!(mined);
    assert_eq!(serde_json::from_value::<Mined>(stored.clone()).unwrap(), mined);
    stored["version"] = json!(2);
    assert!(serde_json::from_value::<Mined>(stored).is_err());
}
