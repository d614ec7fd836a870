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
        let user = |values: &Values| Turn {
            role: Role::User,
            segments: template::trim(self.user.fill(values)),
        };
        let mut prompt = Prompt::default();
        prompt.turns.extend(
            self.system.iter().map(|system| Turn { role: Role::System, segments: written(system) }),
        );
        let roles = [Role::User, Role::Assistant].into_iter().cycle();
        prompt.turns.extend(
            self.turns.iter().zip(roles).map(|(text, role)| Turn { role, segments: written(text) }),
        );
        for example in &self.examples {
            let values = example
                .iter()
                .fold(Values::new(), |values, (name, text)| values.with(name, written(text)));
            let reply = Turn { role: Role::Assistant, segments: written(&values.plain("reply")) };
            prompt.turns.extend([user(&values), reply]);
        }
        prompt.turns.push(user(values));
        if !self.reply_start.is_empty() {
            prompt.reply_start.push(Segment::Template(self.reply_start.clone()));
        }
        let mut call = Call::new(prompt, self.max_tokens);
        call.stop.clone_from(&self.stop);
        call.repetition_penalty = self.repetition_penalty.unwrap_or(1.0);
        call
    }

    /// The call of a template whose only placeholder is `{question}`.
    pub fn asking(&self, question: &str) -> Call {
        self.call(&Values::new().text("question", question))
    }

    pub fn reads(&self, placeholder: &str) -> bool {
        self.user.placeholders().any(|name| name == placeholder)
    }

    pub fn check_unextracted(&self, key: &str) -> Checked {
        require(self.extract == Extract::Whole, key, "extract does not apply; remove it")
    }

    pub fn check(&self, key: &str, required: &[&str], optional: &[&str]) -> Checked {
        self.user.check(&format!("{key}.user"), required, optional)?;
        require(
            (1..=1 << 20).contains(&self.max_tokens),
            key,
            "max_tokens must be from 1 to 1048576",
        )?;
        let penalty_is_sound =
            self.repetition_penalty.is_none_or(|penalty| penalty.is_finite() && penalty > 0.0);
        require(penalty_is_sound, key, "repetition_penalty must be above 0, and 1 is none")?;
        require(
            !self.stop.iter().any(String::is_empty),
            key,
            "stop has an empty string; remove it",
        )?;
        let loses_tag = self.extract == Extract::Tags
            && self.stop.iter().any(|stop| stop.contains("</answer>"));
        require(
            !loses_tag,
            key,
            "stop would cut off the </answer> that extract looks for; remove it",
        )?;
        require(self.turns.len().is_multiple_of(2), key, "turns must end with the model's reply")?;

        let keys: Vec<&str> = self.user.placeholders().chain(["reply"]).collect();
        for (example, number) in self.examples.iter().zip(1..) {
            let refuse = |problem: String| Err(format!("example {number} of {key} {problem}"));
            if let Some(name) = example.keys().find(|name| !keys.contains(&name.as_str())) {
                return refuse(format!("has an unknown key {name:?}; use {}", keys.join(", ")));
            }
            if let Some(name) = keys.iter().find(|name| !example.contains_key(**name)) {
                return refuse(format!("lacks {name:?}; add it"));
            }
            if !example["reply"].trim_start().starts_with(self.reply_start.trim_start()) {
                return refuse(format!(
                    "must begin its reply with reply_start, {:?}",
                    self.reply_start
                ));
            }
        }
        Ok(())
    }
}
