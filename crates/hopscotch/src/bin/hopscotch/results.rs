//! The commands whose work is one call of the library, and what each prints.

use std::cell::Cell;

use anyhow::{Result, bail};
use hopscotch::generate::Reply;
use hopscotch::index::Built;
use hopscotch::perplexity::Perplexity;
use hopscotch::{eval, export, generate, mine, perplexity, propose};
use serde_json::json;

use crate::terminal::{argument_or_stdin, note, print, print_json, print_line};
use crate::view::watch;

pub async fn eval(args: &eval::Args, json: bool) -> Result<()> {
    let results = eval::run(args).await?;
    if json {
        print_json(&results)?;
    } else {
        let about = eval::describe(&results.settings, results.judge.as_deref());
        print(format_args!("{about}\n\n{}", results.summary.to_markdown()))?;
    }
    let Some((id, error)) = results.failure else { return Ok(()) };
    let (failed, n) = (results.summary.overall.failed, results.summary.overall.n);
    bail!("{failed} of {n} questions failed, and count as wrong. The first is {id}: {error}")
}

pub async fn export(args: &export::Args, json: bool) -> Result<()> {
    let paths = export::run(args).await?;
    if json {
        return print_json(&paths.iter().map(|path| path.to_string_lossy()).collect::<Vec<_>>());
    }
    print_line(args.out.display())
}

pub async fn generate(mut args: generate::Args, json: bool) -> Result<()> {
    args.prompt = argument_or_stdin(&args.prompt)?;
    if json {
        return print_json(&generate::run(&args, |_| Ok(())).await?);
    }
    let ends_line = Cell::new(false);
    let show = |text: &str| {
        ends_line.update(|earlier| text.ends_with('\n') || (earlier && text.is_empty()));
        print(text)
    };
    let reply = generate::run(&args, show).await?.result;
    if !ends_line.get() {
        print("\n")?;
    }
    match reply {
        Reply::Local { ids, finish: Some(hopscotch_engine::Finish::Length), .. } => {
            let limit = if ids.len() < args.max_tokens { "--context" } else { "--max-tokens" };
            note(format_args!("Stopped after {} tokens; raise {limit} for more.", ids.len()));
        }
        Reply::Server(reply) if reply.finish == hopscotch_agent::Finish::Length => {
            note("The reply was cut short; raise --max-tokens for more.");
        }
        _ => {}
    }
    Ok(())
}

pub async fn index(args: &hopscotch::index::Args, json: bool) -> Result<()> {
    let Built { index, embedded, warnings, .. } = hopscotch::index::run(args).await?;
    // The process is about to end, which frees it far sooner.
    let index = std::mem::ManuallyDrop::new(index);
    let (passages, path) = (index.passages().len(), args.out.display().to_string());
    if json {
        return print_json(&json!({
            "passages": passages, "embedded": embedded, "index": path, "retriever": index.mode(),
            "embedder": index.embedder(), "hnsw": index.has_hnsw(), "warnings": warnings,
        }));
    }
    print_line(format_args!("{path}: {passages} passages, {}", index.mode()))
}

pub async fn mine(args: &mine::Args, json: bool) -> Result<()> {
    let results = mine::run(args).await?;
    let mine::Results { n, gained, funnel, hold_out, failures, .. } = &results;
    if json {
        print_json(&results)?;
    } else {
        print_line(format_args!("{gained} of {n} questions gained an answer: {funnel}"))?;
        hold_out.iter().try_for_each(print_line)?;
    }
    let Some((failed, first)) = failures else { return Ok(()) };
    bail!(
        "{failed} of {n} questions failed, and are written as they were; run this again to retry \
         them. The first is {first}"
    )
}

pub async fn perplexity(args: &perplexity::Args, json: bool) -> Result<()> {
    let recorded = perplexity::run(args).await?;
    if json {
        return print_json(&recorded);
    }
    let Perplexity { perplexity, standard_error: error, tokens, chunks, chunk, .. } =
        recorded.result;
    print_line(format_args!(
        "perplexity {perplexity:.4} ± {error:.4} ({tokens} tokens in {chunks} chunks of {chunk})"
    ))
}

pub async fn propose(mut args: propose::Args, json: bool) -> Result<()> {
    args.passage = args.passage.as_deref().map(argument_or_stdin).transpose()?;
    let (session, info, seeds) = propose::open(&args).await?;
    for (seed, episode) in seeds.zip(0..) {
        let write = async |show: &mut dyn FnMut(_)| {
            session.propose(&seed.source, seed.hops, episode, show).await
        };
        let trace = watch(json, false, write).await?;
        // `eval` refuses a file that has an empty question in it.
        if args.count > 1 && (trace.question.is_empty() || trace.answer().is_empty()) {
            note("  (Left out, for lack of a question or an answer.)");
        } else if json {
            print_json(&info.with(propose::question_line(&trace, &seed, episode)))?;
        }
    }
    Ok(())
}
