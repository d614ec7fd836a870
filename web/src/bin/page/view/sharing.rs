//! The button that copies a link to what is on show.

use hopscotch_web::choice::FILES;
use leptos::{prelude::*, task::spawn_local};

use super::widgets::*;
use crate::{address::Address, app::App, browser, history};

const REFUSED: &str = "This browser would not copy it. The address bar has the same link.";

/// The button, and the line that says what was copied for as long as that link is current.
pub fn copy_link(app: App) -> AnyView {
    let outcome = RwSignal::new((Address::default(), String::new()));
    let copy = move || {
        let link = app.shareable();
        let (href, copied) = (history::href(&link).unwrap_or_default(), report(app, &link));
        spawn_local(async move {
            outcome.set((link, if browser::copy(&href).await { copied } else { REFUSED.into() }));
        });
    };
    let words = move || {
        let (link, words) = outcome.get();
        maybe((!words.is_empty() && link == app.shareable()).then(|| text(words)))
    };
    let outcome = view! { <p id="link-copied" class="note" role="status">{changing(words)}</p> };
    all([button("small#copy-link", "Copy link", copy), outcome.into_any()])
}

fn report(app: App, link: &Address) -> String {
    let has_question = link.has("q") || link.has("compare") && app.recorded_comparison().is_none();
    let holds = match (has_question, link.has("table")) {
        (true, true) => " It holds your question and the table.",
        (true, false) if link.get("corpus") == FILES => {
            " It holds your question, but not your files."
        }
        (true, false) => " It holds your question.",
        (false, true) => " It holds the table.",
        (false, false) => "",
    };
    let lacks = app.left_out().map(|it| format!(" It leaves out {it}.")).unwrap_or_default();
    format!("Link copied.{holds}{lacks}")
}
