use hopscotch_agent::Passage;
use hopscotch_agent::metrics::*;

#[test]
fn normalisation_deletes_ascii_punctuation_and_whole_articles() {
    for (text, normal) in [
        ("The Eiffel-Tower!", "eiffeltower"),
        ("1,000.5", "10005"),
        ("A", ""),
        ("1990–91", "1990–91"),
        ("Éthe  an\tanna “the”", "éthe anna “ ”"),
    ] {
        assert_eq!(normalize(text), normal);
    }
}

#[test]
fn matches_are_exact_or_covering() {
    assert!(exact_match("the USA", &["Canada", "U.S.A."]));
    assert!(!exact_match("in Paris", &["Paris"]));
    assert!(cover_match("in Paris", &["Paris"]));
    assert!(!cover_match("Paris", &["in Paris"]));
}

#[test]
fn f1_counts_tokens_as_a_multiset() {
    for (prediction, gold, score) in [
        ("Barack Hussein Obama", "Barack Obama", 0.8),
        ("New York New York", "New York", 0.6667),
        ("yes it is", "yes", 0.0),
        ("Yes.", "yes", 1.0),
        ("", "", 0.0),
    ] {
        assert!((f1(prediction, &["unrelated", gold]) - score).abs() < 1e-4, "{prediction}");
    }
}

