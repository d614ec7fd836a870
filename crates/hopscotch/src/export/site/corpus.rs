//! The index that a site makes public: the same passages and vectors, with no local path.

use std::collections::{BTreeMap, HashMap, HashSet};

use anyhow::{Context, Result};
use hopscotch_agent::Pack;
use hopscotch_search::{Index, Passage};

use super::super::adapter::last_part;
use crate::models::ModelSpec;
use crate::report::{excerpt, note};

pub const DOCUMENTS: &str = "documents.txt";
const MOST_SHOWN: usize = 40;

pub struct PublicIndex {
    pub index: Index,
    /// The model that embeds its queries, unless it is searched by words alone.
    pub embedder: Option<ModelSpec>,
}

pub fn publishable(index: Index) -> Result<PublicIndex> {
    let passages = scrubbed(index.passages());
    let dense = index.vectors().zip(index.embedder()).filter(|_| index.mode().needs_vectors());
    let Some((vectors, maker)) = dense else {
        return Ok(PublicIndex { index: Index::new(passages)?, embedder: None });
    };
    let embedder = ModelSpec::parse(maker).with_context(|| {
        format!("{} search needs {maker} (--retriever bm25 needs no model)", index.mode())
    })?;
    let name = embedder.public_name();
    if name == maker && passages == index.passages() {
        return Ok(PublicIndex { index, embedder: Some(embedder) });
    }
    let (vectors, mode, seed) = (vectors.clone(), index.mode(), index.hnsw_seed());
    let (clean, remains) = index.revised(passages)?;
    let mut clean = clean.with_vectors(&name, vectors)?.with_mode(mode)?;
    if let Some(seed) = seed {
        note("Linking the HNSW graph");
        clean = clean.with_revised_hnsw(seed, remains)?;
    }
    Ok(PublicIndex { index: clean, embedder: Some(embedder) })
}

/// Cuts the paths in ids and sources down to file names, and keeps files and ids distinct.
fn scrubbed(passages: &[Passage]) -> Vec<Passage> {
    let mut files = PublicNames::among(passages.iter().map(Passage::file));
    let mut ids = PublicNames::among(passages.iter().map(|passage| &passage.id[..]));
    let mut clean = passages.to_vec();
    for (clean, passage) in clean.iter_mut().zip(passages) {
        let path = passage.file();
        let file = files.rename(path, without_folders(path));
        clean.source = passage.source.replacen(path, &file, 1);
        let id = match passage.id.strip_prefix(path).filter(|rest| rest.starts_with('#')) {
            Some(number) if file != path => format!("{file}{}", without_folders(number)),
            _ => without_folders(&passage.id).into(),
        };
        clean.id = ids.rename(&passage.id, &id);
    }
    clean
}

/// Short names for long ones. Two that would be the same are told apart by a number.
struct PublicNames<'a> {
    taken: HashSet<String>,
    given: HashMap<&'a str, String>,
}

impl<'a> PublicNames<'a> {
    fn among(names: impl Iterator<Item = &'a str>) -> Self {
        Self { taken: names.map(String::from).collect(), given: HashMap::new() }
    }

    fn rename(&mut self, name: &'a str, short: &str) -> String {
        if name == short {
            return name.into();
        }
        let numbered = (2..).map(|n| format!("{short} ({n})"));
        let mut names = std::iter::once(short.to_owned()).chain(numbered);
        let free = || names.find(|name| self.taken.insert(name.clone())).unwrap_or_default();
        self.given.entry(name).or_insert_with(free).clone()
    }
}

/// A web address stays whole, and so does a name such as `AC/DC`.
fn without_folders(name: &str) -> &str {
    let scheme = name.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    if matches!(scheme.as_deref(), Some("http" | "https")) {
        return name;
    }
    let is_rooted =
        name.starts_with(['/', '\\', '~', '.']) || name.contains(":/") || name.contains(":\\");
    let last = last_part(name);
    let is_file =
        last.split('.').skip(1).any(|end| end.starts_with(|c: char| c.is_ascii_alphabetic()));
    if is_rooted || is_file { last } else { name }
}

/// Tells the user what visitors will be able to read, and gives the whole list as text.
pub fn announce(index: &Index, pack: &Pack) -> String {
    let mut documents = BTreeMap::<&str, usize>::new();
    for passage @ Passage { title, id, .. } in index.passages() {
        let name = [passage.file(), title].into_iter().find(|name| !name.is_empty()).unwrap_or(id);
        *documents.entry(name).or_default() += 1;
    }
    let line = |(name, count): (&&str, &usize)| {
        format!(
            "{} ({count} passage{})",
            excerpt(name, usize::MAX),
            if *count == 1 { "" } else { "s" }
        )
    };
    let lines: Vec<String> = documents.iter().map(line).collect();
    note("Anyone who can open the site can read these documents in full:");
    lines.iter().take(MOST_SHOWN).for_each(|line| note(format_args!("  {line}")));
    if lines.len() > MOST_SHOWN {
        note(format_args!(
            "  and {} more, listed in the site's {DOCUMENTS}",
            lines.len() - MOST_SHOWN
        ));
    }
    warn_of_home_folder(index, pack);
    lines.join("\n") + "\n"
}

/// What the user wrote is not ours to alter.
fn warn_of_home_folder(index: &Index, pack: &Pack) {
    let Some(home) = std::env::home_dir().filter(|home| home.parent().is_some()) else { return };
    let home = home.join("").display().to_string();
    let passage = index.passages().iter().find(|passage| passage.contents().contains(&home));
    let passage = passage.map(|passage| format!("the passage {}", passage.id));
    for place in
        passage.into_iter().chain(pack.toml().contains(&home).then(|| "the prompt pack".into()))
    {
        note(format_args!(
            "Warning: {place} mentions {home} in its own text, which is left as it is."
        ));
    }
}
