//! What a user is shown: an answer, or that there is none.

use hopscotch_eval::{
    Comparison, Episode, Item, Manifest, Metric, Outcome, Scored, Scorer, Summary,
};
use serde_json::{Value, json};

use crate::support::{answered, item, pick, played, strings, summary};

const SHOWN: &str = "answered right precision declined";

fn altered(episode: Episode, alter: impl FnOnce(&mut Value)) -> Episode {
    let mut stored = json!(episode);
    alter(&mut stored["trace"]);
    serde_json::from_value(stored).unwrap()
}

fn declined(item: &Item, guess: &str) -> Episode {
    altered(answered(item, 0, &[guess]), |trace| trace["events"][2]["declined"] = true.into())
}

/// Four questions with an answer and four with none. Those in `declines` get only a guess.
fn quiz(declines: &[usize]) -> Scorer {
    let guesses = ["Marlow", "Marlow", "in Marlow", "Henley", "Marlow", "Marlow", "Marlow", ""];
    let question = |place: usize| {
        let (golds, kind) = if place < 4 { (&["Marlow"][..], "fact") } else { (&[][..], "none") };
        let mut item = item(&format!("Question {place}?"), golds);
        item.kind = Some(kind.into());
        (item, guesses[place])
    };
    let questions: Vec<_> = (0..guesses.len()).map(question).collect();
    let mut run = played(&questions);
    for (item, guess) in declines.iter().map(|&place| &questions[place]) {
        run.add_episode(declined(item, guess));
    }
    run
}

#[test]
fn a_guess_counts_for_the_papers_scores_and_not_for_what_is_shown() {
    let run = quiz(&[0, 4, 5]);
    let found = summary(&run);
    assert_eq!(pick(&found, "em cover_em"), json!([0.5, 0.75]));
    assert_eq!(pick(&found, SHOWN), json!([0.5, 0.5, 0.5, 0.75]));
    assert_eq!(pick(&found["counts"], SHOWN), json!([8, 4, 4, 4]));
    assert_eq!(pick(&found["by_type"]["fact"], SHOWN), json!([0.75, 0.5, 2.0 / 3.0, null]));
    assert_eq!(pick(&found["by_type"]["none"], SHOWN), json!([0.25, null, 0.0, 0.75]));

    let tables = Summary::new(&run.scores()).to_markdown();
    assert!(tables.contains("| Declined              | 4 | 0.750 |"), "{tables}");
    assert!(tables.contains("| 0.250    | –     | 0.000     | 0.750    |"), "{tables}");
}

#[test]
fn a_failure_is_no_decline_and_a_quiz_without_a_key_has_no_precision() {
    let (failed, other) = (item("Why?", &[]), item("Where?", &[]));
    let mut run = Scorer::new(Manifest::new(vec![failed.clone(), other.clone()]));
    run.add_episode(Episode::new(&failed, 0, 1.0, Outcome::Error("too long".into())));
    run.add_episode(answered(&other, 0, &["Marlow"]));
    assert_eq!(pick(&summary(&run), SHOWN), json!([0.5, null, null, 0.0]));
}

#[test]
fn an_answer_is_right_with_five_other_words_and_a_yes_or_no_only_at_its_start() {
    for (method, gold, answer, right) in [
        ("rag", "Ada Stone", "It was built by young Ada Stone", 1.0),
        ("rag", "Ada Stone", "It was built by very young Ada Stone", 0.0),
        ("rag", "Ada Stone", "Ada Stoneman", 0.0),
        ("rag", "no", "No, she did not.", 1.0),
        ("rag", "no", "Yes, with no limit", 0.0),
        ("rag", "no", "No-one knows", 0.0),
        ("rag", "Yes", "Yes, but it is far from being certain", 0.0),
        ("rag", "30", "30 days", 1.0),
        ("rag", "30", "130 days", 0.0),
        ("rag", "2.5", "2.5 million", 0.0),
        ("rag", "0.347", "34.7%", 1.0),
        ("rag", "SUPPORTED", "not supported", 0.0),
        ("verify", "SUPPORTED", "Yes", 1.0),
        ("program", "30", "30 or 40", 0.0),
    ] {
        let item = item("Is it?", &[gold]);
        let episode = altered(answered(&item, 0, &[answer]), |it| it["method"] = method.into());
        let scores = Scored::of(&item, episode.outcome).scores;
        assert_eq!(scores[&Metric::Right], right, "{answer} for {gold}");
    }
}

#[test]
fn a_list_of_answers_is_as_right_as_its_ans_f1() {
    let mut item = item("Who directed it?", &["Ann", "Bo"]);
    item.answer_groups = vec![strings(&["Ann"]), strings(&["Bo"])];
    let listed = answered(&item, 0, &["Cy", "Ann", "Bo"]);
    let episode = altered(listed, |trace| trace["method"] = "ambiguous".into());
    assert_eq!(Scored::of(&item, episode.outcome).scores[&Metric::Right], 0.8);
}

#[test]
fn precision_is_compared_over_the_answers_that_each_run_gave() {
    let (bold, wary) = (quiz(&[]), quiz(&[3, 4, 5, 6]));
    let comparison = Comparison::new(&bold.scores(), &wary.scores()).unwrap();
    let [precision, declined] =
        [Metric::Precision, Metric::Declined].map(|it| comparison.overall.differences[&it]);
    assert_eq!((precision.n, precision.a, precision.b), (7, 3.0 / 7.0, 1.0));
    let [low, high] = precision.interval.unwrap();
    assert!(
        0.0 < low && low < precision.difference && precision.difference < high,
        "{precision:?}"
    );
    assert_eq!((declined.n, declined.a, declined.b), (4, 0.25, 1.0));
}
