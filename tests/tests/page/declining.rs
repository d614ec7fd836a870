//! An answer that the passages do not give, and the guess that stays hidden.

use hopscotch_tests::Page;
use serde_json::{Value, json};

use crate::follow;
use crate::hardware::site_whose_worker_first_runs;
use crate::quotes::{hop, idle_page, open_trace, plan};

const TIDES: (&str, &str) = ("tides.pdf, page 2", "The tide turns twice a day.");

fn declined(guess: &str) -> Value {
    let findings = json!([{ "text": guess, "found": true, "evidence": [] }]);
    json!({ "type": "answer", "text": guess, "declined": true, "findings": findings })
}

/// Whether the markup or the address has these words, and so whatever is read aloud or copied.
fn holds(page: &Page, words: &str) -> bool {
    let script = "return (document.body.outerHTML + location.href).includes(arguments[0])";
    page.run(script, json!([words])) == true
}

#[test]
fn a_decline_shows_its_tries_and_the_nearest_passages_and_its_guess_only_on_request() {
    let page = idle_page();
    let setback = json!({ "type": "notice", "kind": "evidence", "text": "That found nothing." });
    let events = [
        &[plan(&["Who built it?", "Where was #1 born?"])][..],
        &hop(1, "Who built it?", TIDES, "Quillon"),
        std::slice::from_ref(&setback),
        &hop(2, "builder", TIDES, "Quillon"),
        &hop(3, "Where was Quillon born?", ("a.md", "Quillon is from Marrowby."), "Marrowby"),
        std::slice::from_ref(&setback),
        &hop(4, "Where is its builder from?", TIDES, "Marrowby"),
        &[declined("Marrowby")],
    ];
    open_trace(&page, ["decompose", "your files (hybrid)", "Where?"], &events.concat());
    assert_eq!(page.wait_for("#answer"), "Not in your documents");
    let cards = ["Plan", "Hop 1", "Hop 2, another try", "Hop 3", "Hop 4, another try", "Answer"];
    assert_eq!(page.texts(".card-head .label"), cards);
    assert_eq!(page.texts(".setback"), ["That found nothing."; 2]);
    assert_eq!(page.texts(".final .origin"), ["From tides.pdf, page 2"; 3]);
    page.click(".hop .opener");
    page.wait_for(".inside");
    assert!(!holds(&page, "Quillon") && !holds(&page, "Marrowby"));
    page.click(".final .reveal");
    assert_eq!(page.wait_for(".guessed b"), "Marrowby");
    assert!(!holds(&page, "Quillon"));

    let verdict = |text| json!({ "type": "answer", "text": text });
    for (method, index, end, words) in [
        ("rag", "docs.index (bm25)", declined("Marrowby"), "Not in these documents"),
        ("rag", "wikipedia:en", declined("Marrowby"), "Not found on Wikipedia"),
        ("verify", "docs.index (bm25)", declined("Yes"), "Not covered"),
        ("verify", "docs.index (bm25)", verdict("No"), "Refuted"),
    ] {
        open_trace(&page, [method, index, &format!("Is it {words}?")], &[end]);
        assert_eq!(page.wait_for("#answer"), words);
        assert_eq!(page.texts(".guessed"), [""; 0], "the last request does not carry over");
    }
}

#[test]
fn a_reply_that_may_become_a_guess_does_not_show_while_the_model_works() {
    // It needs no model, and stops part of the way through its answer.
    const SCRIPTED: &str = "addEventListener('message', (event) => {
        const { id, type } = event.data;
        const replies = { load_model: { type: 'loaded', stored: true }, use_checkpoint: { type: 'done' },
            load_search: { type: 'opened', stored: true, map: { dots: [], passages: 0 }, refused: [] } };
        if (type !== 'ask' && !replies[type]) return;
        event.stopImmediatePropagation();
        if (type !== 'ask') return postMessage({ id, ...replies[type] });
        for (const progress of PROGRESS) postMessage({ id, type: 'progress', progress, notes: {} });
    });";
    let [query, mut passages, answer] = hop(1, "Who?", ("a.md", "It is Quillon."), "Quillon");
    passages["passages"][0]["text"] = TIDES.1.into();
    let events = [plan(&["Who?"]), query, passages, answer].map(|it| json!({ "event": it }));
    let draft = |stage, text| json!({ "text": { "stage": stage, "text": text } });
    let drafts =
        [draft(json!({ "hop": 1 }), "Guess: Quillon"), draft(json!("answer"), "Answer: Quillon")];
    let progress = json!([&events[..], &drafts].concat()).to_string();
    let page = Page::of(site_whose_worker_first_runs(&SCRIPTED.replace("PROGRESS", &progress)));
    follow(&page, &format!("{}#q=Who?", page.url));
    page.wait_for(".final .writing");
    assert!(!holds(&page, "Quillon"), "{:?}", page.texts("#episode"));
}
