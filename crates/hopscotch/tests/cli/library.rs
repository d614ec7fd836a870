//! `Session`, as another program calls it, gives what the commands give.

use hopscotch::{DeviceChoice, Method, Options, Progress, Session, Task, block_on, try_join_all};
use serde_json::json;

use crate::eval::{arguments, scene};
use crate::harness::{Sandbox, fixture};

const QUESTION: &str = "Where was Ada Stone born?";

fn options(sandbox: &Sandbox) -> Options {
    let model = sandbox.path("model").display().to_string();
    let mut options = Options::new().model(model).index(sandbox.path("corpus.index"));
    options.retrieval.retriever = "bm25".parse().ok();
    options.device(DeviceChoice::Cpu).method(Method::Rag)
}

#[test]
fn a_session_asks_streams_searches_and_scores_as_the_commands_do() {
    let (sandbox, adapter) = (scene(), fixture("qwen2/adapter"));
    let session = block_on(Session::open(options(&sandbox).adapter(&adapter))).unwrap();
    let command = |words: &[&str]| {
        let flags = &arguments("--json")[2..];
        sandbox.run(&[words, &["--adapter", &adapter], flags].concat()).json()
    };

    let mut events = Vec::new();
    let answer = block_on(session.stream(QUESTION, |progress| match progress {
        Progress::Event(event) => events.push(event),
        Progress::Text { .. } => {}
    }));
    let trace = answer.unwrap().trace;
    assert_eq!(events, trace.events);
    let printed = serde_json::from_value::<hopscotch::Answer>(command(&["ask", QUESTION])).unwrap();
    assert_eq!(trace.events, printed.trace.events);

    let together = block_on(try_join_all([QUESTION, "Who?"].map(|it| session.ask(it)))).unwrap();
    assert_eq!(together[0].trace, trace);
    assert_eq!(block_on(session.search(QUESTION, 1)).unwrap()[0].id, "ada");

    let questions = hopscotch::read_questions(sandbox.path("quiz.jsonl")).unwrap();
    let summary = json!(block_on(session.score(questions)).unwrap());
    let printed = command(&["eval", "quiz.jsonl"]);
    for key in ["n", "em", "f1", "recall"] {
        assert!(summary[key].is_number() && summary[key] == printed[key], "{key}");
    }
}

#[test]
fn a_folder_is_indexed_and_a_wrong_name_is_explained() {
    let sandbox = scene();
    sandbox.write("notes/lease.md", "# Lease\n\nMara Okafor signed the lease.");
    let [folder, out] = ["notes", "notes.index"].map(|it| sandbox.path(it).display().to_string());
    let notes =
        hopscotch::options::parse(&[&folder, "--out", &out, "--retriever", "bm25"]).unwrap();
    block_on(hopscotch::index::run(&notes)).unwrap();
    let session = block_on(Session::open(options(&sandbox).index(out))).unwrap();
    assert!(block_on(session.search("lease", 1)).unwrap()[0].text.contains("Okafor"));

    let unread = Task::new(Method::Rag, "What were sales?").with_document("year,sales\n2021,50");
    let refusal = block_on(session.play(unread, 0, |_| {})).unwrap_err();
    assert!(refusal.to_string().contains("only --method program"), "{refusal}");
    let refusal = block_on(Session::open(options(&sandbox).model("smollm9"))).err().unwrap();
    assert!(refusal.to_string().contains("is not a preset"), "{refusal}");
}
