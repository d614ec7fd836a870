//! The page's state, and what each of the visitor's actions does to it.

mod asking;
mod choosing;
mod comparing;
mod describing;
mod documents;
mod engine;
mod measuring;
mod navigating;
mod recovering;
mod storing;
mod teaching;
mod training;

use std::rc::Rc;

use futures::future::AbortHandle;
use hopscotch_agent::Method;
use hopscotch_checkpoints::{Retired, Shipped};
use hopscotch_formats::Published;
use hopscotch_runtime::Pace;
use hopscotch_web::{
    choice::{self, SAMPLE},
    lesson::Lesson,
    map::Map,
    protocol::{Backend, Loading, Offer, StoredModel},
    recordings,
};
use leptos::{prelude::*, task::spawn_local};

pub use self::{
    asking::Suggestion, choosing::Choices, comparing::Column, storing::OfflineCopy,
    training::Training,
};
use crate::{
    address::{Address, Settings, given, number},
    files,
    link::Link,
    player::Player,
};

/// What a teacher may hide, and its label. The style sheet hides each by its name.
pub const PANELS: [(&str, &str); 6] = [
    ("tabs", "Tabs"),
    ("prose", "Explanations"),
    ("examples", "Examples"),
    ("player", "Playback"),
    ("map", "Map"),
    ("sources", "Model and corpus"),
];

pub const TOUR_STOPS: usize = 7;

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
    /// Why a host keeps the worker waiting.
    pub delay: RwSignal<Option<String>>,
    /// None until the visitor, the address or the probe has chosen.
    pub model: RwSignal<Option<String>>,
    /// What is to be done as soon as the model is loaded.
    pub waiting: RwSignal<Option<Job>>,
    /// What the last job is doing, or that it was stopped.
    pub activity: RwSignal<Option<String>>,
    pub problem: RwSignal<Option<Problem>>,
    pub notices: RwSignal<Vec<String>>,
    pub stored: RwSignal<Vec<StoredModel>>,
    pub offline_copy: RwSignal<OfflineCopy>,
    pub speed_report: RwSignal<Option<String>>,
    pub documents: documents::Documents,
    /// Of the open corpus, and of the sample as the recordings searched it.
    pub map: RwSignal<Option<Map>>,
    pub sample_map: RwSignal<Option<Map>>,
    /// What is in the question box.
    pub typed: RwSignal<String>,
    pub player: Player,
    pub columns: RwSignal<Vec<Column>>,
    /// What the last live comparison was asked with.
    compared_with: RwSignal<Choices>,
    /// The group on show, and its seed unless it is a recording.
    pub lesson: RwSignal<Option<(Lesson, Option<u32>)>>,
    /// The seed of the group that is being rolled out, and what a link has picked in it.
    next_group: RwSignal<Address>,
    pub training: RwSignal<Training>,
    link: StoredValue<Option<Rc<Link>>, LocalStorage>,
    is_model_loaded: StoredValue<bool>,
    gpu: StoredValue<recovering::Gpu>,
    task: StoredValue<Option<AbortHandle>>,
}

type Outcome<T = ()> = Result<T, String>;

impl App {
    pub fn start(site: Option<Published>, has_documents: bool) -> Self {
        let (site, settings) = (site.map(|site| &*Box::leak(Box::new(site))), Settings::default());
        let app = Self { site, settings, player: Player::new(settings.step), ..Self::default() };
        app.open_address(has_documents && site.is_none());
        app.open_documents_when_due();
        app.follow_other_tabs();
        app.check_offline_copy();
        spawn_local(async move {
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

    pub fn hidden(self) -> Vec<&'static str> {
        let hide = self.settings.hide.read();
        let is_hidden = |name: &&str| hide.split([',', ' ']).any(|it| it == *name);
        PANELS.into_iter().map(|(name, _)| name).filter(is_hidden).collect()
    }

    pub fn tour_stop(self) -> Option<usize> {
        number(self.settings.tour).filter(|it| (1..=TOUR_STOPS).contains(it) && self.site.is_none())
    }

    pub fn method(self) -> Method {
        let usual = self.site.map(|site| site.method).unwrap_or_default();
        self.settings.method.read().parse().unwrap_or(usual)
    }

    pub fn corpus(self) -> String {
        given(self.settings.corpus).unwrap_or(SAMPLE.into())
    }

    /// A retired name, in an old link or in the tab's history, gives way to the default.
    pub fn adapter(self) -> String {
        given(self.settings.adapter)
            .filter(|name| Retired::find(name).is_none())
            .unwrap_or("best".into())
    }

    /// The shipped checkpoint for the chosen model and method. An exported site has only its own.
    pub fn checkpoint(self) -> Outcome<Option<&'static Shipped>> {
        let Some(model) = self.model.get().filter(|_| self.site.is_none()) else { return Ok(None) };
        choice::checkpoint(&self.adapter(), &model, self.method())
    }

    pub fn is_doing(self, job: Job) -> bool {
        *self.phase.read() == Phase::Working(job)
    }

    /// Whether `job` is under way, or waits for the model.
    pub fn is_pending(self, job: Job) -> bool {
        self.is_doing(job) || *self.waiting.read() == Some(job)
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

    /// The visitor has moved on, so what was said of their last action goes. Why the engine cannot
    /// work stays until that is mended.
    fn dismiss(self) {
        self.documents.refusals.write().clear();
        let phase = self.phase.get();
        if phase != Phase::Failed {
            self.problem.set(None);
        }
        if phase == Phase::Ready {
            self.activity.set(None);
        }
    }
}

fn unexpected<T>() -> Outcome<T> {
    Err("The page and its worker are from different versions. Reload the page.".into())
}
