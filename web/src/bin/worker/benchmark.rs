//! Timing this device: the loaded model, or before there is one, a few layers of random weights.

use hopscotch_engine::{BackendKind, Decoder, DecoderOptions, Device};
use hopscotch_model::{Checkpoint, Preset};
use hopscotch_runtime::speed::{Stopwatch, Workload};
use hopscotch_web::{
    choice::{LARGE_MODEL, SMALL_MODEL},
    protocol::Speed,
    wait::{Pace, weights},
};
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
    let clock = || now() / 1e3;
    let mut watch = Stopwatch::new(device, decoder, None, &clock, pause);
    watch.warm_up(workload).await?;
    let prefill_tps = watch.prefill(workload).await?;
    watch.resume(workload).await?;
    let decode_tps = watch.decode(workload).await?.decode_tps;
    let gpu = if device.info().backend == BackendKind::Gpu { gpu_maker().await } else { None };
    Ok(Speed { quant, prompt, decode, prefill_tps, decode_tps, gpu })
}

/// The layers are those of the model that the device would prefer, since small ones leave a GPU idle.
pub async fn probe(device: &Device) -> Result<Pace> {
    let on_gpu = device.info().hardware_gpu;
    let preset = Preset::find(if on_gpu { LARGE_MODEL } else { SMALL_MODEL });
    let (quant, mut shape) = preset
        .and_then(|it| Some((it.quant, it.shape()?)))
        .ok_or("a default model is no preset")?;
    (shape.layers, shape.vocab, shape.context) = (2, 512, 256);
    let [read, written] = weights(&shape);
    // A prompt's tokens stop in the last layer once their keys are cached.
    let read = read * 0.6;
    let checkpoint = Checkpoint::synthetic(shape, quant, 0)?;
    let mut decoder =
        Decoder::load(device, &checkpoint, &DecoderOptions::default(), |_, _| {}).await?;
    let workload = Workload::new(64, 8, 1);
    let speed = measure(device, &mut decoder, String::new(), workload).await?;
    // A browser's coarse clock may see no time pass.
    let rate = |tokens: f64, weights: f64| tokens.min(1e6) * weights;
    Ok(Pace { reading: rate(speed.prefill_tps, read), writing: rate(speed.decode_tps, written) })
}

/// Browsers hide a GPU's name, but tell its maker and family, which wgpu does not pass on.
async fn gpu_maker() -> Option<String> {
    let options = js_sys::JSON::parse(r#"{"powerPreference": "high-performance"}"#).ok()?;
    let info = Reflect::get(&request_adapter(&options).await.ok()?, &"info".into()).ok()?;
    let field = |name: &str| Reflect::get(&info, &name.into()).ok()?.as_string();
    let words = format!("{} {}", field("vendor")?, field("architecture")?);
    Some(words.trim().to_owned()).filter(|words| !words.is_empty())
}
