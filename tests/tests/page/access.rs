//! Every view, for a screen reader, a keyboard and a phone.

use std::{fs, path::Path};

use hopscotch_tests::{Page, Site};
use serde_json::json;

use crate::OFFERED;

const TAB: &str = "\u{e004}";
const ENTER: &str = "\u{e007}";

/// Each state's address, and what shows that it is drawn.
const STATES: [(&str, &str); 14] = [
    ("tour=1&open=hop-2", ".prompt"),
    ("example=comparison&step=1", ".ahead"),
    ("example=claim", "#answer"),
    ("example=table", ".source"),
    ("example=answers", "#answer"),
    ("example=critic&open=turn-1", ".tokens"),
    ("example=unknown", "#wikipedia"),
    ("view=compare", ".outcome"),
    ("view=compare&across=methods", ".outcome"),
    ("view=self-play", "#update"),
    ("view=self-play&lesson=dr-zero", "#update"),
    ("view=self-play&lesson=a2search", "#update"),
    ("view=self-play&lesson=cafe", "#update"),
    ("view=training", "#gain"),
];

const SERIOUS_FAULTS: &str = "
    document.querySelectorAll('details').forEach(it => it.open = true);
    document.querySelector('.context[aria-expanded=false], .reveal[aria-expanded=false]')?.click();
    return axe.run().then(({ violations }) => violations
        .filter(it => ['serious', 'critical'].includes(it.impact))
        .map(it => `${it.id}: ${it.nodes.map(node => node.target)}`))";

const BEYOND_THE_EDGE: &str = "
    return [...document.querySelectorAll('html, body *:not(.cut *)')]
        .filter(it => it.getBoundingClientRect().right > 360.5 || it.scrollWidth > 360 && !it.matches('.cut, input'))
        .map(it => it.outerHTML.slice(0, 80))";

#[test]
fn axe_finds_nothing_serious_nothing_overflows_a_phone_and_no_other_host_is_called() {
    let tools =
        std::env::var("HOPSCOTCH_NODE_TOOLS").expect("scripts/test sets HOPSCOTCH_NODE_TOOLS");
    let axe =
        fs::read_to_string(Path::new(&tools).join("node_modules/axe-core/axe.min.js")).unwrap();
    let page = Page::of(Site::complete());
    let mut faults = Vec::new();
    for (state, sign) in STATES {
        page.open(&format!("#{state}"));
        page.wait_for(sign);
        page.run(&axe, json!([]));
        for (theme, width) in [("light", 1200), ("dark", 360)] {
            page.resize(width, 900);
            page.run("document.documentElement.dataset.theme = arguments[0]", json!([theme]));
            faults.push((state, page.run(SERIOUS_FAULTS, json!([]))));
        }
        let others = "return performance.getEntriesByType('resource').map(it => it.name).filter(it => !it.startsWith(arguments[0]))";
        faults.push((state, page.run(BEYOND_THE_EDGE, json!([]))));
        faults.push((state, page.run(others, json!([page.url]))));
    }
    faults.retain(|(_, found)| *found != json!([]));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn tab_reaches_every_control_and_enter_works_one_without_losing_the_place() {
    let page = Page::of(Site::complete());
    let unreached =
        "return [...document.querySelectorAll('button, input, select, textarea, summary')]
        .filter(it => it.checkVisibility() && !it.reached).map(it => it.outerHTML)";
    for (state, sign) in [0, 7, 9, 10, 11, 13].map(|place| STATES[place]) {
        page.open(&format!("#{state}"));
        page.wait_for(sign);
        // The offer brings a button of its own.
        page.wait_until("the offer", || page.texts("[data-phase=locating]").is_empty());
        page.run("addEventListener('focusin', event => event.target.reached = true)", json!([]));
        let controls = page.run(unreached, json!([])).as_array().unwrap().len();
        (0..2 * controls).for_each(|_| page.press(TAB));
        assert_eq!(page.run(unreached, json!([])), json!([]), "{state}");
    }

    page.open("");
    page.wait_for(OFFERED);
    page.run("document.querySelector('.hop .opener').focus()", json!([]));
    page.press(ENTER);
    page.wait_for(".prompt");
    page.press(ENTER);
    assert_eq!(page.texts(".prompt"), [""; 0]);
}
