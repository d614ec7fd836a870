//! What the model is doing: its size, its progress and its back end, Stop, and what went wrong.

use hopscotch_web::{
    choice::{
        FILES, SAMPLE, SMALL_MODEL, WIKIPEDIA, caution, licence_caution, local_name, retirement,
    },
    protocol::{Files, Loading, Offer},
    readable_size, sentence,
    wait::in_words,
};
use leptos::prelude::*;

use super::widgets::*;
use crate::app::{App, Job, Phase, Problem, View};

const INSECURE: &str = "This page came over plain http, where browsers allow neither the GPU nor \
    storage. So the model runs on the CPU, and each visit downloads it again. HTTPS mends both.";

pub fn status(app: App) -> AnyView {
    let agreement = move || {
        let Phase::Offered(offer) = app.phase.get() else { return nothing() };
        let words = match offer.missing() {
            _ if offer.is_unmeasured() => "Download".into(),
            0 => "Load".into(),
            missing => format!("Download {}", readable_size(missing)),
        };
        let name = if app.waiting.read().is_some() { "primary#download" } else { "small#download" };
        button(name, words, move || app.agree())
    };
    let progress = move || {
        match app.phase.get() {
        Phase::Loading(Some(Loading::Weights { done, total, .. } | Loading::Indexing { done, total, .. })) => {
            view! { <progress aria-labelledby="status" value=done.to_string() max=total.to_string()></progress> }.into_any()
        }
        _ => nothing(),
    }
    };
    // A screen reader should not recite every megabyte.
    let loading = move || matches!(app.phase.get(), Phase::Loading(_)).to_string();
    let words = view! {
        <p id="status" role="status" aria-busy=loading data-phase=move || name(&app.phase.get())>
            {changing(move || text(describe(app)))}
        </p>
    };
    let line = div("status-line", [words.into_any(), changing(agreement)]);
    let delay = move || maybe(app.delay.get().map(|notice| p("#delay", [text(notice)])));
    let delay = view! { <div role="status">{changing(delay)}</div> };
    div("status", [line, changing(progress), delay.into_any(), changing(move || details(app))])
}

pub fn stop(app: App) -> AnyView {
    changing(move || {
        let running =
            matches!(*app.phase.read(), Phase::Working(_) | Phase::Measuring | Phase::Loading(_));
        let is_idle = !running && app.waiting.read().is_none();
        stateful_button("#stop", State::Unavailable(is_idle), "Stop", move || app.stop())
    })
}

pub fn problem(app: App) -> AnyView {
    let draw = move |Problem { message, retry }| {
        let again = retry.then(|| button("small#retry", "Try again", move || app.restart()));
        view! { <div class="error" role="alert">{p("#error", [text(sentence(&message))])}{maybe(again)}</div> }.into_any()
    };
    // What caused it, such as a file that was chosen, may be far down the page.
    let reveal = || {
        let error = document().query_selector(".error").ok().flatten();
        error.and_then(|error| crate::browser::reveal(&error, &error));
    };
    Effect::watch(
        move || app.problem.track(),
        move |_, _, _| request_animation_frame(reveal),
        false,
    );
    changing(move || maybe(app.problem.get().map(draw)))
}

