//! Comparing answers word by word, with the marks that change their meaning.
//!
//! The papers' normalising deletes all punctuation, which makes C# of C++, and 12 of 1/2.

use hopscotch_data::{is_hangul, is_unspaced};

use super::numbers::{CURRENCIES, currency};

/// These part words, and mean nothing.
const PUNCTUATION: &str = ".,;:!?'\"`()[]{}_*/\\|&-‘’“”„«»…·。、，！？（）「」";
/// These are words of their own.
const SYMBOLS: &str = "<>=≤≥≠±×÷°~%^@";

/// Whether the two are spelt alike.
pub fn is_same(answer: &str, gold: &str) -> bool {
    holds(answer, gold, |answer, gold| answer == gold)
}

/// Whether `answer` has the whole words of `gold`, in a row.
pub fn has(answer: &str, gold: &str) -> bool {
    // Otherwise "B, a dog" would hold "A".
    let [answer_alone, gold_alone] = [answer, gold].map(|text| text.replace(" a ", " "));
    is_same(answer, gold)
        || holds(&answer_alone, &gold_alone, |answer, gold| {
            answer.windows(gold.len()).any(|it| it == gold)
        })
}

/// Punctuation in a word may stand for a space (Jean-Paul) or for nothing (U.S.A.).
fn holds(answer: &str, gold: &str, test: impl Fn(&[String], &[String]) -> bool) -> bool {
    let agree = |wanted| answer.contains(wanted) || currency(answer).is_none();
    currency(gold).is_none_or(agree)
        && [" ", ""].into_iter().any(|joint| match words(gold, joint) {
            gold_words if gold_words.is_empty() => {
                !gold.trim().is_empty() && answer.trim() == gold.trim()
            }
            gold_words => test(&words(answer, joint), &gold_words),
        })
}

/// In lower case, without articles and currencies. `joint` stands in for punctuation.
fn words(text: &str, joint: &str) -> Vec<String> {
    let text = text.to_lowercase().replace(CURRENCIES, "").replace(['−', '–', '‐', '‑', '—'], "-");
    let characters: Vec<char> = text.chars().collect();
    let mut spaced = String::new();
    for (at, &c) in characters.iter().enumerate() {
        let (before, after) =
            (characters[..at].last().copied().unwrap_or(' '), &characters[at + 1..]);
        let digits = after.iter().take_while(|c| c.is_ascii_digit()).count();
        let is_in_number = before.is_ascii_digit() && digits > 0;
        let begins_number =
            !before.is_alphanumeric() && (digits > 0 || after.first() == Some(&'.'));
        let ends_word =
            before.is_alphabetic() && !after.first().is_some_and(|c| c.is_alphanumeric());
        match c {
            ',' if is_in_number && digits == 3 => {}
            '.' | '/' | ':' | '*' if is_in_number => spaced.push(c),
            '.' if digits > 0 && " -(".contains(before) => spaced += "0.",
            // A minus, and the grades A- and A*.
            '-' if begins_number || ends_word => spaced.push(c),
            '*' if ends_word && text.matches('*').nth(1).is_none() => spaced.push(c),
            '+' | '#' if begins_number && before.is_whitespace() => {}
            _ if PUNCTUATION.contains(c) => spaced += if is_in_number { " " } else { joint },
            _ if SYMBOLS.contains(c) || is_unspaced(c) || is_hangul(c) => {
                spaced.extend([' ', c, ' '])
            }
            _ => spaced.push(c),
        }
    }
    let words: Vec<_> = spaced.split_whitespace().collect();
    // Elsewhere "a" may be a name, as in "vitamin A" and "A, since…".
    let opens_with_a =
        text.trim_start_matches(|c| c == ' ' || PUNCTUATION.contains(c)).starts_with("a ");
    let is_article = |at: usize| {
        words.len() > 1 && (matches!(words[at], "the" | "an") || (at == 0 && opens_with_a))
    };
    (0..words.len()).filter(|&at| !is_article(at)).map(|at| words[at].to_owned()).collect()
}
