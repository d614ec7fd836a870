//! Playing each recording, and writing it down.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hopscotch_agent::metrics::is_correct;
use hopscotch_agent::{Method, Trace};
use hopscotch_checkpoints::{Shipped, WEIGHTS};
use hopscotch_engine::{Device, DeviceOptions, Encoder};
use hopscotch_model::{Adapter, Checkpoint, FileSource, Preset};
use hopscotch_runtime::{
    Embedder, IndexRetriever, LoadOptions, LocalModel, LocalReranker, RetrieverOptions, sample,
};
use hopscotch_search::Index;
use hopscotch_selfplay::cafe;
use hopscotch_web::annotated::AnnotatedTrace;
use hopscotch_web::answers::{AnswerHistory, Answers, Attempt, Scored};
use hopscotch_web::choice::{EMBEDDER, SAMPLE, SMALL_MODEL};
use hopscotch_web::lesson::Paper;
use hopscotch_web::recordings::{self, COMPARED, EXAMPLES, Example, TABLE, Variant};
use hopscotch_web::studio::{self, Loaded, Request, Result, Source};
use serde::Serialize;

/// How many seeds are tried for the critic's example.
const SEEDS: u32 = 20;
/// How many questions the Training view follows.
const FOLLOWED: usize = 20;

struct Recorder {
    site: PathBuf,
    out: PathBuf,
    /// How the names of the recordings to make begin. None is all of them.
    wanted: Vec<String>,
    device: Device,
    source: Source,
}

pub async fn run() -> Result<()> {
    let mut arguments = std::env::args().skip(1);
    let mut folder =
        || arguments.next().map(PathBuf::from).ok_or("usage: record SITE OUT [NAME...]");
    let (site, out, wanted) = (folder()?, folder()?, Vec::from_iter(arguments));
    let is_known = |name: &String| recordings::files().iter().any(|file| is_named(file, name));
    if let Some(name) = wanted.iter().find(|name| !is_known(name) || name.starts_with("lesson")) {
        return Err(
            format!("{name} names nothing to record; try map, ask, compare or progress").into()
        );
    }
    let options = DeviceOptions { choice: "cpu".parse()?, ..Default::default() };
    let device = Device::open(&options).await?;
    let encoder = Encoder::load(&device, &open(&site, EMBEDDER).await?, |_, _| {}).await?;
    let index = Index::from_bytes(SAMPLE, &fs::read(site.join("sample.index"))?)?;
    let (embedder, options) = (Embedder::new(encoder, EMBEDDER), RetrieverOptions::default());
    let retriever = IndexRetriever::new(index, SAMPLE, &device, Some(&embedder), &options)?;
    let recorder = Recorder { site, out, wanted, device, source: Source::mapped(retriever) };

    recorder.make(recordings::MAP, async || Ok(recorder.source.map())).await?;
    let base = &recorder.load(SMALL_MODEL).await?;
    for (place, variant) in recordings::comparisons() {
        let play = async || recorder.play(base, variant, COMPARED[place].0, None).await;
        recorder.make(&variant.file(place), play).await?;
    }
    recorder.make(recordings::PROGRESS, async || recorder.progress(base).await).await?;
    // The two that may fail go last: one needs another model, and the critic's needs luck.
    let mut examples = EXAMPLES;
    examples.sort_by_key(|it| (it.method == Method::Feedback, it.model != SMALL_MODEL));
    for example in examples {
        recorder.make(&example.file(), async || recorder.example(base, example).await).await?;
    }
    Ok(())
}

fn is_named(file: &str, name: &str) -> bool {
    file.strip_prefix("recordings/").is_some_and(|file| file.starts_with(name))
}

async fn open(site: &Path, model: &str) -> Result<Checkpoint> {
    let file = site.join("models").join(Preset::find(model).ok_or("no such preset")?.file_name());
    Ok(Checkpoint::open_gguf(Box::new(FileSource::open(&file)?)).await?)
}

fn is_right(trace: &Trace, golds: &[String]) -> bool {
    !trace.is_declined() && is_correct(trace.answer(), golds)
}

