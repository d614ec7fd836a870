//! An episode under way: the steps that all methods share.

use hopscotch_data::has_words;

use crate::context::ContextWindow;
use crate::extract::Reply;
use crate::findings::find;
use crate::hit::Hit;
use crate::pack::CallTemplate;
use crate::passages::Budget;
use crate::question::{Wanted, wanted};
use crate::reading::{Asked, Decline, Reading};
use crate::{
    Agent, Call, CallKind, Citation, Error, Event, Fault, Finish, Generation, Input, Limit, Method,
    Passage, Policy, Progress, Result, Task, Trace,
};

/// What a hop's second search has from its first.
#[derive(Default)]
pub(crate) struct Retrial<'a> {
    /// What that one read, which is passed over.
    pub in_vain: &'a [Passage],
    /// The reply that worded the new query.
    pub generation: Option<Generation>,
}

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
    /// The searches so far.
    pub hops: u32,
    /// What they put before the model.
    pub hits: Vec<Hit>,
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
            hits: Vec::new(),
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
    ) -> Result<(Reply, Generation)> {
        let generation = self.call(stage, call).await?;
        let reply = template.extract.reply(&template.reply_start, &generation.text, question);
        if reply.answer.is_empty() && !reply.is_guess {
            self.malformed(stage, Fault::Missing, "The reply holds no answer.");
        }
        Ok((reply, generation))
    }

    /// What an answer to the episode's own question is held to.
    pub fn asked<'b>(&self, decline: Option<&'b Decline>) -> Asked<'b>
    where
        'a: 'b,
    {
        let is_claim = self.method.info().input == Input::Claim;
        let wanted = if is_claim { Wanted::YesOrNo } else { wanted(self.question) };
        Asked { question: self.question, wanted, decline, is_second_try: false }
    }

    /// What the latest search put before the model.
    pub fn latest_hits(&self) -> &[Hit] {
        &self.hits[self.hits.partition_point(|hit| hit.hop < self.hops)..]
    }

    /// Makes the next hop's search. `call` gives the call that will read the passages.
    pub async fn search(
        &mut self,
        query: &str,
        budget: &Budget,
        call: impl Fn(&[Passage]) -> Call,
    ) -> Result<Vec<Passage>> {
        self.search_again(query, Retrial::default(), budget, call).await
    }

    /// The same, for a hop that may have been tried before.
    pub async fn search_again(
        &mut self,
        query: &str,
        Retrial { in_vain, generation }: Retrial<'_>,
        budget: &Budget,
        call: impl Fn(&[Passage]) -> Call,
    ) -> Result<Vec<Passage>> {
        let retriever = self.agent.retriever.ok_or(Error::NoRetriever(self.method))?;
        self.hops += 1;
        let hop = self.hops;
        self.record(Event::Query { hop, text: query.to_owned(), generation });
        let (mut hits, shown) = match self.agent.recalled.get(hop as usize - 1) {
            Some(read) => {
                (read.iter().map(|it| Hit::new(hop, it.clone(), query)).collect(), read.clone())
            }
            None => {
                let wanted = budget.candidates.unwrap_or(budget.count);
                let mut ranked = retriever.retrieve(query, wanted).await?;
                ranked.retain(|it| in_vain.iter().all(|read| read.text != it.text));
                let hits: Vec<Hit> =
                    budget.choose((hop, query), ranked, self.agent.reranker).await?;
                let shown = hits.iter().map(|hit| budget.show(hit, query)).collect();
                (hits, shown)
            }
        };
        let passages = self.fit(shown, budget, call);
        hits.truncate(passages.len());
        hits.iter_mut().zip(&passages).for_each(|(hit, shown)| hit.keep_shown(shown));
        self.hits.append(&mut hits);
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

    /// Ends the episode with one answer. A how or a why is answered by its quote, if the pack declines
    /// what it cannot quote.
    pub fn conclude(&mut self, mut reading: Reading) {
        let explains = reading.is_checked && self.asked(None).wanted == Wanted::Explanation;
        // The answer may rest on an earlier hop than the last.
        let holds = |it: &&mut Citation| has_words(&it.quote, &reading.text);
        let citation = reading.citations.iter_mut().max_by_key(holds);
        if let Some(citation) = citation.filter(|_| explains) {
            citation.complete_list();
            reading.text.clone_from(&citation.quote);
        }
        self.conclude_with(vec![reading.text.clone()], reading);
    }

    /// Ends the episode with `answers`, and all else of `reading`.
    pub fn conclude_with(&mut self, answers: Vec<String>, reading: Reading) {
        let Reading { declined, confidence, citations, generation, .. } = reading;
        let read: Vec<&Passage> = self.events.iter().flat_map(Event::passages).collect();
        let answers = answers.into_iter().filter(|answer| !answer.is_empty());
        let findings: Vec<_> = answers.map(|answer| find(answer, &read)).collect();
        let text = findings.first().map(|finding| finding.text.clone()).unwrap_or_default();
        self.record(Event::Answer { text, declined, confidence, citations, findings, generation });
    }
}
