//! The page's state, and what each of the visitor's actions does to it.

mod asking;
mod choosing;
mod comparing;
mod engine;
mod measuring;
mod recovering;
mod storing;
mod teaching;
mod training;

use std::rc::Rc;

use futures::future::AbortHandle;
use hopscotch_agent::Method;
use hopscotch_checkpoints::Shipped;
use hopscotch_formats::Published;
use hopscotch_runtime::Pace;
use hopscotch_web::{
    choice::{self, CHECKPOINT, SAMPLE},
    lesson::Lesson,
    map::Map,
    protocol::{Backend, Loading, Offer, StoredModel},
    recordings,
};
use leptos::{prelude::*, task::spawn_local};

pub use self::{asking::Suggestion, comparing::Column, training::Training};
use crate::{
    address::{Settings, clear, given},
    files,
    link::Link,
    offline,
    player::{Player, Source},
};

/// Work for the model.
#[derive(Clone, Copy, PartialEq)]
pub enum Job {
    Ask,
    Compare,
    Lesson,
    /// Storing all that a lesson needs.
    Store,
}

#[derive(Clone, Default, PartialEq)]
pub enum Phase {
    #[default]
    Locating,
    /// Waiting for the visitor to agree to a download.
    Offered(Offer),
    Loading(Option<Loading>),
    Ready,
    Working(Job),
    Measuring,
    Failed,
}

#[derive(Clone, Copy, PartialEq)]
pub enum View {
    Ask,
    Compare,
    SelfPlay,
    Training,
}

impl View {
    /// Its name in the address, and on its tab.
    pub fn names(self) -> (&'static str, &'static str) {
        [("", "Ask"), ("compare", "Compare"), ("self-play", "Self-play"), ("training", "Training")]
            [self as usize]
    }
}

#[derive(Clone, PartialEq)]
pub struct Problem {
    pub message: String,
    /// Whether starting afresh might help.
    pub retry: bool,
}

#[derive(Clone, Copy, Default)]
pub struct App {
    /// The site's own checkpoint, if it was exported for one.
    pub site: Option<&'static Published>,
    pub settings: Settings,
    pub phase: RwSignal<Phase>,
    pub backend: RwSignal<Option<Backend>>,
    pub pace: RwSignal<Option<Pace>>,
    /// None until the visitor, the address or the probe has chosen.
    pub model: RwSignal<Option<String>>,
    /// What is to be done as soon as the model is loaded.
    pub waiting: RwSignal<Option<Job>>,
    /// What the last job is doing, or that it was stopped.
    pub activity: RwSignal<Option<String>>,
    pub problem: RwSignal<Option<Problem>>,
    pub notices: RwSignal<Vec<String>>,
    pub stored: RwSignal<Vec<StoredModel>>,
    pub is_offline_ready: RwSignal<bool>,
    pub speed_report: RwSignal<Option<String>>,
    /// The addresses of the files added on this visit.
    pub documents: RwSignal<Vec<String>>,
    /// Of the open corpus, and of the sample as the recordings searched it.
    pub map: RwSignal<Option<Map>>,
    pub sample_map: RwSignal<Option<Map>>,
    /// The corpus of the last live episode.
    pub searched: RwSignal<String>,
    /// What is in the question box.
    pub typed: RwSignal<String>,
    pub player: Player,
    pub columns: RwSignal<Vec<Column>>,
    pub lesson: RwSignal<Option<(Lesson, Source)>>,
    pub training: RwSignal<Training>,
    link: StoredValue<Option<Rc<Link>>, LocalStorage>,
    is_model_loaded: StoredValue<bool>,
    gpu: StoredValue<recovering::Gpu>,
    task: StoredValue<Option<AbortHandle>>,
}

type Outcome<T = ()> = Result<T, String>;

impl App {
    pub fn start(site: Option<Published>) -> Self {
        let (site, settings) =
            (site.map(|site| &*Box::leak(Box::new(site))), Settings::from_address());
        let app = Self {
            site,
            settings,
            model: RwSignal::new(given(settings.model).or(site.map(|_| CHECKPOINT.into()))),
            typed: RwSignal::new(settings.q.get()),
            player: Player::new(settings.step),
            ..Self::default()
        };
        app.restart();
        app.fill(app.view());
        spawn_local(async move {
            app.is_offline_ready.set(offline::is_stored().await);
            if site.is_none() {
                app.sample_map.set(files::json(recordings::MAP).await);
            }
        });
        app
    }

    /// An exported site has no recordings to compare or to teach from.
    pub fn views(self) -> &'static [View] {
        match self.site {
            None => &[View::Ask, View::Compare, View::SelfPlay, View::Training],
            Some(_) => &[View::Ask, View::Training],
        }
    }

    pub fn view(self) -> View {
        let named = self.views().iter().find(|view| *self.settings.view.read() == view.names().0);
        named.copied().unwrap_or(View::Ask)
    }

    /// Goes to a view. One that is new on this visit opens on a recording, whatever live work the
    /// address still names for it, since that would stop the work under way.
    pub fn show(self, view: View) {
        let it = self.settings;
        it.view.set(view.names().0.into());
        if *self.phase.read() == Phase::Ready {
            self.activity.set(None);
        }
        match view {
            View::Ask if self.player.log.read().is_none() => clear(&[it.q, it.plan, it.strike]),
            View::Compare if self.columns.read().is_empty() => clear(&[it.compare]),
            View::SelfPlay if self.lesson.read().is_none() => clear(&[it.seed]),
            _ => {}
        }
        self.fill(view);
    }

    /// Gives an empty view what the settings name.
    fn fill(self, view: View) {
        match view {
            View::Ask if self.player.log.read().is_none() => self.resume_asking(),
            View::Compare if self.columns.read().is_empty() => self.show_comparison(),
            View::SelfPlay if self.lesson.read().is_none() => self.show_lesson(),
            View::Training if !self.training.read().is_own => self.show_training(),
            _ => {}
        }
    }

    pub fn method(self) -> Method {
        let usual = self.site.map(|site| site.method).unwrap_or_default();
        self.settings.method.read().parse().unwrap_or(usual)
    }

    pub fn corpus(self) -> String {
        given(self.settings.corpus).unwrap_or(SAMPLE.into())
    }

    pub fn adapter(self) -> String {
        given(self.settings.adapter).unwrap_or("best".into())
    }

    /// The shipped checkpoint for the chosen model and method. An exported site has only its own.
    pub fn checkpoint(self) -> Outcome<Option<&'static Shipped>> {
        let Some(model) = self.model.get().filter(|_| self.site.is_none()) else { return Ok(None) };
        choice::checkpoint(&self.adapter(), &model, self.method())
    }

    pub fn is_doing(self, job: Job) -> bool {
        *self.phase.read() == Phase::Working(job)
    }

    async fn recording<T: serde::de::DeserializeOwned>(self, file: &str) -> Option<T> {
        let recording = files::json(file).await;
        if recording.is_none() {
            self.complain(format!("{file} could not be fetched; check the connection, and reload"));
        }
        recording
    }

    pub fn complain(self, message: String) {
        self.problem.set(Some(Problem { message, retry: false }));
    }
}

fn unexpected<T>() -> Outcome<T> {
    Err("The page and its worker are from different versions. Reload the page.".into())
}
