//! What the worker holds between commands, and the commands that use it.

use half::f16;
use hopscotch_engine::{Device, DeviceOptions, VectorTable};
use hopscotch_model::Adapter;
use hopscotch_runtime::{Error, LoadOptions, LocalModel, Pace, speed::Workload};
use hopscotch_web::{
    annotated::{AnnotatedTrace, Edits, Notes},
    choice::SAMPLE,
    lesson::Paper,
    own_files::Unstored,
    protocol::{Backend, Check, Command, Loading, Offer, Reply},
    studio::{self, Loaded, Request},
};

use crate::{
    Result,
    adapters::Adapters,
    benchmark, documents,
    http::fetch_small,
    js::{absolute, pause},
    locate::{Package, find_pack, read_site},
    offline,
    queue::Sender,
    reading, reranker,
    search::Search,
};

/// Stop is heard only between steps, and on one thread or a software adapter a step is slow.
const SLOW_STEP_TOKENS: usize = 16;

#[derive(Default)]
pub struct State {
    device: Option<Device>,
    adapters: Option<Adapters>,
    quant: String,
    /// The choice that `adapters` were loaded from.
    model: String,
    search: Search,
    /// The last offer found no reranker, so none is looked for again or downloaded unannounced.
    lacks_reranker: bool,
    /// An edited episode takes up this one.
    last_run: Option<AnnotatedTrace>,
}

impl State {
    pub async fn run(&mut self, command: Command, sender: Sender) -> Result<Reply> {
        match command {
            Command::Start { device, kernels } => self.start(device, kernels).await,
            Command::Probe => {
                Ok(Reply::Probed(Pace::measure(self.device()?, &benchmark::seconds, pause).await?))
            }
            Command::Locate { model, corpus } => {
                self.locate(&model, corpus.as_deref().unwrap_or(SAMPLE)).await
            }
            Command::LoadModel { model } => self.load_model(&model, sender).await,
            Command::UseCheckpoint { name } => {
                let adapters = self.adapters.as_mut().ok_or(NO_MODEL)?;
                adapters.chosen = adapters.get(name.as_deref()).await?;
                Ok(Reply::Done)
            }
            Command::LoadSearch { corpus, files } => {
                self.load_search((corpus.as_deref().unwrap_or(SAMPLE), &files[..]), sender).await
            }
            Command::AddFile { address, if_taken, unstored } => {
                documents::add(&address, if_taken, unstored, sender).await
            }
            Command::ReadTable { address } => reading::table(&address).await,
            Command::CheckStored { model, checkpoint } => {
                offline::check(&model, checkpoint.as_deref()).await.map(|()| Reply::Done)
            }
            Command::Ask(request) => self.ask(request, sender).await,
            Command::Teach { paper, seed } => self.teach(paper, seed, sender).await,
            Command::Benchmark { prompt, decode } => {
                let (device, workload) = (self.device()?.clone(), Workload::new(prompt, decode, 1));
                let model = self.with_adapter(None).await?;
                let decoder = &mut *model.decoder().await;
                Ok(Reply::Measured(
                    benchmark::measure(&device, decoder, self.quant.clone(), workload).await?,
                ))
            }
            Command::SelfTest { thorough } => self.self_test(thorough).await,
            Command::Generate { ids, max_tokens, adapter } => {
                let mut request = hopscotch_engine::Request::new(ids, max_tokens);
                request.ignore_end = true;
                let model = self.with_adapter(adapter).await?;
                request.adapter = model.adapter_id();
                let completion = model.decoder().await.generate(request, |_| {}).await?;
                Ok(Reply::Generated { ids: completion.ids, logprobs: completion.logprobs })
            }
            Command::Logits { ids, adapter } => {
                let model = self.with_adapter(adapter).await?;
                let logits = model.decoder().await.logits(&ids, model.adapter_id()).await?;
                Ok(Reply::Logits { logits })
            }
            Command::Nearest { vectors, query, k } => {
                let vectors: Vec<f16> = vectors.into_iter().map(f16::from_f32).collect();
                let mut table = VectorTable::new(self.device()?, &vectors, query.len())?;
                Ok(Reply::Nearest { hits: table.nearest(&query, k).await? })
            }
            Command::Stop | Command::SkipFile | Command::ListStored | Command::Remove { .. } => {
                Err("this command is the queue's to run".into())
            }
        }
    }

    fn device(&self) -> Result<&Device> {
        Ok(self.device.as_ref().ok_or("no device is open; send `start` first")?)
    }

    async fn start(&mut self, choice: Option<String>, kernels: Option<String>) -> Result<Reply> {
        *self = Self::default();
        let options = DeviceOptions {
            choice: choice.map(|choice| choice.parse()).transpose()?.unwrap_or_default(),
            kernels: kernels.map(|kernels| kernels.parse()).transpose()?,
            ..Default::default()
        };
        let info = self.device.insert(Device::open(&options).await?).info();
        let (hardware_gpu, limits) = (info.hardware_gpu, info.limits.clone());
        Ok(Reply::Started(Backend { description: info.to_string(), hardware_gpu, limits }))
    }

