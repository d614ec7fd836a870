//! The button that times the loaded model, and its result to copy.

use leptos::{prelude::*, task::spawn_local};

use crate::{
    app::{App, Phase},
    browser,
};

pub fn benchmark(app: App) -> AnyView {
    let measuring = move || app.phase.get() == Phase::Measuring;
    let unavailable = move || (app.phase.get() != Phase::Ready && !measuring()).to_string();
    let press = move |_| if untrack(measuring) { app.stop() } else { app.measure() };
    let hint = move || match app.phase.get() {
        Phase::Ready => "Times the model here. The result is not sent anywhere.",
        Phase::Measuring => "Measuring, which may take a minute. Keep this tab in front.",
        Phase::Working(_) => "Available once the answer has ended.",
        _ => "Load a model first, under the question box.",
    };
    view! {
        <section id="benchmark">
            <div class="chips">
                <button id="measure" class="small" aria-disabled=unavailable aria-describedby="measure-hint" on:click=press>
                    {move || if measuring() { "Stop measuring" } else { "Benchmark this device" }}
                </button>
                <span id="measure-hint">{hint}</span>
            </div>
            {move || app.speed_report.get().map(result)}
        </section>
    }
    .into_any()
}

fn result(report: String) -> AnyView {
    let (text, outcome) = (StoredValue::new(report.clone()), RwSignal::new(""));
    let copy = move |_| {
        let text = text.get_value();
        spawn_local(async move {
            outcome.try_set(match browser::copy(&text).await {
                true => "Copied.",
                false => "This browser would not copy it. Select the text instead.",
            });
        });
    };
    // It appears at the foot of the page, which is often out of sight.
    let last_row = NodeRef::<leptos::html::Div>::new();
    last_row.on_load(|row| row.scroll_into_view_with_bool(false));
    view! {
        <pre id="speed" role="status">{report}</pre>
        <div class="chips" node_ref=last_row>
            <button id="copy" class="small" on:click=copy>"Copy"</button>
            <span id="copied" role="status">{move || outcome.get()}</span>
        </div>
    }
    .into_any()
}
