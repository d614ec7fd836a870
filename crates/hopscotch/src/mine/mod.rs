//! `mine`: other right answers to questions that have one, found and checked by models.

mod hold_out;
mod journal;
mod panel;
mod record;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream};
use hopscotch_agent::{Error, Method};
use hopscotch_data::{Question, read_questions};
use hopscotch_selfplay::mining::{self, Funnel, Settings};
use serde::Serialize;

use super::eval::check_about_sample;
use crate::input::read_bytes;
use crate::models::{check_judge, check_named};
use crate::options::{DeviceArgs, SamplingArgs, positive, up_to};
use crate::output::Output;
use crate::report::{excerpt, note};
use crate::retrieval::{RetrievalArgs, RetrievalPlan};
pub use hold_out::Scores;
use journal::Journal;
use panel::Panel;

/// This many failures in a row are a model's or a server's, and not the questions'.
const MOST_FAILURES_IN_A_ROW: usize = 3;

#[derive(clap::Args)]
#[command(mut_arg("temperature", |arg| arg.default_value("1")))]
pub struct Args {
    /// Questions with their answers, in any layout that eval reads
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// The .jsonl to write. Work is kept in, and resumed from, the same name with .journal added
    #[arg(long, value_name = "FILE")]
    pub out: PathBuf,
    /// A model, server, adapter or run to sample answers from; may be repeated
    #[arg(long = "model", value_name = "MODEL", required = true)]
    pub models: Vec<String>,
    /// One that votes on each answer; may be repeated. The first also says which answers are the same
    #[arg(long = "judge", value_name = "MODEL", required = true)]
    pub judges: Vec<String>,
    /// Episodes from each model, for each question
    #[arg(long, value_name = "N", default_value_t = Settings::default().samples, value_parser = up_to(256))]
    pub samples: usize,
    /// The yes votes that keep an answer [default: three quarters of the judges, rounded up]
    #[arg(long, value_name = "N", value_parser = positive)]
    pub votes: Option<usize>,
    /// decompose, rag, search, ambiguous or feedback
    #[arg(long, default_value_t)]
    pub method: Method,
    /// A prompt pack for every --model [default: each one's own]
    #[arg(long, value_name = "FILE")]
    pub prompts: Option<String>,
    /// Take only the first N questions of each file
    #[arg(long, value_name = "N", value_parser = positive)]
    pub limit: Option<usize>,
    /// Give each question only its first answer, and score what is mined against its others
    #[arg(long)]
    pub hold_out: bool,
    /// How many questions are mined at once
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = up_to(32))]
    pub batch: usize,
    /// Seeds every random draw
    #[arg(long, value_name = "N", default_value_t = 0)]
    pub seed: u64,
    #[command(flatten)]
    pub retrieval: RetrievalArgs,
    #[command(flatten)]
    pub sampling: SamplingArgs,
    #[command(flatten)]
    pub device: DeviceArgs,
}

/// What `--json` prints.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Results {
    pub n: usize,
    /// The questions that have a new answer.
    pub gained: usize,
    pub funnel: Funnel,
    pub hold_out: Option<Scores>,
    /// Who labelled the answers, and how.
    pub by: serde_json::Value,
    /// How many questions failed and were written as they were, and the first of them.
    #[serde(skip)]
    pub failures: Option<(usize, String)>,
}

pub async fn run(args: &Args) -> Result<Results> {
    let settings = check(args)?;
    let mut questions = read(args)?;
    let held_out = args.hold_out.then(|| hold_out::take(&mut questions)).transpose()?;
    let retrieval = RetrievalPlan::open(&args.retrieval, &args.device).await?;
    let output = Output::check(&args.out)?;
    args.files.iter().chain(&args.retrieval.index).try_for_each(|input| output.keep(input))?;
    let mut journal = Journal::open(&args.out)?;

    let panel = Panel::load(args, settings, retrieval).await?;
    journal.begin(panel.identity()?)?;
    let failure = mine_the_rest(&panel, &questions, &mut journal, args.batch).await?;
    let results: Vec<_> = questions.iter().map(|question| journal.find(question)).collect();
    output.write_bytes(&record::lines(&questions, &results, &panel.credit())?)?;

    let mut funnel = Funnel::default();
    results.iter().flatten().for_each(|mined| funnel += mined.funnel);
    let gained = results.iter().flatten().filter(|mined| !mined.alternatives.is_empty()).count();
    let scores = held_out.map(|held_out| Scores::new(&held_out, &results));
    let failed = results.iter().filter(|mined| mined.is_none()).count();
    let failures = failure.map(|first| (failed, first));
    Ok(Results {
        n: questions.len(),
        gained,
        funnel,
        hold_out: scores,
        by: panel.credit(),
        failures,
    })
}

fn check(args: &Args) -> Result<Settings> {
    mining::check(args.method, &args.judges)?;
    ensure!(
        args.samples == 1 || args.sampling.temperature > 0.0,
        "greedy samples would all be the same; give a --temperature above 0, or --samples 1"
    );
    let mut settings = Settings { samples: args.samples, votes: args.votes };
    settings.votes = Some(settings.votes_needed(args.judges.len()).context("--votes")?);
    crate::server::check_keys(args.models.iter().chain(&args.judges))?;
    args.models.iter().try_for_each(|name| check_named(name))?;
    args.judges.iter().try_for_each(|name| check_judge(name))?;
    Ok(settings)
}

fn read(args: &Args) -> Result<Vec<Question>> {
    let mut all = Vec::new();
    for path in &args.files {
        let name = path.display().to_string();
        let mut questions = read_questions(&name, &read_bytes(path)?)?;
        questions.truncate(args.limit.unwrap_or(usize::MAX));
        ensure!(
            questions.iter().any(|question| !question.golden_answers.is_empty()),
            "{name} has no answers, and mining starts from one; add \"golden_answers\", or a column of answers"
        );
        if args.retrieval.index.is_none() {
            check_about_sample(&name, &questions)?;
        }
        all.extend(questions);
    }
    Ok(all)
}

/// A question that fails is left for the next run, and the first of them is returned.
async fn mine_the_rest(
    panel: &Panel<'_>,
    questions: &[Question],
    journal: &mut Journal,
    at_once: usize,
) -> Result<Option<String>> {
    let left = journal.lacking(questions);
    let mining = stream::iter(&left).map(async |&question| (question, panel.mine(question).await));
    let mut results = mining.buffer_unordered(at_once).enumerate();
    let (mut first_failure, mut in_a_row) = (None, 0);
    while let Some((done, (question, result))) = results.next().await {
        let outcome = match result {
            Ok(mined) => {
                in_a_row = 0;
                let new: Vec<_> =
                    mined.alternatives.iter().map(|aliases| aliases.join(" = ")).collect();
                journal.add(question, mined)?;
                if new.is_empty() {
                    "nothing new".to_owned()
                } else {
                    excerpt(&new.join("; "), 100)
                }
            }
            Err(error) => {
                in_a_row += usize::from(!matches!(error, Error::Refused(_)));
                ensure!(
                    in_a_row < MOST_FAILURES_IN_A_ROW,
                    "{in_a_row} questions in a row failed; the work so far is kept, so mend this and run again: {error}"
                );
                first_failure.get_or_insert(format!("{}: {error}", question.id));
                format!("failed: {error}")
            }
        };
        note(format_args!(
            "{}/{} {} → {outcome}",
            done + 1,
            left.len(),
            excerpt(&question.question, 100)
        ));
    }
    Ok(first_failure)
}
