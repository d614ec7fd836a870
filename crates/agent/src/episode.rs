//! An episode under way: the steps that all methods share.

use crate::context::ContextWindow;
use crate::findings::find;
use crate::pack::CallTemplate;
use crate::passages::Budget;
use crate::{
    Agent, Call, CallKind, Error, Event, Fault, Finish, Generation, Limit, Method, Passage, Policy,
    Progress, Result, Task, Trace,
};

pub(crate) struct Episode<'a> {
    pub method: Method,
    pub question: &'a str,
    /// Empty if there is none.
    pub document: &'a str,
    pub agent: Agent<'a>,
    pub window: ContextWindow<'a>,
    observer: &'a mut dyn FnMut(Progress),
    events: Vec<Event>,
    calls: u32,
    hops: u32,
    /// The last call, if there was no room to make it.
    skipped: Option<CallKind>,
}

impl<'a> Episode<'a> {
    pub fn new(
        Task { method, question, document }: Task<'a>,
        agent: Agent<'a>,
        observer: &'a mut dyn FnMut(Progress),
    ) -> Result<Self> {
        if method.searches() && agent.retriever.is_none() {
            return Err(Error::NoRetriever(method));
        }
        let window = ContextWindow::of(agent.policy);
        Ok(Self {
            method,
            question,
            document: document.unwrap_or_default(),
            agent,
            window,
            observer,
            events: Vec::new(),
            calls: 0,
            hops: 0,
            skipped: None,
        })
    }

    pub fn into_trace(self, question: &str) -> Trace {
        let Self { method, agent, events, .. } = self;
        let (question, origin) = (question.to_owned(), agent.origin(method));
        Trace { version: Trace::VERSION, method, question, origin, events }
    }

    pub fn record(&mut self, event: Event) {
        (self.observer)(Progress::Event(event.clone()));
        self.events.push(event);
    }

    /// A reply that was skipped is no fault of the model's.
    pub fn malformed(&mut self, stage: CallKind, kind: Fault, problem: impl Into<String>) {
        if self.skipped != Some(stage) {
            self.record(Event::Malformed { stage, kind, problem: problem.into() });
        }
    }

    pub fn notice(&mut self, kind: Limit, text: impl Into<String>) {
        self.record(Event::Notice { kind, text: text.into() });
    }

    pub fn notice_full_context(&mut self) {
        self.notice(Limit::Context, "The context is full, so the model could not go on.");
    }

    pub fn show(&mut self, stage: CallKind, text: &str) {
        if !text.is_empty() {
            (self.observer)(Progress::Text { stage, text: text.to_owned() });
        }
    }

    pub async fn call(&mut self, stage: CallKind, call: Call) -> Result<Generation> {
        self.call_on(self.agent.policy, stage, call).await
    }

    /// A first prompt that is too long is the user's to mend, and so an error. A later one has
    /// grown from what the model wrote, and so gets an empty reply.
    pub async fn call_on(
        &mut self,
        policy: &dyn Policy,
        stage: CallKind,
        mut call: Call,
    ) -> Result<Generation> {
        self.skipped =
            (self.calls > 0 && ContextWindow::of(policy).is_full(&call)).then_some(stage);
        if self.skipped.is_some() {
            self.notice_full_context();
            return Ok(Generation::new("", Finish::Skipped));
        }
        call.number = self.calls;
        self.calls += 1;
        policy.reply(call, &mut |text| self.show(stage, text)).await
    }

    /// Makes a call of the kind `template`, and picks the answer to `question` out of its reply.
    pub async fn answer(
        &mut self,
        stage: CallKind,
        template: &CallTemplate,
        call: Call,
        question: &str,
    ) -> Result<(String, Generation)> {
        let generation = self.call(stage, call).await?;
        let answer = template.extract.answer(&template.reply_start, &generation.text, question);
        if answer.is_empty() {
            self.malformed(stage, Fault::Missing, "The reply holds no answer.");
        }
        Ok((answer, generation))
    }

    /// Makes the next hop's search. `call` gives the call that will read the passages.
    pub async fn search(
        &mut self,
        query: &str,
        budget: &Budget,
        call: impl Fn(&[Passage]) -> Call,
    ) -> Result<Vec<Passage>> {
        let retriever = self.agent.retriever.ok_or(Error::NoRetriever(self.method))?;
        self.hops += 1;
        let hop = self.hops;
        self.record(Event::Query { hop, text: query.to_owned() });
        let found = match self.agent.recalled.get(hop as usize - 1) {
            Some(read) => read.clone(),
            None => {
                let wanted = budget.candidates.unwrap_or(budget.count);
                budget.choose(query, retriever.retrieve(query, wanted).await?)
            }
        };
        let passages = self.fit(found, budget, call);
        self.record(Event::Passages { hop, passages: passages.clone() });
        Ok(passages)
    }

    /// Cuts passages to the pack's budget, and then to the context.
    pub fn fit(
        &mut self,
        passages: Vec<Passage>,
        budget: &Budget,
        call: impl Fn(&[Passage]) -> Call,
    ) -> Vec<Passage> {
        let passages = self.window.within_tokens(budget.apply(passages), budget.tokens, &call);
        self.fit_context(passages, call)
    }

    pub fn fit_context(
        &mut self,
        passages: Vec<Passage>,
        call: impl Fn(&[Passage]) -> Call,
    ) -> Vec<Passage> {
        let fitted = self.window.within_context(passages.clone(), call);
        if fitted != passages {
            let (kept, of) = (fitted.len(), passages.len());
            let text = format!("The passages were cut to fit the context; {kept} of {of} remain.");
            self.notice(Limit::Cut, text);
        }
        fitted
    }

    /// Ends the episode with `answers`, each looked up in the passages that were read.
    pub fn conclude(&mut self, answers: Vec<String>, generation: Option<Generation>) {
        let read: Vec<&Passage> = self.events.iter().flat_map(Event::passages).collect();
        let answers = answers.into_iter().filter(|answer| !answer.is_empty());
        let findings: Vec<_> = answers.map(|answer| find(answer, &read)).collect();
        let text = findings.first().map(|finding| finding.text.clone()).unwrap_or_default();
        let (declined, confidence, citations) = Default::default();
        self.record(Event::Answer { text, declined, confidence, citations, findings, generation });
    }
}
