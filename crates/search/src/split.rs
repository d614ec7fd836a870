//! Splitting text into short passages, at the ends of sentences.

use crate::read::Piece;
use crate::text::is_unspaced;

/// The default prompt pack reads 70 words of a passage, so nothing indexed is cut from a prompt.
const MAX_WORDS: usize = 70;
/// Keeps text with few spaces short too.
const MAX_BYTES: usize = 800;
/// A paragraph shorter than this is joined to the next.
const MIN_WORDS: usize = 20;
const ABBREVIATIONS: &[&str] =
    &["Mr", "Mrs", "Ms", "Dr", "Prof", "St", "Mt", "Jr", "Sr", "No", "Fig", "vs", "cf"];

pub(crate) fn plain(title: &str, text: &str) -> Vec<Piece> {
    let mut splitter = Splitter::new(title);
    text.lines().zip(1..).for_each(|(line, number)| splitter.line(line, number));
    splitter.finish()
}

/// Takes lines and headings, and makes pieces.
#[derive(Default)]
pub(crate) struct Splitter {
    title: String,
    /// The paragraph being read, its white space collapsed, and its first line.
    paragraph: String,
    paragraph_line: usize,
    /// The passage being filled.
    open: Option<Piece>,
    pieces: Vec<Piece>,
}

impl Splitter {
    pub fn new(title: &str) -> Self {
        Self { title: title.to_owned(), ..Self::default() }
    }

    pub fn line(&mut self, line: &str, number: usize) {
        if line.trim().is_empty() {
            return self.end_paragraph();
        }
        if self.paragraph.is_empty() {
            self.paragraph_line = number;
        }
        self.paragraph.extend(line.split_whitespace().flat_map(|word| [word, " "]));
    }

    #[cfg(feature = "documents")]
    pub fn is_in_paragraph(&self) -> bool {
        !self.paragraph.is_empty()
    }

    pub fn section(&mut self, title: String) {
        self.end_paragraph();
        self.close();
        self.title = title;
    }

    pub fn end_paragraph(&mut self) {
        let paragraph = std::mem::take(&mut self.paragraph);
        let mut rest = paragraph.as_str();
        while !rest.is_empty() {
            let (sentence, after) = rest.split_at(sentence_end(rest));
            let overflows = |open: &Piece| {
                words(&open.text) + words(sentence) > MAX_WORDS
                    || open.text.len() + sentence.len() > MAX_BYTES
            };
            if self.open.as_ref().is_some_and(overflows) {
                self.close();
            }
            let (line, title) = (self.paragraph_line, &self.title);
            let fresh = || Piece { line, title: title.clone(), ..Piece::default() };
            self.open.get_or_insert_with(fresh).text.push_str(sentence);
            rest = after;
        }
        if self.open.as_ref().is_some_and(|open| words(&open.text) >= MIN_WORDS) {
            self.close();
        }
    }

    fn close(&mut self) {
        let open = self.open.take().map(|open| Piece { text: open.text.trim().to_owned(), ..open });
        self.pieces.extend(open.filter(|piece| !piece.text.is_empty()));
    }

    pub fn finish(mut self) -> Vec<Piece> {
        self.section(String::new());
        self.pieces
    }
}

fn words(text: &str) -> usize {
    text.split_whitespace().count()
}

/// Where the first sentence ends, or where it must be broken to fit a passage.
fn sentence_end(text: &str) -> usize {
    let (mut word_start, mut words) = (0, 0);
    for (at, c) in text.char_indices() {
        let next = at + c.len_utf8();
        if next > MAX_BYTES {
            return if word_start == 0 || is_unspaced(c) { at } else { word_start };
        }
        if c == ' ' {
            words += 1;
            if words == MAX_WORDS || ends_sentence(&text[word_start..at], &text[next..]) {
                return next;
            }
            word_start = next;
        } else if matches!(c, '。' | '！' | '？') {
            return next;
        }
    }
    text.len()
}

fn ends_sentence(word: &str, following: &str) -> bool {
    let word = word.trim_end_matches(['"', '\'', '”', '’', ')', ']', '*']);
    let is_abbreviation = |stem: &str| {
        let last = stem.rsplit(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
        ABBREVIATIONS.contains(&last)
            || (last.chars().count() == 1 && last.starts_with(char::is_alphabetic))
    };
    let stops = word.ends_with(['!', '?'])
        || word.strip_suffix('.').is_some_and(|stem| !is_abbreviation(stem));
    stops && !following.starts_with(char::is_lowercase)
}
