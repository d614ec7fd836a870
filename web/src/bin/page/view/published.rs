//! What an exported site adds: its own examples, the label on a recording, and its run's scores.

use hopscotch_web::published::{Evaluation, Example, History, Published};
use leptos::{prelude::*, task::spawn_local};

use super::SAMPLE_NOTE;
use crate::{app::App, files};

pub fn examples(app: App, site: &Published) -> AnyView {
    let example = move |Example { question, recording }| {
        let (text, kind) = (question.clone(), recording.as_ref().map(|_| "recording"));
        let choose = move |_| {
            app.question.set(question.clone());
            match recording.clone() {
                Some(file) => app.play(file),
                None => app.ask(),
            }
        };
        view! { <li><button on:click=choose><span>{text}</span><span class="note">{kind}</span></button></li> }
    };
    let corpus = if site.is_sample {
        SAMPLE_NOTE
    } else {
        "It searches the documents that this site's owner chose."
    };
    view! {
        <section id="examples">
            {(!site.examples.is_empty()).then(|| view! { <h2 class="label">"Try one"</h2> })}
            <ul>{site.examples.iter().cloned().map(example).collect_view()}</ul>
            <p class="note">{corpus}</p>
        </section>
    }
    .into_any()
}

pub fn recording_label(app: App) -> AnyView {
    let shown = Memo::new(move |_| app.replay.episode.read().is_some());
    let label = move || {
        view! {
            <div id="recording" role="status">
                <p><b>"This is a recording"</b>", made with this site's model when it was exported."</p>
                <button class="small" on:click=move |_| app.ask()>"Ask it live"</button>
            </div>
        }
    };
    (move || shown.get().then(label)).into_any()
}

/// Empty until the file has come, and if it is unreadable: the page works without it.
pub fn history(file: String) -> AnyView {
    let history = RwSignal::new(None);
    spawn_local(async move {
        let read = files::json::<History>(&file).await;
        history.set(
            read.filter(|read| read.version == History::VERSION && !read.evaluations.is_empty()),
        );
    });
    (move || history.get().map(table)).into_any()
}

fn table(history: History) -> AnyView {
    let heading = |text: &'static str| view! { <th scope="col">{text}</th> };
    let row = |evaluation: &Evaluation| {
        let cells = evaluation.cells().into_iter().map(|text| view! { <td>{text}</td> });
        view! { <tr>{cells.collect_view()}</tr> }
    };
    let which = history.checkpoint.map(|which| format!(" This site runs the {which} checkpoint."));
    view! {
        <section id="history">
            <h2 class="label">"How it was trained"</h2>
            <table>
                <thead><tr>{History::COLUMNS.into_iter().map(heading).collect_view()}</tr></thead>
                <tbody>{history.evaluations.iter().map(row).collect_view()}</tbody>
            </table>
            <p class="note">"Scores on the run's dev questions. With few questions, a small change may be chance."{which}</p>
        </section>
    }
    .into_any()
}
