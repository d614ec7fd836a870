//! Prompt packs: each method's wording, limits and budgets, as TOML. `docs/prompts.md` lists the keys.

mod call;
mod card;
mod dialogue;
mod sections;

use serde::Deserialize;

pub(crate) use call::CallTemplate;
pub(crate) use dialogue::{Critic, Dialogue, Protocol};
pub(crate) use sections::{ClosedBook, Decompose, LastHop, Program, Rag};

use crate::extract::Extract;
use crate::passages::Budget;
use crate::{CallKind, Error, Method, Result};

const VERSION: i64 = 1;

/// A pack from its name and the files that hold its sections.
macro_rules! built_in {
    ($name:literal: $($file:literal),+) => {
        ($name, concat!(
            "version = 1\nname = \"", $name, "\"\n",
            $("\n", include_str!(concat!("../../packs/", $file, ".toml"))),+
        ))
    };
}

const BUILT_IN: [(&str, &str); 5] = [
    built_in!("default": "default/decompose", "default/baselines", "default/verify", "default/program",
        "default/search-tags", "default/ambiguous", "default/feedback", "default/propose"),
    built_in!("brief": "brief/acesearcher", "brief/dialogues"),
    built_in!("tool-calls": "default/search-tool-calls", "default/propose"),
    built_in!("paper": "paper/acesearcher", "paper/baselines", "paper/search-r1", "paper/a2search",
        "paper/cafe", "paper/dr-zero-proposer"),
    built_in!("dr-zero": "paper/dr-zero-solver", "paper/dr-zero-proposer"),
];

/// The prompts of one or more methods. The default suits small models with no training.
#[derive(Clone, Debug)]
pub struct Pack {
    file: PackFile,
    toml: String,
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
    verify: Option<Decompose>,
    program: Option<Program>,
    search: Option<Dialogue>,
    ambiguous: Option<Dialogue>,
    feedback: Option<Dialogue>,
    propose: Option<Dialogue>,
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
        let (name, toml) = BUILT_IN.iter().find(|(known, _)| *known == name)?;
        Some(Self::parse(name, toml).expect("the built-in packs are tested"))
    }

    /// The packs that come with Hopscotch, the default first.
    pub fn built_in_names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|(name, _)| *name)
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
        match method {
            Method::Decompose | Method::Verify => self.decompose(method).map(drop),
            Method::Rag => self.rag().map(drop),
            Method::ClosedBook => self.closed_book().map(drop),
            Method::Program => self.program().map(drop),
            _ => self.dialogue(method).map(drop),
        }
    }

    /// Refuses a number of hops that its proposer has too few turns for.
    pub fn check_hops(&self, hops: u32) -> Result<()> {
        let most = self.dialogue(Method::Propose)?.max_turns;
        if (1..=most).contains(&hops) { Ok(()) } else { Err(Error::Hops { asked: hops, most }) }
    }

    /// Whether the answer to this call for `question` is read from between `<answer>` tags, which
    /// leaves room to reason before it.
    pub fn reads_tags(&self, method: Method, stage: CallKind, question: &str) -> bool {
        let template = match (method, stage) {
            (Method::Decompose | Method::Verify, CallKind::Hop(_)) => {
                self.decompose(method).map(|section| &section.hop)
            }
            (Method::Decompose | Method::Verify, CallKind::Answer) => {
                self.decompose(method).map(|section| section.ends(question).1)
            }
            (Method::Rag, CallKind::Answer) => self.rag().map(|section| &section.answer),
            (Method::ClosedBook, CallKind::Answer) => {
                self.closed_book().map(|section| &section.answer)
            }
            _ => return false,
        };
        template.is_ok_and(|template| template.extract == Extract::Tags)
    }

    /// Whether a search in this method is a `<tool_call>`, rather than a `<search>` block.
    pub fn calls_tools(&self, method: Method) -> bool {
        self.dialogue(method).is_ok_and(|section| section.protocol == Protocol::ToolCalls)
    }

    pub(crate) fn decompose(&self, method: Method) -> Result<&Decompose> {
        let file = &self.file;
        let section = if method == Method::Verify { &file.verify } else { &file.decompose };
        section.as_ref().ok_or_else(|| self.lacks(method))
    }

    pub(crate) fn rag(&self) -> Result<&Rag> {
        self.file.rag.as_ref().ok_or_else(|| self.lacks(Method::Rag))
    }

    pub(crate) fn closed_book(&self) -> Result<&ClosedBook> {
        self.file.closed_book.as_ref().ok_or_else(|| self.lacks(Method::ClosedBook))
    }

    pub(crate) fn program(&self) -> Result<&Program> {
        self.file.program.as_ref().ok_or_else(|| self.lacks(Method::Program))
    }

    pub(crate) fn dialogue(&self, method: Method) -> Result<&Dialogue> {
        let found = self.file.dialogues().find(|(known, _)| *known == method);
        found.map(|(_, section)| section).ok_or_else(|| self.lacks(method))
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
    fn dialogues(&self) -> impl Iterator<Item = (Method, &Dialogue)> {
        let sections = [
            (Method::Search, &self.search),
            (Method::Ambiguous, &self.ambiguous),
            (Method::Feedback, &self.feedback),
            (Method::Propose, &self.propose),
        ];
        sections.into_iter().filter_map(|(method, section)| Some((method, section.as_ref()?)))
    }

    fn check(&self) -> Checked {
        self.decompose.iter().try_for_each(|section| section.check("decompose"))?;
        self.verify.iter().try_for_each(|section| section.check("verify"))?;
        self.rag.iter().try_for_each(Rag::check)?;
        self.closed_book.iter().try_for_each(ClosedBook::check)?;
        self.program.iter().try_for_each(Program::check)?;
        self.dialogues().try_for_each(|(method, section)| section.check(method))
    }
}

fn check_budget(key: &str, budget: &Budget) -> Checked {
    require((1..=256).contains(&budget.count), key, "count must be from 1 to 256")?;
    require(
        budget.candidates.is_none_or(|candidates| (budget.count..=256).contains(&candidates)),
        key,
        "candidates must be from count to 256",
    )?;
    require(
        budget.words != Some(0),
        key,
        "words must be at least 1; leave it out to read passages whole",
    )?;
    require(budget.tokens != Some(0), key, "tokens must be at least 1")?;
    budget.format.check(&format!("{key}.format"), &["text"], &["title", "number"])
}
