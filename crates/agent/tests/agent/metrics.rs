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

/// Pairs, each written `one = other`.
fn pairs(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(';').map(|pair| pair.trim().split_once(" = ").unwrap())
}

#[test]
fn accuracy_takes_other_spellings_of_one_answer() {
    let same = "1200.0 = 1,200; 34.7% = 0.347; 34.7% = 0.34712; 5 percent = 0.05; 5% = 5; 58.3333 = 58.33;
        66.6667 = 66.66; 0.30000000000000004 = 0.3; 4.999999 = 5; $5 = 5; $5 = 5 dollars;
        2,500,000 = 2.5 million dollars; 2.5 billion = 2,500 million; (20.2) = -20.2; O’Hara = O'Hara;
        the Nile = Nile; U.S.A. = USA; Jean-Paul = Jean Paul; Spider-Man = Spiderman; **Paris.** = paris;
        −5 degrees = -5 degrees; 1,000 people = 1000 people; 1990–91 = 1990-91; May 4, 1921 = May 4 1921;
        £300 a month = 300 a month; .5 km = 0.5 km; c# = C#; A. = a; (A) = A; a dog = dog; Beatles, The = The Beatles; 0.125 = 0.13; #1 hit = 1 hit;
        !!! = !!!; The The = The The; 12345678901234567890 = 12,345,678,901,234,567,890";
    for (one, other) in pairs(same) {
        assert!(is_correct(one, &[other]) && is_correct(other, &[one]), "{one} and {other}");
    }
}

#[test]
fn accuracy_tells_apart_what_punctuation_and_tolerance_would_join() {
    let different = "1/2 = 12; C# = C++; C# = C; A+ = A-; A- = A; A* = A; 250 = 2.5; 0.05 = 0; $5 = €5;
        −5 degrees = 5 degrees; 0.25 = 25; 0.004 = 0; 0.001 = 0.009; 0.014 = 0.01; 4.99 = 5; 1.01 = 1; 15 = 1.5; 5 = 5 million;
        20.2 = -20.2; 34.9% = 0.34712; 5% = $5; 5% = 500%; 400 dollars = 4; 5 dollars = £5; $5 each = €5 each;
        2.5 billion = 2.5 million; 2.5 km = 25 km; 3:30 = 330; 1-2 = 12; 1/2 = 1:2; <5 = >5; 10^3 = 103;
        1,5 = 15; A = The; Vitamin A = Vitamin; hepatitis A virus = hepatitis virus; not able = notable;
        !!! = ???; 12345678901234567890 = 12345678901234567891; 1.2.3 = 12.3; -.5 m = .5 m";
    for (one, other) in pairs(different) {
        assert!(!is_correct(one, &[other]) && !is_correct(other, &[one]), "{one} and {other}");
    }
    assert!(!is_correct("", &["A"]) && !is_correct(" ", &[""]));
}

#[test]
fn the_rewards_tolerance_is_acesearchers() {
    assert!(numbers_match(1.01, 1.0) && numbers_match(250.0, 2.5) && numbers_match(0.3547, 35.47));
    assert!(!numbers_match(1.011, 1.0) && !numbers_match(0.3548, 35.47));
}

#[test]
fn an_answer_covers_only_whole_words() {
    let covered = "It is A. = A; A, since it floats = A; (A) Paris = A; No, never = no; Paris-based = Paris; in the U.S.A. = USA; Ada's = Ada;
        from 1990–91 = 1990; it is 5°C = 5; It costs $5 = $5; 他住在北京市 = 北京; it is Vitamin A = vitamin a";
    assert_eq!(pairs(covered).find(|(answer, gold)| !cover_match(answer, &[gold])), None);
    let not = "B = A; B, a dog = A; unknown = no; Romeo = Rome; 15 = 5; 2.5 = 5; -5 = 5; 1/2 = 2; in C++ = C;
        It costs €5 = $5; 1,500 = 500; anything = ?";
    assert_eq!(pairs(not).find(|(answer, gold)| cover_match(answer, &[gold])), None);
}

#[test]
fn any_text_is_its_own_answer_and_accuracy_is_symmetric() {
    let pieces =
        ["1", "0", "a", "B", "the", " ", "-", ".", ",", "%", "$", "+", "/", "é", "京", "(", ")"];
    let mut random = fastrand::Rng::with_seed(3);
    let mut text = || {
        (0..random.usize(1..5)).map(|_| pieces[random.usize(..pieces.len())]).collect::<String>()
    };
    for _ in 0..5000 {
        let (one, other) = (text(), text());
        assert_eq!(is_correct(&one, &[&one]), !one.trim().is_empty(), "{one:?}");
        assert_eq!(
            is_correct(&one, &[&other]),
            is_correct(&other, &[&one]),
            "{one:?} and {other:?}"
        );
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
