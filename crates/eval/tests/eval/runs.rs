use hopscotch_eval::{
    Comparison, Episode, Manifest, Metric, Outcome, Scorer, Summary, escape_markdown,
};
use pulldown_cmark::{Event, Options, Parser, Tag};
use serde_json::json;

use crate::support::{answered, item, pick, played, strings, summary};

#[test]
fn each_mean_is_over_the_questions_that_its_metric_applies_to() {
    let mut by_id = item("Where was Ada born?", &["Marlow"]);
    (by_id.kind, by_id.supporting_ids) = (Some("bridge".into()), strings(&["p1", "p2"]));
    let mut by_title = item("Who built it?", &["Ada Stone"]);
    (by_title.kind, by_title.supporting_titles) = (Some("a|b".into()), strings(&["Ada Stone"]));
    let mut unscored = item("Why?", &[]);
    unscored.file = "more.csv".into();
    let run = played(&[(by_id, "Marlow"), (by_title, "Mrs Ada Stone"), (unscored, "Marlow")]);

    let found = summary(&run);
    let keys = "n em f1 cover_em ans_f1 recall gold_retrieved unsupported judged";
    assert_eq!(pick(&found, keys), json!([3, 0.5, 0.9, 1.0, 0.5, 0.75, 1.0, 1.0 / 3.0, null]));
    let costs = "prompt_tokens generated_tokens seconds_per_question seconds";
    assert_eq!(pick(&found, costs), json!([3.0, 2.0, 1.0, 3.0]));
    assert_eq!(pick(&found["counts"], "em unsupported judged"), json!([2, 3, 0]));
    assert_eq!(pick(&found["by_type"]["bridge"], "n em recall"), json!([1, 1.0, 0.5]));
    assert_eq!(pick(&found["by_file"]["more.csv"], "n em"), json!([1, null]));

    let tables = Summary::new(&run.scores()).to_markdown();
    assert!(tables.contains("| EM                    | 2 | 0.500 | 0.000 to 1.000 |"), "{tables}");
    assert!(tables.contains("| a\\|b   | 1 | 0.000 | 0.800 |"), "{tables}");
    assert!(tables.contains("| more.csv | 1 | –"), "{tables}");
}

#[test]
fn a_types_or_a_files_name_is_only_ever_text_in_markdown() {
    for name in [
        "<img src=x onerror=alert(1)>",
        "[click](https://a.example) ![](b) <https://c.example>",
        "*a* _b_ `c` ~~d~~ &lt; \\| $e$ bridge_comparison",
    ] {
        let [mut first, second] = ["Who?", "Why?"].map(|question| item(question, &["Ann"]));
        first.file = name.into();
        let run = played(&[(first, "Ann"), (second, "Bo")]);
        let scores = run.scores();
        for tables in [
            Summary::new(&scores).to_markdown(),
            Comparison::new(&scores, &scores).unwrap().to_markdown(),
        ] {
            let mut cells = Vec::new();
            for event in
                Parser::new_ext(&tables, Options::all() - Options::ENABLE_SMART_PUNCTUATION)
            {
                match event {
                    Event::Start(Tag::TableCell) => cells.push(String::new()),
                    Event::Text(text) => *cells.last_mut().unwrap() += &text,
                    _ => {}
                }
            }
            assert!(cells.iter().any(|cell| cell == name), "{tables}");
        }
    }
    assert_eq!(escape_markdown("a_b https://c WWW.d"), r"a_b https\://c WWW\.d");
}

#[test]
fn a_bare_number_stands_for_more_only_where_the_question_or_its_document_says_so() {
    let ratio = |question| item(question, &["0.3547"]);
    assert!(ratio("By what percentage?").accepts("35.47"));
    assert!(
        !ratio("By what percentage?").accepts("35.67")
            && !ratio("How many grams?").accepts("35.47")
    );
    let mut sales = item("What were sales?", &["$2.5 million"]);
    assert!(!sales.accepts("2.5"));
    sales.document = Some("Sales ($m) | 2.5".into());
    assert!(sales.accepts("2.5") && !sales.accepts("2.5 billion"));
}

