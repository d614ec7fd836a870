//! What a passage is about, and which of its sentences speak of that.

use super::lexicon::{self, ARTICLES, CALLINGS, COPULAS, FILLERS, PARTICLES, PREPOSITIONS, WORKS};
use super::sentences::{Sentence, Word, words};

/// A verb further in than this is not the main one.
const LATEST_VERB: usize = 14;

pub(super) struct Subject {
    /// As a question writes it: "the film Jaws" for the title "Jaws (film)".
    pub name: String,
    /// The noun that the first sentence calls it.
    pub kind: Option<String>,
    pub is_person: bool,
    /// Whether the first sentence is about it. If not, a pronoun may be anyone.
    pub is_introduced: bool,
    title: Vec<Word>,
}

/// A title's name, and what its brackets add.
pub(super) fn split_title(title: &str) -> (&str, Option<&str>) {
    match title.strip_suffix(')').and_then(|open| open.rsplit_once(" (")) {
        Some((name, qualifier)) => (name, Some(qualifier)),
        None => (title, None),
    }
}

/// Where the main verb is.
pub(super) fn verb_at(words: &[Word]) -> Option<usize> {
    let is_main = |&at: &usize| {
        let follows = |list| words[at - 1].is_any_case(list) && words[at - 1].pause.is_none();
        words[at].is_verb() && !follows(ARTICLES) && !follows(PREPOSITIONS)
    };
    (1..words.len().min(LATEST_VERB)).find(is_main)
}

/// The noun phrase after "is a", where `predicate` begins so.
pub(super) fn description(predicate: &[Word]) -> &[Word] {
    let [verb, article, rest @ ..] = predicate else { return &[] };
    if !verb.is(COPULAS) || !article.is(ARTICLES) {
        return &[];
    }
    let is_past = |&at: &usize| rest[at].ends_phrase() || (at > 0 && rest[at - 1].pause.is_some());
    let phrase = &rest[..(0..rest.len()).find(is_past).unwrap_or(rest.len())];
    // In "a singer best known for", the adverb goes with what follows.
    let is_adverb = |word: &Word| {
        word.is("best well most first")
            || (word.text.ends_with("ly") && !word.is("family assembly"))
    };
    &phrase[..phrase.iter().rposition(|word| !is_adverb(word)).map_or(0, |at| at + 1)]
}

impl Subject {
    pub fn new(title: &str, lead: Option<&Sentence>) -> Self {
        let (bare, qualifier) = split_title(title.trim());
        let mut subject = Self {
            name: bare.replace(['#', '>', '{', '}', '`'], ""),
            kind: None,
            is_person: false,
            is_introduced: false,
            title: words(bare),
        };
        let predicate = lead.and_then(|lead| Some((lead, subject.introduction(&lead.words)?)));
        if let Some((lead, predicate)) = predicate {
            let described = description(predicate);
            let has_article = lead.words[0].is("The");
            let noun = described.last().filter(|noun| noun.text.chars().all(char::is_lowercase));
            let kind = noun.filter(|noun| !noun.is("member part seat"));
            subject.kind = kind.map(|kind| kind.text.replace("capital", "city"));
            subject.is_introduced = true;
            subject.is_person = !has_article
                && (noun.is_some_and(|noun| noun.is(CALLINGS))
                    || lead.aside.contains("born ")
                    || (lead.aside.contains('–') && predicate[0].is("was")));
            if has_article && !subject.title[0].is("The") {
                subject.name.insert_str(0, "the ");
            }
        }
        let is_noun = |noun: &str| noun.chars().all(char::is_lowercase);
        match qualifier {
            Some(noun) if noun.rsplit(' ').next().is_some_and(is_noun) => {
                subject.name = format!("the {noun} {}", subject.name.trim_start_matches("the "));
            }
            Some(qualifier) => subject.name = format!("{} ({qualifier})", subject.name),
            None => {}
        }
        subject
    }

    /// The first sentence from its verb on, if it opens with the title or a longer form of it.
    pub fn introduction<'a>(&self, lead: &'a [Word]) -> Option<&'a [Word]> {
        let copula = lead.iter().take(2 * LATEST_VERB).position(|word| word.is(COPULAS));
        let paused = lead.iter().position(|word| word.pause.is_some()).map(|at| at + 1);
        // After "Ann Lee, born Ann Low," the verb is the "is" or "was".
        let verb = match (verb_at(lead), paused) {
            (Some(verb), Some(paused)) if verb < paused => verb,
            (verb, _) => copula.or(verb)?,
        };
        let head = &lead[..verb.min(paused.unwrap_or(verb))];
        let is_in = |word: &Word, words: &[Word]| {
            words.iter().any(|own| own.text.to_lowercase() == word.text.to_lowercase())
        };
        let shared = self.title.iter().filter(|word| is_in(word, head)).count();
        let fits = |word: &Word| {
            is_in(word, &self.title)
                || word.is(PARTICLES)
                || (word.is_capital()
                    && !word.is_any_case(PREPOSITIONS)
                    && !word.text.ends_with("'s"))
        };
        (2 * shared > self.title.len() && head.iter().all(fits)).then(|| &lead[verb..])
    }

    /// A later sentence from its verb on, if it is about the subject. A pronoun counts only if the
    /// sentence before was about it too.
    pub fn mention<'a>(&self, words: &'a [Word], follows_one: bool) -> Option<&'a [Word]> {
        let verb = verb_at(words)?;
        let mut head = &words[..verb];
        if let Some(pause) = head.iter().rposition(|word| word.pause.is_some()) {
            head = words[0].is_any_case(PREPOSITIONS).then(|| &head[pause + 1..])?;
        }
        let head: Vec<&Word> = head.iter().filter(|word| !word.is(FILLERS)).collect();
        let is_title = |head: &[&Word]| {
            !head.is_empty()
                && head.iter().map(|word| &word.text).eq(self.title.iter().map(|word| &word.text))
        };
        let is_subject = match head[..] {
            _ if is_title(&head) => true,
            [word] if word.is_any_case("he she") => follows_one && self.is_person,
            [word] if word.is_any_case("it") => follows_one && !self.is_person,
            [surname] => {
                self.is_person && self.title.last().is_some_and(|own| own.text == surname.text)
            }
            [the, noun] if the.is_any_case("the") && !self.is_person => self.is_called(noun),
            _ => false,
        };
        is_subject.then(|| &words[verb..])
    }

    /// Whether "the" and `noun` is the subject, going by its first sentence or its title's brackets.
    fn is_called(&self, noun: &Word) -> bool {
        let is_kind =
            |kind: &str| kind == noun.text || (noun.is("film") && lexicon::has(WORKS, kind));
        self.kind.as_deref().is_some_and(is_kind)
            || (self.name.starts_with("the ") && self.name.contains(&format!(" {} ", noun.text)))
    }
}

/// `ask` as a whole question, after the title unless it names that.
pub(super) fn located(title: &str, ask: &str) -> String {
    let mut letters = ask.chars();
    let first = letters.next().unwrap_or_default();
    if title.is_empty() || ask.to_lowercase().contains(&title.to_lowercase()) {
        return first.to_uppercase().chain(letters).collect();
    }
    let is_question_word = |word| lexicon::has("What Who When Where Which How In", word);
    let is_lowered = ask.split(' ').next().is_some_and(is_question_word);
    let first = if is_lowered { first.to_ascii_lowercase() } else { first };
    // A heading would run into the question.
    let quote = if title.contains([':', ',']) { "\"" } else { "" };
    format!("In {quote}{title}{quote}, {first}{}", letters.as_str())
}
