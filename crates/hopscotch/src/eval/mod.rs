//! `eval`: files of questions, played and scored.

mod defaults;
mod folder;
mod judge;
mod play;
mod questions;
mod settings;

use std::path::PathBuf;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};
use hopscotch_agent::{Method, metrics};
use hopscotch_eval::{Manifest, Metric, Settings, Summary};
use serde::Serialize;

use crate::Options;
use crate::models::check_judge;
use crate::options::{positive, up_to};
use crate::report::note;
use crate::retrieval::RetrievalPlan;
use crate::server::{Address, Server, check_keys};
use folder::Ledger;
pub use folder::read;
pub(crate) use questions::check_about_sample;
pub use questions::read_questions;
pub use settings::describe;

const DEFAULT_K: usize = 5;
const MOST_AT_ONCE: usize = 512;
/// An engine keeps a cache for each question, which servers do not ask of this machine.
const MOST_ON_AN_ENGINE: usize = 32;
const RETRIEVE: &str = "retrieve";

#[derive(Clone, clap::Args)]
pub struct Args {
    /// Questions with their answers: FlashRAG .jsonl, a data set's own layout, or a spreadsheet
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Any method of `ask`, or retrieve to score the index alone
    /// [default: the stored run's; else the named checkpoint's, or decompose]
    #[arg(long)]
    pub method: Option<Subject>,
    /// Take only the first N questions of each file
    #[arg(long, value_name = "N", value_parser = positive)]
    pub limit: Option<usize>,
    /// Keep the traces and scores in this folder, and resume from what it holds
    #[arg(long, value_name = "DIR")]
    pub out: Option<PathBuf>,
    /// How many questions run at once: up to 32, or 512 on servers
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = up_to(MOST_AT_ONCE))]
    pub batch: usize,
    /// Tries at each question, for AnsF1@k and Recall@k; more than 1 needs --temperature
    #[arg(long, value_name = "N", default_value_t = 1, value_parser = up_to(metrics::MOST_SAMPLES))]
    pub samples: usize,
    /// Also ask this model, server, adapter or run whether each wrong answer means the same as the right one
    #[arg(long, value_name = "MODEL")]
    pub judge: Option<String>,
    /// How many passages --method retrieve takes [default: 5]
    #[arg(short, value_name = "N", value_parser = positive)]
    pub k: Option<usize>,
    #[command(flatten)]
    pub session: Options,
}

impl Args {
    fn subject(&self) -> Subject {
        self.method.unwrap_or(Subject::Method(Method::default()))
    }
}

/// What is being scored.
#[derive(Clone, Copy, PartialEq)]
pub enum Subject {
    Method(Method),
    /// The passages that are found for the question itself.
    Index,
}

impl FromStr for Subject {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        match name {
            RETRIEVE => Ok(Self::Index),
            _ => name
                .parse()
                .map(Self::Method)
                .map_err(|_| format!("use {} or {RETRIEVE}", Method::names(|_| true))),
        }
    }
}

impl Subject {
    fn name(self) -> &'static str {
        match self {
            Self::Method(method) => method.name(),
            Self::Index => RETRIEVE,
        }
    }

    fn searches(self) -> bool {
        !matches!(self, Self::Method(method) if !method.searches())
    }
}

/// What `--json` prints, and `summary.json` holds.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Results {
    version: u32,
    #[serde(flatten)]
    pub settings: Settings,
    pub samples: u32,
    pub judge: Option<String>,
    #[serde(flatten)]
    pub summary: Summary,
    /// The first question that failed: its id, and why.
    #[serde(skip)]
    pub failure: Option<(String, String)>,
}

pub async fn run(args: &Args) -> Result<Results> {
    let args = &defaults::fill_in(args.clone())?;
    check(args)?;
    let mut manifest = Manifest::new(questions::read(args)?);
    manifest.settings = settings::of_arguments(args, &manifest.questions)?;
    manifest.scores_answers = args.subject() != Subject::Index;
    manifest.samples = args.samples as u32;
    manifest.judge.clone_from(&args.judge);
    let mut ledger = Ledger::open(args.out.as_deref(), manifest)?;
    if let Some(judges) = args.judge.as_deref().map(Address::parse).transpose()?.flatten() {
        // It judges last, which is too late to hear of a wrong address.
        Server::connect(judges).context("--judge")?;
    }
    match args.subject() {
        Subject::Method(method) => {
            let (session, info) = args.session.load(method, args.batch).await?;
            ledger.begin(settings::of_session(&session, &info)?)?;
            play::answer(&session, &mut ledger, args.batch).await?;
        }
        Subject::Index => {
            let k = args.k.unwrap_or(DEFAULT_K);
            let plan =
                RetrievalPlan::open(&args.session.retrieval, &args.session.model.device).await?;
            plan.check_depth(k)?;
            let retriever = plan.load(&args.session.model.device, None).await?;
            ledger.begin(settings::of_index(&*retriever))?;
            play::retrieve(&*retriever, k, &mut ledger).await?;
        }
    }
    // The session is gone by now, so the two models are never in memory together.
    if let Some(judge) = ledger.run.manifest.judge.clone() {
        judge::judge(&judge, args, &mut ledger).await?;
    }
    conclude(&ledger)
}

fn check(args: &Args) -> Result<()> {
    if args.subject() == Subject::Index {
        ensure!(
            args.judge.is_none() && args.samples == 1,
            "--method {RETRIEVE} gives no answers; leave out --judge and --samples"
        );
        ensure!(
            matches!(args.session.reranker.as_deref(), None | Some("auto" | "none")),
            "--method {RETRIEVE} scores the index alone; leave --reranker out"
        );
    } else {
        ensure!(
            args.k.is_none(),
            "-k is for --method {RETRIEVE}; other methods take their passage count from --prompts"
        );
    }
    ensure!(
        args.samples == 1 || args.session.sampling.temperature > 0.0,
        "greedy samples would all be the same; give --samples a --temperature, such as 0.7"
    );
    ensure!(
        args.batch <= MOST_ON_AN_ENGINE || args.session.model.server()?.is_some(),
        "--batch takes a whole number from 1 to {MOST_ON_AN_ENGINE}, unless --model names servers"
    );
    check_keys(
        [&args.session.model.model, &args.session.critic, &args.judge].into_iter().flatten(),
    )?;
    args.judge.as_deref().map_or(Ok(()), check_judge)
}

fn conclude(ledger: &Ledger) -> Result<Results> {
    let manifest = &ledger.run.manifest;
    let scored = ledger.run.scores();
    let results = Results {
        version: Manifest::VERSION,
        settings: manifest.settings.clone(),
        samples: manifest.samples,
        judge: manifest.judge.clone(),
        summary: Summary::new(&scored),
        failure: scored.iter().find_map(|it| Some((it.item.id.clone(), it.error.clone()?))),
    };
    ledger.write_results(&results, &scored)?;
    if manifest.questions.iter().all(|item| item.golden_answers.is_empty()) {
        note("No question comes with an answer, so no answer was scored.");
    }
    let has_ids = manifest.questions.iter().any(|item| !item.supporting_ids.is_empty());
    let mut recalls =
        scored.iter().filter_map(|scored| scored.scores.get(&Metric::Recall)).peekable();
    if has_ids && recalls.peek().is_some() && recalls.all(|&recall| recall == 0.0) {
        note("No supporting passage was ever found. Are the questions' passage ids this index's?");
    }
    Ok(results)
}
