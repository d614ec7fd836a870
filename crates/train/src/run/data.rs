//! The questions and chats that a recipe names, read and checked before any model is loaded.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use hopscotch_agent::{Method, Pack, metrics::normalize};
use hopscotch_data::{Question, Storage};
use hopscotch_selfplay::method_for;
use hopscotch_synth::{Practice, SftExample, read_chats};
use itertools::Itertools;

use super::questions::UNTYPED;
use super::sets::{SetReader, Split};
use super::{digest, random};
use crate::error::{AtFile, require};
use crate::recipe::{StageConfig, without_folders};
use crate::stages::StageInfo;
use crate::{Error, Recipe, Result};

/// What a recipe trains on, and is scored on.
#[derive(Default)]
pub struct Data {
    train: BTreeMap<String, Vec<Question>>,
    /// Each with its set's name.
    pub(super) dev: Vec<(String, Question)>,
    chats: BTreeMap<String, Vec<SftExample>>,
    practice: BTreeMap<String, Vec<Practice>>,
    /// Training questions that were left out because dev has them too.
    leaked: usize,
    searches: bool,
    /// The recipe's, if it plays every question by one.
    method: Option<Method>,
}

impl Data {
    /// Reads them from `files`, and checks that `pack` and the recipe's index can serve the questions.
    pub fn read(files: &dyn Storage, recipe: &Recipe, pack: &Pack) -> Result<Self> {
        let (sets, method) = (SetReader { files, recipe, pack }, recipe.method());
        let mut data = Self { searches: recipe.makes_questions(), method, ..Self::default() };
        require(!data.searches || recipe.has_index(), || {
            "this recipe makes its questions from documents; give --set corpus=FOLDER, --index \
             INDEX, or --index sample to try it on the built-in sample"
                .into()
        })?;
        if recipe.holds_out() {
            pack.check_method(method.unwrap_or_default())?;
        }
        for name in &recipe.dev.sets {
            let mut questions = sets.answered(name, Split::Dev)?;
            data.searches |= sets.check(name, &questions, method.as_slice())?;
            questions.truncate(recipe.dev.questions.unwrap_or(usize::MAX));
            data.dev.extend(questions.into_iter().map(|it| (without_folders(name), it)));
        }
        for stage in recipe.running() {
            data.read_stage(&sets, stage).map_err(|error| match error {
                Error::Invalid(why) => Error::Invalid(format!("stage {}: {why}", stage.name)),
                other => other,
            })?;
        }
        Ok(data)
    }

    fn read_stage(&mut self, sets: &SetReader, stage: &StageConfig) -> Result<()> {
        let SetReader { files, recipe, pack } = *sets;
        let StageInfo { methods, hops, .. } = stage.kind.info();
        methods.iter().try_for_each(|&method| pack.check_method(method))?;
        hops.map(|hops| pack.check_hops(hops)).transpose()?;
        self.searches |= methods.iter().any(|method| method.searches());
        for name in recipe.origins(stage) {
            if !self.train.contains_key(name) {
                self.read_training_set(sets, name)?;
            }
            self.searches |= sets.check(name, self.set(name), &methods)?;
        }
        if !recipe.is_handed_questions(stage) {
            self.check_types(stage)?;
        } else if methods.is_empty() {
            pack.check_method(Method::Decompose)?;
        }
        let mut kind = stage.kind.clone();
        let [chats, practice] = kind.files();
        for path in chats {
            self.chats.insert(path.clone(), read_chats(path, &files.read(path).at(files, path)?)?);
        }
        for path in practice {
            let read = Practice::read(path, &files.read(path).at(files, path)?);
            self.practice.insert(path.clone(), read.map_err(Error::Invalid)?);
        }
        Ok(())
    }

