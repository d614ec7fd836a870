//! An error is in plain words, and stays for as long as it is true.

use std::fs;

use hopscotch_tests::{Page, Site};
use serde_json::json;

use crate::hardware::site_whose_worker_first_runs;
use crate::runs::read_json;
use crate::{OFFERED, download, follow};

#[test]
fn a_complaint_goes_when_the_visitor_moves_on() {
    let page = Page::of(Site::complete());
    let assert_goes = |view: &str, field: &str, move_on: &dyn Fn()| {
        page.open(&format!("#view={view}"));
        page.wait_for(OFFERED);
        page.type_into(field, " \u{e007}");
        assert!(page.wait_for("#error").contains("question is empty"));
        move_on();
        assert_eq!(page.texts("#error"), [""; 0]);
    };
    assert_goes("", "#question", &|| page.click_button("A claim"));
    assert_goes("", "#question", &|| page.click_button("Training"));
    assert_goes("", "#question", &|| page.click("#method [value=rag]"));
    assert_goes("", "#question", &|| page.press("W"));
    assert_goes("compare", ".asker input", &|| page.click("#across-methods"));

    fs::remove_file(page.site.path("recordings/lesson-cafe-small-cafe.json")).unwrap();
    page.open("#view=self-play");
    page.wait_for(OFFERED);
    page.click_button("CAFE");
    assert!(page.wait_for("#error").contains("could not be fetched"));
    page.click_button("Dr. Zero");
    assert_eq!(page.texts("#error"), [""; 0]);

    page.open("#model=gpt-9");
    page.wait_for("#error");
    page.click_button("A claim");
    assert!(page.wait_for("#error").contains("gpt-9"), "this one is still true");
}

#[test]
fn a_failed_program_is_explained_where_its_answer_would_be() {
    let page = Page::of(Site::complete());
    let (file, source) = (page.site.path("recordings/ask-table.json"), "ans = {}['Rent']");
    let error = "the program raised KeyError on line 1: 'Rent'";
    let mut trace = read_json(&file);
    let [plan, mut program] = [0, 1].map(|place| trace["events"][place].take());
    (program["source"], program["value"]) = (source.into(), json!(null));
    program["error"] = error.into();
    let problem = format!("The program failed: {error}");
    trace["events"] = json!([
        plan,
        { "type": "malformed", "stage": "program", "kind": "failed", "problem": problem },
        program,
        { "type": "answer", "text": "", "generation": null },
    ]);
    fs::write(file, trace.to_string()).unwrap();

    page.open("#example=table");
    page.wait_for(OFFERED);
    assert!(page.wait_for(".final").contains("a row or a column that it could not find"));
    assert!(!page.wait_for("#episode").contains("KeyError"));
    page.click(".program .opener");
    assert!(page.wait_for(".inside").contains("KeyError on line 1: 'Rent'"));
}

#[test]
fn a_programs_text_stays_when_its_failure_arrives() {
    const FAILS_AND_WAITS: &str = "addEventListener('message', (event) => {
        if (event.data.type !== 'ask') return;
        event.stopImmediatePropagation();
        const tell = (progress) => postMessage({ id: event.data.id, type: 'progress', progress, notes: {} });
        tell({ text: { stage: 'program', text: 'ans = 1 / 0' } });
        tell({ event: { type: 'malformed', stage: 'program', kind: 'failed', problem: 'ZeroDivisionError' } });
    });";
    let page = Page::of(site_whose_worker_first_runs(FAILS_AND_WAITS));
    follow(&page, &format!("{}#method=program&table=a,1&q=How many?", page.url));
    page.wait_for("#position[max='1']");
    assert_eq!(page.texts(".program p"), ["ans = 1 / 0"]);
}

#[test]
fn an_answer_that_a_change_of_corpus_cuts_short_says_so() {
    let page = Page::of(Site::complete());
    download(&page, &page.url);
    page.type_into("#question", "Where was the director of Jaws born?");
    let ask_then_change = "document.querySelector('#ask').click();
        const corpus = document.querySelector('#corpus');
        corpus.value = 'wikipedia';
        corpus.dispatchEvent(new Event('change', { bubbles: true }))";
    page.run(ask_then_change, json!([]));
    assert!(page.wait_for("#stopped").contains("stopped before it ended"));
}
