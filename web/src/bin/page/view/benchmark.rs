//! The button that times the loaded model, and its result to copy.

use leptos::{prelude::*, task::spawn_local};
use wasm_bindgen::prelude::*;

use crate::app::{App, Phase};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = ["navigator", "clipboard"], js_name = writeText, catch)]
    async fn copy_text(text: &str) -> Result<JsValue, JsValue>;
}

pub fn benchmark(app: App) -> AnyView {
    let unavailable = move || (app.phase.get() != Phase::Ready).to_string();
    let hint = move || match app.phase.get() {
        Phase::Ready => "Times the model here. The result is not sent anywhere.",
        Phase::Measuring => "Measuring. Keep this tab in front; Stop cancels it.",
        Phase::Answering => "It waits for the answer to end.",
        _ => "It needs a loaded model.",
    };
    view! {
        <section id="benchmark">
            <div class="row">
                <button id="measure" class="small" aria-disabled=unavailable aria-describedby="measure-hint" on:click=move |_| app.measure()>
                    "Benchmark this device"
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
            outcome.try_set(match copy_text(&text).await {
                Ok(_) => "Copied.",
                Err(_) => "This browser would not copy it. Select the text instead.",
            });
        });
    };
    view! {
        <pre id="speed" role="status">{report}</pre>
        <div class="row">
            <button id="copy" class="small" on:click=copy>"Copy"</button>
            <span id="copied" role="status">{move || outcome.get()}</span>
        </div>
    }
    .into_any()
}
