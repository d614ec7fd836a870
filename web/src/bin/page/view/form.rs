//! The question, its method and its table, Ask and Stop.

use hopscotch_agent::{Input, Method};
use leptos::{ev::KeyboardEvent, prelude::*};

use super::{status, widgets::*};
use crate::{
    app::App,
    files::{address_of, document_endings},
};

pub fn form(app: App) -> AnyView {
    let ask_on_enter = move |event: KeyboardEvent| {
        if event.key() == "Enter" && !event.shift_key() && !event.is_composing() {
            event.prevent_default();
            app.ask();
        }
    };
    let method = Memo::new(move |_| app.method());
    let input = move || method.get().info().input;
    let question = view! {
        <label class="field question">
            {changing(move || label(if input() == Input::Claim { "Claim" } else { "Question" }))}
            <textarea
                id="question"
                rows="1"
                placeholder="Ask something that takes two steps to answer"
                prop:value=move || app.typed.get()
                on:input=move |event| app.type_in(app.typed, event_target_value(&event))
                on:keydown=ask_on_enter
            ></textarea>
        </label>
    };
    let actions = [button("primary#ask", "Ask", move || app.ask()), status::stop(app)];
    let choice = changing(move || method_choice(app, method.get()));
    let table = changing(move || maybe((input() == Input::Document).then(|| table_field(app))));
    div("form", [question.into_any(), choice, div("actions", actions), table])
}

fn table_field(app: App) -> AnyView {
    let table = app.settings.table;
    let field = view! {
        <label class="field whole">
            {label("Table or text: paste your own")}
            <textarea id="table" rows="4" spellcheck="false" prop:value=move || table.get()
                on:input=move |event| app.type_in(table, event_target_value(&event))></textarea>
        </label>
    };
    // An exported site has no readers.
    let from_file = app.site.is_none().then(|| {
        let load = Box::new(move |files: Vec<_>| app.load_table(address_of(&files[0])));
        let words = "Or choose or drop a spreadsheet or a document";
        picker("table-file", words, &document_endings(), load)
    });
    all([field.into_any(), maybe(from_file)])
}

fn method_choice(app: App, chosen: Method) -> AnyView {
    let is_offered = |method: &&Method| {
        **method == chosen || app.site.is_none_or(|site| site.methods.contains(method))
    };
    let option = |&method: &Method| (method.name().into(), method.info().label.into());
    let options = Method::ALL.iter().filter(is_offered).map(option).collect();
    let choose = move |name: String| app.choose_method(name.parse().unwrap_or_default());
    choice("method", "Method", options, chosen.name(), Box::new(choose))
}
