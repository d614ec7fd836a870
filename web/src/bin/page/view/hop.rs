//! A hop's card: its question, what it read, and its answer with the quote.

use hopscotch_agent::{Citation, Passage};
use hopscotch_web::{
    episode::{Answer, Hop},
    graph::Card,
};
use leptos::prelude::Read;

use super::{
    cards::step,
    episode::EpisodeView,
    evidence::{Corpus, marked, title},
    widgets::*,
};

impl<'a> EpisodeView<'a> {
    pub fn hop(self, number: usize) -> Option<AnyView> {
        let (episode, hop) = (self.episode, self.episode.hops.get(number - 1));
        let planned = episode.planned(number).map(|it| step(it, |k| episode.needed(number, k)));
        let question = h3("", [planned.or_else(|| Some(text(&hop?.question)))?]);
        let body = hop.map(|hop| match hop.rests_on_guess {
            false => self.hop_body(number, hop),
            true => {
                let key = format!("hop {number}");
                let body = (!self.hides_hop(number)).then(|| self.hop_body(number, hop));
                let opener = self.opener("link reveal", key, "Show what it found");
                all([
                    div("withheld", [p("unsaid", [text("It went on from a guess.")]), opener]),
                    maybe(body),
                ])
            }
        });
        Some(all([question, maybe(body)]))
    }

    /// Whether a hop went on from a guess, and has not been asked for.
    pub fn hides_hop(self, number: usize) -> bool {
        self.episode.hops.get(number - 1).is_some_and(|hop| hop.rests_on_guess)
            && !self.is_opened(&format!("hop {number}"))
    }

    fn hop_body(self, number: usize, hop: &'a Hop) -> AnyView {
        let (episode, citations) = (self.episode, self.citations(number, hop));
        // Where it has a quote, that does the marks' work.
        let answers = if citations.is_empty() { self.marks(hop) } else { Vec::new() };
        let passages = hop.passages.as_ref().map(|passages| match &passages[..] {
            [] => note("No passage matched."),
            _ => div("passages", passages.iter().map(|it| self.passage(number, it, &answers))),
        });
        let is_latest = number == episode.hops.len() && episode.answer.is_none();
        let is_reading = is_latest && hop.step.is_some() && hop.passages.is_some();
        let answer = match &hop.answer.result {
            Some(answer) => self.sub_answer(number, answer),
            None => self.reading(is_reading && episode.setback.is_none()),
        };
        let quote = |(place, it)| self.quote(format!("hop {number} {place}"), it);
        all([
            maybe(hop.setback.as_ref().map(|it| p("note setback", [text(it)]))),
            self.struck(number),
            maybe(passages),
            answer,
            all(citations.into_iter().enumerate().map(quote)),
            all(hop.answer.problems.iter().map(note)),
        ])
    }

    /// A turn's search has no answer of its own, so it takes its share of the final one's quotes.
    fn citations(self, number: usize, hop: &'a Hop) -> Vec<&'a Citation> {
        let is_searched = hop.after_turns > 0;
        let writing = if is_searched { self.episode.answer.as_ref() } else { Some(&hop.answer) };
        let answer = writing.and_then(|it| it.result.as_ref()).filter(|it| !it.declined);
        let all = answer.into_iter().flat_map(|it| &it.citations);
        all.filter(|it| !is_searched || it.hop as usize == number).collect()
    }

    /// The answers to mark in a hop's passages.
    fn marks(self, hop: &'a Hop) -> Vec<&'a str> {
        let is_declined = hop.answer.result.as_ref().is_some_and(|it| it.declined);
        let findings = self.episode.findings.iter().filter(|it| it.found.is_some());
        let finals = findings.filter(|_| !is_declined && !self.episode.ends_declined);
        hop.answer().into_iter().chain(finals.map(|it| &*it.text)).collect()
    }

    fn sub_answer(self, number: usize, answer: &Answer) -> AnyView {
        if !answer.declined {
            return p("sub-answer", [text(or_nothing(&answer.text))]);
        }
        let unsaid = p("unsaid", [text("These passages do not say.")]);
        all([unsaid, self.guess(Card::Hop(number), &answer.text)])
    }

    /// The passages that the visitor struck out at a hop, each with the way back.
    fn struck(self, hop: usize) -> AnyView {
        let Some(app) = self.app else { return nothing() };
        let row = |struck: &(u32, String)| {
            let (map, struck) = (app.map.read(), struck.clone());
            let dot = map.iter().flat_map(|map| &map.dots).find(|dot| dot.id == struck.1);
            let name = dot.map_or(&struck.1, |dot| &dot.title).clone();
            let restore = button("small restore", format!("Put back {name}"), move || {
                app.ask_again(|edits, _| edits.struck.retain(|other| *other != struck))
            });
            div("struck", [span("", [text(name)]), restore])
        };
        all(self.log.notes.edits.struck.iter().filter(|it| it.0 as usize == hop).map(row))
    }

    /// It is cut to a line, unless it holds an answer or its card is open.
    fn passage(self, hop: usize, passage: &Passage, answers: &[&str]) -> AnyView {
        let (words, holds_one) = marked(passage, answers);
        let is_open = self.is_open(Card::Hop(hop));
        let class = if is_open || holds_one { "passage" } else { "passage cut" };
        let origin = (self.corpus() != Corpus::Sample).then(|| self.origin(passage));
        let strike = self.app.filter(|_| is_open).map(|app| {
            let struck = (hop as u32, passage.id.clone());
            let words = format!("Strike out {}", title(passage));
            button("small strike", words, move || {
                app.ask_again(|edits, _| edits.struck.push(struck.clone()))
            })
        });
        div(class, [words, maybe(origin), maybe(strike)])
    }
}
