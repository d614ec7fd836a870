//! `generate`: one reply, streamed.

use anyhow::{Result, ensure};
use hopscotch_agent::Generation;
use hopscotch_engine::{Finish, Request};
use hopscotch_model::{Role, Segment, Turn};
use hopscotch_runtime::LanguageModel;
use serde::Serialize;

use crate::models::{DecoderPlan, ModelInfo, Recorded};
use crate::options::{ModelArgs, SamplingArgs, positive};
use crate::server::{Server, user_call};

#[derive(clap::Args)]
pub struct Args {
    /// What to reply to, or - to read it from standard input
    pub prompt: String,
    /// Continue the prompt as it is, without the chat template
    #[arg(long)]
    pub raw: bool,
    /// The most tokens to write
    #[arg(long, value_name = "N", default_value_t = 256, value_parser = positive)]
    pub max_tokens: usize,
    /// Stop before this text; may be repeated
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    pub stop: Vec<String>,
    #[command(flatten)]
    pub sampling: SamplingArgs,
    #[command(flatten)]
    pub model: ModelArgs,
}

/// A server gives its reply whole, and no tokens.
#[derive(Serialize)]
#[serde(untagged)]
pub enum Reply {
    Local {
        text: String,
        prompt_ids: Vec<u32>,
        ids: Vec<u32>,
        logprobs: Vec<f32>,
        finish: Option<Finish>,
    },
    Server(Generation),
}

/// `on_text` hears the reply as it is written, and stops the model if it fails.
pub async fn run(args: &Args, on_text: impl Fn(&str) -> Result<()>) -> Result<Recorded<Reply>> {
    ensure!(args.stop.iter().all(|stop| !stop.is_empty()), "--stop is empty; give it some text");
    ensure!(!args.prompt.trim().is_empty(), "the prompt is empty; give some text to reply to");
    if let Some(address) = args.model.server()? {
        ensure!(!args.raw, "a server applies its own chat template; leave out --raw");
        let mut call = user_call(&args.prompt, args.max_tokens);
        call.stop.clone_from(&args.stop);
        let server = Server::connect(address)?;
        let policy = server.policy(&args.sampling.for_policy(args.model.seed));
        let reply = policy.reply(call, &mut |_| {}).await?;
        on_text(reply.text.trim_end_matches('\n'))?;
        return Ok(ModelInfo::of_server(server.name()).with(Reply::Server(reply)));
    }

    let opened = DecoderPlan::new(&args.model)?.open().await?;
    let tokenizer = opened.checkpoint.tokenizer();
    let segments = vec![Segment::Text(args.prompt.clone())];
    let prompt = if args.raw {
        tokenizer.encode_raw(&segments)?
    } else {
        tokenizer.encode_chat(&[Turn { role: Role::User, segments }], &[])?
    };
    opened.context.check_fits("the prompt, with one token of reply,", prompt.len() + 1)?;
    let loaded = opened.load().await?;
    let mut decoder = loaded.model.decoder().await;

    let mut request = Request::new(prompt.clone(), args.max_tokens);
    request.sampling = args.sampling.with_seed(args.model.seed);
    request.stop.clone_from(&args.stop);
    request.adapter = loaded.model.adapter_id();
    decoder.submit(request)?;
    let (mut text, mut ids, mut logprobs, mut finish) = (String::new(), vec![], vec![], None);
    while !decoder.is_idle() {
        for update in decoder.step().await? {
            on_text(&update.text)?;
            text += &update.text;
            ids.push(update.token);
            logprobs.push(update.logprob);
            finish = update.finish;
        }
    }

    Ok(loaded.info.with(Reply::Local { text, prompt_ids: prompt, ids, logprobs, finish }))
}
