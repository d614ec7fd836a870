//! The Ask view's actions: questions, edits, recordings and saved traces.

use hopscotch_agent::{Input, Method, Progress, check_question};
use hopscotch_web::{
    annotated::{AnnotatedTrace, Edits, Notes},
    choice::WIKIPEDIA,
    protocol::{Command, Reply},
    recordings::{EXAMPLES, TABLE},
    studio::Request,
};
use leptos::{prelude::*, task::spawn_local};
use web_sys::File;

use super::{App, Job, Outcome, unexpected};
use crate::{
    address::{clear, given},
    browser, files,
    player::{EventLog, Source},
};

/// A question to try.
#[derive(Clone)]
pub struct Suggestion {
    pub key: String,
    pub label: String,
    pub question: String,
    method: Method,
    recording: Option<String>,
}

impl App {
    pub fn suggestions(self) -> Vec<Suggestion> {
        let Some(site) = self.site else {
            let shipped = EXAMPLES.iter().map(|it| Suggestion {
                key: it.key.into(),
                label: it.label.into(),
                question: it.question.into(),
                method: it.method,
                recording: Some(it.file()),
            });
            return shipped.collect();
        };
        let own = site.examples.iter().zip(1..).map(|(it, number): (_, u32)| Suggestion {
            key: number.to_string(),
            label: it.question.clone(),
            question: it.question.clone(),
            method: site.method,
            recording: it.recording.clone(),
        });
        own.collect()
    }

    /// Asks the address's question, or else plays its recording.
    pub(super) fn resume_asking(self) {
        let settings = self.settings;
        if let Some(Err(error)) = given(settings.method).map(|name| name.parse::<Method>()) {
            return self.complain(error.to_string());
        }
        if given(settings.q).is_some() {
            return self.request(Job::Ask);
        }
        let (suggestions, key) = (self.suggestions(), settings.example.get());
        let first = suggestions.first().filter(|_| given(settings.method).is_none());
        if let Some(example) = suggestions.iter().find(|it| it.key == key).or(first) {
            self.play(example.clone(), false);
        }
    }

    pub fn choose_example(self, example: Suggestion) {
        self.leave_episode();
        self.settings.example.set(example.key.clone());
        self.choose_method(example.method);
        self.play(example, true);
    }

    pub fn choose_method(self, method: Method) {
        self.settings.method.set(method.name().into());
        let reads_table = method.info().input == Input::Document;
        if reads_table && given(self.settings.table).is_none() {
            self.settings.table.set(TABLE.into());
        } else if !reads_table && self.settings.table.get() == TABLE {
            clear(&[self.settings.table]);
        }
    }

    /// If it was `chosen` and has no recording that can be read, it is asked live.
    fn play(self, example: Suggestion, chosen: bool) {
        self.typed.set(example.question);
        if example.method != self.method() {
            self.choose_method(example.method);
        }
        let key = self.settings.example.get();
        spawn_local(async move {
            let finished = match &example.recording {
                Some(file) => files::json::<AnnotatedTrace>(file).await,
                None => None,
            };
            let is_still_wanted =
                self.settings.example.get() == key && given(self.settings.q).is_none();
            match finished {
                Some(finished) if is_still_wanted => {
                    self.present(EventLog::of(finished, Source::Recording))
                }
                None if is_still_wanted && chosen => self.ask(),
                _ => {}
            }
        });
    }

    fn present(self, log: EventLog) {
        self.player.load(Some(log));
        if !self.player.is_paused() && !browser::wants_stillness() {
            self.player.play_from(1);
        }
    }

    fn leave_episode(self) {
        let it = self.settings;
        self.abandon(Job::Ask);
        clear(&[it.q, it.example, it.plan, it.strike, it.step, it.open]);
    }

