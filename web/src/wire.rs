//! Commands and replies as plain JavaScript objects: `{id, type, ...fields}`.
//!
//! A reply's `type` is moved by hand. Serde would buffer the reply to find it, and so compile a
//! second parser for each type within, all of which the page downloads before its first view.

use js_sys::{Object, Reflect};
use serde::Serialize;
use wasm_bindgen::{JsCast, JsValue};

use crate::protocol::{Command, Envelope, Reply};

/// As JSON would, so that scripts see plain objects.
fn encode(message: &impl Serialize) -> Result<JsValue, String> {
    let serializer = serde_wasm_bindgen::Serializer::json_compatible();
    message.serialize(&serializer).map_err(|error| error.to_string())
}

fn get(object: &JsValue, key: &JsValue) -> JsValue {
    Reflect::get(object, key).unwrap_or_default()
}

/// For the worker.
pub fn encode_command(id: u32, body: Command) -> Result<JsValue, String> {
    encode(&Envelope { id, body })
}

/// For the page.
pub fn encode_reply(id: u32, reply: &Reply) -> Result<JsValue, String> {
    let tagged = encode(reply)?;
    let (kind, message) = if tagged.is_string() {
        (tagged, Object::new().into())
    } else {
        let kind = Object::keys(tagged.unchecked_ref::<Object>()).get(0);
        (kind.clone(), get(&tagged, &kind))
    };
    _ = Reflect::set(&message, &"id".into(), &id.into());
    _ = Reflect::set(&message, &"type".into(), &kind);
    Ok(message)
}

/// A reply, and the number of its command.
pub fn decode_reply(message: &JsValue) -> Result<(u32, Reply), serde_wasm_bindgen::Error> {
    let (id, kind) = (get(message, &"id".into()), get(message, &"type".into()));
    let has_fields = Object::keys(message.unchecked_ref::<Object>()).length() > 2;
    let tagged = Object::new().into();
    _ = Reflect::set(&tagged, &kind, message);
    let reply = serde_wasm_bindgen::from_value(if has_fields { tagged } else { kind })?;
    Ok((id.as_f64().unwrap_or_default() as u32, reply))
}
