//! What a run's episodes must have in common. The device, the threads and the batch size are not
//! among it, and nor are the limit, the samples and the judge, which only add to a run.

use std::collections::BTreeSet;
use std::path::Path;

use anyhow::Result;
use hopscotch_agent::Retriever;
use hopscotch_eval::{Item, Settings, escape_markdown};
use hopscotch_runtime::Session;
use serde_json::{Value, json};

use super::{Args, DEFAULT_K, Subject};
use crate::ModelInfo;
use crate::input::fingerprint;
use crate::models::is_checkpoint;

/// The settings that are known before any model loads.
pub fn of_arguments(args: &Args, questions: &[Item]) -> Result<Settings> {
    let (model, sampling) = (&args.session.model, &args.session.sampling);
    let adapter = model.adapter.as_deref().filter(|name| !is_checkpoint(name));
    let files: BTreeSet<&str> = questions.iter().map(|item| item.file.as_str()).collect();
    let index = args.subject().searches().then(|| args.session.retrieval.fingerprint());
    let mut settings = object(json!({
        "method": args.subject().name(), "files": files, "index_hash": index.transpose()?.flatten(),
    }));
    settings.extend(object(match args.subject() {
        Subject::Index => json!({ "k": args.k.unwrap_or(DEFAULT_K) }),
        Subject::Method(_) => json!({
            "seed": model.seed, "context": model.context,
            "temperature": as_typed(sampling.temperature), "top_p": as_typed(sampling.top_p),
            "model_hash": fingerprint(model.model.as_deref().map(Path::new))?,
            "critic_hash": fingerprint(args.session.critic.as_deref().map(Path::new))?,
            "adapter_hash": fingerprint(adapter.map(Path::new))?,
        }),
    }));
    let reranker = fingerprint(args.session.reranker.as_deref().map(Path::new))?;
    settings.extend(reranker.map(|hash| ("reranker_hash".into(), hash.into())));
    Ok(settings)
}

/// The model, its quantisation, the adapter, the pack and the index.
pub fn of_session(session: &Session, info: &ModelInfo) -> Result<Settings> {
    let mut settings = object(serde_json::to_value(info)?);
    settings.remove("device");
    settings.extend(object(serde_json::to_value(session.origin())?));
    Ok(settings)
}

pub fn of_index(retriever: &dyn Retriever) -> Settings {
    object(json!({ "model": null, "adapter": null, "pack": null, "index": retriever.name() }))
}

/// What made a run, as a line of Markdown.
pub fn describe(settings: &Settings, judge: Option<&str>) -> String {
    let part = |name: &str| match settings.get(name)? {
        Value::Null => None,
        Value::String(text) => Some(format!("{name} {text}")),
        other => Some(format!("{name} {other}")),
    };
    let names = ["method", "model", "quant", "adapter", "critic", "reranker", "pack", "index", "k"];
    let judge = judge.map(|judge| format!("judge {judge}"));
    escape_markdown(&names.into_iter().filter_map(part).chain(judge).collect::<Vec<_>>().join(", "))
        // A server's address is the user's own, and is there to be copied.
        .replace(r"\://", "://")
}

fn object(value: Value) -> Settings {
    match value {
        Value::Object(fields) => fields.into_iter().collect(),
        _ => Settings::new(),
    }
}

/// Widening 0.7 would make it 0.699999988079071.
fn as_typed(number: f32) -> Option<f64> {
    number.to_string().parse().ok()
}
