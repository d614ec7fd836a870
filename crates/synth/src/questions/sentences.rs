//! A passage as sentences of words, without the quotes, brackets and markup that a question omits.

use super::lexicon::{self, ARTICLES, COPULAS, JOINTS, MODALS, PREPOSITIONS};

/// Only so much of a passage is read.
const MOST_WORDS: usize = 160;

#[derive(Clone)]
pub(super) struct Word {
    pub text: String,
    /// The comma, semicolon or colon that follows it.
    pub pause: Option<char>,
    /// Whether it stood in backticks.
    pub is_code: bool,
}

pub(super) struct Sentence {
    pub words: Vec<Word>,
    /// What the brackets before its "is" or "was" hold, such as the dates of a life.
    pub aside: String,
}

impl Word {
    pub fn is(&self, list: &str) -> bool {
        lexicon::has(list, &self.text)
    }

    /// The same, for a word that may open a sentence.
    pub fn is_any_case(&self, list: &str) -> bool {
        lexicon::has(list, &self.text.to_lowercase())
    }

    pub fn is_capital(&self) -> bool {
        self.text.starts_with(char::is_uppercase)
    }

    pub fn is_verb(&self) -> bool {
        !self.is_code
            && (self.is(COPULAS) || self.is(MODALS) || lexicon::conjugate(&self.text).is_some())
    }

    /// Whether a noun phrase ends before it.
    pub fn ends_phrase(&self) -> bool {
        let lists = [PREPOSITIONS, JOINTS, ARTICLES, COPULAS, "written known born"];
        lists.iter().any(|list| self.is(list))
            || (!self.is_capital() && (self.text.ends_with("ed") || self.text == "starring"))
    }
}

pub(super) fn words(text: &str) -> Vec<Word> {
    let mut words: Vec<Word> = Vec::new();
    for piece in text.split_whitespace() {
        let bare = piece.trim_end_matches([',', ';', ':']);
        let pause = piece[bare.len()..].chars().next();
        let is_code = bare.len() > 2 && bare.starts_with('`') && bare.ends_with('`');
        match (bare.replace('`', ""), words.last_mut()) {
            (text, _) if !text.is_empty() => words.push(Word { text, pause, is_code }),
            (_, Some(last)) => last.pause = last.pause.or(pause),
            _ => {}
        }
    }
    words
}

/// The words with the pauses between them.
pub(super) fn join(words: &[Word]) -> String {
    let spelt = words.iter().map(|word| word.text.chars().chain(word.pause).collect::<String>());
    spelt.collect::<Vec<_>>().join(" ").trim_end_matches([',', ';', ':']).to_owned()
}

/// In order. One that holds a table, a formula or code has no words.
pub(super) fn sentences(text: &str) -> Vec<Sentence> {
    let text = text.replace(['"', '“', '”', '*'], " ");
    let pieces: Vec<&str> = text.split_whitespace().take(MOST_WORDS).collect();
    // A citation may follow a full stop, and brackets may hold several sentences.
    let pieces = pieces.iter().map(|piece| piece.find(".[").map_or(*piece, |at| &piece[..=at]));
    let (text, mut depth) = (pieces.collect::<Vec<_>>().join(" "), 0_usize);
    let all = hopscotch_data::sentences(&text);
    let runs = all.chunk_by(|sentence, _| {
        let count = |bracket| sentence.matches(bracket).count();
        depth = (depth + count('(')).saturating_sub(count(')'));
        depth > 0
    });
    runs.map(|run| sentence(&run.concat())).collect()
}

fn sentence(text: &str) -> Sentence {
    let (mut plain, mut aside, mut depth) = (String::new(), String::new(), 0_usize);
    for letter in text.chars() {
        match letter {
            '(' | '[' => depth += 1,
            ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 => plain.push(letter),
            _ if !plain.split(' ').any(|word| lexicon::has(COPULAS, word)) => aside.push(letter),
            _ => {}
        }
    }
    let is_prose = !plain.contains(['|', '{', '}', '<', '>', '#', '=', '\\', '?']);
    let plain = plain.trim_end_matches(['.', '!', '。', ' ']).trim_start_matches(['-', '•', ' ']);
    Sentence { words: if is_prose { words(plain) } else { Vec::new() }, aside }
}

/// The words as they stand inside a sentence. Only a grammar word is known not to be a name.
pub(super) fn uncapitalised(words: &[Word]) -> String {
    let mut words = words.to_vec();
    let lists = [ARTICLES, PREPOSITIONS, JOINTS, "each every either all most some"];
    if let Some(first) = words.first_mut()
        && lists.iter().any(|list| first.is_any_case(list))
    {
        first.text = first.text.to_lowercase();
    }
    join(&words)
}
