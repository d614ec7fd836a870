//! The cards of an episode's graph.

use hopscotch_agent::{Action, Input, plan};
use hopscotch_web::{episode::Writing, graph::Card};

use super::{episode::EpisodeView, widgets::*};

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

/// A turn's answer may yet be declined, so only the answer's own card shows it.
fn before_answer(reply: &str) -> &str {
    reply.split_once("<answer").map_or(reply, |it| it.0)
}

impl EpisodeView<'_> {
    pub fn card(self, card: Card) -> AnyView {
        let (class, heading, body) = match card {
            Card::Plan => ("card plan", "Plan".into(), self.plan()),
            Card::Hop(number) => {
                let (class, how) = match self.episode.hops.get(number - 1) {
                    None => ("card hop ahead", ""),
                    Some(hop) if hop.setback.is_some() => ("card hop", ", another try"),
                    Some(_) => ("card hop", ""),
                };
                (class, format!("Hop {number}{how}"), self.hop(number))
            }
            Card::Turn(number) => ("card turn", format!("Turn {number}"), self.turn(number)),
            Card::Feedback(number) => {
                ("card critic", "The critic interrupts".into(), self.feedback(number))
            }
            Card::Program => ("card program", "Program".into(), self.program()),
            Card::Answer => {
                let class =
                    if self.episode.ends_declined { "card final declined" } else { "card final" };
                let is_claim = self.log.method.info().input == Input::Claim;
                (class, if is_claim { "Verdict" } else { "Answer" }.into(), self.answer())
            }
        };
        let (opener, inside) = self.inside(card);
        div(class, [div("card-head", [label(heading), opener]), maybe(body), inside])
    }

    /// The result, or the draft so far, and then what was wrong with it.
    fn written<T>(self, writing: &Writing<T>, draw: impl FnOnce(&T) -> AnyView) -> AnyView {
        let draft = || {
            let class = if self.running { "draft writing" } else { "draft" };
            p(class, [text(before_answer(&writing.draft).replace("### ", "").trim())])
        };
        all([
            writing.result.as_ref().map_or_else(draft, draw),
            all(writing.problems.iter().map(note)),
        ])
    }

    fn plan(self) -> Option<AnyView> {
        let draw = |it: &Vec<String>| match it.len() {
            // The hop below it has the step's words.
            1 if self.log.method.searches() => p("draft single", [text("A single hop.")]),
            _ => steps(it),
        };
        Some(self.written(self.episode.plan.as_ref()?, draw))
    }

    fn turn(self, number: usize) -> Option<AnyView> {
        let reply = &self.episode.turns.get(number - 1)?.reply;
        let is_hidden = self.hides_guess(Card::Turn(number));
        Some(self.written(reply, |(thought, action)| {
            let action = match action {
                Some(Action::Search { .. }) => "It searches.".into(),
                Some(Action::Plan { text, .. }) => format!("It plans: {text}"),
                Some(Action::RequestFeedback) => "It asks the critic.".into(),
                _ if is_hidden => return p("draft", [text("It stops searching.")]),
                Some(Action::Answer { .. }) => "It answers.".into(),
                None => before_answer(&reply.draft).into(),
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
}
