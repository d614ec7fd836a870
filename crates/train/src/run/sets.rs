//! From a set's name to its questions.

use std::path::Path;

use hopscotch_data::{Question, Storage, read_questions};
use hopscotch_runtime::sample;

use crate::error::{AtFile, require};
use crate::{Error, Recipe, Result};

pub(super) const SAMPLE: &str = "sample";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Split {
    Train,
    Dev,
}

pub(super) fn read(
    files: &dyn Storage,
    recipe: &Recipe,
    name: &str,
    split: Split,
) -> Result<Vec<Question>> {
    if name != SAMPLE {
        let path = find(files, recipe, name, split)?;
        return Ok(read_questions(&path, &files.read(&path).at(files, &path)?)?);
    }
    // The second and fourth of every five are dev, so both sides have every type.
    let all = read_questions(SAMPLE, sample::QUESTIONS.as_bytes())?.into_iter().enumerate();
    let own = all.filter(|(place, _)| matches!(place % 5, 1 | 3) == (split == Split::Dev));
    Ok(own.map(|(_, question)| question).collect())
}

/// A set is a file, or a name in the data folder or in its `qa`.
fn find(files: &dyn Storage, recipe: &Recipe, name: &str, split: Split) -> Result<String> {
    if files.is_file(name) {
        return Ok(name.into());
    }
    let ending = Path::new(name).extension().unwrap_or_default().to_ascii_lowercase();
    require(!["json", "jsonl", "csv", "tsv", "txt"].iter().any(|known| ending == *known), || {
        format!("there is no file {name}; paths are from the current folder")
    })?;
    let file = format!("{name}.{}.jsonl", if split == Split::Dev { "dev" } else { "train" });
    let Some(folder) = &recipe.data else {
        return Err(Error::Invalid(format!(
            "the set {name} is not a file; give the folder that holds {file} with --set data=DIR \
             (`hopscotch data` downloads public sets)"
        )));
    };
    let found =
        [folder.join(&file), folder.join("qa").join(&file)].map(|path| path.display().to_string());
    found.into_iter().find(|path| files.is_file(path)).ok_or_else(|| {
        Error::Invalid(format!(
            "the set {name} is not a file, and {} has no {file} or qa/{file}; fetch it with \
             `hopscotch data`, or name other sets with --set",
            folder.display()
        ))
    })
}
