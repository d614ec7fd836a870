//! The question, the choices, Ask and Stop.

use hopscotch_agent::Method;
use hopscotch_web::choice::{SMALL_MODEL, policies};
use leptos::{ev::KeyboardEvent, prelude::*};

use crate::app::{App, Phase};

pub fn form(app: App) -> AnyView {
    let ask_on_enter = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !event.shift_key() && !event.is_composing() {
            event.prevent_default();
            app.ask();
        }
    };
    // `aria-disabled`, because a truly disabled button loses the keyboard's focus.
    let cannot_ask = move || (app.phase.get() == Phase::Answering).to_string();
    let cannot_stop = move || {
        let running =
            matches!(app.phase.get(), Phase::Answering | Phase::Measuring | Phase::Loading(_));
        (!running && !app.waiting.get()).to_string()
    };
    view! {
        <form on:submit=move |event| {
            event.prevent_default();
            app.ask();
        }>
            <label>
                <span class="label">"Question"</span>
                <textarea
                    id="question"
                    rows="2"
                    placeholder="Ask something that takes two steps to answer"
                    prop:value=move || app.question.get()
                    on:input=move |event| app.question.set(event_target_value(&event))
                    on:keydown=ask_on_enter
                ></textarea>
            </label>
            <div class="controls">
                {model_choice(app)}
                {method_choice(app)}
                <div class="actions">
                    <button id="ask" class="primary" type="submit" aria-disabled=cannot_ask>"Ask"</button>
                    <button id="stop" type="button" aria-disabled=cannot_stop on:click=move |_| app.stop()>"Stop"</button>
                </div>
            </div>
        </form>
    }
    .into_any()
}

fn model_choice(app: App) -> AnyView {
    let chosen = move || app.model.get().unwrap_or(SMALL_MODEL.into());
    let mut models: Vec<(String, String)> = match app.site {
        Some(site) => site.models().into_iter().map(|(name, text)| (name.into(), text)).collect(),
        None => policies().map(|preset| (preset.name.into(), preset.name.into())).collect(),
    };
    // A file named in the address stays on offer.
    if let Some(file) =
        app.model.get_untracked().filter(|file| models.iter().all(|known| known.0 != *file))
    {
        models.push((file.clone(), file.rsplit('/').next().unwrap_or_default().into()));
    }
    let option = move |(name, text): (String, String)| {
        let value = name.clone();
        view! { <option value=value prop:selected=move || chosen() == name>{text}</option> }
    };
    view! {
        <label>
            <span class="label">"Model"</span>
            <select id="model" on:change=move |event| app.choose_model(event_target_value(&event))>
                {models.into_iter().map(option).collect_view()}
            </select>
        </label>
    }
    .into_any()
}

fn method_choice(app: App) -> AnyView {
    let mut methods = vec![Method::Decompose, Method::Rag, Method::ClosedBook];
    methods.retain(|method| app.site.is_none_or(|site| site.methods.contains(method)));
    // The site's method, and one named in the address, stay on offer.
    for named in [app.site.map(|site| site.method), Some(app.method.get_untracked())] {
        methods.extend(named.filter(|method| !methods.contains(method)));
    }
    let option = move |method: Method| {
        let text = match method {
            Method::Decompose => "Hop by hop",
            Method::Rag => "One search",
            Method::ClosedBook => "From memory",
            other => other.name(),
        };
        view! { <option value=method.name() prop:selected=move || app.method.get() == method>{text}</option> }
    };
    view! {
        <label>
            <span class="label">"Method"</span>
            <select id="method" on:change=move |event| app.choose_method(event_target_value(&event).parse().unwrap_or_default())>
                {methods.into_iter().map(option).collect_view()}
            </select>
        </label>
    }
    .into_any()
}
