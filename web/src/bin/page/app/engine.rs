//! Getting the worker ready, and giving it jobs.
//!
//! One task runs at a time, and beginning another drops it. Each choice of model gets a new
//! worker, so nothing of the last one stays in memory and a lost device is replaced.

use std::rc::Rc;

use futures::future::abortable;
use hopscotch_web::{
    choice::{SMALL_MODEL, local_name},
    protocol::{Command, Loading, Offer, Reply},
};
use leptos::{prelude::*, task::spawn_local};

use super::{App, Job, Outcome, Phase, Problem, unexpected};
use crate::{address::given, browser, link::Link};

const UNSTORED: &str = "This browser would not store the files, so a reload starts again.";

impl App {
    /// Does `job` now, or as soon as the model is loaded.
    pub fn request(self, job: Job) {
        self.waiting.set(Some(job));
        match self.phase.get() {
            Phase::Ready | Phase::Working(_) | Phase::Measuring => {
                self.begin(Phase::Working(job), self.work())
            }
            Phase::Offered(offer) if !offer.needs_agreement() => self.agree(),
            Phase::Failed => self.restart(),
            _ => self.problem.set(None),
        }
    }

    /// Stops `job`, if it is the one under way or waiting.
    pub fn abandon(self, job: Job) {
        self.waiting.update(|waiting| _ = waiting.take_if(|waiting| *waiting == job));
        if self.is_doing(job) {
            self.stop();
            self.activity.set(None);
        }
    }

    pub fn agree(self) {
        self.begin(Phase::Loading(None), self.load());
    }

    pub fn stop(self) {
        self.waiting.set(None);
        match self.phase.get() {
            Phase::Working(_) | Phase::Measuring => {
                self.begin(Phase::Ready, async { Ok(()) });
                self.activity.set(Some("Stopped.".into()));
            }
            Phase::Loading(_) => self.offer_again(),
            _ => {}
        }
    }

    pub fn restart(self) {
        self.link.set_value(None);
        self.prepare();
    }

    /// Finds what the choices need, and loads it unless the visitor must first agree.
    pub(super) fn prepare(self) {
        self.begin(Phase::Locating, async move {
            let offer = self.locate_choices().await?;
            self.checkpoint()?;
            let is_idle_phone = browser::machine(false).phone
                && self.waiting.read().is_none()
                && !self.is_model_loaded.get_value();
            if offer.needs_agreement() || is_idle_phone {
                self.phase.set(Phase::Offered(offer));
                return Ok(());
            }
            self.load().await
        });
    }

    pub(super) fn offer_again(self) {
        self.begin(Phase::Locating, async move {
            let offer = self.locate_choices().await?;
            self.list_stored(Command::ListStored).await;
            self.phase.set(Phase::Offered(offer));
            Ok(())
        });
    }

    /// The phase changes at once, so a second click finds it changed.
    pub(super) fn begin(self, phase: Phase, task: impl Future<Output = Outcome> + 'static) {
        let (task, handle) = abortable(Box::pin(task) as futures::future::LocalBoxFuture<_>);
        if let Some(previous) = self.task.write_value().replace(handle) {
            previous.abort();
        }
        _ = self.link().and_then(|link| link.send(Command::Stop));
        self.phase.set(phase);
        self.problem.set(None);
        self.activity.set(None);
        spawn_local(async move {
            if let Ok(Err(message)) = task.await
                && !self.recover()
            {
                let loaded = matches!(self.phase.get(), Phase::Working(_) | Phase::Measuring);
                let usable = loaded && self.link().is_ok_and(|link| !link.has_crashed());
                self.phase.set(if usable { Phase::Ready } else { Phase::Failed });
                self.waiting.set(None);
                self.activity.set(None);
                self.problem.set(Some(Problem { message, retry: !usable }));
                self.list_stored(Command::ListStored).await;
            }
        });
    }

    /// Starts a worker, opens its device, and on the first occasion times it.
    pub(super) async fn open(self) -> Outcome {
        self.link.set_value(None);
        self.is_model_loaded.set_value(false);
        let gpu = self.gpu.get_value();
        self.notices.set(Vec::from_iter(gpu.notice().map(String::from)));
        let link = Link::start().await?;
        link.report_delays(self.delay);
        if let Reply::Stored { models } = link.call(Command::ListStored, drop).await? {
            self.stored.set(models);
        }
        let device = gpu.is_given_up().then(|| "cpu".into()).or(given(self.settings.device));
        let kernels = given(self.settings.kernels);
        let started = link.call(Command::Start { device, kernels }, drop).await?;
        let Reply::Started(backend) = started else { return unexpected() };
        self.backend.set(Some(backend));
        if self.pace.read().is_none()
            && let Ok(Reply::Probed(pace)) = link.call(Command::Probe, drop).await
        {
            self.pace.set(Some(pace));
        }
        self.link.set_value(Some(Rc::new(link)));
        Ok(())
    }

