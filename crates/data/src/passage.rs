//! The unit of search, and its FlashRAG form.

use serde::{Deserialize, Serialize};

use crate::{is_hangul, is_unspaced};

/// A short piece of a corpus.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Passage {
    /// Unique within an index.
    pub id: String,
    /// May be empty, and need not be unique.
    pub title: String,
    /// The body.
    pub text: String,
    /// Where it was read: an address, or a file's name with any page, slide or sheet. May be empty.
    #[serde(default)]
    pub source: String,
    /// The sources of the same text in other files, which a search lists once.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub also_in: Vec<String>,
    /// Higher is better; comparable only within one search, and 0 outside any.
    pub score: f32,
}

impl Passage {
    /// A passage from its parts, with no source or score.
    pub fn new(id: impl Into<String>, title: impl Into<String>, text: impl Into<String>) -> Self {
        Self { id: id.into(), title: title.into(), text: text.into(), ..Self::default() }
    }

    /// The same passage, from `source`.
    pub fn with_source(self, source: impl Into<String>) -> Self {
        Self { source: source.into(), ..self }
    }

    /// The same passage, as a search ranked it.
    pub fn with_score(self, score: f32) -> Self {
        Self { score, ..self }
    }

    /// Reads FlashRAG's `contents`: a title line, quoted or not, then the body. A single line is all body.
    pub fn from_contents(id: impl Into<String>, contents: &str) -> Self {
        let (title, text) = contents.split_once('\n').unwrap_or(("", contents));
        let title = title.trim();
        let title =
            title.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')).unwrap_or(title);
        Self::new(id, title, text.trim())
    }

    /// FlashRAG's `contents`, which is the text that gets embedded.
    pub fn contents(&self) -> String {
        if self.title.is_empty() {
            self.text.clone()
        } else {
            format!("\"{}\"\n{}", self.title, self.text)
        }
    }

    /// Whether it was split from a longer text, as its id, `NAME#N`, says.
    pub fn is_split(&self) -> bool {
        self.id.rsplit_once('#').is_some_and(|(_, number)| number.parse::<u32>().is_ok())
    }

    /// Its source, without the page, slide or sheet.
    pub fn file(&self) -> &str {
        crate::block::without_place(&self.source)
    }

    /// Whether its title or text [has the words](has_words) of `answer`.
    pub fn holds(&self, answer: &str) -> bool {
        has_words(&self.title, answer) || has_words(&self.text, answer)
    }
}

/// Whether `text` has the whole words of `wanted`, whatever their case, punctuation and articles.
pub fn has_words(text: &str, wanted: &str) -> bool {
    let wanted = spaced(wanted);
    !wanted.trim().is_empty() && spaced(text).contains(&wanted)
}

/// The lower-case words of `text` less its articles, each between spaces, so that only whole words match.
fn spaced(text: &str) -> String {
    let characters: Vec<char> = text.to_lowercase().chars().collect();
    let is_digit = |at: Option<usize>| {
        at.and_then(|at| characters.get(at)).is_some_and(|c| c.is_ascii_digit())
    };
    let mut words = String::new();
    for (at, &c) in characters.iter().enumerate() {
        match c {
            ',' if is_digit(at.checked_sub(1)) && is_digit(Some(at + 1)) => {}
            '.' if is_digit(at.checked_sub(1)) && is_digit(Some(at + 1)) => words.push(c),
            c if c.is_alphanumeric() && (is_unspaced(c) || is_hangul(c)) => {
                words.extend([' ', c, ' '])
            }
            c if c.is_alphanumeric() => words.push(c),
            _ => words.push(' '),
        }
    }
    let words = words.split_whitespace().filter(|word| !matches!(*word, "a" | "an" | "the"));
    format!(" {} ", words.collect::<Vec<_>>().join(" "))
}
