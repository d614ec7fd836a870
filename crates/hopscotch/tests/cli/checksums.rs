//! `checksums`, which lists a site's weights by content.

use serde_json::json;

use crate::harness::{Sandbox, read_json};

#[test]
fn weights_are_listed_chunk_by_chunk_and_nothing_else_is() {
    // As `sha256sum` gives them.
    const ABC: &str = "ba7816bf8f01cfea414140de5dae2223b00361a396177a9cb410ff61f20015ad";
    const ZEROS: &str = "2daeb1f36095b44b318410b3f4e8b5d989dcc7bb023d1426c492dab0a3053e74";
    let sandbox = Sandbox::new();
    sandbox.write("site/models/m.gguf", "\0".repeat(8 << 20) + "abc");
    for name in ["a.index", "notes.txt", ".git/old.gguf"] {
        sandbox.write(&format!("site/{name}"), "abc");
    }
    sandbox.run(&["checksums", "site"]).fails_with(&["no index.html"]);
    sandbox.write("site/index.html", "");
    sandbox.run(&["checksums", "site"]).succeeds();
    let files = json!({
        "a.index": { "bytes": 3, "sha256": [ABC] },
        "models/m.gguf": { "bytes": (8 << 20) + 3, "sha256": [ZEROS, ABC] },
    });
    let written = read_json(sandbox.path("site/checksums.json"));
    assert_eq!(written, json!({ "version": 1, "files": files }));
}
