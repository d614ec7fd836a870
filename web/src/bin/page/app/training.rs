//! The Training view's actions: a shipped run, or the files of the visitor's own.

use hopscotch_agent::Method;
use hopscotch_checkpoints::Shipped;
use hopscotch_formats::History;
use hopscotch_web::{
    answers::{AnswerHistory, Answers, Scored},
    choice::SMALL_MODEL,
    history::Report,
    recordings::{PROGRESS, history_file},
};
use leptos::{prelude::*, task::spawn_local};
use web_sys::File;

use super::{App, Outcome};
use crate::{address::clear, files};

#[derive(Clone, Default)]
pub struct Training {
    pub history: Option<Report>,
    pub progress: AnswerHistory,
    /// Whether it is the visitor's.
    pub is_own: bool,
}

impl App {
    pub fn shipped_run(self) -> Option<&'static Shipped> {
        let named = Shipped::find(&self.settings.run.read());
        named.or(Shipped::best(SMALL_MODEL, Method::Decompose)).filter(|_| self.site.is_none())
    }

    pub fn choose_run(self, name: String) {
        clear(&[self.settings.at, self.settings.about]);
        self.settings.run.set(name);
        self.dismiss();
        self.show_training();
    }

    pub(super) fn show_training(self) {
        let file =
            move || self.shipped_run().map(history_file).or_else(|| self.site?.history.clone());
        self.training.set(Training::default());
        let Some(wanted) = file() else { return };
        spawn_local(async move {
            let history = self.recording::<History>(&wanted).await;
            let history = history.and_then(|history| Report::new(history).ok());
            let progress = match self.shipped_run().filter(|it| it.base == SMALL_MODEL) {
                Some(_) => self.recording(PROGRESS).await,
                None => None,
            };
            if file() == Some(wanted) && !self.training.read().is_own {
                let progress = progress.unwrap_or_default();
                self.training.set(Training { history, progress, is_own: false });
            }
        });
    }

    pub fn open_run(self, files: Vec<File>) {
        spawn_local(async move {
            match read_run(files, self.training.get()).await {
                Ok(training) => {
                    clear(&[self.settings.at, self.settings.about]);
                    self.dismiss();
                    self.training.set(training);
                }
                Err(message) => self.complain(message),
            }
        });
    }
}

/// A run's log and its dev files lie in two folders, so they may come in two goes.
async fn read_run(chosen: Vec<File>, shown: Training) -> Outcome<Training> {
    let mut training = Training { is_own: true, ..Training::default() };
    let mut checkpoints = Vec::new();
    for file in chosen {
        let (name, mut values) = (file.name(), files::values(&file).await?);
        let has = |field| files::field(&values[0], field).is_some();
        let report = |history| Report::new(history).map_err(|problem| format!("{name} {problem}"));
        if has("trace") {
            let scored =
                |line| files::parse::<Scored>(line, &name, "a run's dev file").map(Into::into);
            let attempts = values.into_iter().map(scored).collect::<Outcome<_>>()?;
            let name = name.trim_end_matches(".jsonl").replace('-', " ");
            checkpoints.push(Answers { name, attempts });
        } else if has("kind") {
            let rows = values.into_iter().map(|line| files::parse(line, &name, "a run's log"));
            training.history = Some(report(History::new(rows.collect::<Outcome<Vec<_>>>()?))?);
        } else if has("evaluations") {
            let history = files::parse(values.swap_remove(0), &name, "a run's history")?;
            training.history = Some(report(history)?);
        } else {
            return Err(format!(
                "{name} is not a run's metrics.jsonl, history.json or dev/step-N.jsonl"
            ));
        }
    }
    if !checkpoints.is_empty() {
        // By length first, so that step 90 comes before step 100.
        checkpoints.sort_unstable_by(|a, b| (a.name.len(), &a.name).cmp(&(b.name.len(), &b.name)));
        training.progress = AnswerHistory::new(checkpoints);
    }
    // Whatever has both already was another run.
    match (shown.is_own, shown.history, shown.progress.checkpoints.is_empty()) {
        (true, Some(history), true) => _ = training.history.get_or_insert(history),
        (true, None, false) if training.progress.checkpoints.is_empty() => {
            training.progress = shown.progress
        }
        _ => {}
    }
    Ok(training)
}
