//! The page's markup. No text is ever read as HTML.

mod answer;
mod ask;
mod benchmark;
mod cards;
mod compare;
mod documents;
mod episode;
mod evidence;
mod footer;
mod form;
mod hop;
mod inside;
mod lessons;
mod map;
mod sharing;
mod sources;
mod status;
mod tour;
mod training;
mod widgets;

use leptos::prelude::*;

use self::widgets::*;
use crate::app::{App, View};

pub fn page(app: App) -> AnyView {
    let title = app.site.and_then(|site| site.title.as_deref()).unwrap_or("Hopscotch");
    document().set_title(title);
    let settings = app.settings;
    Effect::new(move |_| {
        let root = document().document_element()?;
        root.set_attribute("data-theme", &settings.theme.get()).ok()?;
        root.set_attribute("data-hide", &app.hidden().join(" ")).ok()
    });
    // A file that is dropped beside a picker would otherwise replace the page.
    window_event_listener_untyped("dragover", |event| event.prevent_default());
    window_event_listener_untyped("drop", move |event| {
        if !event.default_prevented() && untrack(|| sources::takes_files(app)) {
            crate::browser::scroll_to("#sources");
            crate::files::receive(&event, std::rc::Rc::new(move |files| sources::take(app, files)));
        }
        event.prevent_default();
    });
    let current = Memo::new(move |_| app.view());
    let tab = move |&view: &View| {
        stateful_button("tab", State::Pressed(current.get() == view), view.names().1, move || {
            app.show(view)
        })
    };
    // Each has a place of its own, so that one view's elements are never patched into another's.
    let when = move |view, draw: fn(App) -> AnyView| {
        changing(move || maybe((current.get() == view).then(|| untrack(|| draw(app)))))
    };
    view! {
        <header>
            <h1><span class="logo" aria-hidden="true"><i></i><i></i><i></i></span>{title}</h1>
            <nav aria-label="Views">{changing(move || all(app.views().iter().map(tab)))}</nav>
            {tour::opener(app)}
            {sharing::copy_link(app)}
        </header>
        <main>
            {tour::tour(app)}
            {when(View::Ask, ask::ask)}
            {when(View::Compare, compare::compare)}
            {when(View::SelfPlay, lessons::lessons)}
            {when(View::Training, training::training)}
        </main>
        <footer>
            {footer::footer(app)}
            {benchmark::benchmark(app)}
            {note("Small models make mistakes: check an answer against its quotes. Your questions and files stay in this tab, unless you choose to search Wikipedia.")}
        </footer>
    }
    .into_any()
}
