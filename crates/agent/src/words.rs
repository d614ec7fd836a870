//! The little English that choosing sentences and shortening answers need.

use std::ops::Range;

use hopscotch_data::is_stop_word;

/// A word, without the punctuation round it or a possessive `'s`.
pub(crate) struct Word {
    pub span: Range<usize>,
    pub lower: String,
    pub capitalised: bool,
}

impl Word {
    pub fn is(&self, any_of: &[&str]) -> bool {
        any_of.contains(&self.lower.as_str())
    }

    pub fn is_content(&self) -> bool {
        !is_stop_word(&self.lower)
    }

    /// Whether the two start alike, as "director" and "directed" do.
    pub fn is_like(&self, other: &Self) -> bool {
        self.lower.chars().take(5).eq(other.lower.chars().take(5))
    }

    pub fn is_in(&self, words: &[Self]) -> bool {
        words.iter().any(|word| word.lower == self.lower)
    }
}

pub(crate) fn words(text: &str) -> Vec<Word> {
    let is_mark = |c: char| !c.is_alphanumeric();
    let mut words = Vec::new();
    let mut end = 0;
    for piece in text.split_inclusive(char::is_whitespace) {
        end += piece.len();
        let rest = piece.trim_start_matches(is_mark);
        let word = rest.trim_end_matches(is_mark);
        let word = word.strip_suffix("'s").or_else(|| word.strip_suffix("’s")).unwrap_or(word);
        if !word.is_empty() {
            let start = end - rest.len();
            let capitalised = word.starts_with(char::is_uppercase);
            let span = start..start + word.len();
            words.push(Word { span, lower: word.to_lowercase(), capitalised });
        }
    }
    words
}

/// Whether a question sets things side by side, so that its steps may rightly be independent.
///
/// The "or" of a choice follows a comma or precedes a name, unlike that of "college or university".
pub(crate) fn compares(question: &str) -> bool {
    let asked = words(question);
    let offers_choice = |at: usize| {
        let next = asked[at + 1..].iter().find(|word| word.capitalised || word.is_content());
        question[..asked[at].span.start].contains([',', ':'])
            || next.is_some_and(|word| word.capitalised || word.lower.starts_with(char::is_numeric))
    };
    asked.iter().enumerate().filter(|(_, word)| !word.capitalised).any(|(at, word)| {
        word.is(&["both", "same", "than"]) || (word.is(&["or"]) && offers_choice(at))
    })
}
