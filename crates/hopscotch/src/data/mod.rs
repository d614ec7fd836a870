//! `data`: the papers' data sets as question files, with their paragraphs pooled into one corpus.

mod catalogue;
mod corpus;
mod fetch;
mod record;

use std::collections::{HashMap, HashSet};
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use hopscotch_data::read_questions;
use serde::Serialize;
use serde_json::{Value, json};

use crate::input::read_bytes;
use crate::output::{Draft, Output, lock};
use crate::report::{Unit, note, progress};
use catalogue::Part;
pub use catalogue::{SETS, Set, Split};
use corpus::PassagePool;
use record::{Origin, Record};

/// What a new question file holds.
#[derive(Clone, Copy)]
pub struct Written {
    pub questions: usize,
    /// Those that have supporting passages.
    pub with_evidence: usize,
}

/// What `data get --json` prints.
#[derive(Serialize)]
pub struct Downloaded {
    pub sets: Vec<Value>,
    /// In the pooled corpus.
    pub passages: usize,
}

/// A set's name, authors, licence and splits.
pub fn describe(set: &Set) -> Value {
    let Set { name, about, authors, licence, .. } = set;
    let splits: Vec<_> = set.parts.iter().map(|part| part.split.name()).collect();
    json!({"name": name, "about": about, "authors": authors, "licence": licence, "splits": splits})
}

fn parts(set: &Set, split: Option<Split>) -> impl Iterator<Item = &Part> {
    set.parts.iter().filter(move |part| split.is_none_or(|split| split == part.split))
}

/// The named sets, in the catalogue's order.
fn choose(names: &[String], split: Option<Split>) -> Result<Vec<&'static Set>> {
    let mut chosen = HashSet::new();
    for name in names {
        let plain = match name.to_lowercase().replace(['-', '_', ' '], "").as_str() {
            "2wiki" => "2wikimultihopqa".to_owned(),
            plain => plain.to_owned(),
        };
        if plain == "all" {
            let having = SETS.iter().filter(|set| parts(set, split).next().is_some());
            chosen.extend(having.map(|set| set.name));
            continue;
        }
        let set = SETS.iter().find(|set| set.name == plain).with_context(|| {
            let known: Vec<_> = SETS.iter().map(|set| set.name).collect();
            format!("there is no data set \"{name}\"; choose from {}, or all", known.join(", "))
        })?;
        ensure!(parts(set, split).next().is_some(), "{plain} has only a dev split; drop --split");
        chosen.insert(set.name);
    }
    Ok(SETS.iter().filter(|set| chosen.contains(set.name)).collect())
}

/// Fills `out` with the named sets. `on_file` hears of each question file, with `None` for one that
/// was there already.
pub fn get(
    names: &[String],
    split: Option<Split>,
    out: &Path,
    mut on_file: impl FnMut(&Path, Option<Written>) -> Result<()>,
) -> Result<Downloaded> {
    let sets = choose(names, split)?;
    let _guard = lock(&out.join(".lock"), &format!("writing {}", out.display()))?;
    let mut corpus = PassagePool::open(out.join("corpus"))?;
    let mut results = Vec::new();
    for set in sets {
        note(format_args!("{}: {}. Licence: {}", set.name, set.authors, set.licence));
        let mut files = Vec::new();
        for part in parts(set, split) {
            let path = questions_path(out, set.name, part.split);
            let write = || write_part(set, part, out, &mut corpus);
            let written = (!path.is_file()).then(write).transpose();
            let written = written.with_context(|| format!("cannot get {}", set.name))?;
            on_file(&path, written)?;
            let questions = written.map(|written| written.questions);
            files.push(json!({"path": path.to_string_lossy(), "written": questions}));
        }
        let mut result = describe(set);
        result["files"] = files.into();
        results.push(result);
    }
    let passages = corpus.len();
    if passages > 0 {
        note("The passages are by Wikipedia's contributors. Licence: CC BY-SA");
    }
    Ok(Downloaded { sets: results, passages })
}

fn questions_path(out: &Path, set: &str, split: Split) -> PathBuf {
    out.join("qa").join(format!("{set}.{}.jsonl", split.name()))
}

fn write_part(set: &Set, part: &Part, out: &Path, corpus: &mut PassagePool) -> Result<Written> {
    let output = Output::check(&questions_path(out, set.name, part.split))?;
    let questions = fetch::questions(part.sources)?;
    // Mere positions would be the same in both splits.
    let is_numbered =
        questions.iter().zip(1usize..).all(|(q, position)| q.id.parse() == Ok(position));
    let origin = Origin {
        id_prefix: match is_numbered {
            true => format!("{}_{}", set.name, part.source_split),
            false => set.name.to_owned(),
        },
        source_split: part.source_split,
        borrowed: borrowed_passages(set, out, corpus)?,
    };
    let mut draft = output.begin()?;
    let mut progress = progress(set.name, Unit::Items);
    let (total, mut with_evidence) = (questions.len(), 0);
    for (question, done) in questions.into_iter().zip(1..) {
        let record = Record::new(question, &origin, corpus)?;
        with_evidence += usize::from(record.has_evidence());
        write_line(&mut draft, &record)?;
        progress(done, total as u64);
    }
    // In this order, a run that is stopped leaves no id that does not resolve.
    corpus.save()?;
    draft.finish()?;
    Ok(Written { questions: total, with_evidence })
}

/// Passage ids by title, from the set that holds this one's evidence.
fn borrowed_passages(
    set: &Set,
    out: &Path,
    corpus: &PassagePool,
) -> Result<HashMap<String, String>> {
    let Some(lender) = set.evidence_from else { return Ok(HashMap::new()) };
    let mut ids = HashSet::new();
    let paths = [Split::Dev, Split::Train].map(|split| questions_path(out, lender, split));
    for path in paths.iter().filter(|path| path.is_file()) {
        for question in read_questions(&path.to_string_lossy(), &read_bytes(path)?)? {
            let context = question.metadata.get("context_ids").and_then(Value::as_array);
            ids.extend(context.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned));
        }
    }
    if ids.is_empty() {
        note(format_args!(
            "{0}'s evidence is among {lender}'s paragraphs. To link it, delete {0}'s files and get both",
            set.name
        ));
    }
    Ok(corpus.ids_by_title(&ids))
}

fn write_line(draft: &mut Draft, value: &impl Serialize) -> Result<()> {
    let line = serde_json::to_string(value)?;
    writeln!(draft.writer, "{line}")
        .with_context(|| format!("cannot write {}", draft.path.display()))
}
