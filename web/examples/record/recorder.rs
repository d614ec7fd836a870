//! Playing each recording, and writing it down.

use std::fs;
use std::path::{Path, PathBuf};

use hopscotch_agent::Method;
use hopscotch_agent::metrics::{Hits, is_correct};
use hopscotch_checkpoints::Shipped;
use hopscotch_engine::{Decoder, DecoderOptions, Device, DeviceOptions, Encoder};
use hopscotch_model::{Adapter, Checkpoint, FileSource, Preset};
use hopscotch_runtime::{Embedder, IndexRetriever, RetrieverOptions, Scheduler, sample};
use hopscotch_search::Index;
use hopscotch_selfplay::cafe;
use hopscotch_web::annotated::AnnotatedTrace;
use hopscotch_web::answers::{AnswerHistory, Answers, Attempt, Scored};
use hopscotch_web::choice::{EMBEDDER, LARGE_MODEL, SAMPLE, SMALL_MODEL};
use hopscotch_web::lesson::{Group, Lesson, Paper};
use hopscotch_web::lesson_stage::LessonStage;
use hopscotch_web::recordings::{self, COMPARED, Contender, EXAMPLES, TABLE};
use hopscotch_web::studio::{self, Corpus, Request, Result, Role, Teachers};
use serde::Serialize;

/// The page's.
const CONTEXT: usize = 2048;
/// What is sampled is drawn from seed 0 up to here, until one shows its point.
const SEEDS: u32 = 40;

struct Recorder {
    site: PathBuf,
    out: PathBuf,
    device: Device,
    corpus: Corpus,
}

