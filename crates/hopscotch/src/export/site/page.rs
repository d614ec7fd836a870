//! The built page, which the binary does not embed: it needs another toolchain, and is 5 MB.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::env;
use crate::input::read_bytes;

const HOME_PAGE: &str = "index.html";
/// The files that `index.html` does not name.
const WORKER: [&str; 3] = ["start-worker.js", "worker.js", "worker_bg.wasm"];
/// In `web/index.html`. Its number is that of the sites that the page can read.
const MARK: &str = r#"<meta name="hopscotch-site" content="1""#;
const HOW_TO_GET_ONE: &str = "run `scripts/serve --build-only` in a checkout of Hopscotch's source, \
    and give the dist folder that it makes as --page DIR. A site that this version exported will also do";

/// The page's own files, and nothing else that lies beside them.
pub fn read(folder: Option<&Path>) -> Result<Vec<(String, Vec<u8>)>> {
    let folder = folder.map_or_else(crate::installed::page, Path::to_owned);
    let shown = folder.display();
    let html = std::fs::read_to_string(folder.join(HOME_PAGE)).ok().with_context(|| {
        format!("a site needs the built page, and {shown} does not hold it; {HOW_TO_GET_ONE}")
    })?;
    ensure!(
        html.contains(MARK),
        "{shown} holds another page, or another version of Hopscotch's; {HOW_TO_GET_ONE}"
    );

    // Trunk writes each of its files as "./name", in either kind of quotes.
    let quoted = html.split(['"', '\'']).filter_map(|text| text.strip_prefix("./"));
    let mut names: Vec<_> =
        quoted.filter(|name| !name.contains(['/', '\\'])).chain(WORKER).collect();
    names.sort();
    names.dedup();
    let read = |name: &str| {
        let mut bytes = read_bytes(&folder.join(name))
            .with_context(|| format!("the page in {shown} is incomplete; {HOW_TO_GET_ONE}"))?;
        if name.ends_with(".wasm") {
            build_folders().for_each(|folder| mask(&mut bytes, &folder));
        }
        Ok((name.to_owned(), bytes))
    };
    names.into_iter().chain([HOME_PAGE]).map(read).collect()
}

/// Rust compiles the paths of source files into panic messages, and they hold the user's name.
fn build_folders() -> impl Iterator<Item = PathBuf> {
    let set = ["CARGO_HOME", "RUSTUP_HOME"].into_iter().filter_map(env::path);
    let usual =
        [".cargo", ".rustup"].into_iter().filter_map(|name| Some(std::env::home_dir()?.join(name)));
    set.chain(usual).flat_map(|home| ["registry", "toolchains"].map(|name| home.join(name)))
}

/// Overwrites a folder's path in place, so that no offset in the module moves.
fn mask(bytes: &mut [u8], folder: &Path) {
    let path = folder.as_os_str().as_encoded_bytes();
    let mut done = 0;
    while let Some(found) = bytes[done..].windows(path.len()).position(|window| window == path) {
        done += found + path.len();
        bytes[done - path.len()..done].fill(b'.');
    }
}
