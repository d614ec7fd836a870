//! `ask`: one question with its hops shown, or a file of them scored.

mod questions;
mod view;

use std::cell::RefCell;
use std::future::poll_fn;
use std::path::PathBuf;
use std::pin::pin;
use std::task::Poll;
use std::time::Instant;

use anyhow::{Result, ensure};
use hopscotch_agent::{Method, Pack, Retriever, check_question, metrics};
use hopscotch_runtime::{AskOptions, IndexRetriever, Report, Scheduler, ask};
use serde_json::json;

use crate::input::{argument_or_stdin, read_text};
use crate::models::{DecoderPlan, Record};
use crate::options::{ModelArgs, SamplingArgs};
use crate::retrieval::{RetrievalArgs, RetrievalPlan};
use crate::terminal::{note, print_json};
use questions::Question;
use view::View;

#[derive(clap::Args)]
pub struct Args {
    /// The question, or - to read it from standard input
    #[arg(required_unless_present = "questions")]
    question: Option<String>,
    /// Answer a FlashRAG .jsonl file of questions instead, printing a JSON line for each
    #[arg(long, value_name = "FILE", conflicts_with = "question")]
    questions: Option<PathBuf>,
    /// Search for each hop, search once, or answer from memory
    #[arg(long, value_name = "decompose|rag|closed-book", default_value = "decompose")]
    method: Method,
    /// A prompt pack: a TOML file, default, or paper for AceSearcher's settings
    #[arg(long, value_name = "FILE", default_value = "default")]
    prompts: String,
    /// Print one JSON object, with the trace, and show the hops on stderr
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    retrieval: RetrievalArgs,
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    model: ModelArgs,
}

/// Everything that an episode needs.
struct Asker {
    scheduler: Scheduler,
    retriever: Option<IndexRetriever>,
    options: AskOptions,
    record: Record,
}

pub async fn run(args: Args) -> Result<()> {
    if let Some(path) = &args.questions {
        let questions = questions::read(path)?;
        return Asker::load(&args).await?.score(&questions, args.json).await;
    }
    let question = argument_or_stdin(args.question.as_deref().unwrap_or_default())?;
    let question = check_question(&question)?;
    let mut asker = Asker::load(&args).await?;
    let report = asker.show(question, View::new(args.json)).await?;
    if args.json {
        print_json(&asker.record.with(report))?;
    }
    Ok(())
}

impl Asker {
    async fn load(args: &Args) -> Result<Self> {
        let mut options = AskOptions::default();
        options.method = args.method;
        options.policy.temperature = args.sampling.temperature;
        options.policy.top_p = args.sampling.top_p;
        options.policy.seed = args.model.seed;
        options.pack = match Pack::built_in(&args.prompts) {
            Some(pack) => pack,
            None => Pack::parse(&args.prompts, &read_text(args.prompts.as_ref())?)?,
        };
        let model = DecoderPlan::new(&args.model)?;
        let retrieval = RetrievalPlan::new(&args.retrieval)?;

        let mut opened = model.open().await?;
        let retriever = match args.method.searches() {
            true => Some(retrieval.load(async || Ok(opened.device.clone()), None).await?),
            false => None,
        };
        // The scheduler loads the adapter, so that traces name it.
        let adapter = opened.adapter.take();
        let mut model = opened.load().await?;
        let mut scheduler = Scheduler::new(model.decoder, &model.record.model);
        if let Some((name, adapter)) = adapter {
            model.record.adapter = Some(name.clone());
            options.policy.adapter = Some(scheduler.load_adapter(&adapter, name)?);
        }
        Ok(Self { scheduler, retriever, options, record: model.record })
    }

    async fn ask(
        &mut self,
        question: &str,
        observer: impl FnMut(hopscotch_agent::Progress),
    ) -> Result<Report> {
        let retriever = self.retriever.as_ref().map(|retriever| retriever as &dyn Retriever);
        Ok(ask(&mut self.scheduler, retriever, question, &self.options, observer, async || {})
            .await?)
    }

    /// Answers while `view` shows the hops. The episode is cancelled if they cannot be shown.
    async fn show(&mut self, question: &str, mut view: View) -> Result<Report> {
        let failure = RefCell::new(None);
        let observer = |progress| {
            if let Err(error) = view.show(progress) {
                failure.replace(Some(error));
            }
        };
        let mut episode = pin!(self.ask(question, observer));
        poll_fn(|context| {
            let polled = episode.as_mut().poll(context);
            failure.take().map_or(polled, |error| Poll::Ready(Err(error)))
        })
        .await
    }

    /// Answers each question in turn. One that fails does not stop the rest.
    async fn score(&mut self, questions: &[Question], with_traces: bool) -> Result<()> {
        let (mut right, mut failed) = (0, 0);
        for (episode, Question { id, question, golden_answers }) in (0..).zip(questions) {
            self.options.policy.episode = episode;
            let start = Instant::now();
            let outcome = self.ask(question, |_| {}).await;
            let answer = outcome.as_ref().map_or("", |report| &report.answer);
            let scored = !golden_answers.is_empty();
            let em = scored.then(|| usize::from(metrics::exact_match(answer, golden_answers)));
            right += em.unwrap_or_default();
            let mut line = json!({
                "id": id, "question": question, "golden_answers": golden_answers, "answer": answer,
                "em": em, "f1": scored.then(|| metrics::f1(answer, golden_answers)),
                "steps": [], "seconds": start.elapsed().as_secs_f64(),
            });
            match outcome {
                Ok(report) => {
                    line["steps"] = json!(report.steps);
                    line["origin"] = json!(report.trace.origin);
                    if with_traces {
                        line["trace"] = json!(report.trace);
                    }
                }
                Err(error) => {
                    failed += 1;
                    line["error"] = json!(format!("{error:#}"));
                }
            }
            print_json(&self.record.with(line))?;
        }
        let scored =
            questions.iter().filter(|question| !question.golden_answers.is_empty()).count();
        if scored > 0 {
            note(format_args!("Exact match: {right} of {scored}"));
        }
        ensure!(
            failed == 0,
            "{failed} of {} questions failed; see \"error\" in their lines",
            questions.len()
        );
        Ok(())
    }
}
