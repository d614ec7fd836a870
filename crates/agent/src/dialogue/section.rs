//! The section of a multi-turn method.

use serde::Deserialize;

use crate::pack::{CallTemplate, Checked, PackSection, require};
use crate::passages::Budget;
use crate::reading::Decline;
use crate::template::{self, Template, Values};
use crate::{Input, Method, Segment};

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Dialogue {
    pub protocol: Protocol,
    pub turn: CallTemplate,
    pub max_turns: u32,
    pub max_searches: Option<u32>,
    /// The most tokens in the whole episode, if fewer than the model's context.
    pub context: Option<usize>,
    /// How the first turns are begun, in place of the usual start.
    #[serde(default)]
    starts: Vec<String>,
    /// How a turn is begun once it is time to answer.
    last_start: Option<String>,
    pub passages: Budget,
    results: Template,
    #[serde(default = "rule")]
    between_queries: String,
    /// Whether `{passages}` stands inside a JSON string.
    #[serde(default)]
    json: bool,
    /// Said after a turn with no action. Without it, such a turn ends the episode.
    pub retry: Option<String>,
    pub after_plan: Option<String>,
    pub critic: Option<Critic>,
    pub decline: Option<Decline>,
    /// The proposer's passage.
    pub source: Option<Budget>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Protocol {
    /// Search-R1's: one long reply, into which results are spliced.
    Tags,
    /// Dr. Zero's: a chat, in which results are the user's turns.
    ToolCalls,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Critic {
    pub call: CallTemplate,
    pub response: Template,
}

fn rule() -> String {
    "\n---\n".into()
}

impl Dialogue {
    /// The words written for the model at the start of turn `number`, from 1.
    pub fn start(&self, number: u32, time_to_answer: bool) -> &str {
        let last = self.last_start.as_ref().filter(|_| time_to_answer);
        last.or(self.starts.get(number as usize - 1)).unwrap_or(&self.turn.reply_start)
    }

    /// One response from each query's passages.
    pub fn lay_out_results(&self, results: Vec<Vec<Segment>>) -> Vec<Segment> {
        let mut passages =
            template::trim(template::join(results.into_iter(), &self.between_queries));
        if self.json {
            let quoted = serde_json::Value::from(template::plain(&passages)).to_string();
            passages = vec![Segment::Text(quoted[1..quoted.len() - 1].into())];
        }
        self.results.fill(&Values::default().with("passages", passages))
    }
}

impl PackSection for Dialogue {
    fn reranks(&self) -> bool {
        self.passages.reranks()
    }

    fn calls_tools(&self) -> bool {
        self.protocol == Protocol::ToolCalls
    }

    fn check(&self, method: Method) -> Checked {
        let (has_critic, proposes) =
            (method.info().has_critic, method.info().input == Input::Passage);
        let (section, key) = (method.name(), |name: &str| format!("{method}.{name}"));
        match proposes {
            true => self.turn.check_unextracted(&key("turn"), &["passage"], &["hops", "searches"]),
            false => self.turn.check_unextracted(&key("turn"), &["question"], &[]),
        }?;
        require((1..=256).contains(&self.max_turns), section, "max_turns must be from 1 to 256")?;
        require(self.context.is_none_or(|n| n >= 64), section, "context must be at least 64")?;
        self.passages.check(&key("passages"))?;
        self.decline.iter().try_for_each(|it| it.check(&key("decline")))?;
        self.results.check(&key("results"), &["passages"], &[])?;
        for (name, given, needed, owner) in [
            ("after_plan", self.after_plan.is_some(), has_critic, Method::Feedback),
            ("critic", self.critic.is_some(), has_critic, Method::Feedback),
            ("source", self.source.is_some(), proposes, Method::Propose),
        ] {
            require(given || !needed, section, &format!("{name} is missing; add it"))?;
            require(!given || needed, section, &format!("{name} is only for {owner}"))?;
        }
        if let Some(critic) = &self.critic {
            critic.call.check_unextracted(&key("critic.call"), &["question", "trajectory"], &[])?;
            critic.response.check(&key("critic.response"), &["feedback"], &[])?;
        }
        self.source.as_ref().map_or(Ok(()), |source| source.check(&key("source")))
    }
}
