//! The cards of an episode's graph.

use hopscotch_agent::{Action, Finding, Input, Passage, metrics::normalize, plan};
use hopscotch_web::{
    choice::{SAMPLE, WIKIPEDIA},
    episode::Writing,
    graph::Card,
    marks::highlight,
};

use leptos::prelude::Read;

use super::{episode::EpisodeView, widgets::*};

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

/// A step, in which each `#k` is a chip that `answer` may fill.
pub fn step<'a>(step: &str, answer: impl Fn(usize) -> Option<&'a str>) -> AnyView {
    let piece = |(words, hop): (&str, Option<usize>)| match hop.map(|hop| (hop, answer(hop))) {
        None => text(words),
        Some((_, None)) => span("reference", [text(words)]),
        Some((hop, Some(answer))) => measured("filled", [hop as f32, 0.0], answer.into()),
    };
    all(plan::pieces(step).into_iter().map(piece))
}

/// A plan whose references are not yet filled.
pub fn steps(steps: &[String]) -> AnyView {
    ol("steps", steps.iter().map(|it| li("", [step(it, |_| None)])))
}

impl EpisodeView<'_> {
    pub fn card(self, card: Card) -> AnyView {
        let (class, heading, body) = match card {
            Card::Plan => ("card plan", "Plan".into(), self.plan()),
            Card::Hop(number) if number > self.episode.hops.len() => {
                ("card hop ahead", format!("Hop {number}"), self.hop(number))
            }
            Card::Hop(number) => ("card hop", format!("Hop {number}"), self.hop(number)),
            Card::Turn(number) => ("card turn", format!("Turn {number}"), self.turn(number)),
            Card::Feedback(number) => {
                ("card critic", "The critic interrupts".into(), self.feedback(number))
            }
            Card::Program => ("card program", "Program".into(), self.program()),
            Card::Answer if self.log.method.info().input == Input::Claim => {
                ("card final", "Verdict".into(), self.answer())
            }
            Card::Answer => ("card final", "Answer".into(), self.answer()),
        };
        let (opener, inside) = self.inside(card);
        div(class, [div("card-head", [label(heading), opener]), maybe(body), inside])
    }

    /// The result, or the draft so far, and then what was wrong with it.
    fn written<T>(self, writing: &Writing<T>, draw: impl FnOnce(&T) -> AnyView) -> AnyView {
        let draft = || {
            let class = if self.running { "draft writing" } else { "draft" };
            p(class, [text(writing.draft.replace("### ", "").trim())])
        };
        all([
            writing.result.as_ref().map_or_else(draft, draw),
            all(writing.problems.iter().map(note)),
        ])
    }

    fn plan(self) -> Option<AnyView> {
        Some(self.written(self.episode.plan.as_ref()?, |it| steps(it)))
    }

    fn hop(self, number: usize) -> Option<AnyView> {
        let (episode, hop) = (self.episode, self.episode.hops.get(number - 1));
        let question = match episode.steps().get(number - 1) {
            Some(planned) => {
                step(planned, |needed| episode.sub_answer(needed).filter(|_| needed < number))
            }
            None => text(&hop?.question),
        };
        let question = h3("", [question]);
        let Some(hop) = hop else { return Some(all([question])) };

        let mut answers = Vec::from_iter(episode.sub_answer(number));
        answers.extend(episode.findings.iter().filter(|it| it.found.is_some()).map(|it| &*it.text));
        let passages = hop.passages.as_ref().map(|passages| match &passages[..] {
            [] => note("No passage matched."),
            _ => div("passages", passages.iter().map(|it| self.passage(number, it, &answers))),
        });
        let has_answer = episode.plan.is_some() && hop.passages.is_some();
        let answer = |answer: &String| {
            let is_held = |passage: &Passage| passage.holds(answer);
            let is_verdict = matches!(normalize(answer).as_str(), "" | "yes" | "no");
            let is_backed = is_verdict || hop.passages.iter().flatten().any(is_held);
            let doubt = (!is_backed)
                .then(|| note("These passages do not hold that, so it may be from memory."));
            all([p("sub-answer", [text(or_nothing(answer))]), maybe(doubt)])
        };
        Some(all([
            question,
            self.struck(number),
            maybe(passages),
            maybe(has_answer.then(|| self.written(&hop.answer, answer))),
        ]))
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

        let strike = self.app.filter(|_| is_open).map(|app| {
            let struck = (hop as u32, passage.id.clone());
            let words = format!("Strike out {}", title(passage));
            button("small strike", words, move || {
                app.ask_again(|edits, _| edits.struck.push(struck.clone()))
            })
        });
        div(class, [words, maybe(self.origin(passage)), maybe(strike)])
    }

    /// The files that hold a passage, each with its page, slide or sheet. The sample is all one file.
    fn origin(self, Passage { source, also_in, .. }: &Passage) -> Option<AnyView> {
        let corpus = self.log.index().unwrap_or(&self.log.choices.corpus);
        let is_exported = self.app.is_some_and(|app| app.site.is_some());
        if source.is_empty() || corpus.split(' ').next() == Some(SAMPLE) && !is_exported {
            return None;
        }
        let others = if also_in.is_empty() { "" } else { ". Also in " };
        Some(p("origin", [text(format!("From {source}{others}{}", also_in.join("; ")))]))
    }

    fn turn(self, number: usize) -> Option<AnyView> {
        let reply = &self.episode.turns.get(number - 1)?.reply;
        Some(self.written(reply, |(thought, action)| {
            let action = match action {
                Some(Action::Search { .. }) => "It searches.".into(),
                Some(Action::Plan { text, .. }) => format!("It plans: {text}"),
                Some(Action::RequestFeedback) => "It asks the critic.".into(),
                Some(Action::Answer { .. }) => "It answers.".into(),
                None => reply.draft.clone(),
            };
            let thought = thought.as_ref().map(|it| span("thought", [text(it)]));
            p("draft", [maybe(thought), text(action)])
        }))
    }

    fn feedback(self, number: usize) -> Option<AnyView> {
        let feedback = self.episode.turns.get(number - 1)?.feedback.as_ref()?;
        Some(self.written(feedback, |advice| p("draft", [text(advice)])))
    }

    fn program(self) -> Option<AnyView> {
        Some(self.written(self.episode.program.as_ref()?, |program| {
            let answer = |value| p("sub-answer", [text(format!("ans = {value}"))]);
            let failed = program
                .error
                .as_ref()
                .map(|_| note("It failed. “Look inside” has Python's message."));
            let outcome = program.value.as_ref().map(answer).or(failed);
            all([pre("source", [text(&program.source)]), maybe(outcome)])
        }))
    }

    fn answer(self) -> Option<AnyView> {
        let findings = &self.episode.findings;
        Some(self.written(self.episode.answer.as_ref()?, |answer| {
            let missing = self.missing();
            let name = if self.app.is_some() { "#answer" } else { "answer" };
            let first = p(name, [text(or_nothing(answer))]);
            let first = [first, maybe(findings.first().map(|it| self.evidence(it)))];
            let other = |it: &Finding| [p("answer", [text(&it.text)]), self.evidence(it)];
            let others = findings.iter().skip(1).flat_map(other);
            let class = if missing.is_some() { "answers doubted" } else { "answers" };
            all([
                maybe(missing),
                div(class, first.into_iter().chain(others)),
                maybe(self.failure()),
            ])
        }))
    }

    fn failure(self) -> Option<AnyView> {
        let cause = self.episode.program.as_ref()?.result.as_ref()?.failure()?;
        Some(flag(format!(
            "The program that the model wrote {cause}. Ask again with the table's own names for its rows and columns, or choose a larger model."
        )))
    }

    fn evidence(self, finding: &Finding) -> AnyView {
        let mut titles: Vec<&str> = Vec::new();
        for passage in self.episode.passages().filter(|it| finding.evidence.contains(&it.id)) {
            titles.extend(Some(title(passage)).filter(|title| !titles.contains(title)));
        }
        match (finding.found, self.log.method.info().input) {
            (None, Input::Claim) if finding.text == "Yes" => {
                note("It judges that the hops above support the claim.")
            }
            (None, Input::Claim) => note("It judges that the hops above do not support the claim."),
            (None, _) => nothing(),
            (Some(true), Input::Document) => p("found", [text("Found in the table.")]),
            (Some(true), _) => p("found", [text(format!("Found in: {}", titles.join("; ")))]),
            (Some(false), _) => {
                flag("No passage that it read holds this answer, so it may be a guess.")
            }
        }
    }

    /// Says so if a search found nothing on its subject, and offers a larger corpus.
    fn missing(self) -> Option<AnyView> {
        let subject = self.log.notes.missing()?;
        let was_wikipedia = self.log.index().is_some_and(|it| it.starts_with(WIKIPEDIA));
        let has_struck = !self.log.notes.edits.struck.is_empty();
        let app = self.app.filter(|app| app.site.is_none() && !was_wikipedia && !has_struck);
        let offer = app.map(|app| {
            button("small#wikipedia", "Ask Wikipedia instead", move || app.ask_wikipedia())
        });
        let cause = if has_struck {
            "perhaps because of what you struck out"
        } else {
            "so the corpus may not cover this"
        };
        let words = format!(
            "Nothing that it found seems to be about “{subject}”, {cause}. Do not trust this answer."
        );
        Some(div("flag unknown", [p("", [text(words)]), maybe(offer)]))
    }
}
