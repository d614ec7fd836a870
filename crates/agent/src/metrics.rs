//! Scoring answers, as Search-R1, AceSearcher, A2Search and FlashRAG do.

mod answer_sets;
mod labels;
mod numbers;
mod spelling;
mod support;

pub use answer_sets::{AtK, Hits, MOST_SAMPLES, at_k};
pub(crate) use labels::yes_or_no;
pub use labels::{is_yes_or_no, verdict};
pub use numbers::{Leeway, currency, numbers_match, parse_number};
pub use support::{recall_by_id, recall_by_title, unsupported_rate};

/// Lower-cases, deletes ASCII punctuation and the articles, and collapses white space.
pub fn normalize(text: &str) -> String {
    let text: String = text.to_lowercase().chars().filter(|c| !c.is_ascii_punctuation()).collect();
    let mut spaced = String::with_capacity(text.len());
    for piece in text.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        spaced.push_str(if matches!(word, "a" | "an" | "the") { " " } else { word });
        spaced.push_str(&piece[word.len()..]);
    }
    spaced.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Whether the prediction equals one of the golds, once normalised.
pub fn exact_match(prediction: &str, golds: &[impl AsRef<str>]) -> bool {
    let prediction = normalize(prediction);
    golds.iter().any(|gold| normalize(gold.as_ref()) == prediction)
}

/// Whether one of the golds is a substring of the prediction, once normalised (FlashRAG's `acc`).
pub fn substring_match(prediction: &str, golds: &[impl AsRef<str>]) -> bool {
    let prediction = normalize(prediction);
    golds.iter().any(|gold| prediction.contains(&normalize(gold.as_ref())))
}

/// Whether the prediction has the whole words of one of the golds, signs and decimal points included.
pub fn cover_match(prediction: &str, golds: &[impl AsRef<str>]) -> bool {
    golds.iter().any(|gold| spelling::has(prediction, gold.as_ref()))
}

/// Whether the prediction is one of the golds: the same number, the same [`verdict`], or the same
/// words, with the signs and symbols that [`normalize`] would delete.
pub fn is_correct(prediction: &str, golds: &[impl AsRef<str>]) -> bool {
    is_correct_with(Leeway::default(), prediction, golds)
}

/// As [`is_correct`], where a bare number may stand for more.
pub fn is_correct_with(leeway: Leeway, prediction: &str, golds: &[impl AsRef<str>]) -> bool {
    let label = verdict(prediction);
    let matches = |gold: &str| {
        numbers::are_equal(prediction, gold, leeway).unwrap_or_else(|| {
            (label.is_some() && label == verdict(gold)) || spelling::is_same(prediction, gold)
        })
    };
    golds.iter().any(|gold| matches(gold.as_ref()))
}

/// The best token F1 over the golds. A yes or a no earns no partial credit.
pub fn f1(prediction: &str, golds: &[impl AsRef<str>]) -> f64 {
    let prediction = normalize(prediction);
    golds.iter().map(|gold| token_f1(&prediction, &normalize(gold.as_ref()))).fold(0.0, f64::max)
}

fn token_f1(prediction: &str, gold: &str) -> f64 {
    if prediction != gold
        && [prediction, gold].iter().any(|text| matches!(*text, "yes" | "no" | "noanswer"))
    {
        return 0.0;
    }
    let mut unmatched: Vec<&str> = gold.split_whitespace().collect();
    let tokens = unmatched.len() + prediction.split_whitespace().count();
    let mut shared = 0.0;
    for token in prediction.split_whitespace() {
        if let Some(place) = unmatched.iter().position(|&other| other == token) {
            unmatched.swap_remove(place);
            shared += 1.0;
        }
    }
    2.0 * shared / tokens.max(1) as f64
}
