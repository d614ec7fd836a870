//! `--judge`: a second model's opinion of the answers that the rules marked wrong.

use anyhow::{Context, Result};
use futures::{StreamExt, stream};

use super::Args;
use super::folder::Ledger;
use crate::models::load_named;
use crate::report::{Unit, excerpt, progress, warn};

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
    let mut undecided = Vec::new();
    while let Some((place, verdict)) = verdicts.next().await {
        let verdict = verdict.with_context(|| format!("{judge} could not judge"))?;
        undecided.extend(verdict.same.is_none().then(|| excerpt(&verdict.reply, 200)));
        ledger.add_verdict(verdict)?;
        progress(place as u64 + 1, cases.len() as u64);
    }
    if let Some(first) = undecided.first() {
        warn(format_args!(
            "{judge} said neither yes nor no to {} of {} answers, so there is no `judged` score. \
             It first said \"{first}\". Run this again, or name another judge.",
            undecided.len(),
            cases.len()
        ));
    }
    Ok(())
}
