//! Running many episodes on one decoder.
//!
//! Policies put their requests in a queue, and whoever awaits a reply steps the engine. Requests
//! that are queued in one round of polls join one step.

use std::cell::{Cell, RefCell};
use std::convert::Infallible;
use std::future::poll_fn;
use std::pin::pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Poll, Waker};

use futures::FutureExt;
use futures::channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded};
use futures::future::{LocalBoxFuture, Shared};
use futures::lock::{Mutex, MutexGuard};
use hopscotch_engine::{AdapterId, Decoder, Request, SequenceId, Update};

/// A sequence's next token, or the failure that ended it. One failure may end many sequences.
type Delivery = Result<Update, Arc<hopscotch_engine::Error>>;

/// Awaited between engine steps, so that a browser's worker can hear messages.
pub type Pause = fn() -> LocalBoxFuture<'static, ()>;

pub(crate) struct Scheduler {
    state: Rc<State>,
    /// It outlives any one reply, so a step that is under way is never lost.
    stepping: Shared<LocalBoxFuture<'static, Infallible>>,
}

struct State {
    decoder: Mutex<Decoder>,
    /// Requests that the engine has not yet seen.
    queue: RefCell<Vec<(Request, UnboundedSender<Delivery>)>>,
    on_request: Cell<Option<Waker>>,
    unused_adapters: RefCell<Vec<AdapterId>>,
    steps: Cell<u64>,
}

impl Scheduler {
    pub fn new(decoder: Decoder, pause: Option<Pause>) -> Self {
        let (queue, on_request, unused_adapters, steps) = Default::default();
        let state =
            Rc::new(State { decoder: decoder.into(), queue, on_request, unused_adapters, steps });
        Self { stepping: Rc::clone(&state).serve(pause).boxed_local().shared(), state }
    }

    /// Queues a request. Dropping the receiver cancels it.
    pub fn submit(&self, request: Request) -> UnboundedReceiver<Delivery> {
        let (sender, receiver) = unbounded();
        self.state.queue.borrow_mut().push((request, sender));
        self.state.on_request.take().into_iter().for_each(Waker::wake);
        receiver
    }

    /// The decoder, once the replies under way have ended.
    pub async fn decoder(&self) -> MutexGuard<'_, Decoder> {
        let mut decoder = self.drive(self.state.decoder.lock()).await;
        self.state.unused_adapters.take().into_iter().for_each(|id| decoder.unload_adapter(id));
        decoder
    }

    /// Frees an adapter when the decoder is next asked for, as it is to load another.
    pub fn release(&self, adapter: AdapterId) {
        self.state.unused_adapters.borrow_mut().push(adapter);
    }

    /// Steps the engine until `work` is done. A caller steps it only if no other has since it last
    /// looked, so a round of polls makes one step.
    pub async fn drive<T>(&self, work: impl Future<Output = T>) -> T {
        let (mut work, mut stepping, mut seen) = (pin!(work), self.stepping.clone(), None);
        poll_fn(|context| {
            if let Poll::Ready(output) = work.as_mut().poll(context) {
                return Poll::Ready(output);
            }
            if seen == Some(self.state.steps.get()) {
                let Poll::Pending = stepping.poll_unpin(context);
            } else {
                context.waker().wake_by_ref();
            }
            seen = Some(self.state.steps.get());
            Poll::Pending
        })
        .await
    }
}

impl State {
    async fn serve(self: Rc<Self>, pause: Option<Pause>) -> Infallible {
        loop {
            self.has_requests().await;
            let mut decoder = self.decoder.lock().await;
            let mut batch = Batch { decoder: &mut decoder, running: Vec::new() };
            while batch.admit(self.queue.take()) {
                batch.step().await;
                self.steps.update(|steps| steps + 1);
                let_episodes_run().await;
                if let Some(pause) = pause {
                    pause().await;
                }
            }
        }
    }

    async fn has_requests(&self) {
        poll_fn(|context| {
            if self.queue.borrow().is_empty() {
                self.on_request.set(Some(context.waker().clone()));
                return Poll::Pending;
            }
            Poll::Ready(())
        })
        .await;
    }
}

/// The sequences in the engine, and who waits for each.
struct Batch<'a> {
    decoder: &'a mut Decoder,
    running: Vec<(SequenceId, UnboundedSender<Delivery>)>,
}

// A send fails only when its episode is gone, which the next `admit` sees to.
impl Batch<'_> {
    /// Cancels what nobody awaits, submits `requests`, and says whether there is work.
    fn admit(&mut self, requests: Vec<(Request, UnboundedSender<Delivery>)>) -> bool {
        for (sequence, _) in self.running.extract_if(.., |(_, listener)| listener.is_closed()) {
            self.decoder.cancel(sequence);
        }
        for (request, listener) in requests.into_iter().filter(|(_, it)| !it.is_closed()) {
            match self.decoder.submit(request) {
                Ok(sequence) => self.running.push((sequence, listener)),
                Err(error) => _ = listener.unbounded_send(Err(error.into())),
            }
        }
        !self.running.is_empty()
    }

    async fn step(&mut self) {
        match self.decoder.step().await {
            Ok(updates) => updates.into_iter().for_each(|update| self.deliver(update)),
            Err(error) => {
                let error = Arc::new(error);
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