    async fn locate_choices(self) -> Outcome<Offer> {
        if self.link().is_ok_and(|link| link.has_crashed()) || self.link().is_err() {
            self.open().await?;
        }
        let machine = browser::machine(self.backend.get().is_some_and(|it| it.hardware_gpu));
        let mut defaults = machine.default_models(self.pace.get());
        // One that is stored spares the visitor the download of a larger.
        let stored = self.stored.get();
        defaults.sort_by_key(|&model| !stored.iter().any(|it| it.complete && it.name == model));
        for model in defaults.into_iter().filter(|&model| model != SMALL_MODEL) {
            if self.model.read().is_none() {
                match self.locate(model).await {
                    Ok(offer) => return Ok(offer),
                    Err(_) => self.notify(format!(
                        "{model} cannot be reached, so a smaller model stands in."
                    )),
                }
            }
        }
        self.locate(&self.model.get().unwrap_or(SMALL_MODEL.into())).await
    }

    async fn locate(self, model: &str) -> Outcome<Offer> {
        let command = Command::Locate { model: model.into(), corpus: Some(self.corpus()) };
        let Reply::Located(offer) = self.call(command).await? else { return unexpected() };
        self.model.set(Some(model.into()));
        Ok(offer)
    }

    pub(super) async fn load(self) -> Outcome {
        self.phase.set(Phase::Loading(None));
        if !self.is_model_loaded.get_value() {
            if self.backend.get().is_some_and(|backend| backend.hardware_gpu)
                && !self.has_sound_kernels().await?
            {
                return Ok(());
            }
            let command = Command::LoadModel { model: self.model.get().unwrap_or_default() };
            let Reply::Loaded { stored } = self.call(command).await? else { return unexpected() };
            self.is_model_loaded.set_value(true);
            if !stored {
                self.notify(UNSTORED.into());
            }
        }
        self.open_corpus().await?;
        self.use_chosen_checkpoint().await?;
        self.list_stored(Command::ListStored).await;
        self.work().await
    }

    async fn open_corpus(self) -> Outcome {
        let (corpus, files) = (Some(self.corpus()), self.documents.unstored.get());
        let opened = self.call(Command::LoadSearch { corpus, files }).await?;
        let Reply::Opened { stored, map, refused } = opened else { return unexpected() };
        self.map.set(Some(map));
        self.note_unreadable(refused);
        if !stored {
            self.notify(UNSTORED.into());
        }
        Ok(())
    }

    /// Does the job that is waiting, if one is.
    async fn work(self) -> Outcome {
        if self.must_open_documents().await {
            return Ok(());
        }
        let job = self.waiting.write().take();
        if let Some(job) = job {
            self.phase.set(Phase::Working(job));
            match job {
                Job::Ask => self.answer().await?,
                Job::Compare => self.run_comparison().await?,
                Job::Lesson => self.run_lesson().await?,
                Job::Store => self.store_lesson().await?,
            }
        }
        self.activity.set(None);
        self.phase.set(Phase::Ready);
        Ok(())
    }

    pub(super) async fn use_chosen_checkpoint(self) -> Outcome {
        let local = given(self.settings.adapter).filter(|address| local_name(address).is_some());
        self.use_checkpoint(local.as_deref().or(self.checkpoint()?.map(|it| it.name))).await
    }

    pub(super) async fn use_checkpoint(self, name: Option<&str>) -> Outcome {
        self.call(Command::UseCheckpoint { name: name.map(String::from) }).await.map(drop)
    }

    pub(super) async fn list_stored(self, command: Command) {
        if let Ok(Reply::Stored { models }) = self.call(command).await {
            self.stored.set(models);
        }
    }

    pub(super) async fn call(self, command: Command) -> Outcome<Reply> {
        let show = |update| match update {
            Reply::Loading(Loading::Lesson { part }) => self.activity.set(Some(part + "…")),
            Reply::Loading(loading) => self.phase.set(Phase::Loading(Some(loading))),
            _ => {}
        };
        self.link()?.call(command, show).await
    }

    pub(super) fn link(self) -> Outcome<Rc<Link>> {
        self.link.get_value().ok_or_else(|| "The engine has not started.".into())
    }

    fn notify(self, notice: String) {
        if !self.notices.read().contains(&notice) {
            self.notices.write().push(notice);
        }
    }
}
