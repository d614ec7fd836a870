//! The Compare view's actions: one question for several checkpoints or methods.

use hopscotch_agent::check_question;
use hopscotch_web::{
    annotated::AnnotatedTrace,
    choice::SMALL_MODEL,
    recordings::{COMPARED, Variant},
    studio::Request,
};
use leptos::{prelude::*, task::spawn_local};

use super::{App, Job, Outcome};
use crate::{
    address::{given, number},
    player::{EventLog, Source},
};

#[derive(Clone)]
pub struct Column {
    pub variant: Variant,
    /// None until its turn.
    pub log: Option<EventLog>,
}

impl App {
    pub fn is_across_methods(self) -> bool {
        *self.settings.across.read() == "methods"
    }

    /// The place of the recorded question on show; `None` if the comparison is live.
    pub fn recorded_comparison(self) -> Option<usize> {
        let setting = self.settings.compare;
        let place = if given(setting).is_some() { number(setting)?.checked_sub(1)? } else { 0 };
        (place < COMPARED.len()).then_some(place)
    }

    fn empty_columns(self, model: &str) -> Vec<Column> {
        let list = if self.is_across_methods() { Variant::methods } else { Variant::checkpoints };
        list(model).into_iter().map(|variant| Column { variant, log: None }).collect()
    }

    /// Shows what the settings name: a recording by its number, or else a question, live.
    pub(super) fn show_comparison(self) {
        self.abandon(Job::Compare);
        self.compared_with.set(self.choices());
        let mut columns = self.empty_columns(SMALL_MODEL);
        self.columns.set(columns.clone());
        let Some(place) = self.recorded_comparison() else { return self.request(Job::Compare) };
        let across = self.is_across_methods();
        spawn_local(async move {
            for column in &mut columns {
                let finished = self.recording::<AnnotatedTrace>(&column.variant.file(place)).await;
                column.log = finished.map(|finished| EventLog::of(finished, Source::Recording));
            }
            if (self.recorded_comparison(), self.is_across_methods()) == (Some(place), across) {
                self.columns.set(columns);
            }
        });
    }

    pub fn compare_across(self, across: &str) {
        if self.recorded_comparison().is_none() {
            self.keep_from_wikipedia(&self.compared_with.get());
        }
        self.settings.across.set(across.into());
        self.choose_comparison(&self.settings.compare.get());
    }

    /// `compare` is a recording's number, or else a question.
    pub fn choose_comparison(self, compare: &str) {
        self.dismiss();
        self.settings.compare.set(compare.into());
        self.show_comparison();
    }

    pub fn compare_live(self, question: &str) {
        match check_question(question) {
            Ok(question)
                if self.is_doing(Job::Compare) && self.settings.compare.get() == question =>
            {
                self.dismiss()
            }
            Ok(question) => self.choose_comparison(question),
            Err(error) => self.complain(error.to_string()),
        }
    }

    /// The trained go first, since their prompts are shorter.
    pub(super) async fn run_comparison(self) -> Outcome {
        let columns = self.empty_columns(&self.model.get().unwrap_or_default());
        self.columns.set(columns.clone());
        self.compared_with.set(self.choices());
        for (place, Column { variant, .. }) in columns.into_iter().enumerate().rev() {
            let (question, method) = (self.settings.compare.get(), variant.method);
            let request = Request { question, method, ..Request::default() };
            self.columns.write()[place].log = Some(EventLog::live(request.clone(), self.choices()));
            self.use_checkpoint(variant.checkpoint).await?;
            let record = |progress, notes| {
                if let Some(log) = &mut self.columns.write()[place].log {
                    log.record(progress, notes);
                }
            };
            let finished = self.play_live(request, record).await?;
            self.columns.write()[place].log = Some(EventLog::of(finished, Source::Live));
        }
        Ok(())
    }
}