    async fn load_model(&mut self, model: &str, sender: Sender) -> Result<Reply> {
        (self.adapters, self.last_run) = (None, None);
        let device = self.device()?;
        let site = read_site().await?;
        let pack = find_pack(&site, model).await?;
        let package = Package::find(&site, model).await?;
        let adapter = package.adapter().await?;
        let (checkpoint, meter) = package.open(sender).await?;
        if let hopscotch_model::Config::Encoder(_) = checkpoint.config() {
            let problem =
                "is an embedder or a reranker, and cannot answer; choose a language model";
            return Err(format!("{model} {problem}").into());
        }
        let mut options = LoadOptions::of_page(&checkpoint);
        options.pause = Some(|| Box::pin(pause()));
        // One episode at a time needs one context of cache, which is the least that the engine takes.
        options.decoder.cache_bytes = 0;
        if !device.info().hardware_gpu {
            options.decoder.step_tokens = SLOW_STEP_TOKENS;
        }
        let base = LocalModel::load(package.name(), device, &checkpoint, &options, |_, _| {}).await;
        if let Err(Error::Engine(hopscotch_engine::Error::Unsupported { .. })) = base {
            package.discard().await;
        }
        let own = match adapter {
            Some(adapter) => base?.with_adapter(model, &adapter).await?,
            None => base?,
        };
        self.adapters = Some(Adapters::new(Loaded { model: own, pack, reranker: None }));
        (self.model, self.quant) = (model.into(), checkpoint.quant().to_string());
        Ok(Reply::Loaded { stored: !meter.unstored.get() })
    }

    async fn load_search(&mut self, choice: (&str, &[Unstored]), sender: Sender) -> Result<Reply> {
        let (site, device) = (read_site().await?, self.device()?.clone());
        let mut reply = self.search.open((&site, &device), choice, sender).await?;
        if let Reply::Opened { stored, .. } = &mut reply
            && !self.lacks_reranker
            && let Some(adapters) = self.adapters.as_mut().filter(|it| it.own.reranker.is_none())
            && let Some(package) = reranker::find(&site, &self.model).await
        {
            let (loaded, is_kept) = reranker::load(&package, &device, sender).await?;
            adapters.rerank_with(loaded);
            *stored &= is_kept;
        }
        Ok(reply)
    }

    async fn locate(&mut self, model: &str, corpus: &str) -> Result<Reply> {
        let site = read_site().await?;
        let mut files = Package::find(&site, model).await?.describe();
        let loaded = self.adapters.as_ref().filter(|_| self.model == model);
        if loaded.is_some() {
            (files.missing, files.is_unmeasured) = (0, false);
        }
        let mut search = self.search.describe(&site, corpus).await?;
        if loaded.is_none_or(|it| it.own.reranker.is_none()) {
            let package = reranker::find(&site, model).await;
            self.lacks_reranker = package.is_none();
            search.extend(package.map(|it| it.describe()));
        }
        Ok(Reply::Located(Offer { model: files, search }))
    }

    async fn ask(&mut self, request: Request, sender: Sender) -> Result<Reply> {
        let chosen = &self.adapters.as_ref().ok_or(NO_MODEL)?.chosen;
        if request.method.searches() && self.search.source.is_none() {
            return Err(
                "there is nothing to search yet; add a file, or choose another corpus".into()
            );
        }
        let source = self.search.source.as_ref();
        let earlier = self.last_run.as_ref().filter(|_| request.edits != Edits::default());
        let observer = |progress, notes: &Notes| {
            sender.send(Reply::Progress { progress: Box::new(progress), notes: notes.clone() })
        };
        let run = studio::play(chosen, source, &request, earlier, observer).await?;
        self.last_run = Some(run.clone());
        Ok(Reply::Played { run: Box::new(run) })
    }

    async fn teach(&mut self, paper: Paper, seed: u32, sender: Sender) -> Result<Reply> {
        let Adapters { own, chosen, .. } = self.adapters.as_ref().ok_or(NO_MODEL)?;
        let source =
            self.search.source.as_ref().ok_or("no corpus is open; send `load_search` first")?;
        let report = |part| sender.loading(Loading::Lesson { part });
        let lesson = studio::lesson(paper, [own, chosen], source, seed, report, pause);
        Ok(Reply::Taught { lesson: Box::new(lesson.await?) })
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

    /// The model as it was loaded, or its base under the adapter at `address`.
    async fn with_adapter(&self, address: Option<String>) -> Result<LocalModel> {
        let model = &self.adapters.as_ref().ok_or(NO_MODEL)?.own.model;
        let Some(address) = address else { return Ok(model.clone()) };
        Ok(model.with_adapter(&address, &fetch_adapter(&address).await?).await?)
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
