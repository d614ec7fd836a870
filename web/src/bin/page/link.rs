//! The page's end of the worker: commands as futures.

use std::{
    cell::{Cell, RefCell},
    collections::HashMap,
    rc::Rc,
};

use futures::{
    StreamExt,
    channel::mpsc::{UnboundedReceiver, UnboundedSender, unbounded},
};
use hopscotch_web::{
    protocol::{Command, Loading, Reply},
    wire,
};
use leptos::prelude::{RwSignal, Set};
use wasm_bindgen::{JsCast, closure::Closure};
use web_sys::{Event, MessageEvent, Worker};

/// A running worker. Dropping it ends the worker, which frees all its memory, the GPU's too.
pub struct Link {
    worker: Worker,
    inbox: Rc<Inbox>,
    last_id: Cell<u32>,
    _on_message: Closure<dyn Fn(MessageEvent)>,
    _on_error: Closure<dyn Fn(Event)>,
}

#[derive(Default)]
struct Inbox {
    listeners: RefCell<HashMap<u32, UnboundedSender<Reply>>>,
    crash: RefCell<Option<String>>,
    lost_gpu: Cell<bool>,
    delay: Cell<Option<RwSignal<Option<String>>>>,
}

impl Link {
    /// Starts a worker, and waits until it listens.
    pub async fn start() -> Result<Self, String> {
        let worker = Worker::new("start-worker.js").map_err(
            |_| "This browser would not start a worker. Open the page over HTTP, not as a file.",
        )?;
        let inbox = Rc::new(Inbox::default());
        let (for_messages, for_errors) = (inbox.clone(), inbox.clone());
        let on_message = Closure::<dyn Fn(_)>::new(move |event| for_messages.deliver(&event));
        let on_error =
            Closure::<dyn Fn(_)>::new(move |_| for_errors.crashed("start-worker.js did not run"));
        worker.set_onmessage(Some(on_message.as_ref().unchecked_ref()));
        worker.set_onerror(Some(on_error.as_ref().unchecked_ref()));
        let link = Self {
            worker,
            inbox,
            last_id: Cell::new(0),
            _on_message: on_message,
            _on_error: on_error,
        };
        link.inbox.listen(0).next().await.ok_or_else(|| link.inbox.cause_of_silence())?;
        Ok(link)
    }

    /// Sends a command, passes its progress to `on_update`, and gives its last reply.
    pub async fn call(
        &self,
        command: Command,
        mut on_update: impl FnMut(Reply),
    ) -> Result<Reply, String> {
        let mut replies = self.inbox.listen(self.send(command)?);
        loop {
            match replies.next().await.ok_or_else(|| self.inbox.cause_of_silence())? {
                update @ (Reply::Loading(_) | Reply::Progress { .. }) => on_update(update),
                Reply::Failed { message } => return Err(message),
                last => return Ok(last),
            }
        }
    }

    /// Sends a command whose replies do not matter.
    pub fn send(&self, command: Command) -> Result<u32, String> {
        self.last_id.update(|id| id + 1);
        let message = wire::encode_command(self.last_id.get(), command)?;
        self.worker.post_message(&message).map_err(|thrown| format!("{thrown:?}"))?;
        Ok(self.last_id.get())
    }

    /// Has `delay` hold why a host keeps the worker waiting.
    pub fn report_delays(&self, delay: RwSignal<Option<String>>) {
        delay.set(None);
        self.inbox.delay.set(Some(delay));
    }

    pub fn has_crashed(&self) -> bool {
        self.inbox.crash.borrow().is_some()
    }

    pub fn has_lost_gpu(&self) -> bool {
        self.inbox.lost_gpu.get()
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.worker.set_onmessage(None);
        self.worker.set_onerror(None);
        self.worker.terminate();
    }
}

impl Inbox {
    fn listen(&self, id: u32) -> UnboundedReceiver<Reply> {
        let (sender, receiver) = unbounded();
        let mut listeners = self.listeners.borrow_mut();
        listeners.retain(|_, listener| !listener.is_closed());
        if self.crash.borrow().is_none() {
            listeners.insert(id, sender);
        }
        receiver
    }

    fn deliver(&self, event: &MessageEvent) {
        match wire::decode_reply(&event.data()) {
            Ok((_, Reply::Crashed { message, lost_gpu })) => {
                self.lost_gpu.update(|lost| lost || lost_gpu);
                self.crashed(&message)
            }
            Ok((_, Reply::Loading(Loading::Delayed { notice }))) => {
                if let Some(delay) = self.delay.get() {
                    delay.set(notice);
                }
            }
            Ok((id, body)) => {
                if let Some(listener) = self.listeners.borrow().get(&id) {
                    _ = listener.unbounded_send(body);
                }
            }
            Err(error) => {
                self.crashed(&format!("it is from another version of this page: {error}"))
            }
        }
    }

    /// Keeps the first cause only: a panic's message comes before the trap that follows it.
    fn crashed(&self, cause: &str) {
        self.crash.borrow_mut().get_or_insert_with(|| cause.into());
        self.listeners.borrow_mut().clear();
    }

    fn cause_of_silence(&self) -> String {
        let cause = self.crash.borrow().clone().unwrap_or_default();
        format!(
            "The engine stopped unexpectedly. Try again; if memory ran out, a smaller model will help.\nDetail: {cause}"
        )
    }
}
