//! Prompt packs: a method's wording, limits and budgets, as TOML. `docs/methods.md` lists the keys.

use std::collections::BTreeMap;

use serde::Deserialize;

use crate::extract::Extract;
use crate::passages::{Budget, Pool};
use crate::repair::Repair;
use crate::template::{self, Template, Values};
use crate::{Call, Error, Method, Prompt, Result, Role, Segment, Turn};

const VERSION: i64 = 1;
const BUILT_IN: [(&str, &str); 2] = [
    ("default", include_str!("../packs/default.toml")),
    ("paper", include_str!("../packs/paper.toml")),
];

/// The prompts of one or more methods. The default suits small models with no training.
#[derive(Clone, Debug)]
pub struct Pack {
    file: PackFile,
    hash: u32,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct PackFile {
    #[serde(rename = "version")]
    _version: i64,
    name: String,
    decompose: Option<Decompose>,
    rag: Option<Rag>,
    closed_book: Option<ClosedBook>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Decompose {
    pub plan: Ask,
    #[serde(default)]
    pub repair: Repair,
    pub passages: Budget,
    pub hop: Ask,
    pub step: Template,
    pub pool: Pool,
    #[serde(default)]
    pub last_hop: LastHop,
    pub answer: Ask,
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
    pub answer: Ask,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct ClosedBook {
    pub answer: Ask,
}

/// One kind of call to the model.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ask {
    system: Option<String>,
    /// A value for each placeholder of `user`, and the `reply` to them.
    #[serde(default)]
    examples: Vec<BTreeMap<String, String>>,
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

impl Pack {
    /// Reads a pack's TOML; `name` is for messages.
    pub fn parse(name: &str, toml: &str) -> Result<Self> {
        let refuse = |problem: String| Error::Pack { name: name.to_owned(), problem };
        let malformed = |error: toml::de::Error| refuse(error.to_string().trim_end().to_owned());
        let toml = toml.trim_start_matches('\u{feff}').replace("\r\n", "\n");

        // Alone and first, since another version's keys would only be reported as unknown.
        #[derive(Deserialize)]
        struct Versioned {
            version: i64,
        }
        let Versioned { version } = toml::from_str(&toml).map_err(malformed)?;
        if version != VERSION {
            return Err(refuse(format!(
                "it has version {version} and this Hopscotch reads version {VERSION}"
            )));
        }
        let file: PackFile = toml::from_str(&toml).map_err(malformed)?;
        file.check().map_err(refuse)?;
        let fnv1a = toml
            .bytes()
            .fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x100_0193));
        Ok(Self { file, hash: fnv1a })
    }

    /// A pack that comes with Hopscotch: `default`, or `paper` for AceSearcher's settings.
    pub fn built_in(name: &str) -> Option<Self> {
        let (name, toml) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Some(Self::parse(name, toml).expect("the built-in packs are tested"))
    }

    /// Its name and a hash of its text, as traces record it.
    pub fn id(&self) -> String {
        format!("{}@{:08x}", self.file.name, self.hash)
    }

    pub(crate) fn decompose(&self) -> Result<&Decompose> {
        self.file.decompose.as_ref().ok_or_else(|| self.lacks(Method::Decompose))
    }

    pub(crate) fn rag(&self) -> Result<&Rag> {
        self.file.rag.as_ref().ok_or_else(|| self.lacks(Method::Rag))
    }

    pub(crate) fn closed_book(&self) -> Result<&ClosedBook> {
        self.file.closed_book.as_ref().ok_or_else(|| self.lacks(Method::ClosedBook))
    }

    fn lacks(&self, method: Method) -> Error {
        let problem =
            format!("it has no [{method}] section; add one, or use another method or pack");
        Error::Pack { name: self.file.name.clone(), problem }
    }
}

impl Default for Pack {
    fn default() -> Self {
        Self::built_in("default").expect("there is a built-in pack of this name")
    }
}

type Checked = std::result::Result<(), String>;

fn require(holds: bool, key: &str, problem: &str) -> Checked {
    if holds { Ok(()) } else { Err(format!("{key}.{problem}")) }
}

impl PackFile {
    fn check(&self) -> Checked {
        if let Some(decompose) = &self.decompose {
            decompose.plan.check("decompose.plan", &["question"], &[])?;
            require(
                decompose.plan.extract == Extract::Whole,
                "decompose.plan",
                "extract does not apply; remove it",
            )?;
            require(
                decompose.repair.max_steps != Some(0),
                "decompose.repair",
                "max_steps must be at least 1",
            )?;
            check_budget("decompose.passages", &decompose.passages)?;
            decompose.hop.check(
                "decompose.hop",
                &["question", "passages"],
                &["steps", "original_question"],
            )?;
            decompose.step.check("decompose.step", &["answer"], &["question", "number"])?;
            decompose.answer.check("decompose.answer", &["question"], &["steps", "passages"])?;
        }
        if let Some(rag) = &self.rag {
            check_budget("rag.passages", &rag.passages)?;
            rag.answer.check("rag.answer", &["question", "passages"], &[])?;
        }
        if let Some(closed_book) = &self.closed_book {
            closed_book.answer.check("closed-book.answer", &["question"], &[])?;
        }
        Ok(())
    }
}

fn check_budget(key: &str, budget: &Budget) -> Checked {
    require((1..=256).contains(&budget.count), key, "count must be from 1 to 256")?;
    require(
        budget.words != Some(0),
        key,
        "words must be at least 1; leave it out to read passages whole",
    )?;
    budget.format.check(&format!("{key}.format"), &["text"], &["title", "number"])
}

impl Ask {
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

    fn check(&self, key: &str, required: &[&str], optional: &[&str]) -> Checked {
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
