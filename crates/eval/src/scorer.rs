//! The scorer: an evaluation's settings and questions, and what has been played and judged so far.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::{Deserialize, Serialize};

use crate::episode::Attempt;
use crate::{Case, Episode, Item, Metric, Scored, Verdict};

/// Whatever changes a run's episodes, by name: the method, the model, the seed and so on.
pub type Settings = BTreeMap<String, serde_json::Value>;

/// What a run is to do.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// The version of this, and of the episodes and verdicts stored with it.
    pub version: u32,
    /// What all its episodes share.
    pub settings: Settings,
    /// False when the index is scored alone.
    pub scores_answers: bool,
    /// Tries at each question.
    pub samples: u32,
    /// The model that judges answers, if any.
    pub judge: Option<String>,
    /// The questions.
    pub questions: Vec<Item>,
}

impl Manifest {
    /// The version that this build writes and reads.
    pub const VERSION: u32 = 1;

    /// One try at each question, with no judge.
    pub fn new(questions: Vec<Item>) -> Self {
        let (version, settings) = (Self::VERSION, Settings::new());
        Self { version, settings, scores_answers: true, samples: 1, judge: None, questions }
    }

    /// A phrase for each of `settings` that this run has otherwise.
    pub fn differences(&self, settings: &Settings) -> Vec<String> {
        let show = |value: &serde_json::Value| match value {
            serde_json::Value::Null => "none".to_owned(),
            serde_json::Value::String(text) => text.clone(),
            other => other.to_string(),
        };
        let differs = |(name, now): (&String, _)| {
            let before = self.settings.get(name).unwrap_or(&serde_json::Value::Null);
            (before != now)
                .then(|| format!("{name} was {}, and is now {}", show(before), show(now)))
        };
        settings.iter().filter_map(differs).collect()
    }
}

/// A [`Manifest`], and what has been played and judged so far.
#[derive(Clone, Debug)]
pub struct Scorer {
    /// What it is to do.
    pub manifest: Manifest,
    attempts: HashMap<(String, u32), Attempt>,
    verdicts: HashMap<String, bool>,
}

impl Scorer {
    /// A run in which nothing has been played.
    pub fn new(manifest: Manifest) -> Self {
        Self { manifest, attempts: HashMap::new(), verdicts: HashMap::new() }
    }

    /// Adds an episode, in place of any earlier one for the same question and sample.
    pub fn add_episode(&mut self, episode: Episode) {
        self.attempts.insert((episode.key.clone(), episode.sample), episode.into());
    }

    /// Adds a judge's decision. Where it reached none, the answer stays unjudged.
    pub fn add_verdict(&mut self, verdict: Verdict) {
        if let Some(same) = verdict.decision() {
            self.verdicts.insert(verdict.key, same);
        }
    }

    /// Whether the latest try at this sample ended in an error.
    pub fn has_failed(&self, item: &Item, sample: u32) -> bool {
        self.attempt(item, sample).is_some_and(|attempt| attempt.error.is_some())
    }

    /// Each question and sample that is unplayed, or that failed. A repeated question comes once.
    pub fn unplayed(&self) -> Vec<(Item, u32)> {
        let mut seen = HashSet::new();
        let mut unplayed = Vec::new();
        for item in self.manifest.questions.iter().filter(|item| seen.insert(item.key())) {
            for sample in 0..self.manifest.samples {
                if self.attempt(item, sample).is_none_or(|attempt| attempt.error.is_some()) {
                    unplayed.push((item.clone(), sample));
                }
            }
        }
        unplayed
    }

    /// The answers that the manifest's judge has yet to decide.
    pub fn unjudged(&self) -> Vec<Case> {
        let Some(judge) = &self.manifest.judge else { return Vec::new() };
        let mut seen = HashSet::new();
        let mut cases = Vec::new();
        for item in &self.manifest.questions {
            let attempts = (0..self.manifest.samples).filter_map(|at| self.attempt(item, at));
            for case in attempts.filter_map(|attempt| Case::new(item, attempt.answers.first()?)) {
                let key = case.key(judge);
                if !self.verdicts.contains_key(&key) && seen.insert(key) {
                    cases.push(case);
                }
            }
        }
        cases
    }

    /// The scores of each question whose samples have all been played.
    pub fn scores(&self) -> Vec<Scored<'_>> {
        // Half-judged, the answers that needed no judge would be over-represented.
        let judge = self.manifest.judge.as_deref().filter(|_| self.unjudged().is_empty());
        let same = judge.map(|judge| |case: &Case| self.verdicts[&case.key(judge)]);
        let same = same.as_ref().map(|same| same as &dyn Fn(&Case) -> bool);
        // With no answer at all, the key is more likely missing than every question unanswerable.
        let has_key = self.manifest.questions.iter().any(|item| !item.golden_answers.is_empty());
        let score = |item| {
            let attempts = (0..self.manifest.samples).map(|sample| self.attempt(item, sample));
            let attempts: Vec<&Attempt> = attempts.collect::<Option<_>>()?;
            let mut scored = Scored::new(item, &attempts, self.manifest.scores_answers, same);
            scored.scores.retain(|&metric, _| has_key || metric != Metric::Precision);
            Some(scored)
        };
        self.manifest.questions.iter().filter_map(score).collect()
    }

    fn attempt(&self, item: &Item, sample: u32) -> Option<&Attempt> {
        self.attempts.get(&(item.key(), sample))
    }
}
