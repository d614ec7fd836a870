//! What the worker holds between commands, and the commands that use it.

use half::f16;
use hopscotch_engine::{AdapterId, Decoder, DecoderOptions, Device, DeviceOptions, VectorTable};
use hopscotch_model::Adapter;
use hopscotch_runtime::{Scheduler, speed::Workload};
use hopscotch_web::{
    annotated::{AnnotatedTrace, Edits, Notes},
    choice::SAMPLE,
    lesson::Paper,
    lesson_stage::LessonStage,
    protocol::{Backend, Check, Command, Loading, Offer, Reply},
    studio::{self, Request, Role, Teachers},
};

use crate::{
    Result, benchmark,
    http::fetch_small,
    js::{absolute, pause},
    locate::{Package, find_pack, read_site},
    queue::Sender,
    search::Search,
    shelf::Shelf,
};

/// Enough for every prompt of the default pack, at half the engine's default memory.
const CONTEXT: usize = 2048;
/// Stop is heard only between steps, and on one thread or a software adapter a step is slow.
const SLOW_STEP_TOKENS: usize = 16;

#[derive(Default)]
pub struct Session {
    device: Option<Device>,
    scheduler: Option<Scheduler>,
    shelf: Option<Shelf>,
    quant: String,
    /// The choice that `scheduler` was loaded from.
    model: String,
    search: Search,
    /// An edited episode takes up this one.
    last_run: Option<AnnotatedTrace>,
}

impl Session {
    pub async fn run(&mut self, command: Command, sender: Sender) -> Result<Reply> {
        match command {
            Command::Start { device, kernels } => self.start(device, kernels).await,
            Command::Probe => Ok(Reply::Probed(benchmark::probe(self.device()?).await?)),
            Command::Locate { model, corpus } => {
                self.locate(&model, corpus.as_deref().unwrap_or(SAMPLE)).await
            }
            Command::LoadModel { model } => self.load_model(&model, sender).await,
            Command::UseCheckpoint { name } => {
                let (shelf, scheduler) =
                    self.shelf.as_mut().zip(self.scheduler.as_mut()).ok_or(NO_MODEL)?;
                shelf.chosen = shelf.get(name.as_deref(), scheduler).await?;
                Ok(Reply::Done)
            }
            Command::LoadSearch { corpus, files } => {
                let (site, device) = (read_site().await?, self.device()?.clone());
                let choice = (corpus.as_deref().unwrap_or(SAMPLE), &files[..]);
                self.search.open((&site, &device), choice, sender).await
            }
            Command::Ask(request) => self.ask(request, sender).await,
            Command::Teach { paper, by, seed } => self.teach(paper, &by, seed, sender).await,
            Command::Benchmark { prompt, decode } => {
                let (device, workload) = (self.device()?.clone(), Workload::new(prompt, decode, 1));
                let decoder = self.scheduler.as_mut().ok_or(NO_MODEL)?.decoder();
                Ok(Reply::Measured(
                    benchmark::measure(&device, decoder, self.quant.clone(), workload).await?,
                ))
            }
            Command::SelfTest { thorough } => self.self_test(thorough).await,
            Command::Generate { ids, max_tokens, adapter } => {
                let mut request = hopscotch_engine::Request::new(ids, max_tokens);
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
        (self.scheduler, self.last_run) = (None, None);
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
        let decoder = Decoder::load(device, &checkpoint, &options, |_, _| {}).await;
        if let Err(hopscotch_engine::Error::Unsupported { .. }) = decoder {
            package.discard().await;
        }
        let mut scheduler = Scheduler::new(decoder?, package.name());
        let adapter = adapter.map(|it| scheduler.load_adapter(&it, model)).transpose()?;
        (self.shelf, self.model) = (Some(Shelf::new(Role { adapter, pack })), model.into());
        (self.scheduler, self.quant) = (Some(scheduler), checkpoint.quant().to_string());
        Ok(Reply::Loaded { stored: !meter.unstored.get() })
    }

    async fn locate(&self, model: &str, corpus: &str) -> Result<Reply> {
        let site = read_site().await?;
        let mut files = Package::find(&site, model).await?.describe();
        if self.scheduler.is_some() && self.model == model {
            files.missing = 0;
        }
        Ok(Reply::Located(Offer {
            model: files,
            search: self.search.describe(&site, corpus).await?,
        }))
    }

    async fn ask(&mut self, request: Request, sender: Sender) -> Result<Reply> {
        let (shelf, scheduler) =
            self.shelf.as_ref().zip(self.scheduler.as_mut()).ok_or(NO_MODEL)?;
        if request.method.searches() && self.search.corpus.is_none() {
            return Err(
                "there is nothing to search yet; add a file, or choose another corpus".into()
            );
        }
        let agent = (&shelf.chosen, self.search.corpus.as_ref());
        let earlier = self.last_run.as_ref().filter(|_| request.edits != Edits::default());
        let observer = |progress, notes: &Notes| {
            sender.send(Reply::Progress { progress: Box::new(progress), notes: notes.clone() })
        };
        let run = studio::play(scheduler, agent, &request, earlier, observer, pause).await?;
        self.last_run = Some(run.clone());
        Ok(Reply::Played { run: Box::new(run) })
    }

    async fn teach(&mut self, paper: Paper, by: &str, seed: u32, sender: Sender) -> Result<Reply> {
        let (shelf, scheduler) =
            self.shelf.as_mut().zip(self.scheduler.as_mut()).ok_or(NO_MODEL)?;
        let corpus =
            self.search.corpus.as_ref().ok_or("no corpus is open; send `load_search` first")?;
        let stage =
            LessonStage::find(paper, by).ok_or("no shipped checkpoint can play this lesson")?;
        let teachers = Teachers::load(stage, async |name| shelf.get(name, scheduler).await).await?;
        let report = |part| sender.loading(Loading::Lesson { part });
        let lesson = studio::lesson(scheduler, (&teachers, corpus), seed, report, pause);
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
