//! The names of a visitor's files. The second `notes.md` is `notes.md (2)`, which has no ending
//! that the page reads, and so is never the name of another file. A folder is kept as one file,
//! whose name ends in a slash.

use serde::{Deserialize, Serialize};

/// What to do with a file whose name is taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum IfTaken {
    /// Nothing, until the visitor has chosen.
    Ask,
    /// Number it.
    KeepBoth,
    /// Put it in the place of the file of this name.
    Replace(String),
}

/// What became of a file that could be read.
#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Added {
    /// It has joined the others, or taken the place of one.
    New { name: String, stored: bool },
    /// A namesake holds the same text.
    Known { name: String },
    /// The visitor must be asked.
    Taken,
}

/// A file that the browser would not store, which is read from the device each time.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unstored {
    /// Its name among the others.
    pub name: String,
    /// Its `blob:` address.
    pub address: String,
}

/// What the file that was given `name` is called on its device.
pub fn original_name(name: &str) -> &str {
    name.strip_suffix(')').and_then(|name| name.rsplit_once(" (")).map_or(name, |(own, _)| own)
}

/// Whether `name` is a folder's.
pub fn is_folder(name: &str) -> bool {
    original_name(name).ends_with('/')
}

/// A passage's source, once its file or folder has been given `name`.
pub fn renamed(source: &str, name: &str) -> String {
    let original = original_name(name);
    match source.strip_prefix(original).filter(|_| name != original) {
        Some(path) if is_folder(name) => format!("{name}/{path}"),
        Some(page) => format!("{name}{page}"),
        None => source.into(),
    }
}

/// A name for a file called `original` that is not `taken`.
pub fn free_name(original: &str, taken: &[String]) -> String {
    let numbered = (2..).map(|n| format!("{original} ({n})"));
    let mut names = std::iter::once(original.to_owned()).chain(numbered);
    names.find(|name| !taken.contains(name)).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn however_files_come_and_go_each_has_its_own_name_that_tells_its_original() {
        const ORIGINALS: [&str; 4] = ["a.md", "a (2).md", "a.md (2).md", "a.md.txt"];
        let (mut random, mut names) = (fastrand::Rng::with_seed(14), Vec::new());
        for _ in 0..200 {
            let original = ORIGINALS[random.usize(..ORIGINALS.len())];
            let name = free_name(original, &names);
            assert!(!names.contains(&name));
            assert_eq!(original_name(&name), original);
            names.push(name);
            names.retain(|_| random.u8(..20) > 0);
        }
    }
}
