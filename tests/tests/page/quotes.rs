//! Quotes and their sources, from traces that are written here.

use std::fs;

use hopscotch_tests::{Page, repository};
use serde_json::{Value, json};

use crate::OFFERED;

const ENTER: &str = "\u{e007}";
const FERRY: &str = "It sails daily. The <b>ferry</b> is run by Ada Stone. Dogs go free.";

/// A reply with no tokens.
pub fn reply(text: &str) -> Value {
    json!({ "text": text, "prompt_ids": [], "ids": [], "logprobs": [], "temperature": 0,
        "repetition_penalty": 1, "finish": "end" })
}

pub fn plan(steps: &[&str]) -> Value {
    json!({ "type": "plan", "steps": steps, "generation": reply("") })
}

/// A hop that reads one passage, and quotes the sentence that holds `answer`. If none does, it guesses.
pub fn hop(hop: u32, query: &str, (source, text): (&str, &str), answer: &str) -> [Value; 3] {
    let (id, title) = (hop.to_string(), format!("Title {hop}"));
    let quotes = text.split_inclusive('.').map(str::trim).filter(|it| it.contains(answer));
    let cite = |quote| json!({ "quote": quote, "context": text, "source": source, "title": title, "id": id, "hop": hop });
    let citations: Vec<_> = quotes.map(cite).collect();
    let passage = json!({ "id": id, "title": title, "text": text, "source": source, "score": 1 });
    [
        json!({ "type": "query", "hop": hop, "text": query }),
        json!({ "type": "passages", "hop": hop, "passages": [passage] }),
        json!({ "type": "sub_answer", "hop": hop, "text": answer, "declined": citations.is_empty(),
            "citations": citations, "generation": reply(answer) }),
    ]
}

/// Has the page open a trace of these events, of an index with this name.
pub fn open_trace(page: &Page, [method, index, question]: [&str; 3], events: &[Value]) {
    let origin = json!({ "model": "written", "pack": "none", "index": index });
    let trace = json!({ "version": 1, "method": method, "question": question, "origin": origin, "events": events });
    let file = page.site.path(&format!("{}.json", question.replace('?', "")));
    fs::write(&file, trace.to_string()).unwrap();
    page.choose_files("#open-trace", &[file]);
    page.wait_for_words(".asked h2", question);
}

/// The page with no episode, once its offer has moved what lies below.
pub fn idle_page() -> Page {
    let page = Page::at("#method=rag");
    page.wait_for(OFFERED);
    page
}

#[test]
fn a_quote_names_its_source_and_opens_in_context_and_a_trace_of_the_release_has_none() {
    let page = idle_page();
    let hops = [
        hop(1, "Who runs it?", ("guide.pdf, page 4", FERRY), "Ada Stone"),
        hop(2, "Where is Ada Stone?", ("https://wiki.test/Ada", "She is in Oslo."), "Oslo"),
        hop(3, "What is Oslo?", ("javascript://%0aalert(1)", "It is a city."), "a city"),
    ];
    let citations: Vec<_> = hops.iter().map(|it| &it[2]["citations"][0]).collect();
    let answer = json!({ "type": "answer", "text": "a city", "citations": citations });
    let plan = plan(&["Who runs it?", "Where is #1?", "What is #2?"]);
    let events = [&[plan][..], &hops.concat(), &[answer]].concat();
    open_trace(&page, ["decompose", "docs.index (bm25)", "What is it?"], &events);

    let quotes =
        ["“The <b>ferry</b> is run by Ada Stone.”", "“She is in Oslo.”", "“It is a city.”"];
    assert_eq!([page.texts(".hop .quoted"), page.texts(".final .quoted")], [quotes, quotes]);
    assert_eq!(page.wait_for(".final .origin"), "Title 1 · guide.pdf, page 4");
    let links = "return [...document.querySelectorAll('.final a')].map(it => [it.href, it.rel])";
    assert_eq!(page.run(links, json!([])), json!([["https://wiki.test/Ada", "noreferrer"]]));

    page.resize(360, 640);
    page.click(".final .context");
    assert_eq!(page.wait_for(".final .whole"), FERRY);
    assert_eq!(page.texts("mark"), ["The <b>ferry</b> is run by Ada Stone."]);
    assert_eq!(page.run("return document.documentElement.scrollWidth <= 360", json!([])), true);
    page.press(ENTER);
    assert_eq!(page.texts("mark"), [""; 0], "the button keeps the keyboard's place");

    page.choose_files("#open-trace", &[repository("tests/fixtures/release-0.1.0/ask.json")]);
    page.wait_for(".unquoted");
    assert_eq!([page.texts("#answer"), page.texts(".passage mark")], [["tan"], ["tan"]]);
    assert_eq!(page.texts(".plan .single").len(), 1);
}
