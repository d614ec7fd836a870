//! Text as the terms that BM25 counts.

use std::borrow::Cow;

use hopscotch_data::{is_hangul, is_unspaced};
use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// The stemmers are slow on what is too long to be a word.
const LONGEST_WORD_BYTES: usize = 64;

/// The runs of letters and digits, with the marks that belong to them.
pub(crate) fn words(text: &str) -> impl Iterator<Item = &str> {
    let parts = |c: char| !c.is_alphanumeric() && (c.is_ascii() || !is_combining_mark(c));
    text.split(parts).filter(|word| !word.is_empty())
}

/// A word's terms: its stem, or where it may hide several words, its pairs of characters.
pub(crate) fn terms(word: &str) -> Vec<String> {
    // Its endings have marks that folding would take off.
    if word.len() <= LONGEST_WORD_BYTES && word.chars().all(|c| matches!(c, 'А'..='я' | 'Ё' | 'ё'))
    {
        let word = word.to_lowercase().replace('ё', "е");
        return vec![folded(&Stemmer::create(Algorithm::Russian).stem(&word))];
    }
    let word = folded(word);
    let letters: Vec<char> = word.chars().collect();
    let is_joined = |&c: &char| is_unspaced(c) || is_hangul(c);
    let mut terms = Vec::new();
    for run in letters.chunk_by(|a, b| is_joined(a) == is_joined(b)) {
        if !is_joined(&run[0]) {
            terms.push(stem(&String::from_iter(run)).into_owned());
            continue;
        }
        let signs: Vec<&[char]> = run.chunk_by(|_, &next| is_combining_mark(next)).collect();
        terms.extend(signs.windows(2).map(|pair| String::from_iter(pair.concat())));
        // A Chinese character may be a word, and so may the syllable before a Korean particle.
        let may_be_word = |&(at, sign): &(usize, &&[char])| {
            signs.len() == 1 || is_ideograph(sign[0]) || (at == 0 && is_hangul(sign[0]))
        };
        let single = signs.iter().enumerate().filter(may_be_word);
        terms.extend(single.map(|(_, sign)| String::from_iter(*sign)));
    }
    terms
}

fn is_ideograph(c: char) -> bool {
    is_unspaced(c) && c >= '\u{3400}'
}

fn stem(word: &str) -> Cow<'_, str> {
    match word.len() <= LONGEST_WORD_BYTES && word.bytes().all(|byte| byte.is_ascii_lowercase()) {
        true => Stemmer::create(Algorithm::English).stem(word),
        false => word.into(),
    }
}

/// In lower case, and without accents or the vowel points of Hebrew and Arabic, which people omit.
fn folded(word: &str) -> String {
    let is_optional = |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{591}'..='\u{5c7}' | '\u{64b}'..='\u{65f}' | 'ـ');
    // Unicode does not take these apart.
    let plain = |c| match c {
        'ø' => 'o',
        'ł' => 'l',
        'đ' => 'd',
        'ı' => 'i',
        'ς' => 'σ',
        c => c,
    };
    let letters = word.nfkd().flat_map(char::to_lowercase).filter(|c| !is_optional(c));
    letters.map(plain).nfc().collect::<String>().replace('ß', "ss")
}
