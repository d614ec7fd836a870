//! The same text in several files, which takes one place in a ranking.

use std::collections::{HashMap, HashSet};

use crate::bm25::searchable_path;
use crate::{Hit, Passage};

/// A text shorter than this, such as "Allowed", may mean something else under another heading.
const SELF_CONTAINED_BYTES: usize = 160;

/// Groups of rows that have one text, each row from another file.
pub(crate) struct Copies {
    groups: Vec<Vec<u32>>,
    group_of: HashMap<u32, usize>,
    largest: usize,
}

impl Copies {
    pub fn new(passages: &[Passage]) -> Self {
        let text = |row: u32| &passages[row as usize].text;
        let meaning = |row: u32| (text(row), headings(&passages[row as usize]));
        let checksum = |row| (crc32fast::hash(text(row).as_bytes()), row);
        let mut rows: Vec<(u32, u32)> = (0..passages.len() as u32).map(checksum).collect();
        rows.sort_by(|a, b| a.0.cmp(&b.0).then_with(|| meaning(a.1).cmp(&meaning(b.1))));
        let mut groups = Vec::new();
        for alike in rows.chunk_by(|a, b| a.0 == b.0 && meaning(a.1) == meaning(b.1)) {
            if alike.len() == 1 || text(alike[0].1).is_empty() {
                continue;
            }
            // What one file says twice, under two headings, is said of two things.
            let (first, mut repeats) = (groups.len(), HashMap::new());
            for &(_, row) in alike {
                let earlier = repeats.entry(passages[row as usize].file()).or_insert(0);
                groups.resize(groups.len().max(first + *earlier + 1), Vec::new());
                groups[first + *earlier].push(row);
                *earlier += 1;
            }
        }
        let members =
            groups.iter().zip(0..).flat_map(|(rows, at)| rows.iter().map(move |&row| (row, at)));
        let largest = groups.iter().map(Vec::len).max().unwrap_or(1);
        Self { group_of: members.collect(), groups, largest }
    }

    /// How deep a ranking must go to be sure of `k` texts.
    pub fn depth_for(&self, k: usize) -> usize {
        k.saturating_mul(self.largest).min(k.saturating_add(self.group_of.len()))
    }

    /// Leaves each text once in each ranking, and as the same row in all: the first that is met.
    pub fn merge(&self, rankings: &mut [Vec<Hit>]) {
        let mut chosen = HashMap::new();
        for ranking in rankings {
            let mut listed = HashSet::new();
            ranking.retain_mut(|hit| {
                let Some(group) = self.group_of.get(&hit.row) else { return true };
                hit.row = *chosen.entry(group).or_insert(hit.row);
                listed.insert(group)
            });
        }
    }

    /// The other rows with this one's text.
    pub fn of(&self, row: u32) -> impl Iterator<Item = u32> {
        let group = self.group_of.get(&row).into_iter().flat_map(|&at| &self.groups[at]);
        group.copied().filter(move |&other| other != row)
    }
}

/// The part of its title that a passage's meaning may rest on. The file's name is none of it.
fn headings(passage: &Passage) -> &str {
    let name = searchable_path(passage).rsplit(['/', '\\']).next().unwrap_or_default();
    let below = passage.title.strip_prefix(name).filter(|it| it.is_empty() || it.starts_with(": "));
    if passage.text.len() < SELF_CONTAINED_BYTES { below.unwrap_or(&passage.title) } else { "" }
}
