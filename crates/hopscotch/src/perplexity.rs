//! `perplexity`: measured as llama.cpp's `llama-perplexity` does, so that the two compare. The text
//! is tokenised whole and cut into chunks, and each chunk's second half is scored after its first.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use hopscotch_model::Segment;
use serde::Serialize;

use crate::input::read_text;
use crate::models::{DecoderPlan, Recorded};
use crate::options::{ModelArgs, positive};
use crate::report::{Unit, progress};

#[derive(clap::Args)]
pub struct Args {
    /// The text to score
    pub file: PathBuf,
    /// Tokens in a chunk
    #[arg(long, value_name = "N", default_value_t = 512)]
    pub chunk: usize,
    /// Score only the first N chunks
    #[arg(long, value_name = "N", value_parser = positive)]
    pub chunks: Option<usize>,
    #[command(flatten)]
    pub model: ModelArgs,
}

#[derive(Serialize)]
#[non_exhaustive]
pub struct Perplexity {
    pub perplexity: f64,
    pub standard_error: f64,
    /// Those that were scored.
    pub tokens: usize,
    pub chunks: usize,
    pub chunk: usize,
}

pub async fn run(args: &Args) -> Result<Recorded<Perplexity>> {
    let (file, chunk) = (args.file.display(), args.chunk);
    ensure!(chunk >= 4, "--chunk is {chunk}, which leaves nothing to score; use 4 or more");
    let plan = DecoderPlan::new(&args.model)?;
    let text = read_text(&args.file)?;
    ensure!(!text.trim().is_empty(), "{file} is empty");

    let opened = plan.needing("--chunk", chunk).open().await?;
    let text = text.strip_suffix('\n').unwrap_or(&text).to_owned();
    let tokenizer = opened.checkpoint.tokenizer();
    let mut ids = tokenizer.encode_raw(&[Segment::Text(text)])?;
    let start_token = tokenizer.encode_raw(&[])?;
    let chunks = (ids.len() / chunk).min(args.chunks.unwrap_or(usize::MAX));
    ensure!(
        chunks > 0,
        "{file} has {} tokens, fewer than a chunk of {chunk}; give more text or a smaller --chunk",
        ids.len()
    );
    let loaded = opened.load().await?;
    let (mut decoder, adapter) = (loaded.model.decoder().await, loaded.model.adapter_id());

    let mut progress = progress("Scoring chunks", Unit::Items);
    let mut losses = Vec::new();
    for (done, ids) in ids.chunks_exact_mut(chunk).take(chunks).enumerate() {
        progress(done as u64, chunks as u64);
        // A model that expects a start token gets it in place of each chunk's first.
        ids[..start_token.len()].copy_from_slice(&start_token);
        let logprobs = decoder.score(ids, chunk / 2 + 1, adapter).await?;
        losses.extend(logprobs.into_iter().map(|logprob| -f64::from(logprob)));
    }
    drop(progress);

    let tokens = losses.len();
    let mean = losses.iter().sum::<f64>() / tokens as f64;
    let variance = losses.iter().map(|loss| (loss - mean).powi(2)).sum::<f64>() / tokens as f64;
    let perplexity = mean.exp();
    let standard_error = perplexity * (variance / (tokens.max(2) - 1) as f64).sqrt();
    Ok(loaded.info.with(Perplexity { perplexity, standard_error, tokens, chunks, chunk }))
}
