//! Choosing the sentences of a long passage that bear on a query.

use std::cmp::Reverse;

use crate::Passage;
use crate::hit::{shared_words, spans};
use crate::passages::cut;

/// A shorter end of a sentence says nothing, and is left out.
const FEWEST_WORDS: usize = 8;

/// Keeps `budget` words, in the passage's order: its first sentence, which says what it is about,
/// and then those that share most words with `query`.
pub(crate) fn excerpt(passage: &mut Passage, query: &str, budget: usize) {
    if passage.text.split_whitespace().nth(budget).is_none() {
        return;
    }
    let shared = shared_words(query, &passage.title);
    let length = |text: &str| text.split_whitespace().count();
    let spans = spans(&passage.text, budget).into_iter();
    let sentences: Vec<&str> = spans.map(|span| &passage.text[span]).collect();
    // A part of a document may open with anything, so a long opening must earn its place.
    let leads = |at| at == 0 && !(passage.is_split() && 2 * length(sentences[0]) > budget);
    let mut ranking: Vec<usize> = (0..sentences.len()).collect();
    ranking.sort_by_cached_key(|&at| Reverse((leads(at), shared(sentences[at]))));

    let mut left = budget;
    let mut kept = Vec::new();
    for at in ranking {
        let mut sentence = sentences[at].to_owned();
        let length = length(&sentence);
        if length > left && left < FEWEST_WORDS && at > 0 {
            break;
        }
        if length > left {
            cut(&mut sentence, left);
        }
        left = left.saturating_sub(length);
        kept.push((at, sentence));
    }
    kept.sort_unstable();
    passage.text = kept.into_iter().map(|(_, sentence)| sentence).collect::<Vec<_>>().join(" ");
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_first_sentence_stays_with_the_one_that_the_query_asks_about() {
        let text = "Salt Harbour is a drama. It is set at sea, in a storm. \
                    Dr. T. Renn directed it. It won nothing at all.";
        let kept = |budget| {
            let mut passage = Passage::new("", "Salt Harbour", text);
            excerpt(&mut passage, "Who is the director of Salt Harbour?", budget);
            passage.text
        };
        assert_eq!(kept(12), "Salt Harbour is a drama. Dr. T. Renn directed it.");
        assert_eq!(kept(2), "Salt Harbour");
        assert_eq!(kept(23), text);
    }

    #[test]
    fn a_wide_row_keeps_its_first_cell_and_the_one_that_is_asked_for() {
        let cells: String = (0..30).map(|n| format!("Week {n}: none booked; ")).collect();
        let mut row = Passage::new("7", "Cabins", format!("Cabin: Sorrel; {cells}Deposit: 291"));
        excerpt(&mut row, "What is Sorrel's deposit?", 8);
        assert_eq!(row.text, "Cabin: Sorrel; Week 0: none booked; Deposit: 291");
    }
}
