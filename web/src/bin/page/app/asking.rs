//! The Ask view's actions: questions, edits, recordings and saved traces.

use hopscotch_agent::{Input, Method, Progress, check_question};
use hopscotch_web::{
    annotated::{AnnotatedTrace, Edits, Notes},
    choice::{FILES, WIKIPEDIA},
    protocol::{Command, Reply},
    recordings::{EXAMPLES, TABLE},
    studio::Request,
};
use leptos::{prelude::*, task::spawn_local};
use web_sys::File;

use super::{App, Job, Outcome, unexpected};
use crate::{
    address::{Address, clear, given},
    browser, files,
    history::{self, Entry},
    player::{EventLog, Source},
};

/// A question to try.
#[derive(Clone)]
pub struct Suggestion {
    pub key: String,
    pub label: String,
    pub question: String,
    pub(super) method: Method,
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

    /// The example whose recording is on show, or on its way.
    pub(super) fn example(self) -> Option<Suggestion> {
        self.suggestions().into_iter().find(|it| *self.settings.example.read() == it.key)
    }

    /// The example that plays when the address names nothing to show. None is of the visitor's files.
    pub(super) fn default_example(self) -> Option<Suggestion> {
        self.suggestions().into_iter().next().filter(|_| self.corpus() != FILES)
    }

    /// Shows the entry's episode, or else asks its question, or else plays its recording.
    pub(super) fn resume_asking(self, Entry { address, episode, .. }: Entry) {
        let settings = self.settings;
        self.abandon(Job::Ask);
        self.player.load(None);
        match episode.as_ref().map_or(address.get("q"), |log| &log.question) {
            "" => {}
            question => self.typed.set(question.into()),
        }
        if let Some(Err(error)) = given(settings.method).map(|name| name.parse::<Method>()) {
            clear(&[settings.example]);
            return self.complain(error.to_string());
        }
        if episode.is_some() {
            return self.player.load(episode);
        }
        if address.has("q") {
            clear(&[settings.example]);
            return self.begin_asking(self.question(address.get("q").into(), edits(&address)));
        }
        let has_method = given(settings.method).is_some();
        let first = self.default_example().filter(|_| !has_method);
        if let Some(example) = self.example().or(first) {
            if !has_method {
                self.set_method(example.method);
            }
            self.play(example, false);
        }
    }

    pub fn choose_example(self, example: Suggestion) {
        self.leave_episode();
        self.set_method(example.method);
        self.play(example, true);
    }

    pub fn choose_method(self, method: Method) {
        self.dismiss();
        self.set_method(method);
    }

    fn set_method(self, method: Method) {
        self.settings.method.set(method.name().into());
        if self.reads_table() && self.document().is_none() {
            self.settings.table.set(TABLE.into());
        }
    }

    pub(super) fn reads_table(self) -> bool {
        self.method().info().input == Input::Document
    }

    /// The table in the form, if the method reads one.
    pub(super) fn document(self) -> Option<String> {
        given(self.settings.table).filter(|_| self.reads_table())
    }

    /// Puts `text` in one of the form's boxes. A complaint about the form goes once it is mended.
    pub fn type_in(self, field: RwSignal<String>, text: String) {
        let before = self.read_form().err();
        field.set(text);
        let shown = self.problem.get().map(|problem| problem.message);
        if shown == before && self.read_form().err() != before {
            self.dismiss();
        }
    }

