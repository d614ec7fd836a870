//! Every view, for a screen reader, a keyboard and a phone.

use std::{fs, path::Path};

use hopscotch_tests::{Browser, Site};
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
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    let resize = |width: u32| {
        let screen =
            json!({ "width": width, "height": 900, "deviceScaleFactor": 1, "mobile": false });
        browser.devtools("Emulation.setDeviceMetricsOverride", screen);
    };
    let mut faults = Vec::new();
    for (state, sign) in STATES {
        browser.visit(&format!("{}#{state}", server.url));
        browser.wait_for(sign);
        browser.run(&axe, json!([]));
        for (theme, width) in [("light", 1200), ("dark", 360)] {
            resize(width);
            browser.run("document.documentElement.dataset.theme = arguments[0]", json!([theme]));
            faults.push((state, browser.run(SERIOUS_FAULTS, json!([]))));
        }
        let others = "return performance.getEntriesByType('resource').map(it => it.name).filter(it => !it.startsWith(arguments[0]))";
        faults.push((state, browser.run(BEYOND_THE_EDGE, json!([]))));
        faults.push((state, browser.run(others, json!([server.url]))));
    }
    faults.retain(|(_, found)| *found != json!([]));
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn tab_reaches_every_control_and_enter_works_one_without_losing_the_place() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    let unreached =
        "return [...document.querySelectorAll('button, input, select, textarea, summary')]
        .filter(it => it.checkVisibility() && !it.reached).map(it => it.outerHTML)";
    for (state, sign) in [0, 7, 9, 10, 11, 13].map(|place| STATES[place]) {
        browser.visit(&format!("{}#{state}", server.url));
        browser.wait_for(sign);
        // The offer brings a button of its own.
        browser.wait_until("the offer", || browser.texts("[data-phase=locating]").is_empty());
        browser.run("addEventListener('focusin', event => event.target.reached = true)", json!([]));
        let controls = browser.run(unreached, json!([])).as_array().unwrap().len();
        (0..2 * controls).for_each(|_| browser.press(TAB));
        assert_eq!(browser.run(unreached, json!([])), json!([]), "{state}");
    }

    browser.visit(&server.url);
    browser.wait_for(OFFERED);
    browser.run("document.querySelector('.hop .opener').focus()", json!([]));
    browser.press(ENTER);
    browser.wait_for(".prompt");
    browser.press(ENTER);
    assert_eq!(browser.texts(".prompt"), [""; 0]);
}
