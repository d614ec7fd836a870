//! Prompt packs: each method's wording, limits and budgets, as TOML. `docs/prompts.md` lists the keys.

mod call;
mod card;
mod extension;
mod form;

use serde::Deserialize;

pub(crate) use call::CallTemplate;
pub use form::ReplyForm;

use crate::dialogue::Dialogue;
use crate::episode::Episode;
use crate::methods::{DEFAULT_PROMPTS, PackFile};
use crate::{Call, CallKind, Error, Method, Result};

const VERSION: i64 = 1;

/// The text of each of these files in `packs`.
macro_rules! files {
    ($($file:literal),+) => { &[$(include_str!(concat!("../../packs/", $file, ".toml"))),+] };
}

/// Each pack's name and sections.
const BUILT_IN: [(&str, &[&str]); 6] = [
    ("default", DEFAULT_PROMPTS),
    ("grounded", files!("grounded/reading", "grounded/program", "grounded/dialogues")),
    ("brief", files!("brief/acesearcher", "brief/dialogues")),
    ("tool-calls", files!("default/search-tool-calls", "default/propose")),
    ("paper", PAPER),
    ("dr-zero", files!("paper/dr-zero-solver", "paper/dr-zero-proposer")),
];
const PAPER: &[&str] = files! {
    "paper/acesearcher", "paper/baselines", "paper/search-r1", "paper/a2search", "paper/cafe",
    "paper/dr-zero-proposer"
};

/// A method's table in a pack.
pub(crate) trait PackSection {
    /// Refuses a key that cannot be played with.
    fn check(&self, method: Method) -> Checked;

    /// An episode's first call, if the method [plans](crate::MethodInfo::plans).
    fn plan_call(&self, _: &mut Episode) -> Option<Call> {
        None
    }

    /// The call of this kind for a question, if an answer is extracted from its reply.
    fn answer_template(&self, _: CallKind, _question: &str) -> Option<&CallTemplate> {
        None
    }

    fn unsplit(&self) -> Option<&str> {
        None
    }

    fn reranks(&self) -> bool {
        false
    }

    /// Whether a search is a `<tool_call>`.
    fn calls_tools(&self) -> bool {
        false
    }
}

