//! A visitor's folder: what is in it, what was skipped, and how it differs from an earlier copy.

use std::{collections::BTreeMap, fmt};

use hopscotch_search::Passage;
use serde::Deserialize;

/// A message names only so many of a kind.
const MOST_NAMED: usize = 8;

/// What `chosen-files.js` found in a folder, hidden files aside. Each path begins with its name.
#[derive(Debug, Default, Deserialize)]
pub struct Listing {
    /// The address of each file that has a reader.
    pub files: Vec<String>,
    /// The paths of the other files.
    pub others: Vec<String>,
    /// The files and folders that the browser could not open.
    pub unreadable: Vec<String>,
    /// The limit that it is over, such as `2000 documents`.
    pub excess: Option<String>,
}

impl Listing {
    /// One warning for all that was left out of the folder `name`, given why each bad file was.
    pub fn skipped(mut self, name: &str, mut refusals: Vec<String>) -> Option<String> {
        refusals.extend(self.unreadable.iter().map(|path| format!("{path}: it cannot be opened")));
        let count = refusals.len() + self.others.len();
        let mut lines = vec![format!("Skipped {} in {name}", files(count))];
        lines.extend(abridged(refusals));
        if !self.others.is_empty() {
            self.others.sort();
            lines.push(format!("Of other formats: {}", abridged(self.others).join(", ")));
        }
        (count > 0).then(|| lines.join("\n"))
    }
}

/// The first few, and how many more there are.
pub fn abridged(mut items: Vec<String>) -> Vec<String> {
    if items.len() > MOST_NAMED + 1 {
        let more = items.drain(MOST_NAMED..).count();
        items.push(format!("and {more} more"));
    }
    items
}

fn files(count: usize) -> String {
    format!("{count} {}", if count == 1 { "file" } else { "files" })
}

/// Gives the passages of the file at `path` the ids by which [`Changes`] tells their file.
pub fn number(path: &str, passages: &mut [Passage]) {
    passages.iter_mut().zip(1..).for_each(|(passage, n)| passage.id = format!("{path}#{n}"));
}

/// How many of a folder's files differ, in each way, from those of an earlier copy.
#[derive(Debug)]
pub struct Changes {
    added: usize,
    changed: usize,
    removed: usize,
    unchanged: usize,
}

impl Changes {
    /// From passages that [`number`] has numbered.
    pub fn between(old: &[Passage], new: &[Passage]) -> Self {
        let (old, new) = (by_file(old), by_file(new));
        let kept = new.keys().filter(|path| old.contains_key(*path)).count();
        let unchanged = new.iter().filter(|(path, own)| old.get(*path) == Some(own)).count();
        let (added, removed) = (new.len() - kept, old.len() - kept);
        Self { added, changed: kept - unchanged, removed, unchanged }
    }

    /// Whether most of the earlier files are still there, as in no other folder of the same name.
    pub fn keeps_most(&self) -> bool {
        self.changed + self.unchanged > self.removed
    }
}

fn by_file(passages: &[Passage]) -> BTreeMap<&str, &[Passage]> {
    fn path(passage: &Passage) -> &str {
        passage.id.rsplit_once('#').map_or("", |(path, _)| path)
    }
    passages.chunk_by(|a, b| path(a) == path(b)).map(|own| (path(&own[0]), own)).collect()
}

impl fmt::Display for Changes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { added, changed, removed, unchanged } = *self;
        let counts = [
            (added, "added"),
            (changed, "changed"),
            (removed, "removed"),
            (unchanged, "unchanged"),
        ];
        let counts = counts.iter().filter(|(count, _)| *count > 0);
        let parts = counts.map(|(count, how)| format!("{} {how}", files(*count)));
        f.write_str(&parts.collect::<Vec<_>>().join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn folder(files: &[(&str, &str)]) -> Vec<Passage> {
        let passages = |(path, words): &(&str, &str)| {
            let mut own = Vec::from_iter(words.split(' ').map(|word| Passage::new("1", "", word)));
            number(path, &mut own);
            own
        };
        files.iter().flat_map(passages).collect()
    }

    #[test]
    fn a_folder_is_the_earlier_one_only_while_it_has_most_of_its_files() {
        let old = folder(&[("d/#1.md", "a b"), ("d/README.md", "c"), ("d/x/README.md", "d")]);
        let new = folder(&[("d/#1.md", "a b"), ("d/README.md", "c e"), ("d/y.md", "d")]);
        let changes = Changes::between(&old, &new);
        let expected = "1 file added, 1 file changed, 1 file removed, 1 file unchanged";
        assert_eq!((changes.to_string().as_str(), changes.keeps_most()), (expected, true));
        assert!(!Changes::between(&old, &folder(&[("d/README.md", "f")])).keeps_most());
    }

    #[test]
    fn the_warning_stays_short_however_much_is_skipped() {
        assert_eq!(Listing::default().skipped("d/", Vec::new()), None);
        let many = |ending| Vec::from_iter((0..500).map(|n| format!("d/{n}.{ending}")));
        let listing = Listing { others: many("png"), ..Listing::default() };
        let warning = listing.skipped("d/", many("pdf: it is truncated")).unwrap();
        assert!(warning.starts_with("Skipped 1000 files in d/\nd/0.pdf: it is truncated\n"));
        assert_eq!((warning.lines().count(), warning.matches("and 492 more").count()), (11, 2));
    }
}
