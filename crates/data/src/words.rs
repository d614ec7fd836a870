//! Facts about words, which searching, splitting and scoring share.

/// English words that say how a thing is asked or told, and not what about.
#[rustfmt::skip]
const STOP_WORDS: &[&str] = &[
    "a", "an", "the", "of", "in", "on", "at", "by", "to", "for", "from", "with", "as", "into",
    "and", "or", "that", "this", "these", "if", "s",
    "am", "is", "was", "are", "were", "be", "been", "do", "does", "did", "has", "have", "had",
    "can", "could", "should", "would",
    "what", "which", "who", "whom", "whose", "where", "when", "why", "how", "many", "much",
    "i", "me", "my", "we", "our", "you", "your", "it", "its", "his", "her", "their",
];

/// Whether a word in lower case is one of grammar.
pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.contains(&word)
}

/// The words of a query that say what it is about, or all of them if none does. A stop word that is
/// written as a name is one, as in "The Who", "IT" and "Elizabeth I".
pub fn keywords<'a>(words: impl IntoIterator<Item = &'a str>) -> Vec<&'a str> {
    let words: Vec<&str> = words.into_iter().collect();
    let is_content = |word: &str| !is_stop_word(&word.to_lowercase());
    let is_capital = |word: &str| word.starts_with(char::is_uppercase);
    // Capitals say nothing where every word has one.
    let has_case = words.iter().any(|word| word.starts_with(char::is_lowercase));
    let is_name = |at: usize| match (at.checked_sub(1).map(|at| words[at]), words[at]) {
        (Some(before), "I") => at > 1 && is_capital(before) && is_content(before),
        (Some(before), word) if is_capital(word) && (is_capital(before) || before == "the") => true,
        (_, word) => word.len() > 1 && !word.contains(char::is_lowercase),
    };
    let is_kept = |&at: &usize| is_content(words[at]) || (has_case && is_name(at));
    let kept: Vec<&str> = (0..words.len()).filter(is_kept).map(|at| words[at]).collect();
    if kept.is_empty() { words } else { kept }
}

/// Whether `c` is of a script that puts no spaces between words: Chinese, Japanese, Thai, Lao,
/// Tibetan, Burmese or Khmer.
pub fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{e00}'..='\u{109f}' | '\u{1780}'..='\u{17ff}' | '\u{2e80}'..='\u{9fff}'
        | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3ffff}')
}

/// Whether `c` is a Korean syllable. A word and its particles are written as one.
pub fn is_hangul(c: char) -> bool {
    matches!(c, '\u{ac00}'..='\u{d7af}')
}
