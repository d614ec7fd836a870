//! `ask`: one question, with its hops shown as they happen.

use std::path::PathBuf;

use anyhow::Result;
use hopscotch::input::read_document;
use hopscotch::options::up_to;
use hopscotch::{Answer, Method, Options, Task};
use hopscotch_agent::check_question;

use crate::terminal::{argument_or_stdin, print_json};
use crate::view::watch;

#[derive(clap::Args)]
pub struct Args {
    /// The question or claim, or - to read it from standard input
    #[arg(required = true)]
    question: Vec<String>,
    #[arg(long, help = format!(
        "{} [default: program with --document; else the named checkpoint's, or decompose]",
        Method::names(|_| true)
    ))]
    method: Option<Method>,
    /// How many passages each search reads, as far as the context allows [default: the pack's]
    #[arg(short, value_name = "N", value_parser = up_to(256))]
    k: Option<usize>,
    /// A spreadsheet or any other document for the program method to read
    #[arg(long, value_name = "FILE")]
    document: Option<PathBuf>,
    /// When the passages do not say, also show what the model would have guessed
    #[arg(long)]
    guess: bool,
    /// Print one JSON object, with the trace, and show the hops on stderr
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    session: Options,
}

pub async fn run(mut args: Args) -> Result<()> {
    let question = argument_or_stdin(&args.question.join(" "))?;
    let question = check_question(&question)?;
    let implied = args.document.as_ref().map(|_| Method::Program);
    let method = args.method.or(implied).unwrap_or_else(|| args.session.model.usual_method());
    let document = args.document.as_deref().map(read_document).transpose()?;
    let task = Task::new(method, question).with_document(document.as_deref()).check()?;

    args.session.k = args.k;
    let (session, info) = args.session.method(method).open_with_info().await?;
    let file = args.document.as_ref().and_then(|it| it.file_name()).unwrap_or_default();
    let trace = watch(args.json, args.guess, async |show| {
        Ok(session.play(task, 0, show).await?.with_document_source(&file.to_string_lossy()))
    })
    .await?;
    if args.json {
        print_json(&info.with(Answer::from(trace)))?;
    }
    Ok(())
}
