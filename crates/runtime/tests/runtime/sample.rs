use std::collections::{HashMap, HashSet};

use futures::future::LocalBoxFuture;
use hopscotch_agent::metrics::{cover_match, exact_match};
use hopscotch_agent::{Agent, Call, Event, Finish, Generation, Method, Pack, Policy, Task};
use hopscotch_runtime::{IndexRetriever, sample};
use hopscotch_search::Index;
use serde::Deserialize;

/// One step of a question's decomposition.
#[derive(Deserialize)]
struct Hop {
    question: String,
    answer: String,
    passage_id: String,
}

fn decompositions() -> impl Iterator<Item = (hopscotch_data::Question, Vec<Hop>)> {
    let hops = include_str!("../../sample/questions.jsonl").lines().map(|line| {
        let mut row: serde_json::Value = serde_json::from_str(line).unwrap();
        serde_json::from_value(row["metadata"]["decomposition"].take()).unwrap()
    });
    sample::questions().into_iter().zip(hops)
}

fn contents() -> HashMap<String, String> {
    sample::passages().iter().map(|passage| (passage.id.clone(), passage.contents())).collect()
}

#[test]
fn the_sample_is_as_large_and_varied_as_promised() {
    let (passages, questions) = (sample::passages(), sample::questions());
    assert!(passages.len() >= 300 && questions.len() >= 80);
    assert!(
        passages
            .iter()
            .all(|passage| !passage.title.is_empty() && passage.text.split(' ').count() <= 70)
    );
    assert_eq!(
        questions.iter().map(|question| &question.id).collect::<HashSet<_>>().len(),
        questions.len()
    );

    let count = |kind: &str, hops: u32| {
        questions
            .iter()
            .filter(|question| {
                question.metadata["type"] == kind && question.metadata["hops"] == hops
            })
            .count()
    };
    assert!(count("bridge", 2) >= 30);
    for (kind, hops) in
        [("single", 1), ("bridge", 3), ("bridge", 4), ("comparison", 2), ("ambiguous", 1)]
    {
        assert!(count(kind, hops) > 0, "no {kind} question of {hops} hops");
    }
}

#[test]
fn every_hops_answer_stands_in_its_supporting_passage() {
    let contents = contents();
    for (question, hops) in decompositions() {
        let supporting: HashSet<_> = question.supporting_ids.iter().collect();
        assert_eq!(supporting, hops.iter().map(|hop| &hop.passage_id).collect(), "{}", question.id);
        for hop in &hops {
            assert!(
                cover_match(&contents[&hop.passage_id], &[&hop.answer]),
                "{}: {}",
                question.id,
                hop.answer
            );
        }
        if question.metadata["type"] != "comparison" {
            assert!(
                exact_match(&hops.last().unwrap().answer, &question.golden_answers),
                "{}",
                question.id
            );
        }
    }
}

#[test]
fn every_alteration_changes_a_bridge_and_the_answer() {
    #[derive(Deserialize)]
    struct Alteration {
        question_id: String,
        passage_id: String,
        replace: String,
        golden_answers: Vec<String>,
    }
    let (contents, lines) = (contents(), include_str!("../../sample/altered.jsonl").lines());
    assert_eq!(lines.clone().count(), 10);
    for line in lines {
        let edit: Alteration = serde_json::from_str(line).unwrap();
        let (question, hops) =
            decompositions().find(|(question, _)| question.id == edit.question_id).unwrap();
        assert_eq!((hops.len(), &hops[0].passage_id), (2, &edit.passage_id));
        assert!(contents[&edit.passage_id].contains(&edit.replace), "{line}");
        assert!(
            !edit.golden_answers.iter().any(|answer| exact_match(answer, &question.golden_answers)),
            "{line}"
        );
    }
}

#[test]
fn the_default_packs_examples_name_nothing_in_the_sample() {
    let corpus: String = contents().into_values().collect();
    let pack = Pack::default().toml().to_owned();
    let answers: Vec<_> =
        pack.lines().filter_map(|line| line.strip_prefix("reply = \"Answer: ")).collect();
    let names: Vec<_> =
        answers.iter().filter(|answer| answer.starts_with(char::is_uppercase)).collect();
    assert!(!names.is_empty());
    assert!(names.iter().all(|name| !corpus.contains(name.trim_end_matches('"'))));
}

/// Gives its replies in order.
struct Recital(Vec<String>);

impl Policy for Recital {
    fn reply<'a>(
        &'a self,
        call: Call,
        _: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, hopscotch_agent::Result<Generation>> {
        Box::pin(async move { Ok(Generation::new(&self.0[call.number as usize], Finish::End)) })
    }
}

#[test]
fn right_plans_and_answers_pass_through_the_default_pack_unmended() {
    let (retriever, pack) =
        (IndexRetriever::bm25(Index::new(sample::passages()).unwrap(), "sample"), Pack::default());
    let (mut found, mut wanted) = (0, 0);
    for (question, hops) in
        decompositions().filter(|(question, _)| question.metadata["type"] != "ambiguous")
    {
        let plan =
            hops.iter().zip(1..).map(|(hop, n)| format!("\n### Q{n}: {}", hop.question)).collect();
        let answers = hops.iter().map(|hop| format!(" It says so.\nAnswer: {}", hop.answer));
        let last = format!("So.\nAnswer: {}", question.golden_answers[0]);
        let policy = Recital([plan].into_iter().chain(answers).chain([last]).collect());
        let task = Task::new(Method::Decompose, &question.question);
        let agent = Agent { retries: false, ..Agent::new(&pack, &policy, Some(&retriever)) };
        let episode = hopscotch_agent::run(task, agent, |_| {});
        let trace = pollster::block_on(episode).unwrap();

        let mended = trace.events.iter().find(|event| matches!(event, Event::Malformed { .. }));
        assert_eq!(mended, None, "{}", question.question);
        assert!(exact_match(trace.answer(), &question.golden_answers), "{}", question.question);
        let steps = trace.steps().into_iter().zip(&hops);
        found += steps
            .filter(|(step, hop)| step.passages.iter().any(|passage| passage.id == hop.passage_id))
            .count();
        wanted += hops.len();
    }
    println!("What is read holds the supporting passage for {found} of {wanted} hops");
    assert!(found * 10 >= wanted * 9, "{found} of {wanted}");
}
