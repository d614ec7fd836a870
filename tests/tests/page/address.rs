//! The address says what the screen shows, and no more: on a reload, on Back and in a link.

use std::fs;

use hopscotch_tests::{Browser, Host, INSECURE_HOST, Page, Site, repository};
use serde_json::{Value, json};

use crate::hardware::site_whose_worker_first_runs;
use crate::{OFFERED, READY, ask, download, live_answer};

pub fn fragment(browser: &Browser) -> String {
    browser.address().split_once('#').map_or("", |it| it.1).into()
}

pub fn value(browser: &Browser, selector: &str) -> Value {
    browser.wait_for(selector);
    browser.run("return document.querySelector(arguments[0]).value", json!([selector]))
}

/// Runs `script`, which leads to another entry of the tab's history, and waits until it has.
pub fn navigate(browser: &Browser, script: &str) {
    let script = format!(
        "window.isOld = true;
         addEventListener('popstate', () => window.isOld = false, {{ once: true }});
         setTimeout(() => {{ {script} }})"
    );
    browser.run(&script, json!([]));
    browser.wait_until("the next entry", || browser.run("return !window.isOld", json!([])) == true);
}

pub fn reload(browser: &Browser) {
    navigate(browser, "location.reload()");
}

/// As when the link is pasted in the address bar of the open page.
fn follow_here(browser: &Browser, link: &str) {
    navigate(browser, &format!("location.hash = {}", json!(link)));
}

#[test]
fn an_example_and_another_method_both_outlast_a_reload() {
    let page = Page::of(Site::complete());
    for (example, sign) in [("Two hops", "Finlandia"), ("A table", "percentage")] {
        page.open("");
        page.wait_for(OFFERED);
        page.click_button(example);
        page.wait_for_words(".asked h2", sign);
        page.click("#method [value=rag]");
        reload(&page);
        page.wait_for(OFFERED);
        assert_eq!(value(&page, "#method"), "rag");
        page.wait_for_words(".asked h2", sign);
    }
}

#[test]
fn a_stopped_group_leaves_the_seed_and_the_vote_of_the_group_on_show() {
    // Seed 0 gives a recorded group at once, and any other never ends.
    const TEACHER: &str = "addEventListener('message', async (event) => {
        if (event.data.type !== 'teach') return;
        event.stopImmediatePropagation();
        const lesson = await (await fetch('recordings/lesson-acesearcher-small-sft.json')).json();
        if (event.data.seed === 0) postMessage({ id: event.data.id, type: 'taught', lesson });
    });";
    let page = Page::of(site_whose_worker_first_runs(TEACHER));
    page.open("#view=self-play&guess=open");
    page.wait_for(OFFERED);
    page.click_button("Plan 1 wins");
    page.click("#roll");
    assert_eq!(fragment(&page), "view=self-play&seed=0", "the vote was not on that group");
    page.click("#stop");
    assert_eq!(fragment(&page), "view=self-play&guess=1");

    page.click("#roll");
    page.click("#download");
    page.wait_for("#rolled");
    assert_eq!(page.texts("#guessed"), [""; 0]);
    page.click("#guess");
    page.click_button("Plan 2 wins");
    page.click("#roll");
    page.wait_for("#status[data-phase=answering]");
    page.click("#stop");
    assert_eq!(fragment(&page), "view=self-play&seed=0&guess=2");
    reload(&page);
    assert!(page.wait_for("#guessed").contains("plan 2"));
    assert_eq!(page.texts("#rolled").len(), 1, "the vote waits for its own group");
}

