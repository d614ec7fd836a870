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
use crate::progress::Progress;
use crate::terminal::{note, print_json, print_line};
use catalogue::{Part, SETS, Set, Split};
use corpus::PassagePool;
use record::{Origin, Record};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,
    /// Print JSON
    #[arg(long, global = true)]
    json: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Name the data sets, with their authors and licences
    List,
    /// Download data sets to DIR/qa, and add their paragraphs to DIR/corpus
    Get {
        /// Names from `data list`, or `all`
        #[arg(required = true, value_name = "NAME")]
        names: Vec<String>,
        /// The folder to fill. What it has already is kept
        #[arg(long, value_name = "DIR", default_value = "data")]
        out: PathBuf,
        /// Get only this split [default: both]
        #[arg(long)]
        split: Option<Split>,
    },
}

pub fn run(args: Args) -> Result<()> {
    match args.action {
        Action::List => list(args.json),
        Action::Get { names, out, split } => get(&choose(&names, split)?, split, &out, args.json),
    }
}

fn list(json: bool) -> Result<()> {
    if json {
        return print_json(&SETS.iter().map(describe).collect::<Vec<_>>());
    }
    for Set { name, about, authors, licence, .. } in SETS {
        print_line(format_args!("{name:<17}{about:<41}{authors}. {licence}"))?;
    }
    Ok(())
}

fn describe(set: &Set) -> Value {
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

fn get(sets: &[&Set], split: Option<Split>, out: &Path, json: bool) -> Result<()> {
    let _guard = lock(&out.join(".lock"), &format!("writing {}", out.display()))?;
    let corpus_folder = out.join("corpus");
    let mut corpus = PassagePool::open(corpus_folder.clone())?;
    let mut results = Vec::new();
    for set in sets {
        note(format_args!("{}: {}. Licence: {}", set.name, set.authors, set.licence));
        let mut files = Vec::new();
        for part in parts(set, split) {
            let path = questions_path(out, set.name, part.split);
            let (line, questions) = if path.is_file() {
                ("already there; delete it to get it again".to_owned(), None)
            } else {
                let (questions, with_evidence) = write_part(set, part, out, &mut corpus)
                    .with_context(|| format!("cannot get {}", set.name))?;
                let line =
                    format!("{questions} questions, {with_evidence} with supporting passages");
                (line, Some(questions))
            };
            if !json {
                print_line(format_args!("{}: {line}", path.display()))?;
            }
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
    match passages {
        _ if json => print_json(&json!({"sets": results, "passages": passages})),
        0 => Ok(()),
        _ => print_line(format_args!("{}: {passages} passages", corpus_folder.display())),
    }
}

fn questions_path(out: &Path, set: &str, split: Split) -> PathBuf {
    out.join("qa").join(format!("{set}.{}.jsonl", split.name()))
}

/// Returns how many questions it wrote, and how many of them have supporting passages.
fn write_part(
    set: &Set,
    part: &Part,
    out: &Path,
    corpus: &mut PassagePool,
) -> Result<(usize, usize)> {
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
    let mut progress = Progress::items(set.name);
    let (total, mut with_evidence) = (questions.len(), 0);
    for (question, done) in questions.into_iter().zip(1..) {
        let record = Record::new(question, &origin, corpus)?;
        with_evidence += usize::from(record.has_evidence());
        write_line(&mut draft, &record)?;
        progress.set(done, total as u64);
    }
    // In this order, a run that is stopped leaves no id that does not resolve.
    corpus.save()?;
    draft.finish()?;
    Ok((total, with_evidence))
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
