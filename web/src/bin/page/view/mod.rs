//! The page's markup. Every string goes into a text node, so no text is ever read as HTML.

mod benchmark;
mod episode;
mod form;
mod published;
mod status;

use hopscotch_web::{choice::EXAMPLES, protocol::StoredModel, readable_size, sentence};
use leptos::prelude::*;

use crate::app::{App, Phase, Problem};

const SAMPLE_NOTE: &str = "It searches a small sample corpus on films, books, music, places and science. The passages are model-written, and may hold errors.";

pub fn page(app: App) -> impl IntoView {
    let busy = Memo::new(move |_| app.phase.get() == Phase::Answering);
    let title = app.site.and_then(|site| site.title.as_deref()).unwrap_or("Hopscotch");
    document().set_title(title);
    view! {
        <header>
            <h1><span class="mark" aria-hidden="true"><i></i><i></i><i></i></span>{title}</h1>
            <p>"A small language model splits a hard question into hops, and searches for each. All of it runs in this tab."</p>
        </header>
        <main>
            <section class="card">{form::form(app)}{status::status(app)}</section>
            {move || app.problem.get().map(|found| problem(app, found))}
            {published::recording_label(app)}
            {episode::episode(app)}
            {move || (!busy.get()).then(|| examples(app))}
            {app.site.and_then(|site| site.history.clone()).map(published::history)}
        </main>
        <footer>
            <p>"Small models make mistakes: check an answer against its passages. What you type is not sent anywhere."</p>
            {benchmark::benchmark(app)}
            {move || Some(app.stored.get()).filter(|all| !all.is_empty()).map(|all| stored(app, all))}
        </footer>
    }
    .into_any()
}

fn problem(app: App, Problem { message, retry }: Problem) -> AnyView {
    let again = move || view! { <button id="retry" class="small" on:click=move |_| app.restart()>"Try again"</button> };
    view! { <div class="error" role="alert"><p id="error">{sentence(&message)}</p>{retry.then(again)}</div> }
        .into_any()
}

fn examples(app: App) -> AnyView {
    if let Some(site) = app.site {
        return published::examples(app, site);
    }
    let example = move |(question, kind): (&'static str, &'static str)| {
        let ask = move |_| {
            app.question.set(question.into());
            app.ask();
        };
        view! { <li><button on:click=ask><span>{question}</span><span class="note">{kind}</span></button></li> }
    };
    view! {
        <section id="examples">
            <h2 class="label">"Try one"</h2>
            <ul>{EXAMPLES.into_iter().map(example).collect_view()}</ul>
            <p class="note">{SAMPLE_NOTE}</p>
        </section>
    }
    .into_any()
}

fn stored(app: App, models: Vec<StoredModel>) -> AnyView {
    let total = readable_size(models.iter().map(|model| model.bytes).sum());
    let row = move |StoredModel { name, bytes, complete }| {
        let text =
            format!("{name}, {}{}", readable_size(bytes), if complete { "" } else { " (in part)" });
        let label = format!("Remove {name}");
        view! {
            <li>
                <span>{text}</span>
                <button class="small" aria-label=label on:click=move |_| app.remove(name.clone())>"Remove"</button>
            </li>
        }
    };
    view! {
        <details id="stored">
            <summary>{format!("Stored in this browser: {total}")}</summary>
            <ul>{models.into_iter().map(row).collect_view()}</ul>
        </details>
    }
    .into_any()
}
