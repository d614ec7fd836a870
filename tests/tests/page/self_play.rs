//! From a folder of documents, through `train self-play`, to a page that answers from them.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use hopscotch_tests::{Browser, Server, hopscotch, output_of, repository};
use serde_json::Value;

use crate::follow;
use crate::runs::{export_site, final_text, tiny_base};

/// Asks in the page, and gives the answer and the titles of the passages that it read.
fn ask(browser: &Browser, url: &str, question: &str) -> (String, Vec<String>) {
    let escaped: String = question.bytes().map(|byte| format!("%{byte:02X}")).collect();
    follow(browser, &format!("{url}?device=cpu&q={escaped}"));
    (browser.wait_for("#answer"), browser.texts(".passage b"))
}

#[test]
fn a_folder_of_markdown_and_pdf_becomes_a_page_that_answers_from_it() {
    let folder = tempfile::tempdir().unwrap();
    let [documents, run, site] = ["docs", "run", "site"].map(|name| folder.path().join(name));
    fs::create_dir(&documents).unwrap();
    for town in ["Alba", "Brin", "Corv", "Dunn", "Elst", "Fenn"] {
        let text = format!("# {town}\n\n{town} was founded in 1901.\n");
        fs::write(documents.join(format!("{town}.md")), text).unwrap();
    }
    let pdf = repository("crates/documents/tests/documents/samples/tides.pdf");
    fs::copy(pdf, documents.join("tides.pdf")).unwrap();
    // A random model can only learn by heart: one format, and a wording that the warm-up has.
    let settings = "corpus=docs retriever=bm25 iterations=1 dev.held_out=0 mine.judges=self \
        warm-up.methods=decompose warm-up.hops=1 warm-up.tokens=5000 warm-up.epochs=50 \
        warm-up.learning_rate=0.007 lora.rank=32 proposer.batch=3 write.passages=4";
    let mut train = hopscotch();
    train.current_dir(folder.path());
    train.args(["train", "self-play", "--device", "cpu", "--out", "run"]);
    train.arg("--model").arg(tiny_base(folder.path()));
    output_of(train.args(settings.split(' ').flat_map(|setting| ["--set", setting])));
    fs::remove_dir_all(documents).unwrap();

    export_site(&run, &site, &[]);
    assert!(fs::read_to_string(site.join("documents.txt")).unwrap().contains("tides.pdf"));
    let (server, browser) = (Server::plain(&site), Browser::start());
    let (answer, read) = ask(&browser, &server.url, "In what year was Alba founded?");
    assert!(answer.contains("1901") && !read.is_empty(), "{answer} from {read:?}");
}

/// The dev questions that the run's last checkpoint got right.
fn answered(run: &Path) -> Vec<Value> {
    let lines = |name: &str| -> Vec<Value> {
        let text = fs::read_to_string(run.join(name)).unwrap();
        text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    };
    let last = lines("metrics.jsonl").into_iter().rfind(|line| line["kind"] == "eval").unwrap();
    let all = lines(&format!("dev/step-{}.jsonl", last["step"]));
    all.into_iter().filter(|line| line["right"] == true).map(|line| line["trace"].clone()).collect()
}

fn starts_from_a_pdf(trace: &Value) -> bool {
    let events = trace["events"].as_array().unwrap();
    let best = events.iter().find_map(|event| event["passages"][0]["id"].as_str());
    best.is_some_and(|id| id.contains(".pdf#"))
}

#[test]
#[ignore = "needs HOPSCOTCH_RUN, which `scripts/check-release self-play` sets"]
fn a_real_self_play_run_answers_from_its_documents_in_the_page() {
    let run = PathBuf::from(std::env::var_os("HOPSCOTCH_RUN").expect("HOPSCOTCH_RUN is not set"));
    let site = tempfile::tempdir().unwrap();
    export_site(&run, site.path(), &["--checkpoint", "last"]);
    let (server, browser) =
        (Server::plain(site.path()), Browser::with_patience(Duration::from_secs(600)));
    let (pdf, markdown): (Vec<_>, Vec<_>) = answered(&run).into_iter().partition(starts_from_a_pdf);
    assert!(!pdf.is_empty(), "no question about a PDF was answered in the run");
    let mut right = 0;
    for trace in pdf.iter().take(2).chain(&markdown).take(4) {
        let question = trace["question"].as_str().unwrap();
        let wanted = final_text(trace).as_str().unwrap();
        let (answer, read) = ask(&browser, &server.url, question);
        println!("{question} {answer} (from {read:?})");
        right += usize::from(answer.contains(wanted) && !read.is_empty());
    }
    assert!(right >= 3, "{right} of 4");
}
