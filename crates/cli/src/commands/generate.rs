//! `generate`: one reply, streamed.

use anyhow::{Result, ensure};
use hopscotch_engine::{Finish, Request};
use hopscotch_model::{Role, Segment, Turn};
use serde_json::json;

use crate::input::argument_or_stdin;
use crate::models::DecoderPlan;
use crate::options::{ModelArgs, SamplingArgs, positive};
use crate::terminal::{note, print, print_json};

#[derive(clap::Args)]
pub struct Args {
    /// What to reply to, or - to read it from standard input
    prompt: String,
    /// Continue the prompt as it is, without the chat template
    #[arg(long)]
    raw: bool,
    /// The most tokens to write
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = positive)]
    max_tokens: usize,
    /// Stop before this text; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    stop: Vec<String>,
    /// Print one JSON object, with token ids and log-probabilities
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sampling: SamplingArgs,
    #[command(flatten)]
    model: ModelArgs,
}

pub async fn run(args: Args) -> Result<()> {
    ensure!(args.stop.iter().all(|stop| !stop.is_empty()), "--stop is empty; give it some text");
    let plan = DecoderPlan::new(&args.model)?;
    let text = argument_or_stdin(&args.prompt)?;
    ensure!(!text.trim().is_empty(), "the prompt is empty; give some text to reply to");

    let opened = plan.open().await?;
    let tokenizer = opened.checkpoint.tokenizer();
    let segments = vec![Segment::Text(text)];
    let prompt = if args.raw {
        tokenizer.encode_raw(&segments)?
    } else {
        tokenizer.encode_chat(&[Turn { role: Role::User, segments }], &[])?
    };
    opened.context.check_fits("the prompt, with one token of reply,", prompt.len() + 1)?;
    let mut model = opened.load().await?;

    let mut request = Request::new(prompt.clone(), args.max_tokens);
    request.sampling = args.sampling.with_seed(args.model.seed);
    request.stop = args.stop;
    request.adapter = model.adapter;
    model.decoder.submit(request)?;
    let (mut text, mut ids, mut logprobs, mut finish) = (String::new(), vec![], vec![], None);
    // Stepped here, so that a closed pipe stops the model.
    while !model.decoder.is_idle() {
        for update in model.decoder.step().await? {
            if !args.json {
                print(&update.text)?;
            }
            text += &update.text;
            ids.push(update.token);
            logprobs.push(update.logprob);
            finish = update.finish;
        }
    }

    if args.json {
        let reply = json!({
            "text": text, "prompt_ids": prompt, "ids": ids, "logprobs": logprobs, "finish": finish,
        });
        return print_json(&model.record.with(reply));
    }
    if !text.ends_with('\n') {
        print("\n")?;
    }
    if finish == Some(Finish::Length) {
        let limit = if ids.len() < args.max_tokens { "--context" } else { "--max-tokens" };
        note(format_args!("Stopped after {} tokens; raise {limit} for more.", ids.len()));
    }
    Ok(())
}
