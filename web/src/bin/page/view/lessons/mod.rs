//! The Self-play view: a lesson for each paper. Every number is computed by the trainer's functions.

mod a2search;
mod acesearcher;
mod cafe;
mod dr_zero;
mod update;

use hopscotch_checkpoints::Retired;
use hopscotch_selfplay::grpo::Rollout;
use hopscotch_web::{
    lesson::{Group, Lesson, Paper},
    lesson_stage::LessonStage,
};
use leptos::prelude::*;

use super::{ask::author, status, widgets::*};
use crate::app::{App, Job};

pub fn lessons(app: App) -> AnyView {
    let tab = move |paper: Paper| {
        chip(paper.title(), app.paper() == paper, move || app.choose_lesson(paper, ""))
    };
    let live = move || {
        let state = State::Unavailable(app.is_doing(Job::Lesson));
        stateful_button("primary#roll", state, "Roll out a new group, live", move || {
            app.draw_lesson()
        })
    };
    let papers = changing(move || div("chips papers", [label("Paper"), all(Paper::ALL.map(tab))]));
    let controls = div("form", [papers, div("actions", [changing(live), status::stop(app)])]);
    all([
        prose(
            "In self-play nobody shows the model what to write. It tries several times, each try earns a reward, and training makes the better tries likelier. Four papers do this in four ways. Our own small runs of them have shown no gain yet.",
        ),
        div("panel", [controls, changing(move || stages(app)), status::status(app)]),
        status::problem(app),
        changing(move || {
            maybe(
                app.lesson.read().as_ref().map(|(shown, seed)| lesson(app, shown, seed.is_some())),
            )
        }),
    ])
}

/// The choice of recording, by the checkpoint that played it.
fn stages(app: App) -> AnyView {
    let is_live = app.lesson.read().as_ref().is_some_and(|(_, seed)| seed.is_some());
    let stage = |LessonStage { paper, player }| {
        let is_shown = !is_live && app.stage().player == player;
        chip(player, is_shown, move || app.choose_lesson(paper, player))
    };
    div("chips stages", [label("Recorded with"), all(LessonStage::all(app.paper()).map(stage))])
}

fn lesson(app: App, lesson: &Lesson, is_live: bool) -> AnyView {
    let mut authors: Vec<_> = lesson.group.traces().iter().map(|it| author(&it.origin)).collect();
    authors.dedup();
    let by = authors.join(", and ");
    let provenance = if is_live {
        div("#rolled", [credit("Rolled out in this tab", format!(" by {by}."))])
    } else {
        let rest = format!(
            " of real rollouts by {by}, from release {}: the first group drawn whose rewards show the idea.",
            Retired::RELEASE
        );
        div("#recording", [credit("This is a recording", rest)])
    };
    let body = match &lesson.group {
        Group::AceSearcher(group) => acesearcher::draw(app, group, &lesson.glossary),
        Group::DrZero(groups) => dr_zero::draw(app, groups),
        Group::A2Search(group) => a2search::draw(app, group),
        Group::Cafe(group) => cafe::draw(group, &lesson.glossary),
    };
    let update = (!app.is_guessing()).then(|| update::draw(lesson));
    div("lesson", [provenance, body, maybe(update)])
}

fn asked(question: &str, accepted: String) -> AnyView {
    div("asked", [h3("", [text(question)]), note(format!("Right: {accepted}"))])
}

/// One try among several: what it answered, and how that was judged.
fn leaf(is_right: bool, answer: impl Into<String>, judgement: AnyView) -> AnyView {
    li(if is_right { "leaf right" } else { "leaf" }, [span("", [text(answer)]), judgement])
}

fn reward(value: f32) -> AnyView {
    span("reward", [text(decimal(value, 2))])
}

fn signed(value: f32) -> String {
    format!("{}{}", if value > 0.0 { "+" } else { "" }, decimal(value, 2))
}

/// Advantages seldom pass 2.5 in a group this small.
fn strength(advantage: f32) -> [f32; 2] {
    [(advantage.abs() / 2.5).min(1.0), 0.0]
}

fn advantage(rollout: &Rollout) -> AnyView {
    let value = rollout.advantages.first().copied().unwrap_or_default();
    measured(if value > 0.0 { "bar up" } else { "bar down" }, strength(value), signed(value))
}
