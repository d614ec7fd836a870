//! The Compare view: one question, side by side.

use hopscotch_agent::metrics::cover_match;
use hopscotch_checkpoints::Shipped;
use hopscotch_web::recordings::COMPARED;
use leptos::prelude::*;

use super::{ask::author, episode::EpisodeView, status, widgets::*};
use crate::app::{App, Column, Job};

pub fn compare(app: App) -> AnyView {
    let question = Memo::new(move |_| {
        app.recorded_comparison()
            .map_or_else(|| app.settings.compare.get(), |place| COMPARED[place].0.into())
    });
    let asker = move || {
        let compare = Box::new(move |it: String| app.compare_live(&it));
        entry("asker", ["Question", "Compare live"], question.get(), compare)
    };
    let controls = [
        div("form", [changing(asker), status::stop(app)]),
        changing(move || choices(app)),
        status::status(app),
    ];
    all([
        prose(
            "One question, several ways: before and after training, or with no search, one search and a search for each hop.",
        ),
        div("panel", controls),
        status::problem(app),
        changing(move || columns(app, question.get())),
    ])
}

fn choices(app: App) -> AnyView {
    let across = |name, words, value: &'static str| {
        let state = State::Pressed(app.is_across_methods() == (value == "methods"));
        stateful_button(name, state, words, move || app.compare_across(value))
    };
    let ways = [
        label("Across"),
        across("chip#across-checkpoints", "Checkpoints", ""),
        across("chip#across-methods", "Methods", "methods"),
    ];
    let recorded = COMPARED.iter().enumerate().map(|(place, &(question, _))| {
        let is_shown = app.recorded_comparison() == Some(place);
        chip(question, is_shown, move || app.choose_comparison(&(place + 1).to_string()))
    });
    div("stack", [div("chips", ways), div("chips recorded", [label("Watch one"), all(recorded)])])
}

fn columns(app: App, question: String) -> AnyView {
    let (columns, is_recorded) = (app.columns.read(), app.recorded_comparison().is_some());
    let gold = app.recorded_comparison().map(|place| COMPARED[place].1);
    let column = |Column { variant, log }: &Column| {
        let shipped = variant.checkpoint.and_then(Shipped::find);
        let name = if app.is_across_methods() {
            variant.method.info().label
        } else {
            variant.checkpoint.unwrap_or("Untrained")
        };
        let training = shipped.map_or("untrained, with examples in its prompt", |it| it.summary);
        let finished = log.as_ref().and_then(|log| log.finished.as_ref());
        let by = finished.map_or(training.into(), |finished| {
            format!("{}, {training}", author(&finished.trace.origin))
        });
        let episode = log.as_ref().map(|log| log.episode(None));
        let running = app.is_doing(Job::Compare) && finished.is_none();
        let view = log.as_ref().zip(episode.as_ref());
        let view = view.map(|(log, episode)| EpisodeView { app: None, log, episode, running });
        let outcome = match (finished, view) {
            (Some(_), Some(view)) if view.episode.ends_declined => {
                p("outcome declined", [text(view.refusal())])
            }
            (Some(finished), _) => {
                let answer = finished.trace.answer();
                let is_wrong = gold.is_some_and(|gold| !cover_match(answer, &[gold]));
                p(if is_wrong { "outcome wrong" } else { "outcome" }, [text(or_nothing(answer))])
            }
            (None, Some(_)) if app.is_doing(Job::Compare) => note("Working…"),
            (None, Some(_)) => note("Stopped."),
            _ => note("Not played yet."),
        };
        let head = div("contender-head", [h3("", [text(name)]), note(by)]);
        div("contender", [head, outcome, maybe(view.map(EpisodeView::draw))])
    };
    let recording =
        is_recorded.then(|| div("#recording", [credit("These are recordings", " of real runs.")]));
    let alone = (columns.len() == 1).then(|| note("No checkpoint of this model is shipped, so there is nothing to set beside it. Compare methods instead."));
    let versus = div("versus", columns.iter().map(column));
    let gold = maybe(gold.map(|it| note(format!("The right answer: {it}"))));
    all([maybe(recording), div("asked", [heading(question), gold]), maybe(alone), versus])
}
