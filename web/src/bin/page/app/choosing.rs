//! The visitor's choices of model, checkpoint and corpus.

use hopscotch_web::choice::{CHECKPOINT, SAMPLE, WIKIPEDIA};
use leptos::prelude::*;
use serde::{Deserialize, Serialize};

use super::{App, Job, Phase};
use crate::address::{Address, clear, given};

/// The settings that hold in every view.
pub const CHOICES: &[&str] = &["model", "adapter", "corpus", "device", "kernels"];

/// What a question was asked with.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Choices {
    /// None if the probe had yet to choose.
    pub model: Option<String>,
    pub adapter: String,
    pub corpus: String,
}

impl App {
    pub(super) fn choices(self) -> Choices {
        Choices { model: self.model.get(), adapter: self.adapter(), corpus: self.corpus() }
    }

    /// Whether the choices that `job` `used` still stand. One that waits will use those that do.
    pub(super) fn is_chosen(self, used: &Choices, job: Job) -> bool {
        let now = self.choices();
        let is_same_model = used.model.as_ref().zip(now.model).is_none_or(|(old, new)| *old == new);
        *self.waiting.read() == Some(job)
            || is_same_model && (&used.adapter, &used.corpus) == (&now.adapter, &now.corpus)
    }

    /// A question that was asked of another corpus goes back to that, if it is played again while
    /// Wikipedia is chosen.
    pub(super) fn keep_from_wikipedia(self, used: &Choices) {
        if self.corpus() == WIKIPEDIA && used.corpus != WIKIPEDIA {
            let is_known = !used.corpus.is_empty();
            self.choose_corpus(if is_known { used.corpus.clone() } else { SAMPLE.into() });
        }
    }

    pub(super) fn start_engine(self) {
        self.model.set(given(self.settings.model).or(self.site.map(|_| CHECKPOINT.into())));
        self.restart();
    }

    /// Makes the choices in `address`. If any is new, the work that was meant for the old ones ends.
    pub(super) fn load_choices(self, address: &Address) {
        let load = |names| self.settings.load(names, address);
        let (device, model) = (load(&["device", "kernels"]), load(&["model"]));
        if !(load(&["adapter", "corpus"]) || device || model) {
            return;
        }
        self.waiting.set(None);
        self.documents.are_due.set(false);
        self.map.set(None);
        self.pace.update(|pace| _ = pace.take_if(|_| device));
        if device || model { self.start_engine() } else { self.prepare() }
    }

    pub fn choose_model(self, model: String) {
        self.settings.model.set(model.clone());
        clear(&[self.settings.adapter]);
        self.model.set(Some(model));
        self.keep_only_questions_waiting();
        self.restart();
    }

    pub fn choose_checkpoint(self, checkpoint: String) {
        // On another device, the probe might choose a model that it does not fit.
        if let Some(model) = self.model.get() {
            self.settings.model.set(model);
        }
        self.settings.adapter.set(checkpoint);
        self.dismiss();
        if self.is_doing(Job::Ask) {
            self.stop();
        } else if self.phase.get() == Phase::Failed {
            self.prepare();
        }
    }

    pub fn choose_corpus(self, corpus: String) {
        self.keep_only_questions_waiting();
        // A question that was meant for another corpus must not leave the tab.
        if corpus == WIKIPEDIA {
            self.waiting.set(None);
        }
        self.settings.corpus.set(corpus);
        self.documents.are_due.set(false);
        self.map.set(None);
        self.prepare();
    }

    /// The other jobs need the small model and the sample.
    fn keep_only_questions_waiting(self) {
        self.waiting.write().take_if(|job| !matches!(job, Job::Ask | Job::Compare));
    }
}
