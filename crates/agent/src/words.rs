//! The little English that choosing sentences and shortening answers need.

use std::ops::Range;

use hopscotch_data::{has_words, is_stop_word};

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

    /// Whether the two are the same, but for a plural's `s`.
    pub fn is_form_of(&self, other: &Self) -> bool {
        let is_plural = |many: &str, one: &str| {
            many.strip_suffix('s') == Some(one) && one.ends_with(char::is_alphabetic)
        };
        let (a, b) = (&self.lower, &other.lower);
        a == b || is_plural(a, b) || is_plural(b, a)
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

/// Whether the wording of `passages` tells against a verdict on `claim`. A true claim's names and
/// figures tend to stand in one passage, and two of a false one's tend not to.
pub(crate) fn tells_against(holds: bool, claim: &str, passages: &[String]) -> bool {
    let is_figure = |word: &Word| word.lower.contains(char::is_numeric);
    let has = |text: &String, word: &Word| match is_figure(word) {
        true => has_words(text, &word.lower),
        false => words(text).iter().any(|it| it.is_like(word)),
    };
    let said = words(claim);
    // Any word is capitalised when it comes first.
    let is_particular = |word: &Word| {
        let is_name = word.span.start > 0 || passages.iter().any(|it| has(it, word));
        word.is_content() && (is_figure(word) || (word.capitalised && is_name))
    };
    let particulars =
        Vec::from_iter(said.split(|it| !is_particular(it)).filter(|it| !it.is_empty()));
    let has_all = |text| particulars.iter().copied().flatten().all(|word| has(text, word));
    let are_together = passages.iter().any(has_all);
    if holds { !are_together } else { are_together && particulars.len() > 1 }
}

/// Whether `text` has someone else in place of a name in `question`: Alexander Fleming for Ian Fleming.
///
/// Only the initials are compared, so that a typo or a missing accent makes no one a stranger.
pub(crate) fn has_namesake(text: &str, question: &str) -> bool {
    let said = words(text);
    let theirs = full_names(text, &said);
    full_names(question, &words(question)).into_iter().any(|(given, surname)| {
        let mut alike = theirs.iter().filter(|it| it.1 == surname).peekable();
        let is_named = said.iter().any(|it| it.lower == given);
        !is_named && alike.peek().is_some() && alike.all(|it| have_other_initials(it.0, given))
    })
}

fn have_other_initials(a: &str, b: &str) -> bool {
    matches!((a.as_bytes(), b.as_bytes()), ([a, ..], [b, ..]) if a.is_ascii() && b.is_ascii() && a != b)
}

/// Each two capitalised words with only a space between them, in lower case.
fn full_names<'a>(text: &str, said: &'a [Word]) -> Vec<(&'a str, &'a str)> {
    let is_name = |word: &Word| word.capitalised && word.is_content();
    (said.array_windows())
        .filter(|[a, b]| is_name(a) && is_name(b) && &text[a.span.end..b.span.start] == " ")
        .map(|[a, b]| (a.lower.as_str(), b.lower.as_str()))
        .collect()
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
