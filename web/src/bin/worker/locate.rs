//! From a choice of model to its files, and from those to a checkpoint.

use std::rc::Rc;

use futures::future::join_all;
use hopscotch_agent::Pack;
use hopscotch_formats::Site;
use hopscotch_model::{Adapter, ByteSource, Checkpoint, Dtype, Fault, HubFiles, Preset};
use hopscotch_web::{
    choice::CHECKPOINT,
    choice::policies,
    protocol::{Files, Loading},
};

use crate::{
    Result,
    chunks::Meter,
    http::fetch_small,
    js::{absolute, is_own_origin},
    local::LocalFile,
    places::{Refusals, find_on_site, find_preset},
    published::{self, own},
    queue::Sender,
    remote::RemoteFile,
};

pub async fn read_site() -> Result<Site> {
    match fetch_small(&absolute("site.json")?.href()).await? {
        Some(bytes) => Ok(Site::parse(&String::from_utf8_lossy(&bytes))?),
        None => Ok(Site::default()),
    }
}

/// A model's files, found and not yet read.
pub struct Package {
    name: String,
    form: Form,
    adapter: Option<RemoteFile>,
}

pub enum Form {
    Gguf(RemoteFile),
    Local(LocalFile),
    Safetensors { settings: Vec<RemoteFile>, shards: Vec<RemoteFile>, quant: Dtype },
}

impl Package {
    /// `model` is the site's own, a preset, or the address of a GGUF file on this device, this site or the hub.
    pub async fn find(site: &Site, model: &str) -> Result<Self> {
        if let Some(own) = own(site, model) {
            let mut package = Self::find_own(site, &own.name, &own.model).await?;
            if let Some(adapter) = own.adapter.as_ref().filter(|_| model == CHECKPOINT) {
                package.adapter = Some(published::find(&own.name, adapter).await?);
            }
            return Ok(package);
        }
        if let Some(preset) = Preset::find(model) {
            return Ok(Self::new(preset.name, find_preset(site, preset).await?));
        }
        if let Some(file) = LocalFile::find(model).await? {
            return Ok(Self::new(file.name(), Form::Local(file.clone())));
        }
        let url = absolute(model)?;
        let path = url.pathname();
        let Some(name) = path.rsplit('/').next().filter(|name| name.ends_with(".gguf")) else {
            let presets: Vec<_> = policies().map(|preset| preset.name).collect();
            let presets = presets.join(", ");
            return Err(format!(
                "there is no model called \"{model}\"; use {presets} or a .gguf file"
            )
            .into());
        };
        let url = permitted(site, model, "a model")?;
        let file = RemoteFile::find(name, url.clone()).await;
        let file = file.map_err(|refusal| format!("{url}: {refusal}. Check the address"))?;
        Ok(Self::new(name, Form::Gguf(file)))
    }

    /// A GGUF file that the site keeps itself.
    async fn find_own(site: &Site, name: &str, file_name: &str) -> Result<Self> {
        let mut refusals = Refusals::default();
        let file = find_on_site(site, name, file_name, &mut refusals).await?;
        let cure = "Check the connection. If the site is yours, upload the whole exported folder.";
        let file = file.ok_or_else(|| refusals.explain(name, cure))?;
        Ok(Self::new(name, Form::Gguf(file)))
    }

    /// An exported site's embedder or reranker.
    pub async fn find_encoder(site: &Site, file_name: &str) -> Result<Self> {
        Self::find_own(site, file_name.split('.').next().unwrap_or_default(), file_name).await
    }

    fn new(name: &str, form: Form) -> Self {
        Self { name: name.into(), form, adapter: None }
    }

