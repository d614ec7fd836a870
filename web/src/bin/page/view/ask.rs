//! The Ask view: the question, the episode with its controls, and beside them the map and the sources.

use hopscotch_agent::Origin;
use hopscotch_web::{annotated::Edits, choice::short_name, graph};
use leptos::prelude::*;

use super::{episode::EpisodeView, form, map, sources, status, widgets::*};
use crate::{
    app::{App, Job, Suggestion},
    browser, files,
    player::{EventLog, Source},
};

const SAMPLED: &str = ", sampled until it asked the critic and was right. Live, it may not ask";

pub fn ask(app: App) -> AnyView {
    let is_asking = Memo::new(move |_| app.is_doing(Job::Ask));
    let episode = move || {
        let (log, shown) = (app.player.log.read(), app.player.shown());
        let running = is_asking.get() && shown.is_none();
        let draw =
            |log| EpisodeView { app: Some(app), log, episode: &log.episode(shown), running }.draw();
        div("#episode", log.as_ref().map(draw))
    };
    let stage = [changing(move || controls(app)), changing(episode)];
    let beside = [changing(move || map::map(app)), sources::sources(app)];
    all([
        prose(
            "A small language model splits a hard question into hops, searches for each, and answers. All of it runs in this tab.",
        ),
        div("panel", [form::form(app), changing(move || examples(app)), status::status(app)]),
        status::problem(app),
        div("columns", [div("stage", stage), div("beside", beside)]),
    ])
}

fn examples(app: App) -> AnyView {
    let example = |example: Suggestion| {
        let is_playing =
            |log: &EventLog| log.source == Source::Recording && log.question == example.question;
        let is_playing = app.player.log.read().as_ref().is_some_and(is_playing);
        chip(example.label.clone(), is_playing, move || app.choose_example(example.clone()))
    };
    let examples: Vec<_> = app.suggestions().into_iter().map(example).collect();
    maybe((!examples.is_empty()).then(|| div("#examples", [label("Watch one"), all(examples)])))
}

/// The model and the checkpoint behind a trace.
pub fn author(origin: &Origin) -> String {
    match &origin.adapter {
        Some(adapter) => format!("{} with {}", origin.model, short_name(adapter)),
        None => origin.model.clone(),
    }
}

fn controls(app: App) -> AnyView {
    let (player, log) = (app.player, app.player.log.read());
    let open = move |mut files: Vec<_>| app.open_trace(files.swap_remove(0));
    let open = picker("open-trace", "Open a trace", ".json,.jsonl", Box::new(open));
    let Some(log) = log.as_ref() else { return div("player", [open]) };
    let (position, len) = (player.position(), player.len());
    let moving = !player.is_paused() && (player.is_playing_back() || app.is_doing(Job::Ask));
    let is_at_end = position == len && !app.is_doing(Job::Ask);
    let (words, from) = match (moving, is_at_end) {
        (true, _) => ("Pause", None),
        (_, true) => ("Replay", Some(1)),
        _ => ("Play", Some(position)),
    };
    let toggle = move || match from {
        Some(from) => player.play_from(from),
        None => player.pause_at(player.position()),
    };
    let step = move || step_to(app, position + 1);
    let slide = Box::new(move |to| step_to(app, to));
    let save = move || {
        player.log.get().and_then(|log| files::save("hopscotch-trace.json", &log.finished?));
    };
    let reading = format!("event {position} of {len}");
    let bar = [
        button("small#play", words, toggle),
        stateful_button("small#step", State::Unavailable(position == len), "Step", step),
        slider("position", "Position", [position, len], reading, slide),
        stateful_button("small#save", State::Unavailable(log.finished.is_none()), "Save", save),
        open,
    ];
    all([div("player", bar), provenance(app, log)])
}

/// Pauses there, and brings the card of that event into view, under the controls.
fn step_to(app: App, position: usize) {
    app.player.pause_at(position);
    let show = move || {
        let log = app.player.log.get()?;
        let place =
            graph::place_of_latest(&log.events[..app.player.position()], log.method.searches())?;
        let stage = document().query_selector(".stage").ok()??;
        let card = stage.query_selector_all(".card").ok()?.item(place as u32)?;
        browser::reveal(&card, &stage)
    };
    request_animation_frame(move || _ = show());
}

fn provenance(app: App, log: &EventLog) -> AnyView {
    let by =
        log.finished.as_ref().map(|finished| author(&finished.trace.origin)).unwrap_or_default();
    let is_cut_short =
        log.finished.is_none() && !app.is_pending(Job::Ask) && app.problem.read().is_none();
    let (id, opening, rest) = match log.source {
        Source::Recording => {
            let luck = log.notes.seed.map_or("", |_| SAMPLED);
            ("#recording", "This is a recording", format!(" of a real run of {by}{luck}."))
        }
        Source::File => {
            ("#opened", "This is a saved trace", format!(", which says that it is of {by}."))
        }
        Source::Live if is_cut_short => {
            ("#stopped", "This answer was stopped", " before it ended.".into())
        }
        Source::Live if log.notes.edits == Edits::default() => return nothing(),
        Source::Live => {
            ("#edited", "You changed this run", ", and the model went on from your change.".into())
        }
    };
    let undo = move || app.ask_again(|edits, _| *edits = Edits::default());
    let again = match log.source {
        Source::Live if is_cut_short => {
            button("small", "Ask it again", move || app.ask_again(|_, _| {}))
        }
        Source::Live => button("small", "Undo the changes", undo),
        Source::Recording | Source::File => button("small", "Ask it live", move || app.ask_live()),
    };
    div(id, [credit(opening, rest), again])
}
