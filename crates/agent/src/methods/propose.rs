//! Dr. Zero's proposer: a [dialogue](crate::dialogue) that starts from a passage, and ends on a question.

pub(crate) use crate::dialogue::Dialogue as Section;
use crate::dialogue::converse;
use crate::episode::Episode;
use crate::extract::last_block;
use crate::template::Values;
use crate::{Event, Fault, Input, MethodInfo, Passage, Result};

pub const INFO: MethodInfo = MethodInfo {
    name: "propose",
    label: "Write a question",
    description: "It follows a passage through the corpus, and writes a question on it.",
    input: Input::Passage,
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../packs/default/propose.toml");

/// Writes a question of `hops` hops from `source`, and returns it.
pub async fn play(
    episode: &mut Episode<'_>,
    pack: &Section,
    source: &Passage,
    hops: u32,
) -> Result<String> {
    let budget = pack.source.as_ref().unwrap_or(&pack.passages);
    let opening = |source: &[Passage]| {
        let values = Values::default()
            .with("passage", budget.lay_out_hits(source))
            .text("hops", &hops.to_string())
            .text("searches", &(hops - 1).to_string());
        pack.turn.call(&values)
    };
    let read = episode.fit(vec![source.clone()], budget, opening);
    episode.record(Event::Source { passage: read.first().unwrap_or(source).clone(), hops });
    let ending = converse(episode, pack, opening(&read), Some(hops - 1)).await?;
    let written = ending.as_ref().and_then(|ending| last_block(&ending.turn, "question"));
    let question = written.unwrap_or_default().to_owned();
    if let Some(ending) = ending.as_ref().filter(|_| question.is_empty()) {
        let problem = "The turn holds an answer, but no question.";
        episode.malformed(ending.stage, Fault::Missing, problem);
    }
    episode.record(Event::Proposal { question: question.clone() });
    episode.conclude_with(Vec::from_iter(ending.map(|it| it.answer)), Default::default());
    Ok(question)
}
