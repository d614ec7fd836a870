//! A run under way: all that a stage works with.

use std::collections::HashSet;
use std::time::Instant;

use hopscotch_agent::Method;
use hopscotch_agent::metrics::normalize;
use hopscotch_data::{Lock, Question, Storage};
use hopscotch_formats::MetricsLine;
use hopscotch_grad::Example;
use hopscotch_runtime::{PolicyOptions, Session};
use hopscotch_synth::Student;

use super::metrics::Metrics;
use super::model::{Model, Precision, Weights};
use super::passages::Passages;
use super::state::{self, Cursor};
use super::watch::Watch;
use super::{Report, Setup, dev, folder, manifest, random};
use crate::recipe::{Frozen, Round, StageConfig};
use crate::{Error, Result};

pub(crate) struct Training<'a> {
    pub setup: &'a Setup,
    pub passages: &'a Passages<'a>,
    pub rounds: &'a [Round<'a>],
    /// The run's folder. Every rank reads the same from it, and only the main one's writes count.
    pub files: &'a dyn Storage,
    /// Each with its set's name.
    pub dev: Vec<(String, Question)>,
    pub model: Model<'a>,
    pub cursor: Cursor,
    pub watch: Watch<'a>,
    /// Steps in a row whose gradient was not finite.
    pub skips: usize,
    pub(super) is_resumed: bool,
    pub(super) saved_step: Option<usize>,
    saved: Instant,
    metrics: Metrics<'a>,
    _lock: Lock,
}

impl<'a> Training<'a> {
    /// Takes the folder, and goes on from its last save.
    pub(super) fn open(
        setup: &'a Setup,
        passages: &'a Passages<'a>,
        rounds: &'a [Round<'a>],
        files: &'a dyn Storage,
        observer: &'a mut (dyn FnMut(Report) + '_),
    ) -> Result<Self> {
        let provenance = manifest::provenance(setup)?;
        let (_lock, earlier) = setup.ranks.on_main(|| folder::take(files, &setup.recipe))?;
        manifest::write(files, setup, &provenance, earlier)?;
        let mut watch = Watch::new(observer);
        let dev = dev::questions(setup, passages, files, &mut watch)?;
        let mut model = Model::load(setup, provenance)?;
        let restored = state::restore(files, &mut model)?;
        let (is_resumed, cursor) = (restored.is_some(), restored.unwrap_or_default());
        watch.status.dev = cursor.scores.last().map(|score| score.scores.accuracy);
        Ok(Self {
            metrics: Metrics::open(files, cursor.logged)?,
            setup,
            passages,
            rounds,
            files,
            dev,
            model,
            cursor,
            watch,
            skips: 0,
            is_resumed,
            saved_step: None,
            saved: Instant::now(),
            _lock,
        })
    }

    /// The present round.
    pub fn round(&self) -> &'a Round<'a> {
        &self.rounds[self.cursor.round]
    }

    /// Its stage.
    pub fn stage(&self) -> &'a StageConfig {
        self.round().stage
    }

    /// What the logs and files call it.
    pub fn name(&self) -> &'a str {
        &self.round().name
    }

    /// Where its episodes, or those of its present batch, are kept as they finish.
    pub fn journal(&self) -> String {
        match self.stage().kind.info().online {
            Some(_) => folder::batch_file("playing", self.name(), self.cursor.round_step),
            None => format!("groups/{}.jsonl", self.name()),
        }
    }

    /// The latest finished round whose stage `is_wanted`.
    pub fn latest(&self, is_wanted: impl Fn(&StageConfig) -> bool) -> Option<&'a Round<'a>> {
        self.rounds[..self.cursor.round].iter().rfind(|round| is_wanted(round.stage))
    }

    pub fn random(&self, purpose: &str) -> fastrand::Rng {
        random(self.setup.recipe.seed, purpose)
    }

    /// Sampling whose draws are this round's and this purpose's own.
    pub fn sampling(&self, purpose: &str, temperature: f64, top_p: f64) -> PolicyOptions {
        let mut options = PolicyOptions::default();
        (options.temperature, options.top_p) = (temperature as f32, top_p as f32);
        options.seed = self.random(&format!("{}, {purpose}", self.name())).u64(..);
        options
    }

    /// `weights` as they are now, on the engine, searching the passages that may be trained on.
    pub fn session(&mut self, weights: Weights, sampling: PolicyOptions) -> Result<Session> {
        let mut session = self.model.session(weights, Precision::Trained, self.name())?;
        (session.sampling, session.retriever) = (sampling, self.passages.retriever.clone());
        Ok(session)
    }

    /// Whose weights answer by `method`, and whose give it feedback.
    pub fn agent_and_critic(&self, method: Method) -> [Weights; 2] {
        match self.setup.recipe.frozen.filter(|_| method.info().has_critic) {
            Some(Frozen::Agent) => [Weights::Frozen, Weights::Solver],
            Some(Frozen::Critic) => [Weights::Solver, Weights::Frozen],
            None => [Weights::Solver; 2],
        }
    }

    /// The model, as a teacher sees it.
    pub fn student(&self) -> Student<'a> {
        let (setup, retriever) = (self.setup, self.passages.retriever.as_deref());
        Student { pack: &setup.pack, retriever, lookup: &setup.indexed, tokens: setup }
    }

    /// What no question that is trained on may be, once normalised.
    pub fn dev_wordings(&self) -> HashSet<String> {
        self.dev.iter().map(|(_, it)| normalize(&it.question)).collect()
    }

    /// The most tokens in an example.
    pub fn longest(&self) -> usize {
        self.setup.recipe.max_tokens.min(self.model.trainer.config().context)
    }

    /// Returns how many went.
    pub fn drop_too_long(&self, examples: &mut Vec<Example>) -> usize {
        examples.extract_if(.., |example| example.tokens() > self.longest()).count()
    }

    /// A sentence to follow another, if any examples were `too_long`.
    pub fn left_out(&self, too_long: usize) -> String {
        let longest = self.longest();
        match too_long {
            0 => String::new(),
            _ => format!(" {too_long} of over {longest} tokens were left out; see max_tokens."),
        }
    }

    pub fn note(&mut self, text: impl AsRef<str>) {
        self.watch.note(text);
    }

    /// Logs `values`, a struct or a map, under the present round and step.
    pub fn record(&mut self, kind: &str, values: impl serde::Serialize) -> Result<()> {
        self.metrics.record(MetricsLine::new(
            kind,
            &self.watch.status.stage,
            self.cursor.step,
            values,
        ))
    }

    /// Fails once it has saved, if a stop was requested.
    pub fn save(&mut self) -> Result<()> {
        if self.cursor.step > 0 && self.saved_step != Some(self.cursor.step) {
            self.model.write(Weights::Solver, self.files, "last")?;
            if self.model.parked.contains_key(&Weights::Proposer) {
                self.model.write(Weights::Proposer, self.files, "proposer")?;
            }
        }
        self.cursor.logged = self.metrics.settle()?;
        state::save(self.files, &self.cursor, &self.model)?;
        (self.saved, self.saved_step) = (Instant::now(), Some(self.cursor.step));
        self.setup.stop.set_unsaved(false);
        if self.setup.stop.is_requested() { Err(Error::Stopped) } else { Ok(()) }
    }

    /// For the end of a step or a batch.
    pub fn save_if_due(&mut self) -> Result<()> {
        self.setup.stop.set_unsaved(true);
        let is_due = self.saved.elapsed().as_secs() >= self.setup.recipe.save_seconds;
        if is_due || self.setup.stop.is_requested() { self.save() } else { Ok(()) }
    }
}
