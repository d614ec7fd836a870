//! `--judge`: a second model's opinion of the answers that the rules marked wrong.

use anyhow::{Context, Result, ensure};
use futures::{StreamExt, stream};
use hopscotch_model::{Config, Preset};
use hopscotch_runtime::PolicyOptions;

use super::Args;
use super::folder::Ledger;
use crate::agent::load_scheduler;
use crate::models::ModelSpec;
use crate::progress::Progress;
use crate::terminal::note;

/// Catches a mistyped judge now, and not after hours of episodes.
pub fn check(judge: &str) -> Result<()> {
    let spec = ModelSpec::parse(judge).context("--judge takes what --model takes")?;
    let embeds = spec.preset().is_some_and(|preset| matches!(preset.config(), Config::Encoder(_)));
    ensure!(!embeds, "{judge} embeds text and cannot write it; give --judge a language model");
    if spec.preset().is_some_and(|preset| preset.name == Preset::SMALL) {
        note(format_args!("{judge} judges no better than chance; choose a larger model."));
    }
    Ok(())
}

pub async fn judge(judge: &str, args: &Args, ledger: &mut Ledger) -> Result<()> {
    let cases = ledger.run.unjudged();
    if cases.is_empty() {
        return Ok(());
    }
    let mut scheduler = load_scheduler(&args.agent.model, judge).await?;
    let policy = scheduler.policy(&PolicyOptions::default());
    let decide_all = async {
        let mut progress = Progress::items("Judging");
        let decisions = stream::iter(&cases).map(|case| case.decide(judge, &policy));
        let mut verdicts = decisions.buffer_unordered(args.batch).enumerate();
        while let Some((place, verdict)) = verdicts.next().await {
            ledger.add_verdict(verdict.with_context(|| format!("{judge} could not judge"))?)?;
            progress.set(place as u64 + 1, cases.len() as u64);
        }
        Ok(())
    };
    scheduler.run(decide_all, async || {}).await
}
