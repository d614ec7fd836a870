//! `--judge`: a second model's opinion of the answers that the rules marked wrong.

use anyhow::{Context, Result};
use futures::{StreamExt, stream};

use super::Args;
use super::folder::Ledger;
use crate::models::load_named;
use crate::report::{Unit, progress};

pub async fn judge(judge: &str, args: &Args, ledger: &mut Ledger) -> Result<()> {
    let cases = ledger.run.unjudged();
    if cases.is_empty() {
        return Ok(());
    }
    let session = load_named(judge, &args.session.model.device).await.context("--judge")?;
    let policy = session.policy(0);
    let mut progress = progress("Judging", Unit::Items);
    let decisions = stream::iter(&cases).map(|case| case.decide(judge, &*policy));
    let mut verdicts = decisions.buffer_unordered(args.batch).enumerate();
    while let Some((place, verdict)) = verdicts.next().await {
        ledger.add_verdict(verdict.with_context(|| format!("{judge} could not judge"))?)?;
        progress(place as u64 + 1, cases.len() as u64);
    }
    Ok(())
}
