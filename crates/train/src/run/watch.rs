//! What a run tells whoever is watching.

use std::time::Instant;

/// News from a run.
#[derive(Clone, Copy, Debug)]
pub enum Report<'a> {
    /// A sentence worth keeping on the screen.
    Note(&'a str),
    /// Where the run is now.
    Status(&'a Status),
}

/// Where a run is.
#[derive(Clone, Debug, Default)]
pub struct Status {
    /// The stage or its round, such as `self-play-1`.
    pub stage: String,
    /// What it is doing, such as `rolling out`.
    pub activity: &'static str,
    /// How much of that is done.
    pub done: usize,
    /// Out of this.
    pub total: usize,
    /// The mean reward of the latest round's rollouts.
    pub reward: Option<f64>,
    /// The latest EM on dev.
    pub dev: Option<f64>,
    /// The recent loss, while it learns.
    pub loss: Option<f64>,
    /// Tokens read and written, in this activity.
    pub tokens_per_second: Option<f64>,
    /// Until this activity ends.
    pub seconds_left: Option<f64>,
}

pub(crate) struct Watch<'a> {
    observer: &'a mut dyn FnMut(Report),
    pub status: Status,
    began: Instant,
    done_before: usize,
    tokens: usize,
}

impl<'a> Watch<'a> {
    pub fn new(observer: &'a mut dyn FnMut(Report)) -> Self {
        let (status, began) = (Status::default(), Instant::now());
        Self { observer, status, began, done_before: 0, tokens: 0 }
    }

    pub fn note(&mut self, text: impl AsRef<str>) {
        (self.observer)(Report::Note(text.as_ref()));
    }

    pub fn begin(&mut self, activity: &'static str, done: usize, total: usize) {
        let Status { stage, reward, dev, .. } = std::mem::take(&mut self.status);
        self.status = Status { stage, activity, done, total, reward, dev, ..Status::default() };
        (self.began, self.done_before, self.tokens) = (Instant::now(), done, 0);
        (self.observer)(Report::Status(&self.status));
    }

    /// Counts `things` more as done, which took `tokens`.
    pub fn advance(&mut self, things: usize, tokens: usize) {
        let (seconds, status) = (self.began.elapsed().as_secs_f64(), &mut self.status);
        self.tokens += tokens;
        status.done += things;
        status.tokens_per_second = (self.tokens > 0).then(|| self.tokens as f64 / seconds);
        let (done, left) =
            (status.done - self.done_before, status.total.saturating_sub(status.done));
        status.seconds_left = (done > 0).then(|| seconds * left as f64 / done as f64);
        (self.observer)(Report::Status(&self.status));
    }
}

/// Seconds as H:MM:SS.
pub fn clock(seconds: f64) -> String {
    let seconds = seconds.round() as u64;
    format!("{}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60)
}
