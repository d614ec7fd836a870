//! Playing a recorded episode, which needs no model and so goes on beside any download.

use std::time::Duration;

use futures::{
    channel::oneshot,
    future::{AbortHandle, abortable},
};
use hopscotch_agent::{Progress, Trace};
use hopscotch_web::episode::Episode;
use leptos::{prelude::*, task::spawn_local};

use crate::files;

/// Between events. It is no measure of the model's speed.
const PACE: Duration = Duration::from_millis(350);

#[derive(Clone, Copy, Default)]
pub struct Replay {
    /// While there is one, it is drawn in place of the live episode.
    pub episode: RwSignal<Option<Episode>>,
    task: StoredValue<Option<AbortHandle>>,
}

impl Replay {
    /// Calls `unreadable` if `file` is not a trace that this page can play.
    pub fn play(self, file: String, unreadable: impl FnOnce() + 'static) {
        self.clear();
        let (task, handle) = abortable(async move {
            let Some(trace) = files::json::<Trace>(&file).await else { return unreadable() };
            for event in trace.events {
                self.episode.write().get_or_insert_default().apply(Progress::Event(event));
                let (wake, woken) = oneshot::channel();
                set_timeout(move || _ = wake.send(()), PACE);
                _ = woken.await;
            }
        });
        self.task.set_value(Some(handle));
        spawn_local(async { _ = task.await });
    }

    pub fn clear(self) {
        if let Some(task) = self.task.write_value().take() {
            task.abort();
        }
        self.episode.set(None);
    }
}
