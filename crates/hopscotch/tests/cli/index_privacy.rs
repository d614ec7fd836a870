//! What `index` and `export` must not give away.

use std::fs::Permissions;
use std::os::unix::fs::{PermissionsExt, symlink};

use crate::harness::{Sandbox, fixture};

fn index(sandbox: &Sandbox, paths: &[&str]) -> crate::harness::Ran {
    sandbox.run(&[&["index", "--retriever", "bm25", "--out", "i"], paths].concat())
}

#[test]
fn a_link_out_of_the_folder_is_followed_only_if_it_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("private/pay.txt", "Ada earns forty crowns.");
    sandbox.write("notes/.store/trip", "We went to Leeds.");
    for (target, link) in [
        ("../private/pay.txt", "pay.txt"),
        ("pay.txt", "chained.txt"),
        ("../private", "folder"),
        ("folder/pay.txt", "through.txt"),
    ] {
        symlink(target, sandbox.path("notes").join(link)).unwrap();
    }
    index(&sandbox, &["notes"]).fails_with(&["chained.txt", "leads out"]);

    symlink(".store/trip", sandbox.path("notes/trip.txt")).unwrap();
    symlink("notes", sandbox.path("shortcut")).unwrap();
    let said = index(&sandbox, &["shortcut"]).succeeds().stderr;
    assert_eq!(said.matches("leads out of the folder").count(), 4, "{said}");
    assert!(sandbox.all_text("i").contains("Leeds") && !sandbox.all_text("i").contains("crowns"));

    index(&sandbox, &["notes", "notes/pay.txt"]).succeeds();
    assert!(sandbox.all_text("i").contains("crowns"));
}

#[test]
fn comments_and_hidden_elements_are_in_no_index() {
    let sandbox = Sandbox::new();
    sandbox.write("notes/a.md", "The ferry is red. <!-- secret -->");
    sandbox.write("notes/b.html", "<p>The bus is tan.<p style='display:none'>secret");
    index(&sandbox, &["notes"]).succeeds();
    let stored = sandbox.all_text("i");
    assert!(stored.contains("ferry is red") && stored.contains("bus is tan"));
    assert!(!stored.contains("secret"));
}

#[test]
fn a_file_that_is_written_again_keeps_its_mode() {
    let (sandbox, model) = (Sandbox::new(), fixture("qwen2"));
    sandbox.write("a.txt", "The ferry is red.");
    for (arguments, file) in [
        (&["index", "a.txt", "--retriever", "bm25", "--out", "i"][..], "i"),
        (&["export", "--model", &model, "--out", "m.gguf"], "m.gguf"),
        (
            &["export", "--model", &model, "--format", "safetensors", "--out", "m"],
            "m/model.safetensors",
        ),
    ] {
        sandbox.run(arguments).succeeds();
        for mode in [0o600, 0o664] {
            std::fs::set_permissions(sandbox.path(file), Permissions::from_mode(mode)).unwrap();
            sandbox.run(arguments).succeeds();
            let found = sandbox.path(file).metadata().unwrap().permissions().mode() & 0o777;
            assert_eq!(found, mode, "{file}");
        }
    }
}
