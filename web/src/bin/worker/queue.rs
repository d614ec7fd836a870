//! Receives commands, runs them one at a time, and cancels them on Stop.

use std::{cell::RefCell, rc::Rc};

use futures::{
    future::{AbortHandle, abortable},
    lock::Mutex,
};
use hopscotch_web::{
    protocol::{Command, Envelope, Loading, Reply},
    wire,
};
use wasm_bindgen::{JsCast, JsValue, closure::Closure};
use wasm_bindgen_futures::spawn_local;
use web_sys::MessageEvent;

use crate::{js::scope, reading, state::State, store};

/// Where one command's replies go.
#[derive(Clone, Copy)]
pub struct Sender(u32);

impl Sender {
    pub const UNASKED: Self = Self(0);

    pub fn send(self, reply: Reply) {
        match wire::encode_reply(self.0, &reply) {
            Ok(message) => _ = scope().post_message(&message),
            Err(message) => self.send(Reply::Failed { message }),
        }
    }

    pub fn loading(self, loading: Loading) {
        self.send(Reply::Loading(loading));
    }
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    unfinished: RefCell<Vec<(u32, AbortHandle)>>,
}

pub fn listen() {
    std::panic::set_hook(Box::new(|panic| {
        web_sys::console::error_1(&panic.to_string().into());
        Sender::UNASKED.send(Reply::Crashed { message: panic.to_string(), lost_gpu: false });
    }));
    let queue = Rc::new(Queue::default());
    let on_message = Closure::<dyn Fn(_)>::new(move |event: MessageEvent| {
        spawn_local(queue.clone().receive(event.data()));
    });
    scope().set_onmessage(Some(on_message.into_js_value().unchecked_ref()));
    Sender::UNASKED.send(Reply::Ready);
}

impl Queue {
    async fn receive(self: Rc<Self>, message: JsValue) {
        let id = js_sys::Reflect::get(&message, &"id".into()).ok().and_then(|id| id.as_f64());
        let sender = Sender(id.unwrap_or_default() as u32);
        sender.send(match serde_wasm_bindgen::from_value(message) {
            Ok(Envelope { body, .. }) => self.run(body, sender).await,
            Err(error) => {
                Reply::Failed { message: format!("the worker cannot read this command: {error}") }
            }
        });
    }

    async fn run(&self, command: Command, sender: Sender) -> Reply {
        match command {
            Command::Stop => {
                self.unfinished.take().iter().for_each(|(_, job)| job.abort());
                Reply::Done
            }
            Command::SkipFile => {
                reading::skip();
                Reply::Done
            }
            Command::ListStored => Reply::Stored { models: store::list().await },
            Command::Remove { model } => {
                store::remove(&model).await;
                Reply::Stored { models: store::list().await }
            }
            command => self.run_in_turn(command, sender).await,
        }
    }

    async fn run_in_turn(&self, command: Command, sender: Sender) -> Reply {
        let (job, handle) = abortable(async { self.state.lock().await.run(command, sender).await });
        self.unfinished.borrow_mut().push((sender.0, handle));
        let outcome = job.await;
        self.unfinished.borrow_mut().retain(|(id, _)| *id != sender.0);
        match outcome {
            Ok(Ok(reply)) => reply,
            // The page then starts a new worker, with a new device.
            Ok(Err(error)) if self.state.try_lock().is_some_and(|s| s.device_has_failed()) => {
                Reply::Crashed { message: error.to_string(), lost_gpu: true }
            }
            Ok(Err(error)) => Reply::Failed { message: error.to_string() },
            Err(_) => Reply::Stopped,
        }
    }
}
