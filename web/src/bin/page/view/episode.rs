//! An episode as it happens: the plan, each hop, the answer.

use hopscotch_agent::{Finding, Passage};
use hopscotch_web::episode::{Episode, Hop, Writing};
use leptos::prelude::*;

use crate::app::{App, Phase};

/// Redrawn on every token. Leptos patches the same elements, so an opened passage stays open.
pub fn episode(app: App) -> AnyView {
    let draw = move || {
        let shown = app.replay.episode.get().or_else(|| app.episode.get())?;
        let Episode { plan: planned, hops, answer: answered, findings } = shown;
        let running = app.phase.get() == Phase::Answering;
        let reading = running && planned.is_none() && hops.is_empty() && answered.is_none();
        let under_way = if running && answered.is_none() { hops.len() } else { 0 };
        let mark = findings.first().and_then(|finding| mark(finding, &hops));
        let hops = (1..).zip(hops).map(|(number, each)| hop(number, each, number == under_way));
        Some(view! {
            <ol id="episode" aria-label="The working">
                {reading.then(|| view! { <li class="plan"><p class="note writing">"Reading the question"</p></li> })}
                {planned.map(|planned| plan(planned, running))}
                {hops.collect_view()}
                {answered.map(|answered| answer(answered, mark, running))}
            </ol>
        })
    };
    draw.into_any()
}

fn plan(Writing { draft, result, problems }: Writing<Vec<String>>, running: bool) -> AnyView {
    let body = match result {
        Some(steps) => {
            let steps = steps.into_iter().map(|step| view! { <li>{step}</li> });
            view! { <ol>{steps.collect_view()}</ol> }.into_any()
        }
        None => drafted(draft, running),
    };
    view! { <li class="plan">{square("?")}<h2 class="label">"Plan"</h2>{body}{noted(problems)}</li> }.into_any()
}

fn hop(number: usize, Hop { question, passages, answer }: Hop, running: bool) -> AnyView {
    let body = match answer.result {
        Some(text) => view! { <p class="sub-answer">{or_nothing(text)}</p> }.into_any(),
        None => drafted(answer.draft, running),
    };
    let passages = passages.map(|passages| {
        let none = passages.is_empty().then(|| view! { <p class="note">"No passage matched."</p> });
        view! { <div class="passages">{passages.into_iter().map(passage).collect_view()}{none}</div> }
    });
    view! {
        <li class="hop">
            {square(&number.to_string())}
            <h2 class="label">{format!("Hop {number}")}</h2>
            <h3>{question}</h3>
            {passages}
            {body}
            {noted(answer.problems)}
        </li>
    }
    .into_any()
}

fn passage(Passage { id, title, text, .. }: Passage) -> AnyView {
    let title = if title.is_empty() { id } else { title };
    view! {
        <details class="passage">
            <summary><b>{title}</b><span aria-hidden="true">{text.clone()}</span></summary>
            <p>{text}</p>
        </details>
    }
    .into_any()
}

/// Says whether the passages hold the answer, and which is the first that does.
fn mark(finding: &Finding, hops: &[Hop]) -> Option<String> {
    let mut passages = hops.iter().flat_map(|hop| hop.passages.iter().flatten());
    finding.found.map(|_| match passages.find(|passage| finding.evidence.contains(&passage.id)) {
        Some(Passage { id, title, .. }) => {
            format!("Found in: {}", if title.is_empty() { id } else { title })
        }
        None => "Not found in any passage, so this may be a guess.".into(),
    })
}

fn answer(writing: Writing<String>, mark: Option<String>, running: bool) -> AnyView {
    let Writing { draft, result, mut problems } = writing;
    problems.extend(mark);
    let body = match result {
        Some(text) => view! { <p id="answer" role="alert">{or_nothing(text)}</p> }.into_any(),
        None => drafted(draft, running),
    };
    view! { <li class="final">{square("=")}<h2 class="label">"Answer"</h2>{body}{noted(problems)}</li> }.into_any()
}

fn square(sign: &str) -> AnyView {
    view! { <span class="square" aria-hidden="true">{sign.to_owned()}</span> }.into_any()
}

fn drafted(draft: String, running: bool) -> AnyView {
    let shown = running || !draft.is_empty();
    shown
        .then(|| view! { <p class="draft" class:writing=running>{draft.replace("### ", "").trim().to_owned()}</p> })
        .into_any()
}

fn noted(problems: Vec<String>) -> AnyView {
    problems
        .into_iter()
        .map(|problem| view! { <p class="note">{problem}</p> })
        .collect_view()
        .into_any()
}

fn or_nothing(answer: String) -> String {
    if answer.is_empty() { "No answer".into() } else { answer }
}
