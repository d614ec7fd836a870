//! From a set's name to its questions.

use std::collections::HashSet;
use std::path::Path;

use hopscotch_agent::{Method, Pack};
use hopscotch_data::{Question, Storage, read_questions};
use hopscotch_runtime::sample;
use hopscotch_selfplay::method_for;

use crate::error::{AtFile, require};
use crate::{Error, Recipe, Result};

const SAMPLE: &str = "sample";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Split {
    Train,
    Dev,
}

/// Reads a recipe's sets, and checks that they can be played.
pub(super) struct SetReader<'a> {
    pub files: &'a dyn Storage,
    pub recipe: &'a Recipe,
    pub pack: &'a Pack,
}

impl SetReader<'_> {
    /// The questions that have an answer.
    pub fn answered(&self, name: &str, split: Split) -> Result<Vec<Question>> {
        let mut questions = self.read(name, split)?;
        questions.retain(|question| !question.golden_answers.is_empty());
        require(!questions.is_empty(), || format!("no question of {name} has an answer"))?;
        Ok(questions)
    }

    fn read(&self, name: &str, split: Split) -> Result<Vec<Question>> {
        if name != SAMPLE {
            let path = self.find(name, split)?;
            return Ok(read_questions(&path, &self.files.read(&path).at(self.files, &path)?)?);
        }
        // The second and fourth of every five are dev, so both sides have every type.
        let all = read_questions(SAMPLE, sample::QUESTIONS.as_bytes())?.into_iter().enumerate();
        let own = all.filter(|(place, _)| matches!(place % 5, 1 | 3) == (split == Split::Dev));
        Ok(own.map(|(_, question)| question).collect())
    }

    /// A set is a file, or a name in the data folder or in its `qa`.
    fn find(&self, name: &str, split: Split) -> Result<String> {
        if self.files.is_file(name) {
            return Ok(name.into());
        }
        let ending = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
        require(
            !["json", "jsonl", "csv", "tsv", "txt"].iter().any(|known| ending == *known),
            || format!("there is no file {name}; paths are from the current folder"),
        )?;
        let file = format!("{name}.{}.jsonl", if split == Split::Dev { "dev" } else { "train" });
        let Some(folder) = &self.recipe.data else {
            return Err(Error::Invalid(format!(
                "the set {name} is not a file; give the folder that holds {file} with --set data=DIR \
             (`hopscotch data` downloads public sets)"
            )));
        };
        let found = [folder.join(&file), folder.join("qa").join(&file)]
            .map(|path| path.display().to_string());
        found.into_iter().find(|path| self.files.is_file(path)).ok_or_else(|| {
            Error::Invalid(format!(
                "the set {name} is not a file, and {} has no {file} or qa/{file}; fetch it with \
             `hopscotch data`, or name other sets with --set",
                folder.display()
            ))
        })
    }

    /// Whether the set needs the index. With no `methods`, each question's gold decides.
    pub fn check(&self, name: &str, questions: &[Question], methods: &[Method]) -> Result<bool> {
        let methods: HashSet<Method> = match methods {
            [] => questions.iter().map(method_for).collect(),
            given => given.iter().copied().collect(),
        };
        methods.iter().try_for_each(|&method| self.pack.check_method(method))?;
        let searches = methods.iter().any(|method| method.searches());
        require(!searches || name == SAMPLE || self.recipe.has_index(), || {
            format!(
                "the questions of {name} need something to search; give --index INDEX (from \
             `hopscotch index YOUR_CORPUS --out INDEX`), or --set corpus=FOLDER"
            )
        })?;
        Ok(searches)
    }
}