pub async fn run() -> Result<()> {
    let mut arguments = std::env::args_os().skip(1).map(PathBuf::from);
    let (site, out) = arguments.next().zip(arguments.next()).ok_or("usage: record SITE OUT")?;
    let mut options = DeviceOptions::default();
    options.choice = "cpu".parse()?;
    let device = Device::open(&options).await?;
    let encoder = Encoder::load(&device, &open(&site, EMBEDDER).await?, |_, _| {}).await?;
    let index = Index::from_bytes(SAMPLE, &fs::read(site.join("sample.index"))?)?;
    let (embedder, options) = (Embedder::new(encoder, EMBEDDER), RetrieverOptions::default());
    let retriever = IndexRetriever::new(index, SAMPLE, &device, Some(&embedder), &options)?;
    let recorder = Recorder { site, out, device, corpus: Corpus::mapped(retriever) };

    recorder.make(recordings::MAP, async || Ok(recorder.corpus.map())).await?;
    for model in [LARGE_MODEL, SMALL_MODEL] {
        recorder.examples(model).await?;
    }
    let scheduler = &mut recorder.load(SMALL_MODEL).await?;
    for (place, contender) in recordings::comparisons() {
        let play = async || recorder.play(scheduler, contender, COMPARED[place].0, None).await;
        recorder.make(&contender.file(place), play).await?;
    }
    for stage in LessonStage::of_every_paper() {
        let teach = async || recorder.lesson(scheduler, stage).await;
        recorder.make(&stage.file(), teach).await?;
    }
    for paper in Paper::ALL {
        let answer = async || recorder.progress(scheduler, paper).await;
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

    async fn load(&self, model: &str) -> Result<Scheduler> {
        let (checkpoint, mut options) = (open(&self.site, model).await?, DecoderOptions::default());
        options.context = Some(CONTEXT);
        let decoder = Decoder::load(&self.device, &checkpoint, &options, |_, _| {}).await?;
        Ok(Scheduler::new(decoder, model))
    }

    /// From the site, so that it is the file that visitors get.
    fn role(&self, scheduler: &mut Scheduler, checkpoint: Option<&str>) -> Result<Role> {
        let Some(shipped) = checkpoint.and_then(Shipped::find) else { return Ok(Role::default()) };
        let adapter =
            Adapter::from_compact(shipped.name, &fs::read(self.site.join(shipped.address()))?)?;
        Role::load(scheduler, shipped.name, &adapter)
    }

    async fn examples(&self, model: &str) -> Result<()> {
        let mut wanted = EXAMPLES.to_vec();
        wanted.retain(|it| it.model == model && !self.out.join(it.file()).exists());
        if wanted.is_empty() {
            return Ok(());
        }
        let scheduler = &mut self.load(model).await?;
        for example in wanted {
            let checkpoint = Shipped::best(model, example.method).map(|it| it.name);
            let contender = Contender { method: example.method, checkpoint };
            let play = async || match example.method {
                Method::Feedback => {
                    self.play_with_advice(scheduler, contender, example.question).await
                }
                _ => self.play(scheduler, contender, example.question, None).await,
            };
            self.make(&example.file(), play).await?;
        }
        Ok(())
    }

    /// Its likeliest turn is seldom a request, so seeds are tried until it asks once and is right.
    async fn play_with_advice(
        &self,
        scheduler: &mut Scheduler,
        contender: Contender,
        question: &str,
    ) -> Result<AnnotatedTrace> {
        let known = sample::questions().into_iter().find(|it| it.question == question);
        let golds =
            known.ok_or("the critic's question must be one of the sample's")?.golden_answers;
        for seed in 0..SEEDS {
            let run = self.play(scheduler, contender, question, Some(seed)).await?;
            if cafe::requests(&run.trace) == 1 && is_correct(run.trace.answer(), &golds) {
                return Ok(run);
            }
        }
        Err(format!("none of {SEEDS} episodes asks the critic once and is right").into())
    }

    async fn play(
        &self,
        scheduler: &mut Scheduler,
        contender: Contender,
        question: &str,
        seed: Option<u32>,
    ) -> Result<AnnotatedTrace> {
        let Contender { method, checkpoint } = contender;
        let role = self.role(scheduler, checkpoint)?;
        let document = (method == Method::Program).then(|| TABLE.into());
        let request =
            Request { question: question.into(), method, document, seed, ..Request::default() };
        let agent = (&role, Some(&self.corpus));
        let run = studio::play(scheduler, agent, &request, None, |_, _| {}, async || {}).await?;
        role.adapter.iter().for_each(|adapter| scheduler.decoder().unload_adapter(adapter.id()));
        let doubt =
            run.notes.missing().map(|it| format!(" (nothing found on {it})")).unwrap_or_default();
        eprintln!("  {question} → {}{doubt}", run.trace.answers().join("; "));
        Ok(run)
    }

    async fn lesson(&self, scheduler: &mut Scheduler, stage: LessonStage) -> Result<Lesson> {
        let teachers = Teachers::load(stage, async |name| self.role(scheduler, name)).await?;
        for seed in 0..SEEDS {
            let (agent, report) =
                ((&teachers, &self.corpus), |part| eprintln!("  seed {seed}: {part}"));
            let lesson = studio::lesson(scheduler, agent, seed, report, async || {}).await?;
            if shows_its_point(&lesson) {
                return Ok(lesson);
            }
        }
        Err(format!("none of {SEEDS} groups shows the point of {}", stage.file()).into())
    }

    /// Every question that the paper's lesson may draw.
    async fn progress(&self, scheduler: &mut Scheduler, paper: Paper) -> Result<AnswerHistory> {
        let (questions, mut checkpoints) = (studio::lesson_questions(paper)?, Vec::new());
        for contender in Contender::stages(paper) {
            let mut attempts = Vec::new();
            for question in &questions {
                let trace = self.play(scheduler, contender, &question.question, None).await?.trace;
                let golden_answers = question.golden_answers.clone();
                let right = is_correct(trace.answer(), &golden_answers);
                let mut attempt = Attempt::from(Scored { golden_answers, right, trace });
                if let groups @ [_, _, ..] = &question.answer_groups[..] {
                    attempt.gold = Vec::from_iter(groups.iter().map(|it| &*it[0])).join(" or ");
                }
                attempts.push(attempt);
            }
            checkpoints.push(Answers { name: contender.name().into(), attempts });
        }
        Ok(AnswerHistory::new(checkpoints))
    }
}