#[test]
fn the_teaching_guides_links_keep_what_is_hidden_and_load_no_page() {
    let guide = fs::read_to_string(repository("docs/teaching.md")).unwrap();
    let is_link = |code: &&str| code.starts_with('#') && code.contains('=');
    let links: Vec<_> = guide.split('`').filter(is_link).collect();
    assert!(links.len() >= 8);
    let page = Page::at("#theme=dark&device=cpu");
    page.wait_for(OFFERED);
    page.click("#class summary");
    page.click_button("Explanations");
    page.run("window.isSamePage = true", json!([]));
    for link in links {
        follow_here(&page, link);
        page.wait_for(".prose");
        let settings = fragment(&page);
        for kept in ["hide=prose", "theme=dark", "device=cpu"] {
            assert!(settings.contains(kept), "{link}: {settings}");
        }
        let is_named = |setting: &str| setting.starts_with("hide=") || settings.contains(setting);
        assert!(link[1..].split('&').all(is_named), "{link}: {settings}");
        let state =
            "return [window.isSamePage, document.querySelector('.prose').checkVisibility()]";
        assert_eq!(page.run(state, json!([])), json!([true, false]), "{link}");
    }
    page.wait_for("#worth");

    let edited = fragment(&page).replace("prose%2Csources", "map").replace("&device=cpu", "");
    follow_here(&page, &edited);
    assert_eq!(fragment(&page), edited, "an edit of the address is taken as it is");
}

#[test]
fn back_and_forward_keep_the_page_its_model_and_its_answers() {
    let page = Page::of(Site::complete());
    download(&page, &format!("{}#method=rag", page.url));
    page.run("window.isSamePage = true", json!([]));
    page.type_into("#question", "Who directed Jaws?");
    // Away and back, while it answers.
    let script = "document.querySelector('#ask').click();
        setTimeout(() => { document.querySelector('nav :last-child').click(); setTimeout(() => history.back()) })";
    navigate(&page, script);
    assert_eq!(live_answer(&page), "Steven Spielberg");
    assert_eq!(page.run("return window.isSamePage", json!([])), true);

    navigate(&page, "history.forward()");
    page.wait_for("#gain");
    follow_here(&page, "#example=claim");
    page.wait_for("#recording");
    navigate(&page, "history.go(-2)");
    assert_eq!([page.texts("#answer"), page.texts(READY)], [["Steven Spielberg"], ["Ready."]]);
    assert_eq!(fragment(&page), "method=rag&q=Who+directed+Jaws%3F");
}

#[test]
fn a_setting_that_has_no_effect_leaves_the_address() {
    let page = Page::of(Site::complete());
    for (link, sign, rest) in [
        ("table=x&plan=x&strike=1 x&open=hop-9&hide=x&theme=x&tour=9&seed=3", "#answer", ""),
        ("view=x&example=claim&step=0&open=answer", "#recording", "example=claim&step=0"),
        ("view=compare&q=x&across=x&lesson=cafe", ".outcome", "view=compare"),
        ("view=self-play&by=x&guess=9&proposal=1&alpha=0.5", "#update", "view=self-play"),
        ("view=training&run=x&at=99&about=1&compare=x", "#gain", "view=training&about=1"),
    ] {
        page.open(&format!("#{link}"));
        page.wait_for(sign);
        assert_eq!(fragment(&page), rest);
    }
}

/// `settled()` resolves once no fetch of the page's is under way.
const COUNT_FETCHES: &str = "let open = 0;
    for (const [owner, name] of [[window, 'fetch'], [Response.prototype, 'json']]) {
        const own = owner[name];
        owner[name] = function (...all) { open++; return own.apply(this, all).finally(() => open--); };
    }
    window.settled = async () => { do await new Promise(it => setTimeout(it, 20)); while (open); };";

/// Works the control of that kind and number, of those that need no model.
const WORK_A_CONTROL: &str = "
    const kinds = ['nav button', 'main .chip', 'main .chip', 'footer .chip', '#step, .guess', '.opener',
        '#method option, #run option, #about option', 'input[type=range]'];
    const pick = (list, number) => list[number % list.length];
    const present = kinds.map(it => document.querySelectorAll(it)).filter(it => it.length);
    const control = pick(pick(present, arguments[0]), arguments[1]);
    if (control.matches('button')) control.click();
    else if (control.matches('input')) control.value = arguments[1] % (+control.max + 1);
    else control.selected = true;
    if (!control.matches('button')) control.dispatchEvent(new Event(control.max ? 'input' : 'change', { bubbles: true }));
    return settled()";

