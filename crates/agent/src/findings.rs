//! Whether an answer stands in the passages that were read.

use serde::{Deserialize, Serialize};

use crate::Passage;
use crate::metrics::normalize;

/// One answer, and where it was found. This is a match of words, and no proof that it is right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The answer.
    pub text: String,
    /// Whether a passage holds it. Absent for what no passage could hold: a yes, a no or a computed value.
    pub found: Option<bool>,
    /// The ids of the passages that hold it, in the order read.
    pub evidence: Vec<String>,
}

pub(crate) fn find(text: String, passages: &[&Passage]) -> Finding {
    if matches!(normalize(&text).as_str(), "yes" | "no") {
        return Finding { text, found: None, evidence: Vec::new() };
    }
    let mut evidence = Vec::new();
    for passage in passages {
        if passage.holds(&text) && !evidence.contains(&passage.id) {
            evidence.push(passage.id.clone());
        }
    }
    Finding { text, found: Some(!evidence.is_empty()), evidence }
}

impl Passage {
    /// Whether its title or text has the whole words of `answer`, whatever their case, punctuation and articles.
    pub fn holds(&self, answer: &str) -> bool {
        has_words(&self.title, answer) || has_words(&self.text, answer)
    }
}

pub(crate) fn has_words(text: &str, wanted: &str) -> bool {
    let wanted = spaced(wanted);
    !wanted.trim().is_empty() && spaced(text).contains(&wanted)
}

/// The lower-case words of `text` less its articles, each between spaces, so that only whole words match.
fn spaced(text: &str) -> String {
    let characters: Vec<char> = text.to_lowercase().chars().collect();
    let is_digit = |at: Option<usize>| {
        at.and_then(|at| characters.get(at)).is_some_and(|c| c.is_ascii_digit())
    };
    let mut words = String::new();
    for (at, &c) in characters.iter().enumerate() {
        match c {
            ',' if is_digit(at.checked_sub(1)) && is_digit(Some(at + 1)) => {}
            '.' if is_digit(at.checked_sub(1)) && is_digit(Some(at + 1)) => words.push(c),
            // Chinese and Japanese have no spaces.
            '\u{3040}'..='\u{9fff}' => words.extend([' ', c, ' ']),
            c if c.is_alphanumeric() => words.push(c),
            _ => words.push(' '),
        }
    }
    let words = words.split_whitespace().filter(|word| !matches!(*word, "a" | "an" | "the"));
    format!(" {} ", words.collect::<Vec<_>>().join(" "))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_found_whatever_their_case_and_punctuation() {
        let text = "Spielberg's film (1975–76) cost $9,000.50 in 東京都, says the Times.";
        let passage = Passage::new("7", "Jaws", text, 0.0);
        let found = |answer: &str| find(answer.into(), &[&passage, &passage]);
        for answer in ["spielberg", "JAWS", "1975", "9000.50", "東京", "The Times"] {
            assert_eq!(found(answer).evidence, ["7"], "{answer}");
        }
        for answer in ["Spiel", "197", "50", "the", "?"] {
            assert_eq!(found(answer).found, Some(false), "{answer}");
        }
        assert_eq!(found("Yes.").found, None);
    }
}
