//! The worker: it owns the device, the models and the index, and does what the page tells it.

#[cfg(target_arch = "wasm32")]
mod benchmark;
#[cfg(target_arch = "wasm32")]
mod http;
#[cfg(target_arch = "wasm32")]
mod js;
#[cfg(target_arch = "wasm32")]
mod locate;
#[cfg(target_arch = "wasm32")]
mod places;
#[cfg(target_arch = "wasm32")]
mod published;
#[cfg(target_arch = "wasm32")]
mod queue;
#[cfg(target_arch = "wasm32")]
mod remote;
#[cfg(target_arch = "wasm32")]
mod search;
#[cfg(target_arch = "wasm32")]
mod session;
#[cfg(target_arch = "wasm32")]
mod store;

/// Every failure here ends as a sentence on the page.
#[cfg(target_arch = "wasm32")]
type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

fn main() {
    #[cfg(target_arch = "wasm32")]
    queue::listen();
    #[cfg(not(target_arch = "wasm32"))]
    eprintln!("The worker runs in a browser: use scripts/serve.");
}
