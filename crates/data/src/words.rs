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