/// The prompts of one or more methods. The default suits models with no training.
#[derive(Clone, Debug)]
pub struct Pack {
    pub(crate) file: PackFile,
    toml: String,
    hash: u32,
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
            extends: Option<String>,
        }
        let Versioned { version, extends } = toml::from_str(&toml).map_err(malformed)?;
        if version != VERSION {
            return Err(refuse(format!(
                "it has version {version} and this Hopscotch reads version {VERSION}"
            )));
        }
        if let Some(base) = extends {
            let whole = extension::whole(&base, &toml).map_err(refuse)?;
            return Self::parse(name, &whole);
        }
        let file: PackFile = toml::from_str(&toml).map_err(malformed)?;
        for &method in Method::ALL.iter().chain([&Method::Propose]) {
            file.section(method).map_or(Ok(()), |section| section.check(method)).map_err(refuse)?;
        }
        let fnv1a = toml
            .bytes()
            .fold(0x811c_9dc5, |hash: u32, byte| (hash ^ u32::from(byte)).wrapping_mul(0x100_0193));
        Ok(Self { file, toml, hash: fnv1a })
    }

    /// The `paper` pack, with AceSearcher's methods in the words of a checkpoint's model card.
    pub fn from_model_card(name: &str, card: &str) -> Result<Self> {
        let paper = Self::built_in("paper").expect("there is a built-in pack of this name");
        let refuse = |problem| Error::Pack { name: name.to_owned(), problem };
        Self::parse(name, &card::reword(paper.toml(), card).map_err(refuse)?)
    }

    /// Whether the model in this hub repository needs [`Pack::from_model_card`].
    pub fn is_in_model_card(repository: &str) -> bool {
        repository.to_ascii_lowercase().starts_with("acesearcher/")
    }

    /// A pack that comes with Hopscotch, by one of [`Pack::built_in_names`].
    pub fn built_in(name: &str) -> Option<Self> {
        let (name, sections) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        let toml = format!("version = {VERSION}\nname = \"{name}\"\n\n{}", sections.join("\n"));
        Some(Self::parse(name, &toml).expect("the built-in packs are tested"))
    }

    /// The packs that come with Hopscotch, the default first.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
    }

    /// The same, except that each search reads `count` passages, as far as the context allows.
    pub fn with_passages(&self, count: usize) -> Result<Self> {
        let refuse = |problem| Error::Pack { name: self.file.name.clone(), problem };
        let mut file: toml::Table =
            self.toml.parse().map_err(|error| refuse(format!("{error}")))?;
        let budgets =
            file.iter_mut().filter_map(|(_, method)| method.get_mut("passages")?.as_table_mut());
        for budget in budgets {
            let count = i64::try_from(count).unwrap_or(i64::MAX);
            budget.insert("count".into(), count.into());
            // The reranker works only where there is a total, so one stays that cuts nothing.
            if let Some(words) = budget.get_mut("total_words") {
                *words = 1_000_000.into();
            }
            budget.retain(|key, value| match key {
                "focus" | "tokens" | "margin" => false,
                "candidates" => value.as_integer() > Some(count),
                _ => true,
            });
        }
        Self::parse(self.name(), &file.to_string())
    }

    /// The name that it gives itself.
    pub fn name(&self) -> &str {
        &self.file.name
    }

    /// Its name and a hash of its text, as traces record it.
    pub fn id(&self) -> String {
        format!("{}@{:08x}", self.file.name, self.hash)
    }

    /// Its text, which [`Pack::parse`] reads back.
    pub fn toml(&self) -> &str {
        &self.toml
    }

    /// Refuses a method that it has no prompts for. Call it to fail before loading a model.
    pub fn check_method(&self, method: Method) -> Result<()> {
        self.file.section(method).map(drop).ok_or_else(|| self.file.lacks(method))
    }

    /// Refuses a number of hops that its proposer has too few turns for.
    pub fn check_hops(&self, hops: u32) -> Result<()> {
        let most = self.proposer()?.max_turns;
        if (1..=most).contains(&hops) { Ok(()) } else { Err(Error::Hops { asked: hops, most }) }
    }

    /// How the reply to this call for `question` is to be written.
    pub fn reply_form(&self, method: Method, kind: CallKind, question: &str) -> ReplyForm {
        let template = self.file.section(method).and_then(|it| it.answer_template(kind, question));
        ReplyForm(template.map(|template| template.extract).unwrap_or_default())
    }

    /// What the model writes in place of a plan of one step, if the pack has a word for that.
    pub fn unsplit(&self, method: Method) -> Option<&str> {
        self.file.section(method)?.unsplit()
    }

    /// Whether this method would use a [`Reranker`](crate::Reranker).
    pub fn reranks(&self, method: Method) -> bool {
        self.file.section(method).is_some_and(PackSection::reranks)
    }

    /// Whether a search in this method is a `<tool_call>`, rather than a `<search>` block.
    pub fn calls_tools(&self, method: Method) -> bool {
        self.file.section(method).is_some_and(PackSection::calls_tools)
    }

    pub(crate) fn proposer(&self) -> Result<&Dialogue> {
        self.file.propose.as_ref().ok_or_else(|| self.file.lacks(Method::Propose))
    }
}

impl PackFile {
    pub fn lacks(&self, method: Method) -> Error {
        let problem =
            format!("it has no [{method}] section; add one, or use another method or pack");
        Error::Pack { name: self.name.clone(), problem }
    }
}

impl Default for Pack {
    fn default() -> Self {
        Self::built_in("default").expect("there is a built-in pack of this name")
    }
}

pub(crate) type Checked = std::result::Result<(), String>;

pub(crate) fn require(holds: bool, key: &str, problem: &str) -> Checked {
    if holds { Ok(()) } else { Err(format!("{key}.{problem}")) }
}
