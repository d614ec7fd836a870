//! A site's example questions, and recordings of their answers that play with no download.

use std::path::Path;
use std::rc::Rc;

use anyhow::{Context, Result, ensure};
use hopscotch_agent::{Method, Pack, check_question};
use hopscotch_engine::{Device, Encoder};
use hopscotch_formats::Example;
use hopscotch_model::{Adapter, Checkpoint};
use hopscotch_runtime::{
    Embedder, IndexRetriever, LoadOptions, LocalModel, LocalReranker, RetrieverOptions, Session,
    sample,
};
use hopscotch_search::Index;

use super::{ADAPTER, INDEX, SiteArgs};
use crate::export::folder::Folder;
use crate::input::{read_bytes, read_text};
use crate::report::{excerpt, note};

const MOST: usize = 20;
const OF_THE_SAMPLE: usize = 3;

/// What the site ships.
pub struct Contents<'a> {
    pub name: &'a str,
    pub base: Checkpoint,
    pub adapter: Option<Adapter>,
    pub embedder: Option<Checkpoint>,
    pub reranker: Option<Checkpoint>,
    pub index: Index,
    pub pack: Pack,
    pub method: Method,
}

/// The questions given, or if there are none and the `sample_suits`, a few of the sample's.
pub fn questions(args: &SiteArgs, sample_suits: bool) -> Result<Vec<String>> {
    let mut given = args.example.clone();
    if let Some(path) = &args.examples {
        given.extend(read(path)?);
    }
    let mut questions: Vec<String> = Vec::new();
    ensure!(
        given.len() <= MOST,
        "there are {} examples, and a page has room for {MOST}; give fewer",
        given.len()
    );
    for question in &given {
        let question = check_question(question).context("--example")?;
        if !questions.iter().any(|known| known == question) {
            questions.push(question.to_owned());
        }
    }
    if questions.is_empty() && sample_suits {
        let two_hops = sample::questions().into_iter().filter(|one| one.metadata["hops"] == 2);
        questions.extend(two_hops.take(OF_THE_SAMPLE).map(|one| one.question));
    } else if questions.is_empty() {
        note("The site will offer no questions to try; add some with --example.");
    }
    Ok(questions)
}

fn read(path: &Path) -> Result<Vec<String>> {
    let name = path.display().to_string();
    let ending = path.extension().unwrap_or_default().to_ascii_lowercase();
    if ["json", "jsonl", "ndjson", "csv", "tsv"].iter().any(|set| ending == *set) {
        let set = hopscotch_data::read_questions(&name, &read_bytes(path)?)?;
        return Ok(set.into_iter().map(|one| one.question).collect());
    }
    let text = read_text(path)?;
    let lines: Vec<_> =
        text.lines().filter_map(|line| check_question(line).ok()).map(String::from).collect();
    ensure!(!lines.is_empty(), "{name} is empty; write a question on each line");
    Ok(lines)
}

/// Answers each question as the page would, writes its trace, and gives the list for `site.json`.
pub async fn record(
    questions: &[String],
    contents: Contents<'_>,
    device: &Device,
    folder: &mut Folder,
) -> Result<Vec<Example>> {
    // Loaded even with no questions, so that a site that cannot run is never written.
    let mut embedder = None;
    if let Some((checkpoint, name)) = contents.embedder.as_ref().zip(contents.index.embedder()) {
        embedder = Some(Embedder::new(Encoder::load(device, checkpoint, |_, _| {}).await?, name));
    }
    let retriever = IndexRetriever::new(
        contents.index,
        INDEX,
        device,
        embedder.as_ref(),
        &RetrieverOptions::default(),
    )?;
    let options = LoadOptions::of_page(&contents.base);
    let mut model =
        LocalModel::load(contents.name, device, &contents.base, &options, |_, _| {}).await?;
    if let Some(adapter) = &contents.adapter {
        model = model.with_adapter(ADAPTER, adapter).await?;
    }
    let mut session = Session::new(model, contents.pack);
    session.method = contents.method;
    session.retriever = Some(Rc::new(retriever));
    if let Some(checkpoint) = &contents.reranker {
        session.reranker = Some(Rc::new(LocalReranker::load(device, checkpoint, |_, _| {}).await?));
    }

    let mut examples = Vec::new();
    for (number, question) in (1..).zip(questions) {
        note(format_args!("Recording {number} of {}: {}", questions.len(), excerpt(question, 100)));
        let report = session.ask(question);
        let report =
            report.await.with_context(|| format!("cannot record \"{}\"", excerpt(question, 60)))?;
        note(format_args!(
            "  → {}",
            excerpt(report.answer.as_deref().unwrap_or("(declined)"), 100)
        ));
        let recording = format!("recordings/{number}.json");
        folder.write(&recording, &serde_json::to_vec(&report.trace)?)?;
        examples.push(Example { question: question.clone(), recording: Some(recording) });
    }
    Ok(examples)
}