const SCREEN: &str = "return settled().then(() => [
    { ...document.documentElement.dataset },
    [...document.querySelectorAll('main select, main textarea, main input')].map(it => it.value),
    [...document.querySelectorAll('[aria-pressed=true]')].map(it => it.textContent),
    [...document.querySelectorAll('main > :not(.panel)')].map(it => it.textContent)])";

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn after_any_run_of_clicks_the_link_opens_the_same_screen() {
    let (page, mut random) = (Page::of(Site::complete()), fastrand::Rng::with_seed(0));
    page.devtools("Page.addScriptToEvaluateOnNewDocument", json!({ "source": COUNT_FETCHES }));
    let screen = || {
        // The list of checkpoints follows the model that the probe chooses.
        page.wait_until("the probe", || page.texts("[data-phase=locating]").is_empty());
        page.run(SCREEN, json!([]))
    };
    let open = |link: &str| {
        page.visit(link);
        page.wait_for("#status, #history");
        screen()
    };
    for view in ["", "", "compare", "self-play", "training"] {
        open(&format!("{}#view={view}", page.url));
        for _ in 0..3 {
            for _ in 0..6 {
                page.run(WORK_A_CONTROL, json!([random.u16(..), random.u16(..)]));
            }
            let (link, seen) = (page.address(), screen());
            assert_eq!(open(&link), seen, "{link}");
        }
    }
}

#[test]
fn the_address_catches_up_when_the_browser_has_refused_to_change_it() {
    let page = Page::at("#method=program&table=secret");
    page.wait_for(OFFERED);
    // As Safari does in a burst of changes.
    page.run("history.replaceState = () => { throw new DOMException('too many') }", json!([]));
    page.click("#method [value=rag]");
    page.run("delete history.replaceState", json!([]));
    page.wait_until("the new address", || fragment(&page) == "method=rag");
}

#[test]
fn an_opened_trace_outlasts_a_reload() {
    let page = Page::at("");
    page.choose_files("#open-trace", &[page.site.path("recordings/ask-claim.json")]);
    page.wait_for("#opened");
    reload(&page);
    assert!(page.wait_for(".asked h2").contains("Cincinnati"));
    assert_eq!(page.texts("#opened").len(), 1);
}

#[test]
fn copy_link_copies_the_address_and_says_what_it_holds() {
    let page = Page::at("#method=program&q=How many?&table=a,1");
    let permissions = ["clipboardReadWrite", "clipboardSanitizedWrite"];
    page.devtools("Browser.grantPermissions", json!({ "permissions": permissions }));
    page.wait_for(OFFERED);
    page.click_button("Copy link");
    page.wait_for_words("#link-copied", "It holds your question and the table.");
    assert_eq!(page.run("return navigator.clipboard.readText()", json!([])), page.address());

    page.click("#method [value=rag]");
    assert_eq!(page.wait_for("#link-copied"), "");
    page.click_button("Copy link");
    page.wait_for_words("#link-copied", "It leaves out the question");

    let host = Host::serve(page.site.root());
    page.visit(&host.page().replace("127.0.0.1", INSECURE_HOST));
    page.click_button("Copy link");
    page.wait_for_words("#link-copied", "The address bar has the same link.");
}

#[test]
fn back_returns_to_the_answer_before() {
    let page = Page::of(Site::complete());
    download(&page, &format!("{}#method=rag", page.url));
    let first = ask(&page, "Who directed Jaws?");
    assert_ne!(ask(&page, "Who directed Citizen Kane?"), first);
    navigate(&page, "history.back()");
    assert_eq!(
        [live_answer(&page), fragment(&page)],
        [&first, "method=rag&q=Who+directed+Jaws%3F"]
    );
}
