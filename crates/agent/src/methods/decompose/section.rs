//! The section of a pack for `decompose` and `verify`.

use serde::Deserialize;

use crate::episode::Episode;
use crate::pack::{CallTemplate, Checked, PackSection, require};
use crate::passages::{Budget, Pool};
use crate::reading::Decline;
use crate::repair::Repair;
use crate::template::Template;
use crate::words::compares;
use crate::{Call, CallKind, Input, Method};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Section {
    plan: CallTemplate,
    /// What the model writes in place of a plan, when the question is one hop as it stands.
    pub(super) unsplit: Option<String>,
    /// If the model gives that word less probability than this, it has to write a plan after all.
    #[serde(default)]
    pub(super) split_below: f32,
    #[serde(default)]
    pub(super) repair: Repair,
    pub(super) passages: Budget,
    pub(super) hop: CallTemplate,
    pub(super) step: Template,
    pub(super) pool: Pool,
    #[serde(default)]
    pub(super) last_hop: LastHop,
    answer: CallTemplate,
    comparison: Option<Comparison>,
    pub(super) decline: Option<Decline>,
    pub(super) retry: Option<Retry>,
}

/// What is tried when a hop is declined.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Retry {
    /// If the reranker scored a sentence this high, the search found the subject and is not made again.
    pub found: f32,
    /// Words the hop another way. Without it, the search is for the hop's keywords.
    pub reword: Option<CallTemplate>,
}

/// The first and last calls for a question that compares. Small models copy the nearest examples.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
struct Comparison {
    plan: CallTemplate,
    answer: CallTemplate,
}

/// When the last hop's answer is the final answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum LastHop {
    #[default]
    Never,
    /// When the final call gives none.
    Fallback,
    /// Also, with no final call, when the plan is a chain that leads to it.
    Chain,
}

impl Section {
    /// The calls that plan and answer `question`.
    pub(super) fn ends(&self, question: &str) -> (&CallTemplate, &CallTemplate) {
        match &self.comparison {
            Some(Comparison { plan, answer }) if compares(question) => (plan, answer),
            _ => (&self.plan, &self.answer),
        }
    }
}

impl PackSection for Section {
    fn plan_call(&self, episode: &mut Episode) -> Option<Call> {
        Some(self.ends(episode.question).0.asking(episode.question))
    }

    fn answer_template(&self, kind: CallKind, question: &str) -> Option<&CallTemplate> {
        match kind {
            CallKind::Hop(_) => Some(&self.hop),
            CallKind::Answer => Some(self.ends(question).1),
            _ => None,
        }
    }

    fn unsplit(&self) -> Option<&str> {
        self.unsplit.as_deref()
    }

    fn reranks(&self) -> bool {
        self.passages.reranks()
    }

    fn check(&self, method: Method) -> Checked {
        let section = method.name();
        let key = |name: &str| format!("{section}.{name}");
        let check_ends = |table: &str, plan: &CallTemplate, answer: &CallTemplate| {
            plan.check_unextracted(&format!("{table}.plan"), &["question"], &[])?;
            answer.check(&format!("{table}.answer"), &["question"], &["steps", "passages"])
        };
        check_ends(section, &self.plan, &self.answer)?;
        if let Some(Comparison { plan, answer }) = &self.comparison {
            check_ends(&key("comparison"), plan, answer)?;
        }
        require(self.repair.max_steps != Some(0), &key("repair"), "max_steps must be at least 1")?;
        let applies = method.info().input != Input::Claim || self.last_hop == LastHop::Never;
        require(applies, section, "last_hop does not apply to claims; remove it")?;
        self.passages.check(&key("passages"))?;
        self.hop.check(&key("hop"), &["question", "passages"], &["steps", "original_question"])?;
        require(self.unsplit.as_deref() != Some(""), section, "unsplit is empty; remove it")?;
        let is_share = (0.0..=1.0).contains(&self.split_below);
        require(is_share, section, "split_below must be from 0 to 1")?;
        let applies = self.split_below == 0.0 || self.unsplit.is_some();
        require(applies, section, "split_below needs unsplit; remove it")?;
        self.decline.iter().try_for_each(|it| it.check(&key("decline")))?;
        if let Some(reword) = self.retry.as_ref().and_then(|it| it.reword.as_ref()) {
            reword.check(&key("retry.reword"), &["question"], &[])?;
        }
        self.step.check(&key("step"), &["answer"], &["question", "number", "quote"])
    }
}
