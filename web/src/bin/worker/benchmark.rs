//! Timing the loaded model on this device.

use hopscotch_engine::{BackendKind, Decoder, Device};
use hopscotch_runtime::speed::{Stopwatch, Workload};
use hopscotch_web::protocol::Speed;
use js_sys::Reflect;
use wasm_bindgen::prelude::*;

use crate::{Result, js::pause};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;

    #[wasm_bindgen(js_namespace = ["navigator", "gpu"], js_name = requestAdapter, catch)]
    async fn request_adapter(options: &JsValue) -> std::result::Result<JsValue, JsValue>;
}

pub async fn measure(
    device: &Device,
    decoder: &mut Decoder,
    quant: String,
    workload: Workload,
) -> Result<Speed> {
    let Workload { prompt, decode, .. } = workload;
    let context = decoder.context();
    if prompt.max(decode) > context || workload.context() > context {
        return Err(format!("this model's context of {context} tokens is too short to time").into());
    }
    let mut watch = Stopwatch::new(device, decoder, None, &seconds, pause);
    let [prefill_tps, decode_tps] = watch.once(workload).await?;
    let gpu = if device.info().backend == BackendKind::Gpu { gpu_maker().await } else { None };
    Ok(Speed { quant, prompt, decode, prefill_tps, decode_tps, gpu })
}

pub fn seconds() -> f64 {
    now() / 1e3
}

/// Browsers hide a GPU's name, but tell its maker and family, which wgpu does not pass on.
async fn gpu_maker() -> Option<String> {
    let options = js_sys::JSON::parse(r#"{"powerPreference": "high-performance"}"#).ok()?;
    let info = Reflect::get(&request_adapter(&options).await.ok()?, &"info".into()).ok()?;
    let field = |name: &str| Reflect::get(&info, &name.into()).ok()?.as_string();
    let words = format!("{} {}", field("vendor")?, field("architecture")?);
    Some(words.trim().to_owned()).filter(|words| !words.is_empty())
}
