//! `--judge`: a second model's opinion of the answers that the rules marked wrong.

use anyhow::{Context, Result};
use futures::{StreamExt, stream};
use hopscotch_runtime::PolicyOptions;

use super::Args;
use super::folder::Ledger;
use crate::agent::load_advisor;
use crate::progress::Progress;

pub async fn judge(judge: &str, args: &Args, ledger: &mut Ledger) -> Result<()> {
    let cases = ledger.run.unjudged();
    if cases.is_empty() {
        return Ok(());
    }
    let advisor = load_advisor(judge, &args.agent.model.device).await.context("--judge")?;
    let policy = advisor.policy(&PolicyOptions::default());
    let mut progress = Progress::items("Judging");
    let decisions = stream::iter(&cases).map(|case| case.decide(judge, &*policy));
    let mut verdicts = decisions.buffer_unordered(args.batch).enumerate();
    while let Some((place, verdict)) = verdicts.next().await {
        ledger.add_verdict(verdict.with_context(|| format!("{judge} could not judge"))?)?;
        progress.set(place as u64 + 1, cases.len() as u64);
    }
    Ok(())
}