    fn read_training_set(&mut self, sets: &SetReader, name: &str) -> Result<()> {
        let identity = |one: &Question| (normalize(&one.question), one.document.clone());
        let held_out: HashSet<_> = self.dev.iter().map(|(_, it)| identity(it)).collect();
        let mut questions = sets.answered(name, Split::Train)?;
        self.leaked += questions.extract_if(.., |it| held_out.contains(&identity(it))).count();
        require(!questions.is_empty(), || {
            format!("every question of {name} is in dev too; score on others than it trains on")
        })?;
        random(sets.recipe.seed, &without_folders(name)).shuffle(&mut questions);
        self.train.insert(name.to_owned(), questions);
        Ok(())
    }

    /// Whether anything needs the index.
    pub fn searches(&self) -> bool {
        self.searches
    }

    /// A sentence for each set: how many questions it has, and the methods that they call for.
    pub fn describe(&self) -> impl Iterator<Item = String> {
        let counted = |questions: &mut dyn Iterator<Item = &Question>| {
            let counts = questions.counts_by(|it| self.method_for(it).name()).into_iter().sorted();
            counts.map(|(method, count)| format!("{count} for {method}")).join(", ")
        };
        let train = self.train.iter().map(move |(name, set)| {
            format!("Training questions in {}: {}", without_folders(name), counted(&mut set.iter()))
        });
        let dev = || format!("Dev questions: {}", counted(&mut self.dev.iter().map(|(_, it)| it)));
        let leaked =
            || format!("{} training questions are in dev too, and are left out.", self.leaked);
        train.chain((!self.dev.is_empty()).then(dev)).chain((self.leaked > 0).then(leaked))
    }

    /// The sets and chat files that it trains on, with no folders.
    pub(super) fn labelled(&self) -> impl Iterator<Item = String> {
        self.train
            .keys()
            .chain(self.chats.keys())
            .chain(self.practice.keys())
            .map(|name| without_folders(name))
    }

    pub(crate) fn chats(&self, file: &str) -> &[SftExample] {
        self.chats.get(file).map_or(&[], Vec::as_slice)
    }

    pub(crate) fn practice(&self, file: &str) -> &[Practice] {
        self.practice.get(file).map_or(&[], Vec::as_slice)
    }

    pub(super) fn set(&self, name: &str) -> &[Question] {
        self.train.get(name).map_or(&[], Vec::as_slice)
    }

    fn check_types(&self, stage: &StageConfig) -> Result<()> {
        let questions = stage.draw.sets.used().flat_map(|(name, _)| self.set(name));
        let known: BTreeSet<_> =
            questions.filter_map(|it| it.kind.as_deref()).chain([UNTYPED]).collect();
        let Some(unknown) = stage.draw.types.keys().find(|it| !known.contains(it.as_str())) else {
            return Ok(());
        };
        let known = Vec::from_iter(known).join(", ");
        Err(Error::Invalid(format!(
            "`types` names {unknown}, and the stage's sets have only {known}; correct it, or clear \
             it with --set {}.types=",
            stage.name
        )))
    }

    /// How a question is played when it is scored.
    pub(super) fn method_for(&self, question: &Question) -> Method {
        self.method.unwrap_or_else(|| method_for(question))
    }

    /// The method that the run is mainly about: the recipe's, or that of its first question.
    pub(super) fn method(&self) -> Method {
        let dev = self.dev.iter().map(|(_, question)| question);
        let first = dev.chain(self.train.values().flatten()).next();
        self.method.or(first.map(method_for)).unwrap_or_default()
    }

    /// For dev and each training set, its name and what changes if a question or an answer does.
    pub(super) fn digests(&self) -> impl Iterator<Item = (String, String)> {
        fn of<'a>(questions: impl Iterator<Item = &'a Question>) -> String {
            let parts = questions.map(|it| (&it.question, &it.golden_answers, &it.document));
            digest(&serde_json::json!(parts.collect::<Vec<_>>()).to_string())
        }
        let sets = self.train.iter().map(|(name, set)| (without_folders(name), of(set.iter())));
        let sets = sets.map(|(name, digest)| (format!("set {name}"), digest));
        sets.chain([("dev questions".into(), of(self.dev.iter().map(|(_, question)| question)))])
    }
}
