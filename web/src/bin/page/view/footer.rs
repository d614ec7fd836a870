//! The foot of the page: what a teacher sets up, and what the browser stores.

use hopscotch_web::{protocol::StoredModel, readable_size};
use leptos::prelude::*;

use super::widgets::*;
use crate::{
    app::{App, Job, OfflineCopy, PANELS},
    browser, offline,
};

pub fn footer(app: App) -> AnyView {
    let body = [
        note("“Copy link” hands this very view to a class, with these choices."),
        changing(move || panels(app)),
        changing(move || themes(app)),
        changing(move || offline(app)),
    ];
    all([
        disclosure("class", text("For a class"), div("stack", body)),
        changing(move || stored(app)),
    ])
}

fn panels(app: App) -> AnyView {
    let hidden = app.hidden();
    let panel = |(name, words)| {
        let is_shown = !hidden.contains(&name);
        let others = hidden.iter().copied().filter(|other| *other != name);
        let toggled = others.chain(is_shown.then_some(name)).collect::<Vec<_>>().join(",");
        chip(words, is_shown, move || app.settings.hide.set(toggled.clone()))
    };
    div("chips panels", [label("Show"), all(PANELS.map(panel))])
}

fn themes(app: App) -> AnyView {
    let theme = app.settings.theme;
    let themes = [("", "As the device"), ("light", "Light"), ("dark", "Dark")]
        .map(|(name, words)| chip(words, *theme.read() == name, move || theme.set(name.into())));
    div("chips themes", [label("Colours"), all(themes)])
}

fn offline(app: App) -> AnyView {
    if !offline::is_possible() {
        return note(
            "This browser cannot keep the page for offline use here. That needs HTTPS, and a window that is not private.",
        );
    }
    let store = move || {
        app.request_on_sample(Job::Store);
        request_animation_frame(|| browser::scroll_to(".status"));
    };
    let about = match app.site {
        None => {
            "It changes to the small model and the sample, and keeps them with the page and its recordings."
        }
        Some(_) => "It keeps the page, its model and its index.",
    };
    let kept = match app.offline_copy.get() {
        OfflineCopy::None => None,
        OfflineCopy::PageOnly => {
            Some(("#offline-in-part", "The page is kept, but not all that it needs to answer."))
        }
        OfflineCopy::Whole => {
            Some(("#offline-ready", "Stored: this page now opens without its host."))
        }
    };
    let kept = kept.map(|(id, words)| {
        let words = span(id, [text(words)]);
        let remove = move || app.remove_offline_copy();
        all([words, button("small#offline-remove", "Remove the offline copy", remove)])
    });
    let store = button("small#offline", "Store the lessons for offline use", store);
    div("chips", [store, kept.unwrap_or_else(|| note(about))])
}

fn stored(app: App) -> AnyView {
    let models = app.stored.get();
    if models.is_empty() {
        return nothing();
    }
    let total = readable_size(models.iter().map(|model| model.bytes).sum());
    let row = move |StoredModel { name, bytes, complete }| {
        let words =
            format!("{name}, {}{}", readable_size(bytes), if complete { "" } else { " (in part)" });
        let label = format!("Remove {name}");
        let remove = view! { <button class="small" aria-label=label on:click=move |_| app.remove(name.clone())>"Remove"</button> };
        li("", [text(words), remove.into_any()])
    };
    let summary = text(format!("Stored in this browser: {total}"));
    disclosure("stored", summary, ul("", models.into_iter().map(row)))
}
