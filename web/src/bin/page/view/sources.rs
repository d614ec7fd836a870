//! The choices of corpus, model and checkpoint.

use hopscotch_checkpoints::Shipped;
use hopscotch_web::{
    choice::{FILES, SAMPLE, SMALL_MODEL, WIKIPEDIA, own_models, policies, short_name},
    own_files::IfTaken,
};
use leptos::prelude::*;
use web_sys::File;

use super::{documents::documents, widgets::*};
use crate::{
    app::{App, View},
    files::{address_of, document_endings},
};

pub fn sources(app: App) -> AnyView {
    let model = changing(move || model_choice(app));
    if app.site.is_some() {
        return div("#sources", [model]);
    }
    let from_address = move |address: String| match address.trim() {
        index if index.ends_with(".index") => app.choose_corpus(index.into()),
        "" => app.complain("give the address of a .gguf or .index file".into()),
        model => app.choose_model(model.into()),
    };
    let pick =
        |id, words, accept: &str| picker(id, words, accept, Box::new(move |it| take(app, it)));
    let endings = document_endings();
    let words = ["Or a .gguf or .index on the hub or this site", "Open"];
    let own = [
        pick("local", "Choose or drop a .gguf, .adapter or .index file", ".gguf,.adapter,.index"),
        entry("address", words, String::new(), Box::new(from_address)),
    ];
    let parts = [
        changing(move || corpus_choice(app)),
        pick(
            "documents",
            "Add or drop your files: PDF, Word, Excel, PowerPoint, HTML, text",
            &endings,
        ),
        pick("folder", "Add or drop a folder", FOLDERS),
        documents(app),
        div("pair", [model, changing(move || checkpoint_choice(app))]),
        disclosure("own", text("Your own model or index"), div("stack", own)),
    ];
    div("#sources", parts)
}

/// Whether the list of the visitor's files is on show.
pub fn takes_files(app: App) -> bool {
    app.site.is_none() && app.view() == View::Ask && !app.hidden().contains(&"sources")
}

/// Each file goes where its ending says. A model goes first, since choosing one drops the adapter.
pub fn take(app: App, files: Vec<File>) {
    let mut addresses: Vec<_> = files.iter().map(address_of).collect();
    let mut last =
        |ending| addresses.extract_if(.., |it| it.to_lowercase().ends_with(ending)).last();
    last(".gguf").into_iter().for_each(|model| app.choose_model(model));
    last(".adapter").into_iter().for_each(|adapter| app.choose_checkpoint(adapter));
    last(".index").into_iter().for_each(|index| app.choose_corpus(index));
    if !addresses.is_empty() {
        app.add_documents(addresses, IfTaken::Ask);
    }
}

/// A file that is chosen joins the options.
fn select(
    id: &'static str,
    words: &str,
    mut options: Vec<(String, String)>,
    chosen: String,
    choose: Handler<String>,
) -> AnyView {
    if options.iter().all(|option| option.0 != chosen) {
        options.push((chosen.clone(), short_name(&chosen).into()));
    }
    choice(id, words, options, &chosen, choose)
}

fn options<const N: usize>(pairs: [(&str, &str); N]) -> Vec<(String, String)> {
    pairs.map(|(value, words)| (value.into(), words.into())).into()
}

fn corpus_choice(app: App) -> AnyView {
    let options =
        options([(SAMPLE, "The sample"), (WIKIPEDIA, "Live Wikipedia"), (FILES, "Your files")]);
    select("corpus", "Search", options, app.corpus(), Box::new(move |it| app.choose_corpus(it)))
}

fn model_choice(app: App) -> AnyView {
    let options = match app.site {
        Some(site) => {
            own_models(site).into_iter().map(|(name, text)| (name.into(), text)).collect()
        }
        None => policies().map(|preset| (preset.name.into(), preset.name.into())).collect(),
    };
    let chosen = app.model.get().unwrap_or(SMALL_MODEL.into());
    select("model", "Model", options, chosen, Box::new(move |it| app.choose_model(it)))
}

fn checkpoint_choice(app: App) -> AnyView {
    let mut options = options([("best", "The best"), ("none", "Untrained")]);
    let own = Shipped::all().iter().filter(|it| app.model.get().as_deref() == Some(it.base));
    options.extend(own.map(|it| (it.name.into(), it.name.into())));
    let chosen = app.adapter();
    select("adapter", "Checkpoint", options, chosen, Box::new(move |it| app.choose_checkpoint(it)))
}
