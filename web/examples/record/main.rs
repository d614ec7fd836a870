//! Remakes the page's recordings, but for the lessons', by real runs on the CPU: `record SITE OUT
//! [NAME...]`. SITE holds the models and the index. Names choose the files that begin with them.

#[cfg(not(target_arch = "wasm32"))]
mod recorder;

fn main() {
    #[cfg(not(target_arch = "wasm32"))]
    if let Err(error) = pollster::block_on(recorder::run()) {
        eprintln!("error: {error}");
        std::process::exit(1);
    }
}
