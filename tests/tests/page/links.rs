//! The state in the address, and the tour.

use hopscotch_tests::{Browser, Page, Site};
use serde_json::json;

use crate::OFFERED;

fn visible_text(browser: &Browser) -> serde_json::Value {
    browser.run("return document.querySelector('.columns').innerText", json!([]))
}

#[test]
fn a_link_restores_the_example_the_step_the_open_hop_the_colours_and_the_hidden_panels() {
    let page = Page::at("");
    page.wait_for(OFFERED);
    page.click_button("A comparison");
    page.wait_for(".row > .hop + .hop");
    page.click(".hop .opener");
    page.click("#class summary");
    for words in ["Map", "Explanations", "Dark"] {
        page.click_button(words);
    }
    page.run("document.querySelector('#position').focus()", json!([]));
    page.press("\u{e012}");
    let (link, seen) = (page.address(), visible_text(&page));
    assert!(
        !seen.as_str().unwrap().contains("WHAT IT SEARCHES") && page.texts("#answer").is_empty()
    );

    page.visit(&link);
    page.wait_for(OFFERED);
    page.wait_for(".inside");
    assert_eq!(visible_text(&page), seen);
    let paper = page.run("return getComputedStyle(document.body).backgroundColor", json!([]));
    assert_eq!(paper, "rgb(23, 22, 27)");
}

#[test]
fn markup_and_nonsense_in_the_address_do_no_harm() {
    let page = Page::of(Site::complete());
    let names = "hide theme tour q table plan strike example open step compare across lesson by seed \
        guess proposal alpha run at about";
    for value in ["<img src=x>", "0", "4294967295", "-1"] {
        let settings: String = names.split(' ').map(|name| format!("&{name}={value}")).collect();
        for (view, sign) in
            [("", OFFERED), ("compare", ".versus"), ("self-play", "#update"), ("training", "#gain")]
        {
            page.open(&format!("#view={view}{settings}"));
            page.wait_for(sign);
            let question = page.run("return document.querySelector('#question')?.value", json!([]));
            assert!(page.texts("img").is_empty() && (sign != OFFERED || question == value));
        }
    }
}

#[test]
fn back_goes_to_the_last_view() {
    let page = Page::at("#view=training");
    page.click_button("Compare");
    page.click("#across-methods");
    page.run("setTimeout(() => history.back())", json!([]));
    page.wait_for("#gain");
    assert!(page.address().ends_with("#view=training"));
}

#[test]
fn each_stop_of_the_tour_outlines_something() {
    let page = Page::at("");
    page.click("#start-tour");
    let is_outlined = "return [...document.querySelectorAll('main *')].some(it => getComputedStyle(it).outlineStyle == 'dashed')";
    for stop in 1..=7 {
        assert!(page.wait_for("#tour").contains(&format!("{stop} of 7")));
        page.wait_until("an outline", || page.run(is_outlined, json!([])) == true);
        page.click(if stop < 7 { "#tour-next" } else { "#tour-close" });
    }
    assert_eq!(page.texts("#tour"), [""; 0]);
}
