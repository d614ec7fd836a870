//! The page on a small screen.

use hopscotch_tests::{Page, Site};
use serde_json::json;

use crate::OFFERED;

/// Whether nothing covers the last match, at its top or its bottom.
const IS_IN_VIEW: &str = "
    const element = [...document.querySelectorAll(arguments[0])].at(-1);
    const { x, width, top, bottom } = element.getBoundingClientRect();
    return [top + 2, bottom - 2].every(y => element.contains(document.elementFromPoint(x + width / 2, y)))";

#[test]
fn each_step_brings_its_card_into_view_and_leaves_the_button_there() {
    let page = Page::of(Site::complete());
    page.resize(360, 640);
    page.open("#example=comparison&step=1");
    page.wait_for(OFFERED);
    while page.texts("#answer").is_empty() {
        page.click("#step");
        page.run("return new Promise(requestAnimationFrame)", json!([]));
        for part in [".card:not(.ahead)", "#step"] {
            assert_eq!(page.run(IS_IN_VIEW, json!([part])), true, "{part} at {}", page.address());
        }
    }
}
