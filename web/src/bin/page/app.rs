//! The page's state, and what each of the visitor's actions does to it.
//!
//! One task runs at a time, and beginning another drops it. Each choice of model gets a new
//! worker, so nothing of the last one stays in memory and a lost device is replaced.

use std::rc::Rc;

use futures::future::{AbortHandle, abortable};
use hopscotch_agent::{Method, check_question};
use hopscotch_web::{
    choice::{LARGE_MODEL, SMALL_MODEL},
    episode::Episode,
    protocol::{Backend, Command, Loading, Offer, Reply, StoredModel},
    published::{CHECKPOINT, Published},
};
use leptos::{prelude::*, task::spawn_local};

use crate::{address, link::Link, replay::Replay};

#[derive(Clone, PartialEq)]
pub enum Phase {
    Locating,
    /// Waiting for the visitor to agree to a download.
    Offered(Offer),
    Loading(Option<Loading>),
    Ready,
    Answering,
    Measuring,
    Failed,
}

#[derive(Clone, PartialEq)]
pub struct Problem {
    pub message: String,
    /// Whether starting afresh might help.
    pub retry: bool,
}

#[derive(Clone, Copy)]
pub struct App {
    /// The site's own checkpoint, if it was exported for one.
    pub site: Option<&'static Published>,
    pub phase: RwSignal<Phase>,
    pub backend: RwSignal<Option<Backend>>,
    /// None until the visitor, the address or the back end has chosen.
    pub model: RwSignal<Option<String>>,
    pub method: RwSignal<Method>,
    pub question: RwSignal<String>,
    /// Whether the question is to be answered as soon as the model is loaded.
    pub waiting: RwSignal<bool>,
    pub episode: RwSignal<Option<Episode>>,
    pub replay: Replay,
    pub problem: RwSignal<Option<Problem>>,
    pub notices: RwSignal<Vec<String>>,
    pub stored: RwSignal<Vec<StoredModel>>,
    pub speed_report: RwSignal<Option<String>>,
    link: StoredValue<Option<Rc<Link>>, LocalStorage>,
    task: StoredValue<Option<AbortHandle>>,
}

type Outcome<T = ()> = Result<T, String>;

impl App {
    pub fn start(site: Option<Published>) -> Self {
        let site = site.map(|site| &*Box::leak(Box::new(site)));
        let usual = site.map(|site| site.method).unwrap_or_default();
        let method = address::get("method").map_or(Ok(usual), |name| name.parse());
        let app = Self {
            site,
            phase: RwSignal::new(Phase::Locating),
            backend: RwSignal::default(),
            model: RwSignal::new(address::get("model").or(site.map(|_| CHECKPOINT.into()))),
            method: RwSignal::new(method.as_ref().copied().unwrap_or(usual)),
            question: RwSignal::new(address::get("q").unwrap_or_default()),
            waiting: RwSignal::new(address::get("q").is_some() && method.is_ok()),
            episode: RwSignal::default(),
            replay: Replay::default(),
            problem: RwSignal::default(),
            notices: RwSignal::default(),
            stored: RwSignal::default(),
            speed_report: RwSignal::default(),
            link: StoredValue::new_local(None),
            task: StoredValue::default(),
        };
        app.restart();
        if let Err(error) = method {
            app.complain(error.to_string(), false);
        }
        app
    }

    pub fn choose_model(self, model: String) {
        address::set("model", &model);
        self.model.set(Some(model));
        self.waiting.set(false);
        self.episode.set(None);
        self.replay.clear();
        self.restart();
    }

    pub fn choose_method(self, method: Method) {
        address::set("method", method.name());
        self.method.set(method);
    }