    /// Asks what is in the box. A second click on the same question does nothing.
    pub fn ask(self) {
        let question = match check_question(&self.typed.get()) {
            Ok(question) => question.to_owned(),
            Err(error) => return self.complain(error.to_string()),
        };
        let is_same = |log: &EventLog| {
            let Request { method, document, .. } = self.question();
            let is_unedited = log.notes.edits == Edits::default();
            (&log.question, log.method, &log.notes.document) == (&question, method, &document)
                && is_unedited
        };
        if self.is_doing(Job::Ask) && self.player.log.read().as_ref().is_some_and(is_same) {
            return;
        }
        if self.method().info().input == Input::Document && given(self.settings.table).is_none() {
            return self
                .complain("paste a table, or some text with numbers, to compute from".into());
        }
        self.leave_episode();
        self.settings.q.set(question);
        self.begin_asking();
    }

    fn begin_asking(self) {
        self.player.load(Some(EventLog::live(self.question())));
        self.request(Job::Ask);
    }

    /// Plays the episode on show again, live, with `change` made to its edits.
    pub fn ask_again(self, change: impl FnOnce(&mut Edits, &[String])) {
        let Some(log) = self.player.log.get() else { return };
        let (episode, mut edits) = (log.episode(None), log.notes.edits);
        // Another model might plan otherwise, and the edit would then be to nothing.
        if log.source != Source::Live {
            edits.plan = episode.steps().to_vec();
        }
        change(&mut edits, episode.steps());
        let open = self.settings.open.get();
        self.leave_episode();
        self.settings.open.set(open);
        self.typed.set(log.question.clone());
        self.settings.q.set(log.question);
        self.choose_method(log.method);
        log.notes.document.into_iter().for_each(|table| self.settings.table.set(table));
        self.settings.plan.set(edits.plan.join("\n"));
        let struck: Vec<_> = edits.struck.iter().map(|(hop, id)| format!("{hop} {id}")).collect();
        self.settings.strike.set(struck.join("\n"));
        self.begin_asking();
    }

    pub fn ask_wikipedia(self) {
        self.choose_corpus(WIKIPEDIA.into());
        self.ask_again(|edits, _| *edits = Edits::default());
    }

    fn question(self) -> Request {
        let (settings, method) = (self.settings, self.method());
        let struck = |line: &str| {
            line.split_once(' ').and_then(|(hop, id)| Some((hop.parse().ok()?, id.into())))
        };
        let edits = Edits {
            plan: settings.plan.read().lines().map(String::from).collect(),
            struck: settings.strike.read().lines().filter_map(struck).collect(),
        };
        let document = given(settings.table).filter(|_| method.info().input == Input::Document);
        Request { question: settings.q.get(), method, document, edits, seed: None }
    }

    pub(super) async fn answer(self) -> Outcome {
        let request = self.question();
        self.searched.set(self.corpus());
        self.player.load(Some(EventLog::live(request.clone())));
        self.use_chosen_checkpoint().await?;
        let record = |progress, notes| {
            if let Some(log) = self.player.log.write().as_mut() {
                log.record(progress, notes);
            }
        };
        let finished = self.play_live(request, record).await?;
        self.player.log.set(Some(EventLog::of(finished, Source::Live)));
        Ok(())
    }

    pub(super) async fn play_live(
        self,
        request: Request,
        record: impl Fn(Progress, Notes),
    ) -> Outcome<AnnotatedTrace> {
        let show = |update| {
            if let Reply::Progress { progress, notes } = update {
                record(*progress, notes);
            }
        };
        match self.link()?.call(Command::Ask(request), show).await? {
            Reply::Played { run: finished } => Ok(*finished),
            _ => unexpected(),
        }
    }

    /// Opens a saved trace, the output of `ask --json`, or the first line of a run's traces.
    pub fn open_trace(self, file: File) {
        spawn_local(async move {
            let read = async {
                let first = files::values(&file).await?.swap_remove(0);
                let trace = files::field(&first, "trace").unwrap_or(first);
                files::parse::<AnnotatedTrace>(trace, &file.name(), "a trace")
            };
            match read.await {
                Ok(finished) => {
                    self.leave_episode();
                    self.problem.set(None);
                    self.typed.set(finished.trace.question.clone());
                    self.present(EventLog::of(finished, Source::File));
                }
                Err(message) => self.complain(message),
            }
        });
    }
}
