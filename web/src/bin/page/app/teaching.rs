//! The Self-play view's actions.

use hopscotch_checkpoints::Shipped;
use hopscotch_web::{
    choice::{SAMPLE, SMALL_MODEL},
    lesson::Paper,
    lesson_stage::LessonStage,
    protocol::{Command, Reply},
};
use leptos::{prelude::*, task::spawn_local};

use super::{App, Job, Outcome, unexpected};
use crate::address::{Address, clear, number};

const GUESSING: &str = "open";

impl App {
    pub fn paper(self) -> Paper {
        let named =
            Paper::ALL.into_iter().find(|paper| *self.settings.lesson.read() == paper.key());
        named.unwrap_or(Paper::AceSearcher)
    }

    pub fn stage(self) -> LessonStage {
        LessonStage::find(self.paper(), &self.settings.by.read())
    }

    /// Whether the rewards are hidden until the class has chosen a plan.
    pub fn is_guessing(self) -> bool {
        self.paper() == Paper::AceSearcher && *self.settings.guess.read() == GUESSING
    }

    pub fn set_guessing(self, is_guessing: bool) {
        self.settings.guess.set(if is_guessing { GUESSING } else { "" }.into());
    }

    /// A2Search's α, if the visitor has set it.
    pub fn alpha(self) -> Option<f32> {
        self.settings.alpha.read().parse().ok().filter(|alpha| (0.0..=1.0).contains(alpha))
    }

    /// A blank `by` is the paper's usual stage.
    pub fn choose_lesson(self, paper: Paper, by: &str) {
        let settings = self.settings;
        self.set_guessing(self.is_guessing() && paper == self.paper());
        clear(&[settings.proposal]);
        settings.lesson.set(paper.key().into());
        settings.by.set(by.into());
        self.dismiss();
        self.show_lesson(&Address::default());
    }

    /// Shows the recording, until the live group that a seed in `address` names is ready.
    pub(super) fn show_lesson(self, address: &Address) {
        self.abandon(Job::Lesson);
        self.lesson.set(None);
        let wanted = self.stage().file();
        spawn_local(async move {
            let lesson = self.recording(&wanted).await;
            if self.stage().file() == wanted && self.lesson.read().is_none() {
                self.lesson.set(lesson.map(|lesson| (lesson, None)));
            }
        });
        if let Ok(seed) = address.get("seed").trim().parse() {
            let picks = Address::default()
                .with_some("guess", number(self.settings.guess))
                .with_some("proposal", number(self.settings.proposal));
            self.pick(&Address::default());
            self.roll_out(seed, picks);
        }
    }

    pub fn draw_lesson(self) {
        if !self.is_doing(Job::Lesson) {
            let shown = self.lesson.read().as_ref().and_then(|(_, seed)| *seed);
            self.roll_out(shown.map_or(0, |seed| seed.wrapping_add(1)), Address::default());
        }
    }

    fn roll_out(self, seed: u32, picks: Address) {
        self.next_group.set(Address::default().with("seed", seed.to_string()).and(picks));
        self.request_on_sample(Job::Lesson);
    }

    /// Sets the vote and the chosen proposal, for another group. A class that is guessing goes on.
    fn pick(self, picks: &Address) {
        let goes_on = self.is_guessing() && !picks.has("guess");
        self.settings.load(if goes_on { &["proposal"] } else { &["guess", "proposal"] }, picks);
    }

    /// Live lessons are played by the small model, on the sample.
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
        let group = self.next_group.get();
        let seed = group.get("seed").parse().unwrap_or_default();
        let paper = self.paper();
        self.use_checkpoint(Shipped::best(SMALL_MODEL, paper.method()).map(|it| it.name)).await?;
        let taught = self.call(Command::Teach { paper, seed }).await?;
        let Reply::Taught { lesson } = taught else { return unexpected() };
        self.pick(&group);
        self.lesson.set(Some((*lesson, Some(seed))));
        Ok(())
    }
}
