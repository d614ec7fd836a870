//! The part of `wasm-bindgen`'s command line that Trunk uses, over its makers' own library.
//!
//! `cargo install wasm-bindgen-cli` also compiles a test runner's web server and TLS stack, which
//! takes most of its time. `wasm.sh` builds this file instead, at the version in `Cargo.lock`.

use anyhow::{Context, Result, bail};

fn main() -> Result<()> {
    let mut bindgen = wasm_bindgen_cli_support::Bindgen::new();
    bindgen.omit_default_module_path(false).remove_name_section(true).remove_producers_section(true);
    let mut out_dir = None;
    for argument in std::env::args().skip(1) {
        match argument.split_once('=').unwrap_or((&argument, "")) {
            ("--version", _) => {
                println!("wasm-bindgen {}", env!("CARGO_PKG_VERSION"));
                return Ok(());
            }
            ("--target", "web") => _ = bindgen.web(true)?,
            ("--target", "no-modules") => _ = bindgen.no_modules(true)?,
            ("--out-dir", folder) => out_dir = Some(folder.to_owned()),
            ("--out-name", name) => _ = bindgen.out_name(name),
            ("--no-typescript", _) => _ = bindgen.typescript(false),
            (flag, _) if flag.starts_with('-') => {
                bail!("{argument} needs the full tool: cargo install wasm-bindgen-cli")
            }
            _ => _ = bindgen.input_path(&argument),
        }
    }
    bindgen.generate(out_dir.context("--out-dir is missing")?)
}
