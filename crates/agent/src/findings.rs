//! Whether an answer stands in the passages that were read.

use serde::{Deserialize, Serialize};

use crate::Passage;
use crate::metrics::is_yes_or_no;

/// One answer, and where it was found. This is a match of words, and no proof that it is right.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Finding {
    /// The answer.
    pub text: String,
    /// Whether a passage holds it. Absent for what no passage could hold: a yes, a no or a computed value.
    pub found: Option<bool>,
    /// The ids of the passages that hold it, in the order read.
    pub evidence: Vec<String>,
}

pub(crate) fn find(text: String, passages: &[&Passage]) -> Finding {
    if is_yes_or_no(&text) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_words_are_found_whatever_their_case_and_punctuation() {
        let text = "Spielberg's film (1975–76) cost $9,000.50 in 東京都, says the Times.";
        let passage = Passage::new("7", "Jaws", text);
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
