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
