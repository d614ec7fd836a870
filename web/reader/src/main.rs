//! A visitor's file as passages. `start-worker.js` loads this module when the worker first needs it.

#[cfg(target_arch = "wasm32")]
use wasm_bindgen::prelude::*;

/// Gives the passages and the warnings, or throws the reason why the file cannot be read.
#[cfg(target_arch = "wasm32")]
#[wasm_bindgen]
pub fn read(name: &str, bytes: &[u8]) -> Result<JsValue, JsError> {
    let mut corpus = hopscotch_documents::Corpus::new();
    corpus.add(name, bytes)?;
    let warnings = corpus.warnings().to_vec();
    Ok(serde_wasm_bindgen::to_value(&(corpus.into_passages(), warnings))?)
}

fn main() {}
