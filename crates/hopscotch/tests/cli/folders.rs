//! Folders as they are: indexing them again, an index's age, and `--index FOLDER`.

use std::fs::File;
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::harness::{Ran, Sandbox, fixture};

fn run(sandbox: &Sandbox, line: &str) -> Ran {
    sandbox.run(&line.split(' ').collect::<Vec<_>>())
}

fn sources(found: &Value) -> Vec<&str> {
    found.as_array().unwrap().iter().map(|it| it["source"].as_str().unwrap()).collect()
}

/// Writes a file, and gives it one time in the past, as unpacking an archive does.
fn write_dated(sandbox: &Sandbox, name: &str, text: &str) {
    sandbox.write(name, text);
    let file = File::options().write(true).open(sandbox.path(name)).unwrap();
    file.set_modified(SystemTime::UNIX_EPOCH + Duration::from_secs(1 << 30)).unwrap();
}

#[test]
fn bad_files_are_skipped_and_a_repeated_id_is_read() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/export.csv", "id,text\n1,a\n2,b,c\n");
    sandbox.write("docs/log.jsonl", "{\"text\": \"a\"}\n{\"text\": ");
    sandbox.write("docs/orders.csv", "id,text\n7,A rope was sold.\n7,A rope came back.\n");
    sandbox.write("docs/~$lease.docx", "Ada");
    for _ in 0..2 {
        let report = run(&sandbox, "index docs --retriever bm25 --out i --json").json();
        let warnings = report["warnings"].as_array().unwrap();
        let named = ["export.csv, line 3", "log.jsonl, line 2", "orders.csv: line 3 repeats"];
        assert_eq!(warnings.len(), 3, "{report}");
        assert!(
            warnings.iter().zip(named).all(|(it, name)| it.to_string().contains(name)),
            "{report}"
        );
    }
    let search = || run(&sandbox, "search rope --index docs --retriever bm25").succeeds().stderr;
    assert!([search(), search()].iter().all(|said| said.contains("Skipped docs/export.csv")));
    let found = run(&sandbox, "search rope --index i --json").json();
    assert_eq!([&found[0]["id"], &found[1]["id"]], ["7", "7#2"]);
}

#[test]
fn the_same_text_takes_one_place_and_names_each_file() {
    let sandbox = Sandbox::new();
    for name in ["ferry.txt", "ferry (1).txt", "old/Oskby.md"] {
        sandbox.write(&format!("docs/{name}"), "The ferry is run by a company.");
    }
    sandbox.write("docs/history.txt", "Quill Navigation bought the ferry.");
    sandbox.run(&["index", "docs", "--embedder", &fixture("bert"), "--out", "i"]).succeeds();
    for retriever in ["bm25", "dense", "hybrid"] {
        let line = format!("search ferry --index i -k 2 --json --retriever {retriever}");
        let found = run(&sandbox, &line).json();
        assert!(sources(&found).contains(&"docs/history.txt"), "{found}");
        let copies = found.as_array().unwrap().iter().filter_map(|it| it["also_in"].as_array());
        assert_eq!(copies.map(Vec::len).collect::<Vec<_>>(), [2]);
    }
    let shown = run(&sandbox, "search Oskby --index i -k 1").succeeds().stdout;
    let places =
        "from docs/old/Oskby.md\n   also in docs/ferry (1).txt\n   also in docs/ferry.txt\n";
    assert!(shown.ends_with(places), "{shown}");
}

#[test]
fn indexing_again_gives_what_a_fresh_run_does() {
    const NAMES: [&str; 5] = ["a.csv", "b.csv", "c.md", "d/e.txt", "f.jsonl"];
    let (sandbox, mut random) = (Sandbox::new(), fastrand::Rng::with_seed(20));
    sandbox.write("docs/z.txt", "Always here.");
    for round in 0..25 {
        let (name, n) = (NAMES[random.usize(..NAMES.len())], random.u8(..4));
        let text = match name.rsplit('.').next().unwrap() {
            "csv" => format!("id,text\n{n},Row {}\n1,Last\n", random.u8(..9)),
            "jsonl" => json!({"id": n, "text": "A record."}).to_string(),
            _ => format!("# Note {n}\n\nIt says {}.", random.u8(..9)),
        };
        match random.u8(..4) {
            0 => _ = std::fs::remove_file(sandbox.path("docs").join(name)),
            _ => write_dated(&sandbox, &format!("docs/{name}"), &text),
        }
        let fresh = format!("fresh-{round}");
        let [again, anew] = ["i", &fresh].map(|out| {
            let line = format!("index docs --retriever bm25 --json --out {out}");
            (run(&sandbox, &line).json()["warnings"].take(), sandbox.read(out))
        });
        assert!(again == anew, "round {round}");
    }
}