    /// The adapter that goes with it, if one does.
    pub async fn adapter(&self) -> Result<Option<Adapter>> {
        let Some(file) = &self.adapter else { return Ok(None) };
        published::read_adapter(file).await.map(Some)
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    fn files(&self) -> Vec<&RemoteFile> {
        match &self.form {
            Form::Gguf(file) => [file].into_iter().chain(&self.adapter).collect(),
            Form::Local(_) => Vec::new(),
            Form::Safetensors { settings, shards, .. } => shards.iter().chain(settings).collect(),
        }
    }

    pub fn describe(&self) -> Files {
        let mut files = describe_files(&self.name, &self.files());
        match &self.form {
            Form::Safetensors { quant, .. } => files.quantised_to = Some(quant.to_string()),
            Form::Local(file) => files.bytes = file.size(),
            Form::Gguf(_) => {}
        }
        files
    }

    /// Reads the headers. Progress is reported for as long as the checkpoint is read from.
    pub async fn open(&self, sender: Sender) -> Result<(Checkpoint, Rc<Meter>)> {
        let meter = meter_for(self.describe(), sender);
        let checkpoint = self.read_headers(&meter).await;
        if let Err(hopscotch_model::Error::File { fault: Fault::Malformed(_), .. }) = checkpoint {
            self.discard().await;
        }
        Ok((checkpoint?, meter))
    }

    /// Makes the next attempt ask the host, and not find the same bad bytes here.
    pub async fn discard(&self) {
        join_all(self.files().into_iter().map(RemoteFile::discard)).await;
    }

    async fn read_headers(&self, meter: &Rc<Meter>) -> hopscotch_model::Result<Checkpoint> {
        let (settings, shards, quant) = match &self.form {
            Form::Gguf(file) => {
                return Checkpoint::open_gguf(Box::new(file.open(meter).await?)).await;
            }
            Form::Local(file) => return Checkpoint::open_gguf(Box::new(file.clone())).await,
            Form::Safetensors { settings, shards, quant } => (settings, shards, *quant),
        };
        let mut files = HubFiles::new(&self.name, Vec::new(), Vec::new());
        for file in settings {
            let bytes = file.read_whole(meter).await?;
            match file.url().rsplit('/').next().unwrap_or_default() {
                "config.json" => files.config = bytes,
                "tokenizer.json" => files.tokenizer = bytes,
                "tokenizer_config.json" => files.tokenizer_config = Some(bytes),
                "generation_config.json" => files.generation_config = Some(bytes),
                _ => files.chat_template = Some(bytes),
            }
        }
        let mut sources: Vec<Box<dyn ByteSource>> = Vec::new();
        for shard in shards {
            sources.push(Box::new(shard.open(meter).await?));
        }
        Checkpoint::open_safetensors(files, sources).await?.with_quant(quant)
    }
}

/// Tells the page how far the reading of `files` has come.
pub fn meter_for(files: Files, sender: Sender) -> Rc<Meter> {
    let Files { name, bytes, missing, is_unmeasured, .. } = files;
    let total = if is_unmeasured { 0 } else { bytes };
    Meter::new(move |done| {
        sender.loading(Loading::Weights {
            model: name.clone(),
            downloading: missing > 0 || is_unmeasured,
            done,
            total,
        });
    })
}

pub fn describe_files(name: &str, files: &[&RemoteFile]) -> Files {
    let url = files.first().and_then(|file| absolute(file.url()).ok());
    Files {
        name: name.into(),
        bytes: files.iter().filter_map(|file| file.size()).sum(),
        missing: files.iter().filter_map(|file| file.size()?.checked_sub(file.stored)).sum(),
        is_unmeasured: files.iter().any(|file| file.size().is_none()),
        host: url.filter(|url| !is_own_origin(&url.href())).map(|url| url.host()),
        quantised_to: None,
    }
}

/// The full address of a file on this site or the hub. Otherwise a link could make a visitor's
/// browser call any host it liked.
pub fn permitted(site: &Site, address: &str, what: &str) -> Result<String> {
    let url = absolute(address)?;
    match hub(site)? {
        Some(hub) if url.href().starts_with(&format!("{hub}/")) => {
            Ok(url.href().replacen("/blob/", "/resolve/", 1))
        }
        _ if is_own_origin(address) => Ok(url.href()),
        _ => {
            Err(format!("{address} is on another host; {what} must be on this site or on the hub")
                .into())
        }
    }
}

pub fn folder(address: &str) -> Result<String> {
    Ok(absolute(address)?.href().trim_end_matches('/').into())
}

pub fn hub(site: &Site) -> Result<Option<String>> {
    site.hub.as_deref().map(folder).transpose()
}

/// The prompts that `model` expects: the site's, those in its model card on the hub, or the default ones.
pub async fn find_pack(site: &Site, model: &str) -> Result<Pack> {
    if let Some(own) = own(site, model) {
        return published::read_pack(own).await;
    }
    let preset = Preset::find(model).filter(|preset| Pack::is_in_model_card(preset.repository));
    let Some(preset) = preset else { return Ok(Pack::default()) };
    let lacking = format!("{model} takes its prompts from its model card on the hub");
    let hub = hub(site)?.ok_or_else(|| format!("{lacking}, which this site does not use"))?;
    let url = format!("{hub}/{}/resolve/main/README.md", preset.repository);
    let card =
        fetch_small(&url).await?.ok_or_else(|| format!("{lacking}, but {url} is missing"))?;
    Ok(Pack::from_model_card(&url, &String::from_utf8_lossy(&card))?)
}
