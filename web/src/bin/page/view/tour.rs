//! The guided tour: a few cards, each of which goes to a view and outlines a part of it.

use leptos::prelude::*;

use super::widgets::*;
use crate::{
    address::clear,
    app::{App, TOUR_STOPS, View},
    browser,
};

/// A view, the part of it to outline, and what to say.
const STOPS: [(View, &str, &str); TOUR_STOPS] = [
    (
        View::Ask,
        "plan",
        "No one passage answers a hard question, so the model first writes a plan. A #1 stands for an answer that it does not have yet.",
    ),
    (
        View::Ask,
        "hop",
        "Each hop is a search. Green is its answer and amber the quote that it rests on. The answer takes the place of #1 in the next hop. “Look inside” shows the prompt, and lets you change the hop.",
    ),
    (
        View::Ask,
        "map",
        "The index keeps passages of like meaning close together. Each hop jumps to another part of it.",
    ),
    (
        View::Ask,
        "panel",
        "So far this is a recording. Ask a question of your own, agree to the download, and the model runs here in your tab.",
    ),
    (
        View::Compare,
        "versus",
        "The same question, side by side. See what training changes, and then what searching changes.",
    ),
    (
        View::SelfPlay,
        "lesson",
        "Nobody marks the hops. The model tries a question several times, and learns from whichever tries earned more reward, shown in rose.",
    ),
    (
        View::Training,
        "curves",
        "Many such steps make a run. This one learnt from worked examples. Self-play has shown no gain yet.",
    ),
];

fn go(app: App, stop: usize) {
    app.settings.tour.set(stop.to_string());
    app.show(STOPS[stop - 1].0);
}

pub fn opener(app: App) -> AnyView {
    maybe(
        app.site.is_none().then(|| button("small#start-tour", "Take the tour", move || go(app, 1))),
    )
}

pub fn tour(app: App) -> AnyView {
    let stop = Memo::new(move |_| app.tour_stop());
    Effect::new(move |_| {
        let part = stop.get().map_or("", |stop| STOPS[stop - 1].1);
        if !part.is_empty() {
            request_animation_frame(move || browser::scroll_to(&format!(".{part}")));
        }
        document().document_element()?.set_attribute("data-tour", part).ok()
    });
    let card = move |stop: usize| {
        let step = |name, words, to: usize| {
            let state = State::Unavailable(!(1..=STOPS.len()).contains(&to));
            stateful_button(name, state, words, move || go(app, to))
        };
        let buttons = [
            label(format!("Tour, {stop} of {}", STOPS.len())),
            step("small", "Back", stop - 1),
            step("small#tour-next", "Next", stop + 1),
            button("small#tour-close", "Close", move || clear(&[app.settings.tour])),
        ];
        div("#tour", [p("", [text(STOPS[stop - 1].2)]), div("chips", buttons)])
    };
    view! { <div aria-live="polite">{changing(move || maybe(stop.get().map(card)))}</div> }
        .into_any()
}