#[test]
fn search_says_when_an_index_is_older_than_its_files() {
    let sandbox = Sandbox::new();
    write_dated(&sandbox, "home/docs/fees.txt", "The fee is 40.");
    let index =
        || run(&sandbox, "index home/docs home/docs/fees.txt --retriever bm25 --out i").succeeds();
    let said = || run(&sandbox, "search fee --index i").succeeds().stderr;
    index();
    assert!(!sandbox.all_text("i").contains("home"));
    sandbox.write("home/docs/fees.txt", "The fee is 40.");
    assert_eq!(said(), "");

    let changes: [(&dyn Fn(), _); 3] = [
        (&|| write_dated(&sandbox, "home/docs/fees.txt", "The fee is 50."), "fees.txt has changed"),
        (&|| sandbox.write("home/docs/new.md", "No fee."), "docs/new.md is new"),
        (
            &|| std::fs::remove_file(sandbox.path("home/docs/new.md")).unwrap(),
            "docs/new.md is gone",
        ),
    ];
    for (change, phrase) in changes {
        change();
        let note = said();
        assert!(note.starts_with(&format!("i is older than its files: {phrase}")), "{note}");
        assert!(note.ends_with("home/docs/fees.txt --out i\n"), "{note}");
        index();
        assert_eq!(said(), "");
    }
    #[cfg(target_os = "linux")]
    {
        let name: &std::ffi::OsStr = std::os::unix::ffi::OsStrExt::from_bytes(b"caf\xe9.txt");
        std::fs::write(sandbox.path("home/docs").join(name), "Tea.").unwrap();
        index();
        assert_eq!(said(), "");
    }
    std::fs::rename(sandbox.path("home"), sandbox.path("away")).unwrap();
    assert!(said().ends_with("docs has moved or gone.\n"));
}

#[test]
fn a_folder_is_an_index_that_stays_current() {
    let sandbox = Sandbox::new();
    let search = || run(&sandbox, "search fee --index docs --retriever bm25 --json").succeeds();
    sandbox.write("docs/a.txt", "The fee is 40.");
    assert!(search().stderr.contains("Indexing docs"));
    assert_eq!(search().stderr, "");
    sandbox.write("docs/a.txt", "The fee is 50.");
    assert_eq!(search().json()[0]["text"], "The fee is 50.");
    std::fs::rename(sandbox.path("docs/a.txt"), sandbox.path("docs/b.txt")).unwrap();
    assert_eq!(sources(&search().json()), ["docs/b.txt"]);
    assert_eq!(sandbox.list("docs"), ["b.txt"]);
    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;
        assert_eq!(sandbox.path("cache/documents").metadata().unwrap().mode() & 0o777, 0o700);
    }
    std::fs::remove_file(sandbox.path("docs/b.txt")).unwrap();
    run(&sandbox, "search fee --index docs --retriever bm25")
        .fails_with(&["docs", "no file to index"]);
}

#[test]
fn an_evaluation_of_a_folder_is_not_resumed_once_the_folder_has_changed() {
    let sandbox = Sandbox::new();
    sandbox.write("docs/a.txt", "The fee is 40.");
    sandbox.write("quiz.csv", "question,answer\nWhat is the fee?,40\n");
    let line = "eval quiz.csv --method retrieve --index docs --retriever bm25 --out run";
    (0..2).for_each(|_| _ = run(&sandbox, line).succeeds());
    sandbox.write("docs/a.txt", "The fee is 50.");
    run(&sandbox, line).fails_with(&["index"]);
}
