//! One kind of call to the model: its wording, examples and limits.

use std::collections::BTreeMap;

use serde::Deserialize;

use super::{Checked, require};
use crate::extract::Extract;
use crate::template::{self, Template, Values};
use crate::{Call, Prompt, Role, Segment, Turn};

/// One kind of call to the model.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct CallTemplate {
    system: Option<String>,
    /// A value for each placeholder of `user`, and the `reply` to them.
    #[serde(default)]
    examples: Vec<BTreeMap<String, String>>,
    /// A worked conversation, the user's message first, read before the examples.
    #[serde(default)]
    turns: Vec<String>,
    user: Template,
    #[serde(default)]
    pub reply_start: String,
    #[serde(default)]
    stop: Vec<String>,
    max_tokens: usize,
    repetition_penalty: Option<f32>,
    #[serde(default)]
    pub extract: Extract,
}

impl CallTemplate {
    /// The constant turns come first, so that the engine can reuse their cache from call to call.
    pub fn call(&self, values: &Values) -> Call {
        let written = |text: &str| template::trim(vec![Segment::Template(text.to_owned())]);
        let said = |role, text: &str| Turn { role, segments: written(text) };
        let user = |values: &Values| Turn {
            role: Role::User,
            segments: template::trim(self.user.fill(values)),
        };
        let mut turns = Vec::from_iter(self.system.iter().map(|text| said(Role::System, text)));
        let roles = [Role::User, Role::Assistant].into_iter().cycle();
        turns.extend(roles.zip(&self.turns).map(|(role, text)| said(role, text)));
        for example in &self.examples {
            let with =
                |values: Values, (name, text): (&String, &String)| values.with(name, written(text));
            let asked = user(&example.iter().fold(Values::default(), with));
            turns.extend([asked, said(Role::Assistant, &example["reply"])]);
        }
        turns.push(user(values));
        let prompt = Prompt { turns, reply_start: template::literal(&self.reply_start).collect() };
        let (stop, repetition_penalty) =
            (self.stop.clone(), self.repetition_penalty.unwrap_or(1.0));
        Call { stop, repetition_penalty, ..Call::new(prompt, self.max_tokens) }
    }

    /// The call of a template whose only placeholder is `{question}`.
    pub fn asking(&self, question: &str) -> Call {
        self.call(&Values::asking(question))
    }

    pub fn reads(&self, placeholder: &str) -> bool {
        self.user.placeholders().any(|name| name == placeholder)
    }

    /// As `check`, for a call whose reply is not an answer.
    pub fn check_unextracted(&self, key: &str, required: &[&str], optional: &[&str]) -> Checked {
        self.check(key, required, optional)?;
        require(self.extract == Extract::Whole, key, "extract does not apply; remove it")
    }

    pub fn check(&self, key: &str, required: &[&str], optional: &[&str]) -> Checked {
        self.user.check(&format!("{key}.user"), required, optional)?;
        let is_sound = |penalty: f32| penalty.is_finite() && penalty > 0.0;
        let loses_tag = self.extract == Extract::Tags
            && self.stop.iter().any(|stop| stop.contains("</answer>"));
        let rules = [
            ((1..=1 << 20).contains(&self.max_tokens), "max_tokens must be from 1 to 1048576"),
            (
                self.repetition_penalty.is_none_or(is_sound),
                "repetition_penalty must be above 0, and 1 is none",
            ),
            (!self.stop.iter().any(String::is_empty), "stop has an empty string; remove it"),
            (!loses_tag, "stop would cut off the </answer> that extract looks for; remove it"),
            (self.turns.len().is_multiple_of(2), "turns must end with the model's reply"),
        ];
        rules.into_iter().try_for_each(|(holds, problem)| require(holds, key, problem))?;

        let keys: Vec<&str> = self.user.placeholders().chain(["reply"]).collect();
        for (example, number) in self.examples.iter().zip(1..) {
            let refuse = |problem: String| Err(format!("example {number} of {key} {problem}"));
            if let Some(name) = example.keys().find(|name| !keys.contains(&name.as_str())) {
                return refuse(format!("has an unknown key {name:?}; use {}", keys.join(", ")));
            }
            if let Some(name) = keys.iter().find(|name| !example.contains_key(**name)) {
                return refuse(format!("lacks {name:?}; add it"));
            }
            let start = &self.reply_start;
            if !example["reply"].trim_start().starts_with(start.trim_start()) {
                return refuse(format!("must begin its reply with reply_start, {start:?}"));
            }
        }
        Ok(())
    }
}
