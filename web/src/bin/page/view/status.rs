//! The strip under the form: the model's size, its progress, and the back end.

use hopscotch_web::{
    choice::{caution, licence_caution},
    protocol::{Files, Loading, Offer},
    readable_size,
};
use leptos::prelude::*;

use crate::app::{App, Phase};

pub fn status(app: App) -> AnyView {
    let agreement = move || {
        let Phase::Offered(offer) = app.phase.get() else { return None };
        let text = match offer.missing() {
            0 => "Load".into(),
            missing => format!("Download {}", readable_size(missing)),
        };
        let urgent = move || app.waiting.get();
        Some(
            view! { <button id="download" class:primary=urgent on:click=move |_| app.agree()>{text}</button> },
        )
    };
    let progress = move || {
        let Phase::Loading(Some(loading)) = app.phase.get() else { return None };
        let (Loading::Weights { done, total, .. } | Loading::Indexing { done, total }) = loading;
        Some(
            view! { <progress aria-labelledby="status" value=done.to_string() max=total.to_string()></progress> },
        )
    };
    let notices = move || {
        let hardware_gpu = app.backend.get().is_some_and(|backend| backend.hardware_gpu);
        let caution =
            app.model.get().map(|model| caution(&model, hardware_gpu)).unwrap_or_default();
        let licence = app.site.and_then(|site| licence_caution(site.preset.as_deref()?));
        let all = licence.into_iter().chain(caution).chain(app.notices.get());
        all.map(|notice| view! { <p class="note notice">{notice}</p> }).collect_view()
    };
    let backend = move || {
        let text = format!("Back end: {}", app.backend.get()?.description);
        Some(view! { <p id="backend" class="note">{text}</p> })
    };
    // A screen reader should not recite every megabyte.
    let loading = move || matches!(app.phase.get(), Phase::Loading(_)).to_string();
    view! {
        <div class="status">
            <div class="row">
                <p id="status" role="status" aria-busy=loading data-phase=move || name(&app.phase.get())>
                    {move || describe(app)}
                </p>
                {agreement}
            </div>
            {progress}
            {backend}
            {notices}
        </div>
    }
    .into_any()
}

fn name(phase: &Phase) -> &'static str {
    match phase {
        Phase::Locating => "locating",
        Phase::Offered(_) => "offered",
        Phase::Loading(Some(Loading::Indexing { .. })) => "indexing",
        Phase::Loading(_) => "loading",
        Phase::Ready => "ready",
        Phase::Answering => "answering",
        Phase::Measuring => "measuring",
        Phase::Failed => "failed",
    }
}

fn describe(app: App) -> String {
    let unfinished = |episode: &hopscotch_web::episode::Episode| {
        episode.answer.as_ref().is_none_or(|answer| answer.result.is_none())
    };
    match app.phase.get() {
        Phase::Locating => "Looking for the model…".into(),
        Phase::Offered(offer) if app.waiting.get() => {
            format!("Your question waits for a download. {}", describe_offer(&offer))
        }
        Phase::Offered(offer) => describe_offer(&offer),
        Phase::Loading(None) => "Opening the model…".into(),
        Phase::Loading(Some(Loading::Weights { model, downloading, done, total })) => {
            let verb = if downloading { "Downloading" } else { "Loading the stored" };
            format!("{verb} {model}: {} of {}", readable_size(done), readable_size(total))
        }
        Phase::Loading(Some(Loading::Indexing { done, total })) => {
            format!("Indexing the sample corpus: {done} of {total} passages")
        }
        Phase::Ready if app.episode.read().as_ref().is_some_and(unfinished) => "Stopped.".into(),
        Phase::Ready => "Ready.".into(),
        Phase::Answering => "Working…".into(),
        Phase::Measuring => "Measuring speed…".into(),
        Phase::Failed => "No model is loaded.".into(),
    }
}

fn describe_offer(Offer { model, search }: &Offer) -> String {
    let host = |files: &Files| files.host.clone().unwrap_or("this site".into());
    let mut text = format!("{} is {}", model.name, readable_size(model.bytes));
    text += &match model.missing {
        0 => ", and is stored here".into(),
        missing if missing < model.bytes => {
            format!(", with {} still to come from {}", readable_size(missing), host(model))
        }
        _ => format!(", from {}", host(model)),
    };
    if let Some(quant) = &model.quantised_to {
        text += &format!(". It is quantised to {quant} as it loads");
    }
    if let Some(largest) =
        search.iter().filter(|files| files.missing > 0).max_by_key(|files| files.missing)
    {
        let size = readable_size(search.iter().map(|files| files.missing).sum());
        text += &format!(". Search needs {size} more, from {}", host(largest));
    }
    text + "."
}