    pub fn ask(self) {
        if let Err(error) = check_question(&self.question.get_untracked()) {
            return self.complain(error.to_string(), false);
        }
        self.replay.clear();
        let phase = self.phase.get_untracked();
        self.waiting.set(phase != Phase::Answering);
        match phase {
            Phase::Ready => self.begin(Phase::Answering, self.answer()),
            Phase::Measuring => self.begin(Phase::Answering, async move {
                self.link()?.send(Command::Stop)?;
                self.answer().await
            }),
            Phase::Offered(offer) if !offer.needs_agreement(true) => self.agree(),
            Phase::Failed => self.restart(),
            _ => self.problem.set(None),
        }
    }

    /// Plays the recording in `file`, or asks the question live if that cannot be read.
    pub fn play(self, file: String) {
        self.waiting.set(false);
        self.replay.play(file, move || self.ask());
    }

    pub fn agree(self) {
        self.begin(Phase::Loading(None), self.load());
    }

    pub fn measure(self) {
        let (Phase::Ready, Some(backend)) =
            (self.phase.get_untracked(), self.backend.get_untracked())
        else {
            return;
        };
        self.begin(Phase::Measuring, async move {
            // Without a GPU, the longer run would take minutes.
            let (prompt, decode) = if backend.hardware_gpu { (512, 128) } else { (128, 32) };
            let measured = self.call(Command::Benchmark { prompt, decode }).await?;
            let Reply::Measured(speed) = measured else { return unexpected() };
            let model = self.model.get_untracked().unwrap_or_default();
            let own = self.site.filter(|site| site.models().iter().any(|own| own.0 == model));
            let model = own.map_or(model, |site| site.name.clone());
            self.speed_report.set(Some(speed.report(&model, &backend, &user_agent())));
            self.phase.set(Phase::Ready);
            Ok(())
        });
    }

    pub fn stop(self) {
        self.waiting.set(false);
        match self.phase.get_untracked() {
            Phase::Answering | Phase::Measuring => {
                self.begin(Phase::Ready, async move { self.link()?.send(Command::Stop).map(drop) })
            }
            Phase::Loading(_) => self.offer_again(),
            _ => {}
        }
    }

    pub fn restart(self) {
        self.begin(Phase::Locating, async move {
            let offer = self.open().await?;
            if offer.needs_agreement(self.waiting.get_untracked()) {
                self.phase.set(Phase::Offered(offer));
                return Ok(());
            }
            self.load().await
        });
    }

    pub fn remove(self, model: String) {
        spawn_local(async move {
            self.list_stored(Command::Remove { model }).await;
            if matches!(self.phase.get_untracked(), Phase::Offered(_)) {
                self.offer_again();
            }
        });
    }

    fn offer_again(self) {
        self.begin(Phase::Locating, async move {
            let offer = self.open().await?;
            self.phase.set(Phase::Offered(offer));
            Ok(())
        });
    }

    /// The phase changes at once, so a second click finds it changed.
    fn begin(self, phase: Phase, task: impl Future<Output = Outcome> + 'static) {
        let (task, handle) = abortable(task);
        if let Some(previous) = self.task.write_value().replace(handle) {
            previous.abort();
        }
        self.phase.set(phase);
        self.problem.set(None);
        spawn_local(async move {
            if let Ok(Err(message)) = task.await {
                let loaded =
                    matches!(self.phase.get_untracked(), Phase::Answering | Phase::Measuring);
                let usable = loaded && self.link().is_ok_and(|link| !link.has_crashed());
                self.phase.set(if usable { Phase::Ready } else { Phase::Failed });
                self.waiting.set(false);
                self.complain(message, true);
                self.list_stored(Command::ListStored).await;
            }
        });
    }

