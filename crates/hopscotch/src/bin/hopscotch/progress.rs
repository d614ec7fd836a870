//! Progress on stderr: a bar on a terminal, and an occasional plain line in a log.

use std::time::{Duration, Instant};

use hopscotch::report::{Reporter, Unit};
use indicatif::{DecimalBytes, ProgressBar, ProgressStyle};

use crate::terminal::{is_watched, note, printable, warn};

const LOG_INTERVAL: Duration = Duration::from_secs(10);

/// Shows what the library has to say.
pub struct Terminal;

impl Reporter for Terminal {
    fn note(&self, text: &str) {
        note(text);
    }

    fn warn(&self, text: &str) {
        warn(text);
    }

    fn begin(&self, label: &str, unit: Unit) -> Box<dyn FnMut(u64, u64)> {
        let mut progress = Progress::new(label, unit == Unit::Bytes);
        Box::new(move |done, total| progress.set(done, total))
    }
}

/// One piece of long work. The bar is cleared when this is dropped.
struct Progress {
    label: String,
    counts_bytes: bool,
    bar: Option<ProgressBar>,
    logged: Instant,
}

impl Progress {
    fn new(label: &str, counts_bytes: bool) -> Self {
        let label = printable(label);
        let template = if counts_bytes {
            "{msg} [{wide_bar}] {decimal_bytes}/{decimal_total_bytes}, {eta} left"
        } else {
            "{msg} [{wide_bar}] {human_pos}/{human_len}, {eta} left"
        };
        let style = ProgressStyle::with_template(template).expect("the templates are valid");
        let bar = is_watched().then(|| {
            let bar = ProgressBar::no_length().with_style(style.progress_chars("=> "));
            bar.with_message(label.clone())
        });
        Self { label, counts_bytes, bar, logged: Instant::now() }
    }

    /// Records that `done` of `total` is finished.
    fn set(&mut self, done: u64, total: u64) {
        if let Some(bar) = &self.bar {
            let first = bar.length().is_none();
            bar.set_length(total);
            bar.set_position(done);
            if first {
                // A resumed download starts part-way, which is no measure of its speed.
                bar.reset_eta();
            }
        } else if self.logged.elapsed() >= LOG_INTERVAL {
            self.logged = Instant::now();
            let label = &self.label;
            if self.counts_bytes {
                note(format_args!("{label}: {} of {}", DecimalBytes(done), DecimalBytes(total)));
            } else {
                note(format_args!("{label}: {done} of {total}"));
            }
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some(bar) = &self.bar {
            bar.finish_and_clear();
        }
    }
}
