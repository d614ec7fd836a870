//! The baseline that answers from memory.

use serde::Deserialize;

use crate::episode::Episode;
use crate::pack::{CallTemplate, Checked, PackSection};
use crate::{CallKind, Method, MethodInfo, Result};

pub const INFO: MethodInfo = MethodInfo {
    name: "closed-book",
    label: "From memory",
    description: "It answers with no search, so nothing can back its answer.",
    searches: false,
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../packs/default/closed-book.toml");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    answer: CallTemplate,
}

impl PackSection for Section {
    fn check(&self, _: Method) -> Checked {
        self.answer.check("closed-book.answer", &["question"], &[])
    }

    fn answer_template(&self, kind: CallKind, _: &str) -> Option<&CallTemplate> {
        (kind == CallKind::Answer).then_some(&self.answer)
    }
}

pub async fn play(episode: &mut Episode<'_>, Section { answer }: &Section) -> Result<()> {
    let (question, call) = (episode.question, answer.asking(episode.question));
    let (reply, generation) = episode.answer(CallKind::Answer, answer, call, question).await?;
    episode.conclude(episode.asked(None).judge(reply, Some(generation), &[]));
    Ok(())
}
