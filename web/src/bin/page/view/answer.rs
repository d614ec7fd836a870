//! The answer's card: the answer and its quotes, or the nearest passages and a guess on request.

use hopscotch_agent::{Input, Passage};
use hopscotch_web::{episode::Answer, graph::Card, marks::highlight};

use super::{
    episode::EpisodeView,
    evidence::{Corpus, marked},
    widgets::*,
};

/// An answer of more bytes is a sentence, too long for large type.
const LONG: usize = 60;

fn guess_key(card: Card) -> String {
    format!("guess {}", card.key())
}

impl EpisodeView<'_> {
    pub fn answer(self) -> Option<AnyView> {
        let writing = self.episode.answer.as_ref()?;
        let body = match &writing.result {
            None => self.reading(true),
            Some(answer) if answer.declined => self.declined(&answer.text),
            Some(answer) => self.given(answer),
        };
        let failure = writing.result.as_ref().and_then(|_| self.failure());
        Some(all([body, maybe(failure), all(writing.problems.iter().map(note))]))
    }

    /// What stands for a reply that is being written. Its draft never shows, since even one that
    /// opens as an answer may end as a guess.
    pub fn reading(self, is_due: bool) -> AnyView {
        maybe((is_due && self.running).then(|| p("note writing", [text("Looking for the answer")])))
    }

    fn input(self) -> Input {
        self.log.method.info().input
    }

    fn headline(self, words: &str) -> AnyView {
        p(if self.app.is_some() { "#answer" } else { "answer" }, [text(words)])
    }

    fn in_words(self, answer: &str) -> &str {
        match (self.input(), answer) {
            (Input::Claim, "Yes") => "Supported",
            (Input::Claim, "No") => "Refuted",
            _ => answer,
        }
    }

    /// Of several answers, each is followed by the quotes that hold it.
    fn given(self, answer: &Answer) -> AnyView {
        let mut answers = vec![&*answer.text];
        answers.extend(self.episode.findings.iter().skip(1).map(|it| &*it.text));
        let owner = |quote: &str| {
            answers.iter().position(|&it| highlight(quote, &[it]).len() > 1).unwrap_or(0)
        };
        let mut parts = vec![self.headline(or_nothing(self.in_words(&answer.text)))];
        for (place, &words) in answers.iter().enumerate() {
            parts.extend((place > 0).then(|| p("answer", [text(words)])));
            let own = answer.citations.iter().enumerate().filter(|it| owner(&it.1.quote) == place);
            parts.extend(own.map(|(number, it)| self.quote(format!("answer {number}"), it)));
        }
        parts.push(match self.input() {
            _ if answer.text.is_empty() || !answer.citations.is_empty() => nothing(),
            Input::Document => nothing(),
            _ if self.log.method.searches() => p(
                "note unquoted",
                [text("No quote comes with it, so check it against the passages above.")],
            ),
            _ => flag("It read no passage, so this may be a guess."),
        });
        div(if answer.text.len() > LONG { "answers long" } else { "answers" }, parts)
    }

    /// What is said in place of an answer.
    pub fn refusal(self) -> &'static str {
        match (self.input(), self.corpus()) {
            (Input::Claim, _) => "Not covered",
            (Input::Document, _) => "Not in this table",
            _ if !self.log.method.searches() => "It does not know",
            (_, Corpus::Sample) => "Not in these sample documents",
            (_, Corpus::Wikipedia) => "Not found on Wikipedia",
            (_, Corpus::Files) => "Not in your documents",
            (_, Corpus::Other) => "Not in these documents",
        }
    }

    fn declined(self, guess: &str) -> AnyView {
        let passage = |it: &Passage| div("passage", [marked(it, &[]).0, self.origin(it)]);
        let nearest = self.episode.nearest();
        let nearest = (!nearest.is_empty()).then(|| {
            all([label("The nearest passages"), div("passages", nearest.into_iter().map(passage))])
        });
        let has_struck = !self.log.notes.edits.struck.is_empty();
        let cause = has_struck.then(|| note("That may be because of what you struck out."));
        let is_worth = self.log.method.searches() && self.corpus() != Corpus::Wikipedia;
        let app = self.app.filter(|app| is_worth && app.site.is_none() && !has_struck);
        let offer = app.map(|app| {
            button("small#wikipedia", "Ask Wikipedia instead", move || app.ask_wikipedia())
        });
        let guess = self.guess(Card::Answer, self.in_words(guess));
        div(
            "answers",
            [self.headline(self.refusal()), maybe(cause), maybe(nearest), guess, maybe(offer)],
        )
    }

    /// Until it is asked for, a guess is nowhere in the page.
    pub fn guess(self, card: Card, guess: &str) -> AnyView {
        if guess.is_empty() {
            return nothing();
        }
        let key = guess_key(card);
        let shown = self.is_opened(&key).then(|| {
            p("note guessed", [text("A guess, which no passage bears out: "), b("", [text(guess)])])
        });
        div("withheld", [self.opener("link reveal", key, "Show its guess"), maybe(shown)])
    }

    /// Whether a card's reply holds a guess that has not been asked for.
    pub fn hides_guess(self, card: Card) -> bool {
        let episode = self.episode;
        let (writing, card) = match card {
            Card::Hop(number) => (episode.hops.get(number - 1).map(|it| &it.answer), card),
            Card::Turn(number) if number < episode.turns.len() => return false,
            Card::Turn(_) if episode.answer.is_none() => return episode.ends_declined,
            Card::Turn(_) | Card::Answer => (episode.answer.as_ref(), Card::Answer),
            Card::Plan | Card::Feedback(_) | Card::Program => return false,
        };
        let answer = writing.and_then(|it| it.result.as_ref());
        answer.is_some_and(|it| it.declined && !it.text.is_empty())
            && !self.is_opened(&guess_key(card))
    }

    fn failure(self) -> Option<AnyView> {
        let cause = self.episode.program.as_ref()?.result.as_ref()?.failure()?;
        Some(flag(format!(
            "The program that the model wrote {cause}. Ask again with the table's own names for its rows and columns, or choose a larger model."
        )))
    }
}