fn details(app: App) -> AnyView {
    let (backend, model) = (app.backend.get(), app.model.get().unwrap_or_default());
    let shipped = app.checkpoint().ok().flatten();
    let local = local_name(&app.settings.adapter.read()).map(String::from);
    let checkpoint = shipped.map(|it| format!("{}, {}", it.name, it.summary)).or(local);
    let seconds = app.pace.get().and_then(|pace| pace.seconds(&model, checkpoint.is_some()));
    let is_lesson = app.view() == View::SelfPlay;
    let group = if is_lesson { ", and many times that for a group" } else { "" };
    let wait = |seconds| format!("Expect {} a question here{group}.", in_words(seconds));
    let fact = |id, words: Option<String>| maybe(words.map(|it| span(id, [text(it)])));
    let facts = [
        fact("#wait", seconds.map(wait)),
        fact("#backend", backend.as_ref().map(|it| format!("Back end: {}.", it.description))),
        fact("#checkpoint", checkpoint.map(|it| format!("Checkpoint: {it}."))),
    ];
    let is_deciding = matches!(*app.phase.read(), Phase::Offered(_)) && !is_lesson;
    let mut notices = match is_deciding {
        true => caution(&model, backend.is_some_and(|it| it.hardware_gpu)),
        false => Vec::from_iter(licence_caution(&model)),
    };
    notices.extend(app.site.and_then(|site| licence_caution(site.preset.as_deref()?)));
    notices.extend((!window().is_secure_context()).then(|| INSECURE.into()));
    let is_other_model = !model.is_empty() && model != SMALL_MODEL;
    notices.extend(match app.corpus().as_str() {
        corpus if is_lesson && (corpus != SAMPLE || is_other_model) => {
            Some("A live group changes your choices to the small model and the sample.".into())
        }
        SAMPLE => None,
        WIKIPEDIA => Some("Each live search is sent to Wikipedia.".into()),
        FILES => Some("Live runs search your files.".into()),
        _ => Some("Live runs search the index that you chose.".into()),
    });
    notices.extend(retirement(&app.settings.adapter.read()).filter(|_| app.site.is_none()));
    notices.extend(app.notices.get());
    let notices = notices.into_iter().map(|notice| span("notice", [text(notice)]));
    p("note facts", facts.into_iter().chain(notices))
}

fn name(phase: &Phase) -> &'static str {
    match phase {
        Phase::Locating => "locating",
        Phase::Offered(_) => "offered",
        Phase::Loading(Some(Loading::Indexing { .. })) => "indexing",
        Phase::Loading(_) => "loading",
        Phase::Ready => "ready",
        Phase::Working(_) => "answering",
        Phase::Measuring => "measuring",
        Phase::Failed => "failed",
    }
}

fn describe(app: App) -> String {
    match app.phase.get() {
        Phase::Locating => "Timing this device, and looking for the model…".into(),
        Phase::Offered(offer) => {
            let lead = match app.waiting.get() {
                Some(Job::Ask | Job::Compare) => "Your question waits for a download. ",
                Some(_) => "That needs a download first. ",
                None => "",
            };
            lead.to_owned() + &describe_offer(&offer)
        }
        Phase::Loading(Some(Loading::Weights { model, downloading, done, total })) => {
            let verb = if downloading { "Downloading" } else { "Loading" };
            let total = (total > 0).then(|| format!(" of {}", readable_size(total)));
            format!("{verb} {model}: {}{}", readable_size(done), total.unwrap_or_default())
        }
        Phase::Loading(Some(Loading::Indexing { name, done, total })) => {
            format!("Indexing {name}: {done} of {total} passages")
        }
        Phase::Loading(_) => "Opening the model and the corpus…".into(),
        Phase::Ready => app.activity.get().unwrap_or("Ready.".into()),
        Phase::Working(_) => app.activity.get().unwrap_or("Working…".into()),
        Phase::Measuring => "Measuring speed…".into(),
        Phase::Failed => "Nothing can be asked until this is mended.".into(),
    }
}

fn describe_offer(Offer { model, search }: &Offer) -> String {
    let host = |files: &Files| files.host.clone().unwrap_or("this site".into());
    let size = |is_unmeasured, bytes| match is_unmeasured {
        true => "a download of unstated size".into(),
        false => readable_size(bytes),
    };
    let mut text = format!("{} is {}", model.name, size(model.is_unmeasured, model.bytes));
    text += &match model.missing {
        _ if model.is_unmeasured => format!(", from {}", host(model)),
        0 => ", and needs no download".into(),
        missing if missing < model.bytes => {
            format!(", with {} still to come from {}", readable_size(missing), host(model))
        }
        _ => format!(", from {}", host(model)),
    };
    if let Some(quant) = &model.quantised_to {
        text += &format!(". It is quantised to {quant} as it loads");
    }
    let lacking = search.iter().filter(|files| files.missing > 0 || files.is_unmeasured);
    if let Some(largest) = lacking.max_by_key(|files| (files.is_unmeasured, files.missing)) {
        let size = size(largest.is_unmeasured, search.iter().map(|files| files.missing).sum());
        let more = if largest.is_unmeasured { "" } else { " more" };
        text += &format!(". Search needs {size}{more}, from {}", host(largest));
    }
    text + "."
}
