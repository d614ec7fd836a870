//! Small bridges to the worker's JavaScript surroundings.

use js_sys::Promise;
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

/// Lets waiting messages, such as Stop, be delivered. Unlike a timer, it is never throttled.
pub async fn pause() {
    let Ok(channel) = MessageChannel::new() else { return };
    let delivered = Promise::new(&mut |wake, _| channel.port1().set_onmessage(Some(&wake)));
    if channel.port2().post_message(&JsValue::NULL).is_ok() {
        _ = JsFuture::from(delivered).await;
    }
    channel.port1().close();
}
