//! The visitor's own files, and what became of those just chosen.

use hopscotch_web::{
    choice::short_name,
    own_files::{IfTaken, is_folder, original_name},
    sentence,
};
use leptos::prelude::*;

use super::widgets::*;
use crate::app::App;

/// What needs attention floats over the page, which moves as the map is drawn and an answer grows.
pub fn documents(app: App) -> AnyView {
    all([
        div("#attention", [refusals, questions].map(|draw| changing(move || draw(app)))),
        view! { <div id="remarks" role="status">{changing(move || remarks(app))}</div> }.into_any(),
        changing(move || unstored(app)),
        changing(move || list(app, "#files", app.stored_documents())),
    ])
}

fn refusals(app: App) -> AnyView {
    let refusals = app.documents.refusals;
    let causes: Vec<_> = refusals.read().iter().map(|it| sentence(it)).collect();
    if causes.is_empty() {
        return nothing();
    }
    let close = button("small", "Close", move || refusals.write().clear());
    alert(all([p("#refused", [text(causes.join("\n"))]), close]))
}

fn alert(body: AnyView) -> AnyView {
    view! { <div class="flag" role="alert">{body}</div> }.into_any()
}

fn questions(app: App) -> AnyView {
    all(app.documents.undecided.get().into_iter().map(|address| alert(question(app, address))))
}

fn question(app: App, address: String) -> AnyView {
    let original = short_name(&address).to_owned();
    let choice = |words: String, if_taken: IfTaken| {
        let address = address.clone();
        button("small", words, move || app.add_documents(vec![address.clone()], if_taken.clone()))
    };
    let mut choices = vec![choice("Keep both".into(), IfTaken::KeepBoth)];
    let names = [app.stored_documents(), app.unstored_documents()].concat().into_iter();
    for name in names.filter(|name| original_name(name) == original) {
        choices.push(choice(format!("Replace {name}"), IfTaken::Replace(name)));
    }
    let cancel = move || app.documents.undecided.write().retain(|it| *it != address);
    choices.push(button("small", "Cancel", cancel));
    let kind = if is_folder(&original) { "folder" } else { "file" };
    all([
        p("taken", [text(format!("You already have a {kind} called {original}."))]),
        div("chips", choices),
    ])
}

fn unstored(app: App) -> AnyView {
    let names = app.unstored_documents();
    let warning =
        "This browser would not store these. They are searched until you close or reload the page.";
    maybe(
        (!names.is_empty())
            .then(|| alert(all([p("", [text(warning)]), list(app, "#unstored", names)]))),
    )
}

fn remarks(app: App) -> AnyView {
    let documents = app.documents;
    let mut remarks: Vec<_> = documents.remarks.read().iter().map(|it| sentence(it)).collect();
    let in_folder = documents.progress.get();
    match (&documents.reading.read()[..], &in_folder) {
        ([], _) => {}
        (_, Some(file)) => remarks.push(format!("Reading {file}…")),
        ([address], _) => remarks.push(format!("Reading {}…", short_name(address))),
        (several, _) => remarks.push(format!("Reading {} files…", several.len())),
    }
    if documents.are_due.get() {
        remarks.push("This change applies from your next question.".into());
    }
    let is_reading = !documents.reading.read().is_empty();
    let skip = is_reading.then(|| button("small", "Skip this file", move || app.skip_file()));
    let stop = in_folder.map(|_| button("small", "Skip this folder", move || app.skip_folder()));
    // The buttons come first, so that they stay put while the names below them change.
    all([maybe(skip), maybe(stop), all(remarks.into_iter().map(note))])
}

fn list(app: App, id: &'static str, names: Vec<String>) -> AnyView {
    let item = |name: String| {
        let words = format!("Remove {name}");
        li("", [button("small", words, move || app.remove_document(name.clone()))])
    };
    ul(id, names.into_iter().map(item))
}
