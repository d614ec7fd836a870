//! The visitor's choices of model, checkpoint and corpus.

use hopscotch_web::choice::{FILES, SAMPLE, WIKIPEDIA, local_name};
use leptos::prelude::*;

use super::{App, Job, Phase};
use crate::address::clear;

impl App {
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
        self.settings.corpus.set(if corpus == SAMPLE { String::new() } else { corpus });
        clear(&[self.settings.strike]);
        self.map.set(None);
        self.prepare();
    }

    pub fn add_documents(self, addresses: Vec<String>) {
        for address in addresses {
            self.documents.write().retain(|known| local_name(known) != local_name(&address));
            self.documents.write().push(address);
        }
        self.choose_corpus(FILES.into());
    }

    /// The other jobs need the small model and the sample.
    fn keep_only_questions_waiting(self) {
        self.waiting.write().take_if(|job| !matches!(job, Job::Ask | Job::Compare));
    }
}
