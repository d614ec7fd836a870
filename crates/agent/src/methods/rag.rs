//! The baseline that searches once, for the question itself.

use serde::Deserialize;

use crate::episode::Episode;
use crate::pack::{CallTemplate, Checked, PackSection};
use crate::passages::Budget;
use crate::reading::Decline;
use crate::template::Values;
use crate::{CallKind, Method, MethodInfo, Passage, Result};

pub const INFO: MethodInfo = MethodInfo {
    name: "rag",
    label: "One search",
    description: "It searches once, for the whole question, and answers from what it finds.",
    ..MethodInfo::USUAL
};
pub const PROMPTS: &str = include_str!("../../packs/default/rag.toml");

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    passages: Budget,
    answer: CallTemplate,
    decline: Option<Decline>,
}

impl PackSection for Section {
    fn check(&self, _: Method) -> Checked {
        self.passages.check("rag.passages")?;
        self.decline.iter().try_for_each(|it| it.check("rag.decline"))?;
        self.answer.check("rag.answer", &["question", "passages"], &[])
    }

    fn reranks(&self) -> bool {
        self.passages.reranks()
    }

    fn answer_template(&self, kind: CallKind, _: &str) -> Option<&CallTemplate> {
        (kind == CallKind::Answer).then_some(&self.answer)
    }
}

pub async fn play(episode: &mut Episode<'_>, pack: &Section) -> Result<()> {
    let question = episode.question;
    let call = |found: &[Passage]| {
        let passages = pack.passages.lay_out_hits(found);
        pack.answer.call(&Values::asking(question).with("passages", passages))
    };
    let found = episode.search(question, &pack.passages, call).await?;
    let (reply, generation) =
        episode.answer(CallKind::Answer, &pack.answer, call(&found), question).await?;
    let asked = episode.asked(pack.decline.as_ref());
    episode.conclude(asked.judge(reply, Some(generation), &episode.hits));
    Ok(())
}
