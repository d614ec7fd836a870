//! A model beside the one being run or trained: a judge, a teacher, a sampler or a critic.

use std::cell::Cell;
use std::convert::Infallible;
use std::future::{pending, poll_fn};
use std::rc::Rc;
use std::task::Poll;

use futures::FutureExt;
use futures::future::{Either, LocalBoxFuture, Shared, select};
use hopscotch_agent::{self as agent, Call, Generation, Pack, Policy, PolicyInfo, Prompt};

use crate::{EnginePolicy, LoadedAdapter, PolicyOptions, Scheduler};

/// A local model or a server. Its replies advance when awaited, with no scheduler to drive.
pub trait Advisor {
    /// A policy for one episode, which samples as `options` say. Their adapter is ignored.
    fn policy(&self, options: &PolicyOptions) -> Box<dyn Policy>;

    /// The prompts that it answers questions by.
    fn pack(&self) -> &Pack;
}

/// A scheduler that whoever awaits a reply drives. Replies awaited together share engine steps.
pub struct LocalAdvisor {
    policy: EnginePolicy,
    engine: Rc<Engine>,
    pack: Pack,
}

struct Engine {
    running: Shared<LocalBoxFuture<'static, Infallible>>,
    polls: Cell<u64>,
}

struct DrivingPolicy {
    policy: EnginePolicy,
    engine: Rc<Engine>,
}

impl LocalAdvisor {
    /// Takes over `scheduler`, which has loaded `adapter`.
    pub fn new(mut scheduler: Scheduler, adapter: Option<LoadedAdapter>, pack: Pack) -> Self {
        let policy = scheduler.policy(&PolicyOptions { adapter, ..PolicyOptions::default() });
        let running = async move { scheduler.run(pending(), async || {}).await };
        let engine = Engine { running: running.boxed_local().shared(), polls: Cell::new(0) };
        Self { policy, engine: Rc::new(engine), pack }
    }
}

impl Advisor for LocalAdvisor {
    fn policy(&self, options: &PolicyOptions) -> Box<dyn Policy> {
        let mut policy = self.policy.clone();
        policy.options = PolicyOptions { adapter: policy.options.adapter, ..options.clone() };
        Box::new(DrivingPolicy { policy, engine: Rc::clone(&self.engine) })
    }

    fn pack(&self) -> &Pack {
        &self.pack
    }
}

impl Engine {
    /// Steps the engine only if no other reply has since this one last looked. So a round of polls
    /// makes one step, which every request queued in that round joins.
    async fn drive(&self) -> Infallible {
        let (mut running, mut seen) = (self.running.clone(), None);
        poll_fn(|context| {
            let polls = self.polls.get();
            if seen.replace(polls) != Some(polls) {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            self.polls.set(polls + 1);
            seen = Some(polls + 1);
            running.poll_unpin(context)
        })
        .await
    }
}

impl Policy for DrivingPolicy {
    fn info(&self) -> PolicyInfo {
        self.policy.info()
    }

    fn context(&self) -> Option<usize> {
        self.policy.context()
    }

    fn count(&self, prompt: &Prompt) -> Option<usize> {
        self.policy.count(prompt)
    }

    fn reply<'a>(
        &'a self,
        call: Call,
        on_text: &'a mut dyn FnMut(&str),
    ) -> LocalBoxFuture<'a, agent::Result<Generation>> {
        let both = select(self.policy.reply(call, on_text), self.engine.drive().boxed_local());
        Box::pin(both.map(|first| match first {
            Either::Left((reply, _)) => reply,
            Either::Right((never, _)) => match never {},
        }))
    }
}