fn references(groups: &[&'static str]) -> Vec<Vec<&'static str>> {
    groups.iter().map(|aliases| aliases.split('|').collect()).collect()
}

#[test]
fn ans_f1_is_twice_the_hits_over_answers_and_references() {
    let flood: Vec<String> = (0..13).map(|number| format!("x{number}")).collect();
    let flood: Vec<&str> = flood.iter().map(String::as_str).collect();
    for (answers, groups, hits, score, reward) in [
        (&["p"][..], &["p", "q"][..], 1, 0.6667, 0.8667),
        (&["p", "q", "x"], &["p", "q"], 2, 0.8, 0.92),
        (&flood, &["x7"], 1, 0.1429, 0.6571),
    ] {
        let found = Hits::new(answers, &references(groups));
        assert_eq!((found.count(), found.predictions), (hits, answers.len()));
        assert!((found.ans_f1() - score).abs() < 1e-4, "{answers:?}");
        // A2Search's reward, which is built on it.
        assert!((1.0 - 0.4 * (1.0 - found.ans_f1()) - reward).abs() < 1e-4);
    }
}

#[test]
fn an_answer_and_a_reference_each_count_once() {
    let count = |answers: &[&str], groups| {
        let hits = Hits::new(answers, &references(groups));
        (hits.count(), hits.predictions)
    };
    assert_eq!(count(&["USA", "America"], &["USA|America"]), (1, 2));
    assert_eq!(count(&["the USA", "U.S.A.", " "], &["USA"]), (1, 1));
    assert_eq!(count(&["Bush"], &["Bush|Senior", "Bush|Junior"]), (1, 1));
    assert_eq!(count(&["Bush", "Senior"], &["Bush|Senior", "Bush|Junior"]), (2, 2));
    assert_eq!(Hits::new(&[""; 0], &references(&[])).ans_f1(), 0.0);
}

#[test]
fn scores_at_k_average_over_every_subset_of_the_rollouts() {
    for (answers, groups, k, ans_f1, recall) in [
        ("p p q x", &["p", "q"][..], 2, 0.6944, 0.6667),
        ("p p x x x x", &["p"], 3, 0.46, 0.8),
        ("p p x x x x", &["p"], 1, 0.3333, 0.3333),
    ] {
        let rollouts: Vec<Hits> =
            answers.split(' ').map(|answer| Hits::new(&[answer], &references(groups))).collect();
        let scores = at_k(&rollouts, k).unwrap();
        assert!((scores.ans_f1 - ans_f1).abs() < 1e-4, "{answers} at {k}: {scores:?}");
        assert!((scores.recall - recall).abs() < 1e-4, "{answers} at {k}: {scores:?}");
        assert_eq!((at_k(&rollouts, 0), at_k(&rollouts, rollouts.len() + 1)), (None, None));
    }
}

#[test]
fn recall_at_k_of_one_reference_is_the_closed_form_of_pass_at_k() {
    let mut random = fastrand::Rng::with_seed(5);
    for _ in 0..200 {
        let samples = random.usize(1..=9);
        let (right, k) = (random.usize(0..=samples), random.usize(1..=samples));
        let mut rollouts: Vec<Hits> = (0..samples)
            .map(|place| Hits::new(&[if place < right { "p" } else { "x" }], &references(&["p"])))
            .collect();
        random.shuffle(&mut rollouts);
        let all_wrong: f64 = (0..k)
            .map(|drawn| (samples - right).saturating_sub(drawn) as f64 / (samples - drawn) as f64)
            .product();
        assert!((at_k(&rollouts, k).unwrap().recall - (1.0 - all_wrong)).abs() < 1e-9);
    }
}

#[test]
fn numbers_are_read_as_reports_and_programs_write_them() {
    for (text, value) in [
        ("1,200", 1200.0),
        ("$5", 5.0),
        ("34.7%", 34.7),
        (" -$1,234,567.50 ", -1_234_567.5),
        ("−3", -3.0),
        ("$(20.2) million", -20.2),
        ("(4.5%)", -4.5),
        ("12 Percent.", 12.0),
        ("1e-05", 1e-5),
        (".5", 0.5),
    ] {
        assert_eq!(parse_number(text), Some(value), "{text}");
    }
    for text in ["", "$", "nan", "inf", "1e999", "1,2", "2018,2019", "1.200,5", "1990-91", "4 July"]
    {
        assert_eq!(parse_number(text), None, "{text}");
    }
}

#[test]
fn a_number_is_right_within_the_tolerance_or_as_a_percentage() {
    for (prediction, gold, right) in [
        ("1200.0", "1,200", true),
        ("1.01", "1", true),
        ("1.011", "1", false),
        ("34.7%", "0.34712", true),
        ("34.9%", "0.34712", false),
        ("0.3547", "35.47", true),
        ("0.3548", "35.47", false),
        ("20.2", "-20.2", false),
        ("15", "1.5", false),
        ("400 dollars", "4", false),
        ("0.25", "25", true),
        ("O’Hara", "O'Hara", true),
        ("2.5", "$2.5 million", true),
        ("2,500,000", "2.5 million dollars", true),
        ("2.5 billion", "2,500 million", true),
        ("2.5 billion", "2.5 million", false),
        ("the Nile", "Nile", true),
        ("", "A", false),
    ] {
        assert_eq!(is_correct(prediction, &[gold]), right, "{prediction} for {gold}");
    }
}

#[test]
fn a_label_is_right_in_any_spelling() {
    for gold in ["SUPPORTED", "SUPPORTS", "support", "True", "yes"] {
        assert!(is_correct("Yes.", &[gold]) && !is_correct("No", &[gold]), "{gold}");
    }
    for gold in ["NOT_SUPPORTED", "Not supported", "REFUTES", "NOT ENOUGH INFO", "false"] {
        assert!(is_correct("No", &[gold]) && !is_correct("Supported", &[gold]), "{gold}");
    }
    assert!(!is_correct("Paris", &["London"]) && verdict("yes and no").is_none());
}

#[test]
fn recall_counts_each_supporting_passage_once() {
    let retrieved = [("1", "Red Mill"), ("1", "Red Mill"), ("2", "Red Mill"), ("3", "Weir")]
        .map(|(id, title)| Passage::new(id, title, ""));
    assert_eq!(recall_by_id(&retrieved, &["1", "1", "9"]), Some(0.5));
    assert_eq!(recall_by_title(&retrieved, &["red_mill", "Weir", "Ford", "Lock"]), Some(0.5));
    assert_eq!(recall_by_id(&retrieved, &[""; 0]), None);
}

#[test]
fn only_answers_that_could_be_quoted_can_be_unsupported() {
    assert_eq!(unsupported_rate([Some(true), None, Some(false)]), Some(0.5));
    assert_eq!(unsupported_rate([None]), None);
}
