//! Running many episodes on one decoder.
//!
//! Policies put their requests in a queue. [`Scheduler::run`] polls the episodes until all are
//! waiting, submits what they queued, steps the engine once and hands each its new tokens.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::task::{Poll, Waker};

use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::future::{Either, select};
use hopscotch_engine::{Decoder, Request, SequenceId, Update};
use hopscotch_model::Adapter;

use crate::{EnginePolicy, LoadedAdapter, PolicyOptions, Result};

/// A sequence's next token, or the failure that ended it. One failure may end many sequences.
pub(crate) type Delivery = std::result::Result<Update, std::sync::Arc<hopscotch_engine::Error>>;

/// Requests that the engine has not yet seen.
#[derive(Default)]
pub(crate) struct Queue {
    requests: RefCell<Vec<(Request, UnboundedSender<Delivery>)>>,
    driver: Cell<Option<Waker>>,
}

impl Queue {
    /// Queues a request. Dropping the receiver cancels it.
    pub fn push(&self, request: Request) -> UnboundedReceiver<Delivery> {
        let (sender, receiver) = unbounded();
        self.requests.borrow_mut().push((request, sender));
        if let Some(driver) = self.driver.take() {
            driver.wake();
        }
        receiver
    }

    async fn filled(&self) {
        poll_fn(|context| {
            if self.requests.borrow().is_empty() {
                self.driver.set(Some(context.waker().clone()));
                return Poll::Pending;
            }
            Poll::Ready(())
        })
        .await;
    }
}

/// A decoder, shared by any number of episodes.
pub struct Scheduler {
    decoder: Decoder,
    model: String,
    queue: Rc<Queue>,
}

impl Scheduler {
    /// Takes over `decoder`. Traces will name it `model`.
    pub fn new(decoder: Decoder, model: impl Into<String>) -> Self {
        Self { decoder, model: model.into(), queue: Rc::default() }
    }

    /// The decoder, for work other than episodes.
    pub fn decoder(&mut self) -> &mut Decoder {
        &mut self.decoder
    }

    /// Loads an adapter for [`PolicyOptions::adapter`]. Traces will name it `name`.
    pub fn load_adapter(
        &mut self,
        adapter: &Adapter,
        name: impl Into<String>,
    ) -> Result<LoadedAdapter> {
        Ok(LoadedAdapter { id: self.decoder.load_adapter(adapter)?, name: name.into() })
    }

    /// A policy for one episode. Its replies advance only inside [`Scheduler::run`].
    pub fn policy(&self, options: &PolicyOptions) -> EnginePolicy {
        EnginePolicy {
            queue: Rc::downgrade(&self.queue),
            tokenizer: Rc::clone(self.decoder.tokenizer()),
            model: self.model.clone(),
            context: self.decoder.context(),
            options: options.clone(),
        }
    }

    /// Drives `episodes` (one, or many joined) and the engine together, awaiting `pause` between steps.
    ///
    /// Dropping an episode cancels its sequence, and dropping this future cancels them all.
    pub async fn run<T>(
        &mut self,
        episodes: impl Future<Output = T>,
        pause: impl AsyncFnMut(),
    ) -> T {
        let mut batch = Batch { decoder: &mut self.decoder, running: Vec::new() };
        match select(pin!(episodes), pin!(batch.drive(&self.queue, pause))).await {
            Either::Left((output, _)) => output,
            Either::Right((never, _)) => match never {},
        }
    }
}

/// The sequences in the engine, and who waits for each.
struct Batch<'a> {
    decoder: &'a mut Decoder,
    running: Vec<(SequenceId, UnboundedSender<Delivery>)>,
}

impl Batch<'_> {
    async fn drive(&mut self, queue: &Queue, mut pause: impl AsyncFnMut()) -> Infallible {
        loop {
            self.cancel_abandoned();
            self.admit(queue);
            if self.running.is_empty() {
                queue.filled().await;
                continue;
            }
            self.step().await;
            let_episodes_run().await;
            pause().await;
        }
    }

    fn cancel_abandoned(&mut self) {
        for (sequence, _) in self.running.extract_if(.., |(_, listener)| listener.is_closed()) {
            self.decoder.cancel(sequence);
        }
    }

    // Here and in `step`, a send fails only when its episode is gone, which `cancel_abandoned` sees to.
    fn admit(&mut self, queue: &Queue) {
        for (request, listener) in
            queue.requests.take().into_iter().filter(|(_, listener)| !listener.is_closed())
        {
            match self.decoder.submit(request) {
                Ok(sequence) => self.running.push((sequence, listener)),
                Err(error) => _ = listener.unbounded_send(Err(error.into())),
            }
        }
    }

    async fn step(&mut self) {
        match self.decoder.step().await {
            Ok(updates) => updates.into_iter().for_each(|update| self.deliver(update)),
            Err(error) => {
                let error = std::sync::Arc::new(error);
                for (_, listener) in self.running.drain(..) {
                    _ = listener.unbounded_send(Err(error.clone()));
                }
            }
        }
    }

    fn deliver(&mut self, update: Update) {
        let Some(place) =
            self.running.iter().position(|(sequence, _)| *sequence == update.sequence)
        else {
            return;
        };
        let finished = update.finish.is_some();
        _ = self.running[place].1.unbounded_send(Ok(update));
        if finished {
            self.running.swap_remove(place);
        }
    }
}

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        for (sequence, _) in self.running.drain(..) {
            self.decoder.cancel(sequence);
        }
    }
}

/// Yields once. A CPU step never does, and the episodes must see its tokens before the next.
async fn let_episodes_run() {
    let mut yielded = false;
    poll_fn(|context| {
        if std::mem::replace(&mut yielded, true) {
            return Poll::Ready(());
        }
        context.waker().wake_by_ref();
        Poll::Pending
    })
    .await;
}
