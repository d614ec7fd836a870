//! Passages and quotes, each with where it came from.

use hopscotch_agent::{Citation, Passage};
use hopscotch_web::{
    choice::{FILES, FILES_INDEX, SAMPLE, WIKIPEDIA, is_web_address},
    marks::highlight,
};
use leptos::prelude::{Read, Write};

use super::{episode::EpisodeView, widgets::*};

/// What an episode searched.
#[derive(Clone, Copy, PartialEq)]
pub enum Corpus {
    Sample,
    Wikipedia,
    Files,
    Other,
}

pub fn title(passage: &Passage) -> &str {
    if passage.title.is_empty() { &passage.id } else { &passage.title }
}

/// A passage's title and text with `answers` marked, and whether any is.
pub fn marked(passage: &Passage, answers: &[&str]) -> (AnyView, bool) {
    let pieces = highlight(&passage.text, answers);
    let piece = |&(words, is_answer): &(&str, bool)| {
        if is_answer { mark("", [text(words)]) } else { text(words) }
    };
    (all([b("", [text(title(passage))]), all(pieces.iter().map(piece))]), pieces.len() > 1)
}

impl EpisodeView<'_> {
    pub fn corpus(self) -> Corpus {
        let name = self.log.index().unwrap_or(&self.log.choices.corpus);
        match name.split([' ', ':']).next().unwrap_or_default() {
            _ if self.app.is_some_and(|app| app.site.is_some()) => Corpus::Other,
            SAMPLE => Corpus::Sample,
            WIKIPEDIA => Corpus::Wikipedia,
            _ if name == FILES || name.starts_with(FILES_INDEX) => Corpus::Files,
            _ => Corpus::Other,
        }
    }

    /// A file with its page, slide or sheet, or a link. The sample's one file would mean nothing.
    fn source(self, source: &str) -> AnyView {
        match source {
            _ if self.corpus() == Corpus::Sample => text("the sample"),
            _ if is_web_address(source) => link(source),
            _ => text(source),
        }
    }

    /// Every file that holds a passage.
    pub fn origin(self, Passage { source, also_in, .. }: &Passage) -> AnyView {
        let others = if also_in.is_empty() { "" } else { ". Also in " };
        let others = text(format!("{others}{}", also_in.join("; ")));
        maybe(
            (!source.is_empty()).then(|| p("origin", [text("From "), self.source(source), others])),
        )
    }

    /// A quote that opens to its passage. `key` tells it from the episode's others.
    pub fn quote(self, key: String, citation: &Citation) -> AnyView {
        let Citation { quote, source, title, context, .. } = citation;
        let around = context.split_once(quote.as_str());
        let words = match around.filter(|_| self.is_opened(&key)) {
            Some((before, after)) => {
                p("quoted whole", [text(before), mark("", [text(quote)]), text(after)])
            }
            None => p("quoted", [text(format!("“{quote}”"))]),
        };
        let dot = if title.is_empty() || source.is_empty() { "" } else { " · " };
        let source = maybe((!source.is_empty()).then(|| self.source(source)));
        let origin = p("origin", [b("", [text(title)]), text(dot), source]);
        let opener = around.map(|_| self.opener("link context", key, "In context"));
        div("quote", [words, origin, maybe(opener)])
    }

    pub fn is_opened(self, key: &String) -> bool {
        self.log.opened.read().contains(key)
    }

    /// The button that opens and closes what `key` names.
    pub fn opener(self, name: &'static str, key: String, words: &str) -> AnyView {
        let (opened, is_opened) = (self.log.opened.clone(), self.is_opened(&key));
        stateful_button(name, State::Expanded(is_opened), words, move || {
            let mut opened = opened.write();
            opened.retain(|other| *other != key);
            opened.extend((!is_opened).then(|| key.clone()));
        })
    }
}
