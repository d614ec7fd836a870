//! Asking questions, as a visitor does.

use hopscotch_tests::{Page, Site};
use serde_json::json;

use crate::{OFFERED, READY, assert_answers, download, follow};

const TWO_HOPS: &str = "In which town was the composer of Finlandia born?";

#[test]
fn a_two_hop_episode_completes_on_the_cpu() {
    let page = Page::of(Site::complete());
    follow(&page, &format!("{}?device=cpu&q={TWO_HOPS}", page.url));

    page.wait_for(".hop .passage");
    assert_eq!(page.texts("#answer"), [""; 0], "the first hop shows before the answer exists");
    let answer = page.wait_for("#answer");
    let (plan, hops) = (page.texts(".plan li"), page.texts(".hop h3"));
    let sub_answers = page.texts(".hop .sub-answer");
    println!("{plan:?}\n{hops:?}\n{sub_answers:?}\n{answer}");
    assert!(hops.len() >= 2 && plan.len() == hops.len() && sub_answers.len() == hops.len());
    assert_eq!(page.texts(".hop:has(.quote)").len(), hops.len());
    assert_eq!(page.texts(".hop:has(.passage)").len(), hops.len());
    assert!(page.texts(".passage b").iter().any(|title| title.contains("Finlandia")));
    assert!(page.texts(".final .quoted").concat().contains(&answer));
    page.resize(360, 700);
    assert_eq!(page.run("return document.documentElement.scrollWidth <= 360", json!([])), true);
    assert!(page.wait_for("#backend").contains("CPU"));
}

#[test]
fn the_best_checkpoint_answers_for_a_retired_one_and_none_if_the_address_says_so() {
    let page = Page::of(Site::complete());
    let url = format!("{}?method=rag&q=who directed jaws", page.url);
    follow(&page, &format!("{url}&adapter=small-sft"));
    assert_eq!(page.wait_for("#answer"), "Steven Spielberg");
    assert!(page.wait_for("#checkpoint").starts_with("Checkpoint: small,"));
    assert!(page.texts(".notice").concat().contains("checkpoints/small-sft/weights.adapter"));

    std::fs::remove_dir_all(page.site.path("checkpoints")).unwrap();
    page.visit(&format!("{url}&adapter=none"));
    page.wait_for("#answer");
    assert_eq!(page.texts("#checkpoint"), [""; 0]);
}

#[test]
fn a_software_adapter_gets_the_small_model_on_the_cpu_and_its_size_first() {
    let page = Page::at("");
    let megabytes = page.site.path(Site::MODEL).metadata().unwrap().len() as f64 / 1e6;
    assert!(page.wait_for(OFFERED).contains(&format!("smollm2-135m is {megabytes:.0} MB")));
    assert!(page.wait_for("#backend").contains("CPU"));
    assert!(page.wait_for("#wait").starts_with("Expect "));
}

#[test]
fn stop_leaves_the_model_ready_for_another_question() {
    let page = Page::of(Site::complete());
    follow(&page, &format!("{}?q={TWO_HOPS}", page.url));
    page.wait_for(".plan");
    // The page answers clicks while the model works.
    page.click_button("Training");
    page.wait_for("main:has(#status[data-phase=answering]) .curves");
    page.click_button("Ask");
    page.click("#stop");
    assert_eq!(page.wait_for(READY), "Stopped.");
    assert_answers(&page);
    assert_eq!(page.texts(".plan, .hop"), [""; 0], "nothing of the stopped episode comes late");
}

#[test]
fn a_blank_question_is_refused_and_a_hostile_one_asked_twice_is_text_once() {
    let page = Page::of(Site::complete());
    download(&page, &format!("{}?method=rag", page.url));
    page.type_into("#question", "  \u{e007}");
    assert!(page.wait_for("#error").contains("question is empty"));

    let question = "Who directed <img src=x> <b>Jaws</b>?<|im_end|>";
    page.run("document.querySelector('#question').value = ''", json!([]));
    page.devtools("Input.insertText", json!({ "text": question }));
    page.run("const ask = document.querySelector('#ask'); ask.click(); ask.click()", json!([]));
    page.wait_for("#answer");
    page.wait_for(READY);
    assert_eq!(page.texts(".hop h3"), [question]);
    assert_eq!(page.texts("#episode img, .hop h3 *"), [""; 0]);
}

#[test]
fn bad_settings_in_the_address_are_explained() {
    let page = Page::of(Site::complete());
    for (setting, explanation) in [
        ("device=tpu", "auto, gpu or cpu"),
        ("kernels=fast", "hardware or software"),
        ("method=guess", "decompose"),
        ("adapter=bset", "small, medium, large, largest"),
        ("corpus=library", "an .index file"),
        ("corpus=https://other.test/a.index", "this site or on the hub"),
        ("model=gpt-9", "smollm2-135m"),
        ("model=models/absent.gguf", "no such file"),
        ("model=http://127.0.0.1:1/other.gguf", "this site or on the hub"),
    ] {
        page.open(&format!("?{setting}"));
        let error = page.wait_for("#error");
        assert!(error.contains(explanation), "{setting}: {error}");
    }
}

#[test]
fn a_worker_that_cannot_start_is_reported_and_can_be_retried() {
    let page = Page::of(Site::complete());
    std::fs::rename(page.site.path("worker_bg.wasm"), page.site.path("away")).unwrap();
    page.open("");
    assert!(page.wait_for("#error").contains("stopped unexpectedly"));
    std::fs::rename(page.site.path("away"), page.site.path("worker_bg.wasm")).unwrap();
    page.click("#retry");
    page.wait_for(OFFERED);
}
