//! The episode on show, live or recorded, and how much of it has been revealed.

use std::time::Duration;

use futures::{
    channel::oneshot,
    future::{AbortHandle, abortable},
};
use hopscotch_agent::{Event, Method, Progress};
use hopscotch_web::{
    annotated::{AnnotatedTrace, Notes},
    episode::Episode,
    studio::Request,
};
use leptos::{prelude::*, task::spawn_local};
use serde::{Deserialize, Serialize};

use crate::{
    address::{Setting, number},
    app::Choices,
};

/// Between events. It is no measure of the model's speed.
const PACE: Duration = Duration::from_millis(650);

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub enum Source {
    #[default]
    Live,
    Recording,
    /// A trace that the visitor opened.
    File,
}

/// All that has happened in an episode.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct EventLog {
    pub source: Source,
    /// What it was asked with, if it is live.
    pub choices: Choices,
    pub question: String,
    pub method: Method,
    pub events: Vec<Event>,
    pub notes: Notes,
    /// Once it is over.
    pub finished: Option<AnnotatedTrace>,
    /// The quotes and guesses that the visitor has opened. No link or reload opens one.
    #[serde(skip)]
    pub opened: ArcRwSignal<Vec<String>>,
    /// The text written since the last event.
    drafts: Vec<Progress>,
}

impl EventLog {
    pub fn live(
        Request { question, method, document, edits, .. }: Request,
        choices: Choices,
    ) -> Self {
        let notes = Notes { document, edits, ..Notes::default() };
        Self { choices, question, method, notes, ..Self::default() }
    }

    pub fn of(finished: AnnotatedTrace, source: Source) -> Self {
        let AnnotatedTrace { trace, notes } = finished.clone();
        let (question, method, events) = (trace.question, trace.method, trace.events);
        let finished = Some(finished);
        Self { source, question, method, events, notes, finished, ..Self::default() }
    }

    pub fn request(&self) -> Request {
        let (document, edits) = (self.notes.document.clone(), self.notes.edits.clone());
        Request {
            question: self.question.clone(),
            method: self.method,
            document,
            edits,
            seed: None,
        }
    }

    pub fn record(&mut self, progress: Progress, notes: Notes) {
        self.notes.extend(notes);
        match progress {
            // It comes just before the reply that it is about, whose text must not vanish meanwhile.
            Progress::Event(event @ Event::Malformed { .. }) => self.events.push(event),
            Progress::Event(event) => {
                self.drafts.clear();
                self.events.push(event);
            }
            draft => self.drafts.push(draft),
        }
    }

    /// The index that it searched, once it is over.
    pub fn index(&self) -> Option<&str> {
        self.finished.as_ref()?.trace.origin.index.as_deref()
    }

    /// The episode after its first `shown` events, or as it stands.
    pub fn episode(&self, shown: Option<usize>) -> Episode {
        let mut episode = Episode::of(&self.events, shown.unwrap_or(usize::MAX));
        if shown.is_none() {
            self.drafts.iter().for_each(|draft| episode.apply(draft.clone()));
        }
        episode
    }
}

#[derive(Clone, Copy, Default)]
pub struct Player {
    pub log: RwSignal<Option<EventLog>>,
    /// Where it is paused, if it is. A live model works on meanwhile.
    step: Setting,
    /// Where playback is, until it has caught up.
    cursor: RwSignal<Option<usize>>,
    task: StoredValue<Option<AbortHandle>>,
}

impl Player {
    pub fn new(step: Setting) -> Self {
        Self { step, ..Self::default() }
    }

    pub fn len(self) -> usize {
        self.log.read().as_ref().map_or(0, |log| log.events.len())
    }

    /// How many events are revealed, unless all are as they come.
    pub fn shown(self) -> Option<usize> {
        number(self.step).or(self.cursor.get())
    }

    pub fn position(self) -> usize {
        self.shown().unwrap_or(usize::MAX).min(self.len())
    }

    pub fn is_paused(self) -> bool {
        number(self.step).is_some()
    }

    pub fn is_playing_back(self) -> bool {
        self.cursor.read().is_some()
    }

    pub fn load(self, log: Option<EventLog>) {
        self.halt();
        self.log.set(log);
    }

    pub fn pause_at(self, position: usize) {
        self.halt();
        self.step.set(position.min(self.len()).to_string());
    }

    pub fn play_from(self, position: usize) {
        self.halt();
        self.step.set(String::new());
        self.cursor.set(Some(position));
        let (task, handle) = abortable(async move {
            let mut position = position;
            while position < untrack(|| self.len()) {
                self.cursor.set(Some(position));
                let (wake, woken) = oneshot::channel();
                set_timeout(move || _ = wake.send(()), PACE);
                _ = woken.await;
                position += 1;
            }
            self.cursor.set(None);
        });
        self.task.set_value(Some(handle));
        spawn_local(async { _ = task.await });
    }

    fn halt(self) {
        if let Some(task) = self.task.write_value().take() {
            task.abort();
        }
        self.cursor.set(None);
    }
}