    /// If it was `chosen` and has no recording that can be read, it is asked live.
    fn play(self, Suggestion { key, question, recording, .. }: Suggestion, chosen: bool) {
        self.typed.set(question);
        self.settings.example.set(key.clone());
        spawn_local(async move {
            let finished = match &recording {
                Some(file) => files::json::<AnnotatedTrace>(file).await,
                None => None,
            };
            match finished {
                _ if self.settings.example.get() != key => {}
                Some(finished) => self.present(EventLog::of(finished, Source::Recording)),
                None if chosen => self.ask(),
                None => {}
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
        self.abandon(Job::Ask);
        self.dismiss();
        clear(&[self.settings.example, self.settings.step, self.settings.open]);
    }

    fn question(self, question: String, edits: Edits) -> Request {
        Request { question, method: self.method(), document: self.document(), edits, seed: None }
    }

    fn read_form(self) -> Outcome<Request> {
        let question = check_question(&self.typed.get()).map_err(|it| it.to_string())?.into();
        if self.reads_table() && self.document().is_none() {
            return Err("paste a table, or some text with numbers, to compute from".into());
        }
        Ok(self.question(question, Edits::default()))
    }

    /// Asks what is in the box. A second click on the same question does nothing.
    pub fn ask(self) {
        let is_asked = |request: &Request| {
            self.player.log.read().as_ref().is_some_and(|log| log.request() == *request)
        };
        match self.read_form() {
            Ok(request) if self.is_doing(Job::Ask) && is_asked(&request) => self.dismiss(),
            Ok(request) => {
                let is_answer =
                    |log: &EventLog| log.source == Source::Live && log.finished.is_some();
                if self.player.log.read().as_ref().is_some_and(is_answer) {
                    history::push();
                }
                self.leave_episode();
                self.begin_asking(request);
            }
            Err(message) => self.complain(message),
        }
    }

    fn begin_asking(self, request: Request) {
        self.player.load(Some(EventLog::live(request, self.choices())));
        self.request(Job::Ask);
    }

    /// Plays the episode on show again, live, with `change` made to its edits.
    pub fn ask_again(self, change: impl FnOnce(&mut Edits, &[String])) {
        let Some(log) = self.player.log.get() else { return };
        let (episode, mut request) = (log.episode(None), log.request());
        // Another model might plan otherwise, and the edit would then be to nothing.
        if log.source != Source::Live {
            request.edits.plan = episode.steps().to_vec();
        }
        change(&mut request.edits, episode.steps());
        self.keep_from_wikipedia(&log.choices);
        self.repeat(request);
    }

    /// Asks the question on show of the chosen corpus, with no edits.
    pub fn ask_live(self) {
        let Some(log) = self.player.log.get() else { return };
        self.repeat(Request { edits: Edits::default(), ..log.request() });
    }

    pub fn ask_wikipedia(self) {
        self.choose_corpus(WIKIPEDIA.into());
        self.ask_live();
    }

    /// The form takes up `request`, except that a table of the visitor's own stays in its box.
    fn repeat(self, request: Request) {
        let (table, open) = (self.settings.table, self.settings.open.get());
        self.leave_episode();
        self.settings.open.set(open);
        self.typed.set(request.question.clone());
        self.set_method(request.method);
        if let Some(document) = request.document.clone().filter(|_| table.get() == TABLE) {
            table.set(document);
        }
        self.begin_asking(request);
    }

    pub(super) async fn answer(self) -> Outcome {
        let Some(log) = self.player.log.get() else { return Ok(()) };
        let (mut request, choices) = (log.request(), self.choices());
        if log.choices.corpus != choices.corpus {
            request.edits.struck.clear();
        }
        let live = EventLog::live(request.clone(), choices.clone());
        let opened = live.opened.clone();
        self.player.load(Some(live));
        self.use_chosen_checkpoint().await?;
        let record = |progress, notes| {
            if let Some(log) = self.player.log.write().as_mut() {
                log.record(progress, notes);
            }
        };
        let mut log = EventLog::of(self.play_live(request, record).await?, Source::Live);
        (log.choices, log.opened) = (choices, opened);
        self.player.log.set(Some(log));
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
                    self.typed.set(finished.trace.question.clone());
                    self.present(EventLog::of(finished, Source::File));
                }
                Err(message) => self.complain(message),
            }
        });
    }
}

fn edits(address: &Address) -> Edits {
    let struck = |line: &str| {
        line.split_once(' ').and_then(|(hop, id)| Some((hop.parse().ok()?, id.into())))
    };
    Edits {
        plan: address.get("plan").lines().map(String::from).collect(),
        struck: address.get("strike").lines().filter_map(struck).collect(),
    }
}