    /// Starts a new worker, and finds the model's files.
    async fn open(self) -> Outcome<Offer> {
        self.link.set_value(None);
        self.notices.set(Vec::new());
        let link = Link::start().await?;
        self.link.set_value(Some(Rc::new(link)));
        self.list_stored(Command::ListStored).await;

        let start =
            Command::Start { device: address::get("device"), kernels: address::get("kernels") };
        let Reply::Started(backend) = self.call(start).await? else { return unexpected() };
        let hardware_gpu = backend.hardware_gpu;
        self.backend.set(Some(backend));

        if self.model.get_untracked().is_none() && hardware_gpu {
            match self.locate(LARGE_MODEL).await {
                Ok(offer) => return Ok(offer),
                Err(_) => self.notify(format!(
                    "{LARGE_MODEL} cannot be reached, so a smaller model stands in."
                )),
            }
        }
        self.locate(&self.model.get_untracked().unwrap_or(SMALL_MODEL.into())).await
    }

    async fn locate(self, model: &str) -> Outcome<Offer> {
        let located = self.call(Command::Locate { model: model.into() }).await?;
        let Reply::Located(offer) = located else { return unexpected() };
        self.model.set(Some(model.into()));
        Ok(offer)
    }

    async fn load(self) -> Outcome {
        let model = self.model.get_untracked().unwrap_or_default();
        self.phase.set(Phase::Loading(None));
        if self.backend.get_untracked().is_some_and(|backend| backend.hardware_gpu) {
            self.check_kernels().await?;
        }
        let mut all_stored = true;
        for command in [Command::LoadModel { model }, Command::LoadSearch] {
            let Reply::Loaded { stored } = self.call(command).await? else { return unexpected() };
            all_stored &= stored;
        }
        if !all_stored {
            self.notify(
                "This browser would not store the files, so a reload downloads them again.".into(),
            );
        }
        self.list_stored(Command::ListStored).await;
        if self.waiting.get_untracked() {
            return self.answer().await;
        }
        self.phase.set(Phase::Ready);
        Ok(())
    }

    /// Drivers differ, and a wrong kernel would otherwise show only as nonsense.
    async fn check_kernels(self) -> Outcome {
        let Reply::Checked { checks } = self.call(Command::SelfTest { thorough: false }).await?
        else {
            return unexpected();
        };
        let failed = checks.iter().filter(|check| !check.passed).count();
        if failed > 0 {
            self.notify(format!(
                "This GPU failed {failed} of {} kernel checks, so its answers may be garbled. \
                 Add ?device=cpu to the address to do without it.",
                checks.len()
            ));
        }
        Ok(())
    }

    async fn answer(self) -> Outcome {
        self.waiting.set(false);
        self.phase.set(Phase::Answering);
        self.episode.set(Some(Episode::default()));
        let (question, method) = (self.question.get_untracked(), self.method.get_untracked());
        self.call(Command::Ask { question, method }).await?;
        self.phase.set(Phase::Ready);
        Ok(())
    }

    async fn list_stored(self, command: Command) {
        if let Ok(Reply::Stored { models }) = self.call(command).await {
            self.stored.set(models);
        }
    }

    async fn call(self, command: Command) -> Outcome<Reply> {
        let show = |update| match update {
            Reply::Loading(loading) => self.phase.set(Phase::Loading(Some(loading))),
            Reply::Progress { progress } => {
                self.episode.write().get_or_insert_default().apply(progress)
            }
            _ => {}
        };
        self.link()?.call(command, show).await
    }

    fn link(self) -> Outcome<Rc<Link>> {
        self.link.get_value().ok_or_else(|| "The engine has not started.".into())
    }

    fn notify(self, notice: String) {
        self.notices.write().push(notice);
    }

    fn complain(self, message: String, retry: bool) {
        self.problem.set(Some(Problem { message, retry }));
    }
}

fn user_agent() -> String {
    let navigator = js_sys::Reflect::get(&window(), &"navigator".into());
    let agent = navigator.and_then(|found| js_sys::Reflect::get(&found, &"userAgent".into()));
    agent.ok().and_then(|agent| agent.as_string()).unwrap_or_default()
}

fn unexpected<T>() -> Outcome<T> {
    Err("The page and its worker are from different versions. Reload the page.".into())
}
