//! What the worker holds between commands, and the commands that use it.

use half::f16;
use hopscotch_agent::{Method, Pack, Retriever};
use hopscotch_engine::{
    AdapterId, Decoder, DecoderOptions, Device, DeviceOptions, Request, VectorTable,
};
use hopscotch_model::Adapter;
use hopscotch_runtime::{AskOptions, IndexRetriever, LoadedAdapter, Scheduler, speed::Workload};
use hopscotch_web::protocol::{Backend, Check, Command, Offer, Reply};

use crate::{
    Result, benchmark,
    http::fetch_small,
    js::{absolute, pause},
    locate::{Package, find_pack, read_site},
    published::OwnSearch,
    queue::Sender,
    search::SearchFiles,
};

/// Enough for every prompt of the default pack, at half the engine's default memory.
const CONTEXT: usize = 2048;
/// Stop is heard only between steps, and on one thread or a software adapter a step is slow.
const SLOW_STEP_TOKENS: usize = 16;

#[derive(Default)]
pub struct Session {
    device: Option<Device>,
    scheduler: Option<Scheduler>,
    adapter: Option<LoadedAdapter>,
    quant: String,
    pack: Option<Pack>,
    retriever: Option<IndexRetriever>,
}

impl Session {
    pub async fn run(&mut self, command: Command, sender: Sender) -> Result<Reply> {
        match command {
            Command::Start { device, kernels } => self.start(device, kernels).await,
            Command::Locate { model } => locate(&model).await,
            Command::LoadModel { model } => self.load_model(&model, sender).await,
            Command::LoadSearch => self.load_search(sender).await,
            Command::Ask { question, method } => self.ask(&question, method, sender).await,
            Command::Benchmark { prompt, decode } => {
                let (device, workload) = (self.device()?.clone(), Workload::new(prompt, decode, 1));
                let decoder = self.scheduler.as_mut().ok_or(NO_MODEL)?.decoder();
                Ok(Reply::Measured(
                    benchmark::measure(&device, decoder, self.quant.clone(), workload).await?,
                ))
            }
            Command::SelfTest { thorough } => self.self_test(thorough).await,
            Command::Generate { ids, max_tokens, adapter } => {
                let mut request = Request::new(ids, max_tokens);
                request.ignore_end = true;
                let generate = async |decoder: &mut Decoder, adapter| {
                    request.adapter = adapter;
                    decoder.generate(request, |_| {}).await
                };
                let completion = self.with_adapter(adapter, generate).await??;
                Ok(Reply::Generated { ids: completion.ids, logprobs: completion.logprobs })
            }
            Command::Logits { ids, adapter } => {
                let logits =
                    async |decoder: &mut Decoder, adapter| decoder.logits(&ids, adapter).await;
                Ok(Reply::Logits { logits: self.with_adapter(adapter, logits).await?? })
            }
            Command::Nearest { vectors, query, k } => {
                let vectors: Vec<f16> = vectors.into_iter().map(f16::from_f32).collect();
                let mut table = VectorTable::new(self.device()?, &vectors, query.len())?;
                Ok(Reply::Nearest { hits: table.nearest(&query, k).await? })
            }
            Command::Stop | Command::ListStored | Command::Remove { .. } => {
                Err("this command is the queue's to run".into())
            }
        }
    }

    fn device(&self) -> Result<&Device> {
        Ok(self.device.as_ref().ok_or("no device is open; send `start` first")?)
    }

    async fn start(&mut self, choice: Option<String>, kernels: Option<String>) -> Result<Reply> {
        *self = Self::default();
        let mut options = DeviceOptions::default();
        options.choice = choice.map(|choice| choice.parse()).transpose()?.unwrap_or_default();
        options.kernels = kernels.map(|kernels| kernels.parse()).transpose()?;
        let info = self.device.insert(Device::open(&options).await?).info();
        let (hardware_gpu, limits) = (info.hardware_gpu, info.limits.clone());
        Ok(Reply::Started(Backend { description: info.to_string(), hardware_gpu, limits }))
    }

