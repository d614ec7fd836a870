//! Playing each recording, and writing it down.

use std::fs;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use hopscotch_agent::Method;
use hopscotch_agent::metrics::{Hits, is_correct};
use hopscotch_checkpoints::Shipped;
use hopscotch_engine::{Device, DeviceOptions, Encoder};
use hopscotch_model::{Adapter, Checkpoint, FileSource, Preset};
use hopscotch_runtime::{
    Embedder, IndexRetriever, LoadOptions, LocalModel, LocalReranker, RetrieverOptions, sample,
};
use hopscotch_search::Index;
use hopscotch_selfplay::cafe;
use hopscotch_web::annotated::AnnotatedTrace;
use hopscotch_web::answers::{AnswerHistory, Answers, Attempt, Scored};
use hopscotch_web::choice::{EMBEDDER, LARGE_MODEL, SAMPLE, SMALL_MODEL};
use hopscotch_web::lesson::{Group, Lesson, Paper};
use hopscotch_web::lesson_stage::LessonStage;
use hopscotch_web::recordings::{self, COMPARED, EXAMPLES, TABLE, Variant};
use hopscotch_web::studio::{self, LessonModels, Loaded, Request, Result, Source};
use serde::Serialize;

/// What is sampled is drawn from seed 0 up to here, until one shows its point.
const SEEDS: u32 = 40;

struct Recorder {
    site: PathBuf,
    out: PathBuf,
    device: Device,
    source: Source,
}

pub async fn run() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let (site, out) = arguments.next().zip(arguments.next()).ok_or("usage: record SITE OUT")?;
    let options = DeviceOptions { choice: "cpu".parse()?, ..Default::default() };
    let device = Device::open(&options).await?;
    let encoder = Encoder::load(&device, &open(&site, EMBEDDER).await?, |_, _| {}).await?;
    let index = Index::from_bytes(SAMPLE, &fs::read(site.join("sample.index"))?)?;
    let (embedder, options) = (Embedder::new(encoder, EMBEDDER), RetrieverOptions::default());
    let retriever = IndexRetriever::new(index, SAMPLE, &device, Some(&embedder), &options)?;
    let recorder = Recorder { site, out, device, source: Source::mapped(retriever) };

    recorder.make(recordings::MAP, async || Ok(recorder.source.map())).await?;
    for model in [LARGE_MODEL, SMALL_MODEL] {
        recorder.examples(model).await?;
    }
    let base = &recorder.load(SMALL_MODEL).await?;
    for (place, variant) in recordings::comparisons() {
        let play = async || recorder.play(base, variant, COMPARED[place].0, None).await;
        recorder.make(&variant.file(place), play).await?;
    }
    for stage in LessonStage::of_every_paper() {
        let teach = async || recorder.lesson(base, stage).await;
        recorder.make(&stage.file(), teach).await?;
    }
    for paper in Paper::ALL {
        let answer = async || recorder.progress(base, paper).await;
        recorder.make(&recordings::progress_file(paper), answer).await?;
    }
    Ok(())
}

async fn open(site: &Path, model: &str) -> Result<Checkpoint> {
    let file = site.join("models").join(Preset::find(model).ok_or("no such preset")?.file_name());
    Ok(Checkpoint::open_gguf(Box::new(FileSource::open(&file)?)).await?)
}

/// A tie has no update to show, AnsF1 and exact match are compared at the label and at an answer
/// beside it, and CAFE's shaping acts only where asking helped.
fn shows_its_point(lesson: &Lesson) -> bool {
    lesson.update.is_some()
        && match &lesson.group {
            Group::AceSearcher(group) => {
                group.plans.iter().any(|it| it.reward != group.plans[0].reward)
            }
            Group::DrZero(groups) => groups.iter().flatten().any(|it| it.difficulty > 0.0),
            Group::A2Search(group) => {
                let (label, others) = (&group.answer_groups[0], &group.answer_groups[1..]);
                let traces = || group.rollouts.iter().map(|it| &it.trace);
                traces().any(|it| is_correct(it.answer(), label))
                    && traces().any(|it| Hits::new(&it.answers(), others).ans_f1() > 0.0)
            }
            Group::Cafe(group) => cafe::worth(&group.rollouts).is_some_and(|worth| worth > 0.0),
        }
}

impl Recorder {
    async fn make<T: Serialize>(
        &self,
        name: &str,
        work: impl AsyncFnOnce() -> Result<T>,
    ) -> Result<()> {
        let (path, unfinished) = (self.out.join(name), self.out.join(format!("{name}.part")));
        if !path.exists() {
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

    /// From the site, so that it is the file that visitors get.
    async fn with_checkpoint(&self, base: &Loaded, name: Option<&str>) -> Result<Loaded> {
        let Some(shipped) = name.and_then(Shipped::find) else { return Ok(base.clone()) };
        let bytes = fs::read(self.site.join(shipped.address()))?;
        base.with_adapter(shipped.name, &Adapter::from_compact(shipped.name, &bytes)?).await
    }

    async fn examples(&self, model: &str) -> Result<()> {
        let mut wanted = EXAMPLES.to_vec();
        wanted.retain(|it| it.model == model && !self.out.join(it.file()).exists());
        if wanted.is_empty() {
            return Ok(());
        }
        let base = &self.load(model).await?;
        for example in wanted {
            let checkpoint = Shipped::best(model, example.method).map(|it| it.name);
            let variant = Variant { method: example.method, checkpoint };
            let play = async || match example.method {
                Method::Feedback => self.play_with_advice(base, variant, example.question).await,
                _ => self.play(base, variant, example.question, None).await,
            };
            self.make(&example.file(), play).await?;
        }
        Ok(())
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
            if cafe::requests(&run.trace) == 1 && is_correct(run.trace.answer(), &golds) {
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
        let doubt =
            run.notes.missing().map(|it| format!(" (nothing found on {it})")).unwrap_or_default();
        eprintln!("  {question} → {}{doubt}", run.trace.answers().join("; "));
        Ok(run)
    }

    async fn lesson(&self, base: &Loaded, stage: LessonStage) -> Result<Lesson> {
        let models =
            LessonModels::load(stage, async |name| self.with_checkpoint(base, name).await).await?;
        for seed in 0..SEEDS {
            let report = |part| eprintln!("  seed {seed}: {part}");
            let lesson = studio::lesson(&models, &self.source, seed, report, async || {}).await?;
            if shows_its_point(&lesson) {
                return Ok(lesson);
            }
        }
        Err(format!("none of {SEEDS} groups shows the point of {}", stage.file()).into())
    }

    /// Every question that the paper's lesson may draw.
    async fn progress(&self, base: &Loaded, paper: Paper) -> Result<AnswerHistory> {
        let (questions, mut checkpoints) = (studio::lesson_questions(paper), Vec::new());
        for variant in Variant::stages(paper) {
            let mut attempts = Vec::new();
            for question in &questions {
                let trace = self.play(base, variant, &question.question, None).await?.trace;
                let golden_answers = question.golden_answers.clone();
                let right = is_correct(trace.answer(), &golden_answers);
                let mut attempt = Attempt::from(Scored { golden_answers, right, trace });
                if let groups @ [_, _, ..] = &question.answer_groups[..] {
                    attempt.gold = Vec::from_iter(groups.iter().map(|it| &*it[0])).join(" or ");
                }
                attempts.push(attempt);
            }
            checkpoints.push(Answers { name: variant.name().into(), attempts });
        }
        Ok(AnswerHistory::new(checkpoints))
    }
}
