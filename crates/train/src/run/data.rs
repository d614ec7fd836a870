//! The questions and chats that a recipe names, read and checked before any model is loaded.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::PathBuf;

use hopscotch_agent::{Method, Pack, metrics::normalize};
use hopscotch_data::Question;
use hopscotch_selfplay::{Lesson, method_for, read_chats};

use super::mixing::{Thinning, interleave};
use super::sets::{self, SAMPLE, Split};
use super::{digest, random};
use crate::error::{AtPath, require};
use crate::recipe::{Draw, Work, without_folders};
use crate::{Error, Recipe, Result};

/// What `types` calls a question that has none.
const UNTYPED: &str = "untyped";

/// What a recipe trains on, and is scored on.
pub struct Data {
    train: BTreeMap<String, Vec<Question>>,
    /// Each with its set's name.
    pub(super) dev: Vec<(String, Question)>,
    pub(super) chats: BTreeMap<PathBuf, Vec<Lesson>>,
    /// Training questions that were left out because dev has them too.
    leaked: usize,
    searches: bool,
}

impl Data {
    /// Reads every file, and checks that `pack` and the recipe's index can serve the questions.
    pub fn read(recipe: &Recipe, pack: &Pack) -> Result<Self> {
        let (train, chats) = Default::default();
        let mut data = Self { train, dev: Vec::new(), chats, leaked: 0, searches: false };
        for name in &recipe.dev.sets {
            let questions = data.read_set(recipe, pack, name, Split::Dev)?;
            let first = questions.into_iter().take(recipe.dev.questions.unwrap_or(usize::MAX));
            data.dev.extend(first.map(|question| (without_folders(name), question)));
        }
        let identity = |one: &Question| (normalize(&one.question), one.document.clone());
        let held_out: HashSet<_> =
            data.dev.iter().map(|(_, question)| identity(question)).collect();
        for stage in recipe.stages.iter().filter(|stage| stage.rounds() > 0) {
            for (name, _) in stage.draw.sets.used() {
                if data.train.contains_key(name) {
                    continue;
                }
                let mut questions = data.read_set(recipe, pack, name, Split::Train)?;
                data.leaked +=
                    questions.extract_if(.., |it| held_out.contains(&identity(it))).count();
                require(!questions.is_empty(), || {
                    format!(
                        "every question of {name} is in dev too; score on others than it trains on"
                    )
                })?;
                random(recipe.seed, &without_folders(name)).shuffle(&mut questions);
                data.train.insert(name.to_owned(), questions);
            }
            data.check_types(&stage.draw)?;
            let Work::Sft(sft) = &stage.work else { continue };
            for path in &sft.chats {
                let bytes = std::fs::read(path).at(path)?;
                data.chats.insert(path.clone(), read_chats(&path.display().to_string(), &bytes)?);
            }
        }
        Ok(data)
    }

    /// Whether any question needs the index.
    pub fn searches(&self) -> bool {
        self.searches
    }

    /// A sentence for each set: how many questions it has, and the methods that they call for.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        fn counted<'a>(questions: impl Iterator<Item = &'a Question>) -> String {
            let mut counts = BTreeMap::<_, usize>::new();
            questions.for_each(|it| *counts.entry(method_for(it).name()).or_default() += 1);
            let each = counts.iter().map(|(method, count)| format!("{count} for {method}"));
            each.collect::<Vec<_>>().join(", ")
        }
        let train = self.train.iter().map(|(name, set)| {
            format!("Training questions in {}: {}", without_folders(name), counted(set.iter()))
        });
        let dev = || format!("Dev questions: {}", counted(self.dev.iter().map(|(_, it)| it)));
        let leaked =
            || format!("{} training questions are in dev too, and are left out.", self.leaked);
        train.chain((!self.dev.is_empty()).then(dev)).chain((self.leaked > 0).then(leaked))
    }

    fn check_types(&self, draw: &Draw) -> Result<()> {
        let questions = draw.sets.used().filter_map(|(name, _)| self.train.get(name)).flatten();
        let known: BTreeSet<_> =
            questions.filter_map(|it| it.kind.as_deref()).chain([UNTYPED]).collect();
        let Some(unknown) = draw.types.keys().find(|kind| !known.contains(kind.as_str())) else {
            return Ok(());
        };
        let known = Vec::from_iter(known).join(", ");
        Err(Error::Invalid(format!(
            "`types` names {unknown}, and the stage's sets have only {known}; correct it, or clear \
             it with --set STAGE.types="
        )))
    }

    /// The method that the run is mainly about: that of its first question.
    pub(super) fn method(&self) -> Method {
        let dev = self.dev.iter().map(|(_, question)| question);
        dev.chain(self.train.values().flatten()).next().map(method_for).unwrap_or_default()
    }

    /// For dev and each training set, its name and what changes if a question or an answer does.
    pub(super) fn digests(&self) -> impl Iterator<Item = (String, String)> {
        fn of<'a>(questions: impl Iterator<Item = &'a Question>) -> String {
            let parts = questions.map(|it| (&it.question, &it.golden_answers, &it.document));
            digest(&serde_json::json!(parts.collect::<Vec<_>>()).to_string())
        }
        let sets = self
            .train
            .iter()
            .map(|(name, set)| (format!("set {}", without_folders(name)), of(set.iter())));
        sets.chain([("dev questions".into(), of(self.dev.iter().map(|(_, question)| question)))])
    }

    /// A stage's questions, its sets taking turns by their weights. From the back, each set begins
    /// with the questions that a stage from the front is least likely to have reached.
    pub(super) fn draw(&self, draw: &Draw, from_back: bool) -> Vec<&Question> {
        let mut types = Thinning::default();
        let of_set = |(name, weight)| {
            let mut questions: Vec<_> = self.train.get(name).into_iter().flatten().collect();
            if from_back {
                questions.reverse();
            }
            questions.retain(|question| {
                let kind = question.kind.as_deref().unwrap_or(UNTYPED);
                types.copies(kind, draw.types.get(kind).copied().unwrap_or(1.0)) > 0
            });
            (questions, weight)
        };
        interleave(draw.sets.used().map(of_set))
    }

    fn read_set(
        &mut self,
        recipe: &Recipe,
        pack: &Pack,
        name: &str,
        split: Split,
    ) -> Result<Vec<Question>> {
        let mut questions = sets::read(recipe, name, split)?;
        questions.retain(|question| !question.golden_answers.is_empty());
        require(!questions.is_empty(), || format!("no question of {name} has an answer"))?;
        let methods: HashSet<Method> = questions.iter().map(method_for).collect();
        methods.iter().try_for_each(|&method| pack.check_method(method))?;
        let searches = methods.iter().any(|method| method.searches());
        require(!searches || name == SAMPLE || recipe.index.is_some(), || {
            format!(
                "the questions of {name} need something to search; give --index INDEX (from \
                 `hopscotch index YOUR_CORPUS --out INDEX`)"
            )
        })?;
        self.searches |= searches;
        Ok(questions)
    }
}
