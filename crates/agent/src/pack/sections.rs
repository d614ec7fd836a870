//! The sections of the methods in which every call is a fresh chat.

use serde::Deserialize;

use super::{CallTemplate, Checked, check_budget, require};
use crate::extract::Extract;
use crate::passages::{Budget, Pool};
use crate::repair::Repair;
use crate::template::Template;
use crate::words::compares;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Decompose {
    plan: CallTemplate,
    #[serde(default)]
    pub repair: Repair,
    pub passages: Budget,
    pub hop: CallTemplate,
    pub step: Template,
    pub pool: Pool,
    #[serde(default)]
    pub last_hop: LastHop,
    answer: CallTemplate,
    comparison: Option<Comparison>,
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
pub(crate) enum LastHop {
    #[default]
    Never,
    /// When the final call gives none.
    Fallback,
    /// Also, with no final call, when the plan is a chain that leads to it.
    Chain,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Rag {
    pub passages: Budget,
    pub answer: CallTemplate,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClosedBook {
    pub answer: CallTemplate,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Program {
    pub plan: CallTemplate,
    pub write: CallTemplate,
    /// Whether a program that sets no `ans` is taken to mean the last variable that it sets.
    #[serde(default)]
    pub last_variable: bool,
    /// Whether a program may read the document's tables as `table`.
    #[serde(default)]
    pub bind_table: bool,
    /// The most words of the document that are read. Absent: as many as the context holds.
    pub words: Option<usize>,
}

impl Decompose {
    /// The calls that plan and answer `question`.
    pub fn ends(&self, question: &str) -> (&CallTemplate, &CallTemplate) {
        match &self.comparison {
            Some(Comparison { plan, answer }) if compares(question) => (plan, answer),
            _ => (&self.plan, &self.answer),
        }
    }

    pub(super) fn check(&self, section: &str) -> Checked {
        let key = |name: &str| format!("{section}.{name}");
        let check_ends = |table: &str, plan: &CallTemplate, answer: &CallTemplate| {
            plan.check(&format!("{table}.plan"), &["question"], &[])?;
            check_unextracted(&format!("{table}.plan"), plan)?;
            answer.check(&format!("{table}.answer"), &["question"], &["steps", "passages"])
        };
        check_ends(section, &self.plan, &self.answer)?;
        if let Some(Comparison { plan, answer }) = &self.comparison {
            check_ends(&key("comparison"), plan, answer)?;
        }
        require(self.repair.max_steps != Some(0), &key("repair"), "max_steps must be at least 1")?;
        require(
            section == "decompose" || self.last_hop == LastHop::Never,
            section,
            "last_hop does not apply to claims; remove it",
        )?;
        check_budget(&key("passages"), &self.passages)?;
        self.hop.check(&key("hop"), &["question", "passages"], &["steps", "original_question"])?;
        self.step.check(&key("step"), &["answer"], &["question", "number"])
    }
}

impl Rag {
    pub(super) fn check(&self) -> Checked {
        check_budget("rag.passages", &self.passages)?;
        self.answer.check("rag.answer", &["question", "passages"], &[])
    }
}

impl ClosedBook {
    pub(super) fn check(&self) -> Checked {
        self.answer.check("closed-book.answer", &["question"], &[])
    }
}

impl Program {
    pub(super) fn check(&self) -> Checked {
        require(self.words != Some(0), "program", "words must be at least 1")?;
        self.plan.check("program.plan", &["question"], &["document"])?;
        check_unextracted("program.plan", &self.plan)?;
        self.write.check("program.write", &["question", "document"], &["plan"])?;
        check_unextracted("program.write", &self.write)
    }
}

pub(super) fn check_unextracted(key: &str, template: &CallTemplate) -> Checked {
    require(template.extract == Extract::Whole, key, "extract does not apply; remove it")
}
