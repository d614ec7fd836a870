//! The Self-play view's actions.

use hopscotch_web::{
    choice::{SAMPLE, SMALL_MODEL},
    lesson::Paper,
    lesson_stage::LessonStage,
    protocol::{Command, Reply},
};
use leptos::{prelude::*, task::spawn_local};

use super::{App, Job, Outcome, unexpected};
use crate::{
    address::{clear, number},
    player::Source,
};

const GUESSING: &str = "open";

impl App {
    pub fn paper(self) -> Paper {
        let named =
            Paper::ALL.into_iter().find(|paper| *self.settings.lesson.read() == paper.key());
        named.unwrap_or(Paper::AceSearcher)
    }

    pub fn stage(self) -> Option<LessonStage> {
        LessonStage::find(self.paper(), &self.settings.by.read())
    }

    /// Whether the rewards are hidden until the class has chosen a plan.
    pub fn is_guessing(self) -> bool {
        self.paper() == Paper::AceSearcher && *self.settings.guess.read() == GUESSING
    }

    pub fn set_guessing(self, is_guessing: bool) {
        self.settings.guess.set(if is_guessing { GUESSING } else { "" }.into());
    }

    /// A blank `by` is the paper's usual stage.
    pub fn choose_lesson(self, paper: Paper, by: &str) {
        let settings = self.settings;
        self.set_guessing(self.is_guessing() && paper == self.paper());
        clear(&[settings.seed, settings.proposal]);
        settings.lesson.set(paper.key().into());
        settings.by.set(by.into());
        self.lesson.set(None);
        self.show_lesson();
    }

    /// Shows the recording, until the live lesson that a seed names is ready.
    pub(super) fn show_lesson(self) {
        self.abandon(Job::Lesson);
        let file = move || self.stage().map(LessonStage::file);
        let Some(wanted) = file() else { return };
        spawn_local(async move {
            let lesson = self.recording(&wanted).await;
            if file() == Some(wanted) && self.lesson.read().is_none() {
                self.lesson.set(lesson.map(|lesson| (lesson, Source::Recording)));
            }
        });
        if number(self.settings.seed).is_some() {
            self.request_on_sample(Job::Lesson);
        }
    }

    pub fn draw_lesson(self) {
        if !self.is_doing(Job::Lesson) {
            let seed = number(self.settings.seed).map_or(0, |seed| seed.wrapping_add(1));
            self.settings.seed.set(seed.to_string());
            self.request_on_sample(Job::Lesson);
        }
    }

    /// Lessons are played by the small model, on the sample.
    pub fn request_on_sample(self, job: Job) {
        if self.corpus() != SAMPLE {
            self.choose_corpus(SAMPLE.into());
        }
        if self.site.is_none() && self.model.get().as_deref() != Some(SMALL_MODEL) {
            self.choose_model(SMALL_MODEL.into());
        }
        self.request(job);
    }

    pub(super) async fn run_lesson(self) -> Outcome {
        let seed = number(self.settings.seed).unwrap_or_default() as u32;
        let (paper, by) = (self.paper(), self.settings.by.get());
        let taught = self.call(Command::Teach { paper, by, seed }).await?;
        let Reply::Taught { lesson } = taught else { return unexpected() };
        // A guess was about the last group, but a class that is still guessing goes on.
        if number(self.settings.guess).is_some() {
            clear(&[self.settings.guess]);
        }
        self.lesson.set(Some((*lesson, Source::Live)));
        Ok(())
    }
}
