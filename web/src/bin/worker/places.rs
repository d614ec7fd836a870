//! Where weights are looked for: in the site's `models/`, then at its weights URL, then on the hub.

use futures::future::join_all;
use hopscotch_formats::Site;
use hopscotch_model::{Preset, shard_names};

use crate::{
    Result,
    chunks::Meter,
    http::Refusal,
    locate::{Form, folder, hub},
    remote::RemoteFile,
    store,
};

const OPTIONAL_SETTINGS: [&str; 3] =
    ["tokenizer_config.json", "generation_config.json", "chat_template.jinja"];

/// Why each place that was asked gave no file.
#[derive(Default)]
pub struct Refusals(Vec<(String, Refusal)>);

impl Refusals {
    fn note<T>(&mut self, place: &str, found: std::result::Result<T, Refusal>) -> Option<T> {
        found.map_err(|refusal| self.0.push((place.into(), refusal))).ok()
    }

    pub fn explain(&self, name: &str, cure: &str) -> String {
        let lines = self.0.iter().map(|(place, refusal)| format!("\n• {place}: {refusal}"));
        format!("{name} cannot be found.{}\n{cure}", lines.collect::<String>())
    }
}

/// A GGUF file in `models/`, or else in parts.
pub async fn find_on_site(
    site: &Site,
    name: &str,
    file_name: &str,
    refusals: &mut Refusals,
) -> Result<Option<RemoteFile>> {
    let whole = RemoteFile::find(name, format!("{}/{file_name}", folder("models")?)).await;
    let whole = refusals.note(&format!("models/{file_name}"), whole);
    if whole.is_none()
        && let Some(weights) = &site.weights
        && let Some(parts) = weights.files.get(file_name)
    {
        let url = format!("{}/{file_name}", folder(&weights.url)?);
        return Ok(refusals.note(&weights.url, RemoteFile::find_parts(name, url, parts).await));
    }
    Ok(whole)
}

pub async fn find_preset(site: &Site, preset: &Preset) -> Result<Form> {
    let (name, mut refusals) = (preset.name, Refusals::default());
    if let Some(file) = find_on_site(site, name, &preset.file_name(), &mut refusals).await? {
        return Ok(Form::Gguf(file));
    }
    if let Some(hub) = hub(site)?
        && let Some(form) = find_on_hub(&hub, preset, &mut refusals).await
    {
        return Ok(form);
    }
    let cure = format!(
        "Check the connection. If the site is yours, scripts/serve --model {name} adds it."
    );
    Err(refusals.explain(name, &cure).into())
}

async fn find_on_hub(hub: &str, preset: &Preset, refusals: &mut Refusals) -> Option<Form> {
    let safetensors = format!("{hub}/{}/resolve/main", preset.repository);
    // A visitor who has the safetensors whole is not asked to download the model again.
    if store::inspect(&format!("{safetensors}/config.json")).await.is_some()
        && let Ok(form) = find_safetensors(preset, &safetensors).await
        && matches!(&form, Form::Safetensors { shards, .. } if are_stored(shards))
    {
        return Some(form);
    }
    if let Some(gguf) = preset.gguf {
        let place = format!("{hub}/{}", gguf.repository);
        let file = RemoteFile::find(preset.name, format!("{place}/resolve/main/{}", gguf.file));
        if let Some(file) = refusals.note(&place, file.await) {
            return Some(Form::Gguf(file));
        }
    }
    // They are up to three times the size, which a host's bad moment must not cost the visitor.
    if refusals.0.iter().any(|(_, refusal)| refusal.is_transient()) {
        return None;
    }
    let form = find_safetensors(preset, &safetensors).await;
    refusals.note(&format!("{hub}/{}", preset.repository), form)
}

fn are_stored(shards: &[RemoteFile]) -> bool {
    shards.iter().all(RemoteFile::is_stored)
}

async fn find_safetensors(preset: &Preset, folder: &str) -> std::result::Result<Form, Refusal> {
    let find = |file: &str| RemoteFile::find(preset.name, format!("{folder}/{file}"));
    let mut settings = vec![find("config.json").await?, find("tokenizer.json").await?];
    let shards = match find("model.safetensors").await {
        Ok(single) => vec![single],
        Err(refusal) => {
            let index = find("model.safetensors.index.json").await.map_err(|_| refusal)?;
            let bytes = index.read_whole(&Meter::new(|_| {})).await;
            let names = bytes.and_then(|bytes| shard_names(index.url(), &bytes));
            let names = names.map_err(|error| Refusal::Failed(error.to_string()))?;
            join_all(names.iter().map(|name| find(name)))
                .await
                .into_iter()
                .collect::<std::result::Result<_, _>>()?
        }
    };
    // Settings are stored before weights, so with the weights here, one that is not was never there.
    let complete = are_stored(&shards);
    for found in join_all(OPTIONAL_SETTINGS.map(find)).await {
        match found {
            Ok(file) => settings.push(file),
            Err(refusal) if !complete && !matches!(refusal, Refusal::Missing) => {
                return Err(refusal);
            }
            Err(_) => {}
        }
    }
    Ok(Form::Safetensors { settings, shards, quant: preset.quant })
}
