//! Caps a reader's memory, so that a file that needs more is refused before the browser ends the tab.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|target| target == "wasm32") {
        println!("cargo::rustc-link-arg-bins=--max-memory={}", 1 << 30);
    }
}
