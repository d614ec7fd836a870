//! The state in the address, and the tour.

use hopscotch_tests::{Browser, Site};
use serde_json::json;

use crate::OFFERED;

fn visible_text(browser: &Browser) -> serde_json::Value {
    browser.run("return document.querySelector('.columns').innerText", json!([]))
}

#[test]
fn a_link_restores_the_example_the_step_the_open_hop_the_colours_and_the_hidden_panels() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    browser.visit(&server.url);
    browser.wait_for(OFFERED);
    browser.click_button("A comparison");
    browser.wait_for(".row > .hop + .hop");
    browser.click(".hop .opener");
    browser.click("#class summary");
    for words in ["Map", "Explanations", "Dark"] {
        browser.click_button(words);
    }
    browser.run("document.querySelector('#position').focus()", json!([]));
    browser.press("\u{e012}");
    let (link, seen) = (browser.address(), visible_text(&browser));
    assert!(
        !seen.as_str().unwrap().contains("WHAT IT SEARCHES") && browser.texts("#answer").is_empty()
    );

    browser.visit(&link);
    browser.wait_for(OFFERED);
    browser.wait_for(".inside");
    assert_eq!(visible_text(&browser), seen);
    let paper = browser.run("return getComputedStyle(document.body).backgroundColor", json!([]));
    assert_eq!(paper, "rgb(23, 22, 27)");
}

#[test]
fn markup_and_nonsense_in_the_address_do_no_harm() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    let names = "hide theme tour q table plan strike example open step compare across lesson by seed \
        guess proposal alpha run at about";
    for value in ["<img src=x>", "0", "4294967295", "-1"] {
        let settings: String = names.split(' ').map(|name| format!("&{name}={value}")).collect();
        for (view, sign) in
            [("", OFFERED), ("compare", ".versus"), ("self-play", "#update"), ("training", "#gain")]
        {
            browser.visit(&format!("{}#view={view}{settings}", server.url));
            browser.wait_for(sign);
            let question =
                browser.run("return document.querySelector('#question')?.value", json!([]));
            assert!(browser.texts("img").is_empty() && (sign != OFFERED || question == value));
        }
    }
}

#[test]
fn back_goes_to_the_last_view() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    browser.visit(&format!("{}#view=training", server.url));
    browser.click_button("Compare");
    browser.click("#across-methods");
    browser.run("setTimeout(() => history.back())", json!([]));
    browser.wait_for("#gain");
    assert!(browser.address().ends_with("#view=training"));
}

#[test]
fn each_stop_of_the_tour_outlines_something() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    browser.visit(&server.url);
    browser.click("#start-tour");
    let is_outlined = "return [...document.querySelectorAll('main *')].some(it => getComputedStyle(it).outlineStyle == 'dashed')";
    for stop in 1..=7 {
        assert!(browser.wait_for("#tour").contains(&format!("{stop} of 7")));
        browser.wait_until("an outline", || browser.run(is_outlined, json!([])) == true);
        browser.click(if stop < 7 { "#tour-next" } else { "#tour-close" });
    }
    assert_eq!(browser.texts("#tour"), [""; 0]);
}