    async fn load_model(&mut self, model: &str, sender: Sender) -> Result<Reply> {
        self.scheduler = None;
        let device = self.device()?;
        let site = read_site().await?;
        let pack = find_pack(&site, model).await?;
        let package = Package::find(&site, model).await?;
        let adapter = package.adapter().await?;
        let (checkpoint, meter) = package.open(sender).await?;
        let hopscotch_model::Config::Decoder(config) = checkpoint.config() else {
            return Err(format!(
                "{model} is an embedder, and cannot answer; choose a language model"
            )
            .into());
        };
        let mut options = DecoderOptions::default();
        options.context = Some(CONTEXT.min(config.context));
        // One episode at a time needs one context of cache, which is the least that the engine takes.
        options.cache_bytes = 0;
        if !device.info().hardware_gpu {
            options.step_tokens = SLOW_STEP_TOKENS;
        }
        let decoder = Decoder::load(device, &checkpoint, &options, |_, _| {}).await?;
        let mut scheduler = Scheduler::new(decoder, package.name());
        self.adapter =
            adapter.map(|adapter| scheduler.load_adapter(&adapter, model)).transpose()?;
        self.scheduler = Some(scheduler);
        (self.quant, self.pack) = (checkpoint.quant().to_string(), Some(pack));
        Ok(Reply::Loaded { stored: !meter.unstored.get() })
    }

    async fn load_search(&mut self, sender: Sender) -> Result<Reply> {
        let (site, device) = (read_site().await?, self.device()?);
        let (retriever, stored) = match &site.published {
            Some(own) => OwnSearch::find(&site, own).await?.load(device, sender).await?,
            None => SearchFiles::find(&site).await?.load(device, sender).await?,
        };
        self.retriever = Some(retriever);
        Ok(Reply::Loaded { stored })
    }

    async fn ask(&mut self, question: &str, method: Method, sender: Sender) -> Result<Reply> {
        let scheduler = self.scheduler.as_mut().ok_or(NO_MODEL)?;
        let retriever = self.retriever.as_ref().map(|retriever| retriever as &dyn Retriever);
        let mut options = AskOptions::default();
        options.method = method;
        options.pack = self.pack.clone().ok_or(NO_MODEL)?;
        options.policy.adapter = self.adapter.clone();
        let observer = |progress| sender.send(Reply::Progress { progress });
        hopscotch_runtime::ask(scheduler, retriever, question, &options, observer, pause).await?;
        Ok(Reply::Done)
    }

    pub fn device_has_failed(&self) -> bool {
        self.device().is_ok_and(|device| device.has_failed())
    }

    async fn self_test(&self, thorough: bool) -> Result<Reply> {
        let device = self.device()?;
        let checks =
            if thorough { device.thorough_test(0).await } else { device.self_test().await };
        let checks = checks?.into_iter();
        let checks = checks.map(|check| Check {
            name: check.name,
            error: check.error,
            passed: check.passed,
        });
        Ok(Reply::Checked { checks: checks.collect() })
    }

    /// Runs `work` with the adapter at `address`, if there is one.
    async fn with_adapter<T>(
        &mut self,
        address: Option<String>,
        work: impl AsyncFnOnce(&mut Decoder, Option<AdapterId>) -> T,
    ) -> Result<T> {
        let decoder = self.scheduler.as_mut().ok_or(NO_MODEL)?.decoder();
        let Some(address) = address else { return Ok(work(decoder, None).await) };
        let adapter = decoder.load_adapter(&fetch_adapter(&address).await?)?;
        let result = work(decoder, Some(adapter)).await;
        decoder.unload_adapter(adapter);
        Ok(result)
    }
}

const NO_MODEL: &str = "no model is loaded; send `load_model` first";

/// A file ending in `.adapter`, or a PEFT folder.
async fn fetch_adapter(address: &str) -> Result<Adapter> {
    let url = absolute(address)?.href();
    let read = async |url: String| {
        fetch_small(&url)
            .await?
            .ok_or(format!("{url} is missing; name an .adapter file or a PEFT folder"))
    };
    if url.ends_with(".adapter") {
        return Ok(Adapter::from_compact(&url, &read(url.clone()).await?)?);
    }
    let within = |name| format!("{}/{name}", url.trim_end_matches('/'));
    let config = read(within("adapter_config.json")).await?;
    Ok(Adapter::from_peft(&config, &read(within("adapter_model.safetensors")).await?)?)
}

async fn locate(model: &str) -> Result<Reply> {
    let site = read_site().await?;
    let model = Package::find(&site, model).await?.describe();
    let search = match &site.published {
        Some(own) => OwnSearch::find(&site, own).await?.describe(),
        None => SearchFiles::find(&site).await?.describe(),
    };
    Ok(Reply::Located(Offer { model, search }))
}
