//! AceSearcher's fact checking: a claim is decomposed like a question, and its answer is a verdict.

pub use super::decompose::Section;
use crate::episode::Episode;
use crate::words::words;
use crate::{CallKind, Fault, Input, MethodInfo, Result, Scoring, metrics};

pub const INFO: MethodInfo = MethodInfo {
    name: "verify",
    label: "Check a claim",
    description: "It splits a claim into facts, searches for each, and gives a verdict.",
    input: Input::Claim,
    plans: true,
    scoring: Scoring::Verdict,
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../packs/default/verify.toml");

pub async fn play(episode: &mut Episode<'_>, pack: &Section) -> Result<()> {
    let mut reading = super::decompose::solve(episode, pack).await?;
    let said = &reading.text;
    let holds = metrics::verdict(said).or_else(|| metrics::verdict(&words(said).first()?.lower));
    if holds.is_none() && !said.is_empty() && !reading.declined {
        episode.malformed(CallKind::Answer, Fault::Form, "The verdict is neither yes nor no.");
    }
    reading.text = holds.map_or("", metrics::yes_or_no).to_owned();
    episode.conclude(reading);
    Ok(())
}