impl Recorder {
    async fn make<T: Serialize>(
        &self,
        name: &str,
        work: impl AsyncFnOnce() -> Result<T>,
    ) -> Result<()> {
        let (path, unfinished) = (self.out.join(name), self.out.join(format!("{name}.part")));
        if self.wanted.is_empty() || self.wanted.iter().any(|it| is_named(name, it)) {
            eprintln!("Recording {name}");
            let bytes = serde_json::to_vec(&work().await?)?;
            fs::create_dir_all(path.parent().unwrap_or(&self.out))?;
            fs::write(&unfinished, bytes)?;
            fs::rename(unfinished, path)?;
        }
        Ok(())
    }

    async fn load(&self, name: &str) -> Result<Loaded> {
        let checkpoint = open(&self.site, name).await?;
        let options = LoadOptions::of_page(&checkpoint);
        let model = LocalModel::load(name, &self.device, &checkpoint, &options, |_, _| {}).await?;
        let reranker = open(&self.site, Preset::RERANKER).await?;
        let reranker = LocalReranker::load(&self.device, &reranker, |_, _| {}).await?;
        Ok(Loaded { model, pack: Default::default(), reranker: Some(Rc::new(reranker)) })
    }

    async fn with_checkpoint(&self, base: &Loaded, name: Option<&str>) -> Result<Loaded> {
        let Some(shipped) = name.and_then(Shipped::find) else { return Ok(base.clone()) };
        let bytes = fs::read(shipped.source_folder().join(WEIGHTS))?;
        base.with_adapter(shipped.name, &Adapter::from_compact(shipped.name, &bytes)?).await
    }

    async fn example(&self, small: &Loaded, example: Example) -> Result<AnnotatedTrace> {
        let Example { model, method, question, .. } = example;
        let base = if model == SMALL_MODEL { small.clone() } else { self.load(model).await? };
        let variant = Variant::best(model, method);
        match method {
            Method::Feedback => self.play_with_advice(&base, variant, question).await,
            _ => self.play(&base, variant, question, None).await,
        }
    }

    /// Its likeliest turn is seldom a request, so seeds are tried until it asks once and is right.
    async fn play_with_advice(
        &self,
        base: &Loaded,
        variant: Variant,
        question: &str,
    ) -> Result<AnnotatedTrace> {
        let known = sample::questions().into_iter().find(|it| it.question == question);
        let golds =
            known.ok_or("the critic's question must be one of the sample's")?.golden_answers;
        for seed in 0..SEEDS {
            let run = self.play(base, variant, question, Some(seed)).await?;
            if cafe::requests(&run.trace) == 1 && is_right(&run.trace, &golds) {
                return Ok(run);
            }
        }
        Err(format!("none of {SEEDS} episodes asks the critic once and is right").into())
    }

    async fn play(
        &self,
        base: &Loaded,
        variant: Variant,
        question: &str,
        seed: Option<u32>,
    ) -> Result<AnnotatedTrace> {
        let Variant { method, checkpoint } = variant;
        let loaded = self.with_checkpoint(base, checkpoint).await?;
        let document = (method == Method::Program).then(|| TABLE.into());
        let request =
            Request { question: question.into(), method, document, seed, ..Request::default() };
        let run = studio::play(&loaded, Some(&self.source), &request, None, |_, _| {}).await?;
        let declined = if run.trace.is_declined() { " (declined)" } else { "" };
        eprintln!("  {question} → {}{declined}", run.trace.answers().join("; "));
        Ok(run)
    }

    /// Questions evenly spaced among the sample's two-hop ones, scored as the trainer scores them.
    async fn progress(&self, base: &Loaded) -> Result<AnswerHistory> {
        let (all, mut checkpoints) = (studio::lesson_questions(Paper::AceSearcher), Vec::new());
        for variant in Variant::checkpoints(SMALL_MODEL) {
            let mut attempts = Vec::new();
            for question in (0..FOLLOWED).map(|place| &all[place * all.len() / FOLLOWED]) {
                let trace = self.play(base, variant, &question.question, None).await?.trace;
                let golden_answers = question.golden_answers.clone();
                let right = is_correct(trace.answer(), &golden_answers);
                attempts.push(Attempt::from(Scored { golden_answers, right, trace }));
            }
            checkpoints.push(Answers { name: variant.name().into(), attempts });
        }
        Ok(AnswerHistory::new(checkpoints))
    }
}
