//! Makes the page's recordings by real runs on the CPU: `record SITE OUT`, where SITE is a built
//! site that holds the models. A file that is already in OUT is kept.

#[cfg(not(target_arch = "wasm32"))]
mod recorder;

fn main() {
    #[cfg(not(target_arch = "wasm32"))]
    if let Err(error) = pollster::block_on(recorder::run()) {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}
