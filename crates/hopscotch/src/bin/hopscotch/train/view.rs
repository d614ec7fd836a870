//! A run as it goes: live lines on a terminal, and an occasional plain one in a log.

use std::time::{Duration, Instant};

use hopscotch_train::{Report, Status, clock};
use indicatif::{ProgressBar, ProgressStyle};

use crate::terminal::{is_watched, note};

const LOG_INTERVAL: Duration = Duration::from_secs(10);

pub struct View {
    bar: Option<ProgressBar>,
    logged: Instant,
}

impl View {
    pub fn new() -> Self {
        let style = ProgressStyle::with_template("{wide_msg}\n{prefix} [{wide_bar}] {pos}/{len}");
        let style = style.expect("the template is valid").progress_chars("=> ");
        let bar = is_watched().then(|| ProgressBar::no_length().with_style(style));
        Self { bar, logged: Instant::now() }
    }

    pub fn show(&mut self, report: Report) {
        match (report, &self.bar) {
            (Report::Note(text), Some(bar)) => bar.suspend(|| note(text)),
            (Report::Note(text), None) => note(text),
            (Report::Status(status), Some(bar)) => {
                bar.set_length(status.total as u64);
                bar.set_position(status.done as u64);
                bar.set_prefix(format!("{}: {}", status.stage, status.activity));
                bar.set_message(figures(status));
            }
            (Report::Status(status), None) if self.logged.elapsed() >= LOG_INTERVAL => {
                self.logged = Instant::now();
                let Status { stage, activity, done, total, .. } = status;
                note(format_args!("{} | {stage}: {activity} {done}/{total}", figures(status)));
            }
            _ => {}
        }
    }
}

impl Drop for View {
    fn drop(&mut self) {
        self.bar.iter().for_each(ProgressBar::finish_and_clear);
    }
}

/// Reward comes first, because a loss says little of whether self-play works.
fn figures(status: &Status) -> String {
    let shown =
        |value: Option<f64>, places: usize| value.map_or("-".into(), |it| format!("{it:.places$}"));
    let left = status.seconds_left.map_or("-".into(), clock);
    let loss = status.loss.map(|loss| format!(" | loss {loss:.3}")).unwrap_or_default();
    format!(
        "reward {} | dev {} | {} tokens/s | {left} left{loss}",
        shown(status.reward, 3),
        shown(status.dev, 3),
        shown(status.tokens_per_second, 0),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reward_comes_first_then_dev_speed_and_time_left() {
        let mut status = Status::default();
        assert_eq!(figures(&status), "reward - | dev - | - tokens/s | - left");
        (status.reward, status.dev, status.loss) = (Some(0.25), Some(0.5), Some(1.0));
        (status.tokens_per_second, status.seconds_left) = (Some(301.6), Some(3725.0));
        let expected = "reward 0.250 | dev 0.500 | 302 tokens/s | 1:02:05 left | loss 1.000";
        assert_eq!(figures(&status), expected);
    }
}
