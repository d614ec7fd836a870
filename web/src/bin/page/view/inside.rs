//! What a card opens to: its query and ranking, the exact prompt, and each token's confidence.

use hopscotch_agent::Generation;
use hopscotch_web::{annotated::Ranked, graph::Card, sentence};
use leptos::prelude::*;

use super::{episode::EpisodeView, widgets::*};
use crate::app::App;

impl<'a> EpisodeView<'a> {
    pub fn is_open(self, card: Card) -> bool {
        self.app.is_some_and(|app| *app.settings.open.read() == card.key())
    }

    /// The button that opens the card, and what it reveals.
    pub fn inside(self, card: Card) -> (AnyView, AnyView) {
        let reply = self.reply(card);
        let has_inside = match card {
            Card::Hop(number) => !self.hides_hop(number),
            _ => reply.is_some(),
        };
        let Some(app) = self.app.filter(|_| has_inside) else { return (nothing(), nothing()) };
        let is_open = self.is_open(card);
        let toggle =
            move || app.settings.open.set(if is_open { String::new() } else { card.key() });
        let opener =
            stateful_button("link opener", State::Expanded(is_open), "Look inside", toggle);
        let inside = is_open.then(|| {
            let own = match card {
                Card::Hop(number) => self.search(app, number),
                Card::Program => maybe(self.program_error()),
                _ => nothing(),
            };
            let tokens = reply.map(|reply| match self.hides_guess(card) {
                true => {
                    note("The reply holds its guess. Show that, to see the tokens and the prompt.")
                }
                false => self.tokens(reply),
            });
            div("inside", [own, maybe(tokens)])
        });
        (opener, maybe(inside))
    }

    fn reply(self, card: Card) -> Option<&'a Generation> {
        let episode = self.episode;
        match card {
            Card::Plan => &episode.plan.as_ref()?.generation,
            Card::Hop(number) => &episode.hops.get(number - 1)?.answer.generation,
            Card::Turn(number) => &episode.turns.get(number - 1)?.reply.generation,
            Card::Feedback(number) => &episode.turns.get(number - 1)?.feedback.as_ref()?.generation,
            Card::Program => &episode.program.as_ref()?.generation,
            Card::Answer => &episode.answer.as_ref()?.generation,
        }
        .as_ref()
    }

    fn program_error(self) -> Option<AnyView> {
        let error = self.episode.program.as_ref()?.result.as_ref()?.error.as_ref()?;
        Some(all([label("Python's message"), pre("", [text(sentence(error))])]))
    }

    fn search(self, app: App, number: usize) -> AnyView {
        // A plan of one step is the question itself, which has its own box.
        let place = self.episode.step(number).filter(|_| self.episode.steps().len() > 1);
        let editor = place.zip(self.episode.planned(number)).map(|(place, step)| {
            let rewrite = move |step: String| {
                if !step.contains(char::is_alphanumeric) {
                    return app.complain("a sub-question needs some words".into());
                }
                app.ask_again(|edits, steps| {
                    edits.plan = steps.to_vec();
                    if let Some(old) = edits.plan.get_mut(place) {
                        *old = step;
                    }
                });
            };
            let words = ["Edit this sub-question", "Run from here"];
            entry("edit", words, step.into(), Box::new(rewrite))
        });
        let hop = self.episode.hops.get(number - 1);
        let ranking = hop.and_then(|hop| {
            let read = hop.passages.as_ref()?;
            let noted = self.log.notes.searches.get(number - 1).map(|search| search.ranked.clone());
            let ranked = noted.unwrap_or_else(|| read.iter().map(Ranked::from).collect());
            let best = ranked.first().map_or(1.0, |best| best.score).max(f32::MIN_POSITIVE);
            let row = |(Ranked { id, title, score, .. }, rank): (Ranked, u32)| {
                let was_read = if read.iter().any(|it| it.id == id) { "read" } else { "" };
                let share = (score / best).clamp(0.0, 1.0);
                let score = measured("bar evidence", [share, 0.0], decimal(score, 4));
                let name = if title.is_empty() { id } else { title };
                vec![text(rank.to_string()), text(name), score, text(was_read)]
            };
            let rows = ranked.into_iter().zip(1..).map(row).collect();
            Some(all([
                label("The query, and what it found"),
                p("query", [text(&hop.question)]),
                table("ranking", &["Rank", "Passage", "Score", "Used"], rows),
            ]))
        });
        all([maybe(editor), maybe(ranking)])
    }

    fn tokens(self, reply: &Generation) -> AnyView {
        let glossary = &self.log.notes.glossary;
        let Some((prompt, tokens)) =
            glossary.spell(&reply.prompt_ids).zip(glossary.spell(&reply.ids))
        else {
            let cause = if reply.ids.is_empty() {
                "No model here wrote this, so it has no tokens."
            } else {
                "This trace holds its tokens as numbers only. Ask it live to read them."
            };
            return all([pre("", [text(reply.text.trim())]), note(cause)]);
        };
        let token = |(words, logprob): (String, &f32)| {
            let percent = format!("{}%", (100.0 * logprob.exp()).round() as u32);
            let bar = measured("bar", [logprob.exp(), 0.0], percent);
            span("token", [text(words.replace('\n', "↵")), bar])
        };
        all([
            label("The reply, and the model's confidence in each token"),
            div("tokens", tokens.into_iter().zip(&reply.logprobs).map(token)),
            label(format!("The exact prompt: {} tokens", prompt.len())),
            pre("prompt", [text(prompt.concat())]),
        ])
    }
}
