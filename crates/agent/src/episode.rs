//! Playing one episode: the steps that all methods share, and the two that make a single call.

use std::{fmt, str::FromStr};

use serde::{Deserialize, Serialize};

use crate::pack::Ask;
use crate::passages::Budget;
use crate::template::Values;
use crate::{
    Error, Event, Generation, Origin, Pack, Passage, Policy, Progress, Result, Retriever, Stage,
    Trace, decompose,
};

/// A way to answer a question.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Method {
    /// Split the question into hops, and search for each (AceSearcher).
    #[default]
    Decompose,
    /// Search once, for the question itself.
    Rag,
    /// Answer from memory.
    ClosedBook,
}

impl Method {
    /// Every method, the default first.
    pub const ALL: &[Self] = &[Self::Decompose, Self::Rag, Self::ClosedBook];

    /// Its name on the command line and in traces.
    pub fn name(self) -> &'static str {
        match self {
            Self::Decompose => "decompose",
            Self::Rag => "rag",
            Self::ClosedBook => "closed-book",
        }
    }

    /// Whether it needs a [`Retriever`].
    pub fn searches(self) -> bool {
        self != Self::ClosedBook
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl FromStr for Method {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        Self::ALL
            .iter()
            .copied()
            .find(|method| method.name() == name)
            .ok_or_else(|| Error::UnknownMethod(name.into()))
    }
}

/// Trims a question, or refuses an empty one. [`run`] does this too; call it first to fail before loading a model.
pub fn check_question(question: &str) -> Result<&str> {
    match question.trim_matches(|c: char| c.is_whitespace() || matches!(c, '\u{feff}' | '\u{200b}'))
    {
        "" => Err(Error::EmptyQuestion),
        question => Ok(question),
    }
}

/// Answers `question` by `method`, telling `observer` of each event and piece of text as it comes.
pub async fn run(
    method: Method,
    question: &str,
    pack: &Pack,
    policy: &dyn Policy,
    retriever: Option<&dyn Retriever>,
    mut observer: impl FnMut(Progress),
) -> Result<Trace> {
    let question = check_question(question)?;
    let retriever = retriever.filter(|_| method.searches());
    let mut episode =
        Episode { question, policy, observer: &mut observer, events: Vec::new(), calls: 0 };
    let searching = || retriever.ok_or(Error::NoRetriever(method));
    match method {
        Method::Decompose => decompose::play(&mut episode, pack.decompose()?, searching()?).await?,
        Method::Rag => {
            let rag = pack.rag()?;
            let found = episode.search(searching()?, 1, question, &rag.passages).await?;
            let passages = rag.passages.lay_out_hits(&found);
            episode
                .conclude(
                    &rag.answer,
                    Values::new().text("question", question).with("passages", passages),
                )
                .await?;
        }
        Method::ClosedBook => {
            episode
                .conclude(&pack.closed_book()?.answer, Values::new().text("question", question))
                .await?;
        }
    }
    let info = policy.info();
    let origin = Origin {
        model: info.model,
        adapter: info.adapter,
        pack: pack.id(),
        index: retriever.map(Retriever::name),
    };
    Ok(Trace {
        version: Trace::VERSION,
        method,
        question: question.to_owned(),
        origin,
        events: episode.events,
    })
}

/// An episode under way.
pub(crate) struct Episode<'a> {
    pub question: &'a str,
    policy: &'a dyn Policy,
    observer: &'a mut dyn FnMut(Progress),
    events: Vec<Event>,
    calls: u32,
}

impl Episode<'_> {
    pub fn record(&mut self, event: Event) {
        (self.observer)(Progress::Event(event.clone()));
        self.events.push(event);
    }

    pub fn malformed(&mut self, stage: Stage, problem: impl Into<String>) {
        self.record(Event::Malformed { stage, problem: problem.into() });
    }

    pub fn show(&mut self, stage: Stage, text: &str) {
        if !text.is_empty() {
            (self.observer)(Progress::Text { stage, text: text.to_owned() });
        }
    }

    pub async fn call(&mut self, stage: Stage, ask: &Ask, values: &Values) -> Result<Generation> {
        let mut call = ask.call(values);
        call.number = self.calls;
        self.calls += 1;
        let policy = self.policy;
        policy.reply(call, &mut |text| self.show(stage, text)).await
    }

    /// Calls the model and picks the answer out of its reply.
    pub async fn answer(
        &mut self,
        stage: Stage,
        ask: &Ask,
        values: &Values,
    ) -> Result<(String, Generation)> {
        let generation = self.call(stage, ask, values).await?;
        let answer =
            ask.extract.answer(&ask.reply_start, &generation.text, &values.plain("question"));
        if answer.is_empty() {
            self.malformed(stage, "The reply holds no answer.");
        }
        Ok((answer, generation))
    }

    pub async fn search(
        &mut self,
        retriever: &dyn Retriever,
        hop: u32,
        query: &str,
        budget: &Budget,
    ) -> Result<Vec<Passage>> {
        self.record(Event::Query { hop, text: query.to_owned() });
        let passages = budget.apply(retriever.retrieve(query, budget.count).await?);
        self.record(Event::Passages { hop, passages: passages.clone() });
        Ok(passages)
    }

    async fn conclude(&mut self, ask: &Ask, values: Values) -> Result<()> {
        let (text, generation) = self.answer(Stage::Answer, ask, &values).await?;
        self.record(Event::Answer { text, generation: Some(generation) });
        Ok(())
    }
}
