//! `generate`: one reply, streamed.

use anyhow::{Result, ensure};
use hopscotch_agent::{self as agent, Pack};
use hopscotch_engine::{Finish, Request};
use hopscotch_model::{Role, Segment, Turn};
use hopscotch_runtime::Advisor;
use serde_json::json;

use crate::input::argument_or_stdin;
use crate::models::{DecoderPlan, Record};
use crate::options::{ModelArgs, SamplingArgs, positive};
use crate::server::{Address, Server, user_call};
use crate::terminal::{note, print, print_json, print_line};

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
    if let Some(address) = args.model.server()? {
        return on_server(address, args).await;
    }
    let plan = DecoderPlan::new(&args.model)?;
    let text = read_prompt(&args)?;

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

/// A server gives its reply whole, and no tokens.
async fn on_server(address: Address, args: Args) -> Result<()> {
    ensure!(!args.raw, "a server applies its own chat template; leave out --raw");
    let mut call = user_call(&read_prompt(&args)?, args.max_tokens);
    call.stop = args.stop;
    let server = Server::connect(address, Pack::default())?;
    let policy = server.policy(&args.sampling.for_policy(args.model.seed));
    let reply = policy.reply(call, &mut |_| {}).await?;
    if args.json {
        return print_json(&Record::of_server(server.name()).with(reply));
    }
    print_line(reply.text.trim_end_matches('\n'))?;
    if reply.finish == agent::Finish::Length {
        note("The reply was cut short; raise --max-tokens for more.");
    }
    Ok(())
}

fn read_prompt(args: &Args) -> Result<String> {
    let text = argument_or_stdin(&args.prompt)?;
    ensure!(!text.trim().is_empty(), "the prompt is empty; give some text to reply to");
    Ok(text)
}
