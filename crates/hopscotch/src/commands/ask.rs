//! `ask`: one question, with its hops shown as they happen.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use hopscotch_agent::{Input, Method, check_question};
use hopscotch_search::Corpus;

use crate::agent::{AgentArgs, Session, watch};
use crate::input::{argument_or_stdin, read_bytes, read_text};
use crate::terminal::{note, print_json};

#[derive(clap::Args)]
pub struct Args {
    /// The question or claim, or - to read it from standard input
    #[arg(required = true)]
    question: Vec<String>,
    #[arg(long, help = format!(
        "{} [default: program with --document, else decompose]",
        Method::names(|_| true)
    ))]
    method: Option<Method>,
    /// A table or text for the program method to read
    #[arg(long, value_name = "FILE")]
    document: Option<PathBuf>,
    /// Print one JSON object, with the trace, and show the hops on stderr
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    agent: AgentArgs,
}

pub async fn run(mut args: Args) -> Result<()> {
    let question = argument_or_stdin(&args.question.join(" "))?;
    let question = check_question(&question)?;
    let implied = if args.document.is_some() { Method::Program } else { Method::default() };
    let method = args.method.unwrap_or(implied);
    ensure!(
        args.document.is_none() || method.info().input == Input::Document,
        "only --method program reads --document; to search a file, give it to `hopscotch index`"
    );
    let document = args.document.as_deref().map(read_document).transpose()?;

    // A checkpoint knows only the prompts that it was trained with.
    if args.agent.prompts.is_none() {
        args.agent.model.adapter.get_or_insert("best".into());
    }
    let agent = Session::load(&args.agent, method, 1).await?;
    let report =
        watch(args.json, async |show| agent.ask(question, document.as_deref(), 0, show).await);
    let report = report.await?;
    if args.json {
        print_json(&agent.record.with(report))?;
    }
    Ok(())
}

fn read_document(path: &Path) -> Result<String> {
    let name = path.display().to_string();
    let is_marked_up =
        |end: &OsStr| ["pdf", "html", "htm"].iter().any(|e| end.eq_ignore_ascii_case(e));
    let text = if path.extension().is_some_and(is_marked_up) {
        let mut corpus = Corpus::new();
        corpus.add(&name, &read_bytes(path)?)?;
        corpus.warnings().iter().for_each(note);
        corpus.into_passages().into_iter().map(|passage| passage.text + "\n").collect()
    } else {
        read_text(path)?
    };
    ensure!(!text.trim().is_empty(), "{name} is empty; give a file that holds a table or text");
    Ok(text)
}
