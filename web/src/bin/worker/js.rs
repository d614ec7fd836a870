//! Small bridges to the worker's JavaScript surroundings.

use std::pin::pin;

use futures::future::{Either, select};
use js_sys::{Function, Promise};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::JsFuture;
use web_sys::{DedicatedWorkerGlobalScope, MessageChannel, Url};

pub fn scope() -> DedicatedWorkerGlobalScope {
    js_sys::global().unchecked_into()
}

/// Awaits a promise of a `T`. A rejection, or a value of another type, is an error.
pub async fn resolve<T: JsCast>(promise: Promise) -> Result<T, String> {
    JsFuture::from(promise).await.and_then(JsCast::dyn_into).map_err(describe)
}

pub fn describe(thrown: JsValue) -> String {
    match thrown.dyn_ref::<js_sys::Error>() {
        Some(error) => error.message().into(),
        None => format!("{thrown:?}"),
    }
}

/// Resolves an address against the worker's own, which lies in the site's folder.
pub fn absolute(address: &str) -> Result<Url, String> {
    Url::new_with_base(address, &scope().location().href())
        .map_err(|_| format!("\"{address}\" is not a web address."))
}

pub fn is_own_origin(url: &str) -> bool {
    absolute(url).is_ok_and(|url| url.origin() == scope().location().origin())
}

struct Timer {
    id: i32,
    wake: Function,
}

impl Drop for Timer {
    fn drop(&mut self) {
        scope().clear_timeout_with_handle(self.id);
        // Whatever awaited a promise is freed only once that settles.
        _ = self.wake.call0(&JsValue::NULL);
    }
}

pub async fn sleep(seconds: f64) {
    let (mut _timer, milliseconds) = (None, (seconds * 1e3).ceil() as i32);
    let rung = Promise::new(&mut |wake, _| {
        let id = scope().set_timeout_with_callback_and_timeout_and_arguments_0(&wake, milliseconds);
        _timer = id.ok().map(|id| Timer { id, wake });
    });
    _ = JsFuture::from(rung).await;
}

/// `None` if `work` is not done in so many seconds.
pub async fn within<T>(seconds: f64, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), pin!(sleep(seconds))).await {
        Either::Left((done, _)) => Some(done),
        Either::Right(_) => None,
    }
}

/// Lets waiting messages, such as Stop, be delivered. Unlike a timer, it is never throttled.
pub async fn pause() {
    let Ok(channel) = MessageChannel::new() else { return };
    let delivered = Promise::new(&mut |wake, _| channel.port1().set_onmessage(Some(&wake)));
    if channel.port2().post_message(&JsValue::NULL).is_ok() {
        _ = JsFuture::from(delivered).await;
    }
    channel.port1().close();
}
