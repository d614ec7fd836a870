//! Where weights are looked for: in the site's `models/`, then at its weights URL, then on the hub.

use futures::future::join_all;
use hopscotch_formats::Site;
use hopscotch_model::{Preset, shard_names};

use crate::{
    Result,
    http::Refusal,
    locate::{Form, folder, hub},
    remote::{Meter, RemoteFile},
    store,
};

const OPTIONAL_SETTINGS: [&str; 3] =
    ["tokenizer_config.json", "generation_config.json", "chat_template.jinja"];

/// A GGUF file in `models/`, or else in parts. Each place that lacks it adds a line to `refusals`.
pub async fn find_on_site(
    site: &Site,
    name: &str,
    file_name: &str,
    refusals: &mut String,
) -> Result<Option<RemoteFile>> {
    match RemoteFile::find(name, format!("{}/{file_name}", folder("models")?)).await {
        Ok(file) => return Ok(Some(file)),
        Err(refusal) => *refusals += &format!("\n• models/{file_name}: {refusal}"),
    }
    if let Some(weights) = &site.weights
        && let Some(parts) = weights.files.get(file_name)
    {
        match RemoteFile::find_parts(name, format!("{}/{file_name}", folder(&weights.url)?), parts)
            .await
        {
            Ok(file) => return Ok(Some(file)),
            Err(refusal) => *refusals += &format!("\n• {}: {refusal}", weights.url),
        }
    }
    Ok(None)
}

pub async fn find_preset(site: &Site, preset: &Preset) -> Result<Form> {
    let (name, mut refusals) = (preset.name, String::new());
    if let Some(file) = find_on_site(site, name, &preset.file_name(), &mut refusals).await? {
        return Ok(Form::Gguf(file));
    }
    let mut note = |place: &str, refusal: Refusal| refusals += &format!("\n• {place}: {refusal}");
    if let Some(hub) = hub(site)? {
        let safetensors = format!("{hub}/{}/resolve/main", preset.repository);
        if let Some(gguf) = preset.gguf {
            let url = format!("{hub}/{}/resolve/main/{}", gguf.repository, gguf.file);
            // A visitor who has the safetensors whole is not asked to download the model again.
            if store::inspect(&url).await.is_none()
                && store::inspect(&format!("{safetensors}/config.json")).await.is_some()
                && let Ok(form) = find_safetensors(preset, &safetensors).await
                && matches!(&form, Form::Safetensors { shards, .. } if are_stored(shards))
            {
                return Ok(form);
            }
            match RemoteFile::find(name, url).await {
                Ok(file) => return Ok(Form::Gguf(file)),
                Err(refusal) => note(&format!("{hub}/{}", gguf.repository), refusal),
            }
        }
        match find_safetensors(preset, &safetensors).await {
            Ok(form) => return Ok(form),
            Err(refusal) => note(&format!("{hub}/{}", preset.repository), refusal),
        }
    }
    let cure = format!(
        "Check the connection. If the site is yours, scripts/serve --model {name} adds it."
    );
    Err(format!("{name} cannot be found.{refusals}\n{cure}").into())
}

fn are_stored(shards: &[RemoteFile]) -> bool {
    shards.iter().all(|shard| shard.stored == shard.size())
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
            Err(refusal @ Refusal::Failed(_)) if !complete => return Err(refusal),
            Err(_) => {}
        }
    }
    Ok(Form::Safetensors { settings, shards, quant: preset.quant })
}