#[test]
fn labels_count_in_every_score_and_the_tolerance_only_in_accuracy() {
    for (gold, answer, em, accuracy) in [
        ("SUPPORTED", "Yes", 1.0, 1.0),
        ("NOT_SUPPORTED", "No", 1.0, 1.0),
        ("SUPPORTED", "not supported", 0.0, 0.0),
        ("0.347", "34.7%", 0.0, 1.0),
        ("A", "", 0.0, 0.0),
    ] {
        let found = summary(&played(&[(item("Is it?", &[gold]), answer)]));
        let scores = pick(&found, "em f1 cover_em ans_f1 accuracy");
        assert_eq!(scores, json!([em, em, em, em, accuracy]), "{answer} for {gold}");
    }
}

#[test]
fn listing_more_answers_helps_ans_f1_and_not_exact_match() {
    let mut question = item("Who directed it?", &["Ann", "Bo"]);
    question.answer_groups = vec![strings(&["Ann"]), strings(&["Bo"])];
    let mut run = Scorer::new(Manifest::new(vec![question.clone()]));
    run.add_episode(answered(&question, 0, &["Cy", "Ann", "Bo"]));
    assert_eq!(pick(&summary(&run), "em ans_f1"), json!([0.0, 0.8]));
}

#[test]
fn samples_are_averaged_and_pooled_at_each_k() {
    let mut question = item("Who directed it?", &["Ann", "Bo"]);
    question.answer_groups = vec![strings(&["Ann"]), strings(&["Bo"])];
    let mut run = Scorer::new(Manifest::new(vec![question.clone()]));
    run.manifest.samples = 4;
    for (answer, sample) in ["Ann", "Ann", "Bo", "Cy"].into_iter().zip(0..) {
        assert!(run.scores().is_empty());
        run.add_episode(answered(&question, sample, &[answer]));
    }
    let overall = Summary::new(&run.scores()).overall;
    assert_eq!((overall.mean(Metric::Em), overall.seconds), (Some(0.75), 4.0));
    let at_2 = overall.at_k[1];
    assert!((at_2.ans_f1 - 0.6944).abs() + (at_2.answer_recall - 0.6667).abs() < 1e-4, "{at_2:?}");
    assert_eq!(overall.at_k.len(), 4);
}

#[test]
fn a_failed_episode_counts_as_wrong_until_it_is_played_again() {
    let question = item("Where?", &["Marlow"]);
    let mut run = Scorer::new(Manifest::new(vec![question.clone(), question.clone()]));
    run.add_episode(Episode::new(&question, 0, 1.0, Outcome::Error("too long".into())));
    assert_eq!(pick(&summary(&run), "n failed em"), json!([2, 2, 0.0]));
    assert_eq!(run.unplayed(), [(question.clone(), 0)]);
    run.add_episode(answered(&question, 0, &["Marlow"]));
    assert_eq!(pick(&summary(&run), "n failed em"), json!([2, 0, 1.0]));
    assert_eq!(run.unplayed(), []);
}

#[test]
fn a_corrected_answer_is_scored_afresh_and_a_reworded_question_is_played_afresh() {
    let mut run = played(&[(item("Where?", &["Henley"]), "Marlow")]);
    run.manifest.questions[0].golden_answers = strings(&["Marlow"]);
    assert_eq!((run.unplayed().len(), &summary(&run)["em"]), (0, &json!(1.0)));
    run.manifest.questions[0].document = Some("A table".into());
    assert_eq!(run.unplayed().len(), 1);
}

#[test]
fn a_stored_episode_reads_back_and_its_key_never_changes() {
    let episode = answered(&item("Where?", &[]), 0, &["Marlow"]);
    let line = serde_json::to_string(&episode).unwrap();
    assert_eq!(serde_json::from_str::<Episode>(&line).unwrap(), episode);
    // From Python's hashlib.
    assert_eq!(episode.key, "f68205ee609cc806");
}
