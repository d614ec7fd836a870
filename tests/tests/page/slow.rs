//! What `scripts/check-release page` runs: every view live, Firefox, and a large index.

use std::{fs, time::Instant};

use hopscotch_tests::{Browser, Server, Site, hopscotch, output_of, repository};
use serde_json::Value;

use crate::{READY, download, follow, live_answer};

#[test]
#[ignore = "slow"]
fn every_method_comparison_and_lesson_runs_live() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    download(&browser, &server.url);
    for (example, sign) in
        [("claim", ".hop"), ("table", ".source"), ("answers", ".turn"), ("critic", ".turn")]
    {
        browser.visit(&format!("{}#example={example}", server.url));
        browser.click_button("Ask it live");
        println!("{example}: {}", live_answer(&browser));
        browser.wait_for(sign);
    }
    follow(&browser, &format!("{}#method=search&q=Who directed Citizen Kane?", server.url));
    println!("search: {}", live_answer(&browser));
    for (across, columns) in [("methods", 3), ("checkpoints", 4)] {
        follow(
            &browser,
            &format!("{}#view=compare&across={across}&compare=Who directed Vertigo?", server.url),
        );
        browser.wait_for(READY);
        println!("{across}: {:?}", browser.texts(".outcome"));
        assert_eq!(browser.texts(".outcome").len(), columns);
    }
    for paper in ["acesearcher", "dr-zero", "a2search", "cafe"] {
        browser.visit(&format!("{}#view=self-play&lesson={paper}", server.url));
        let start = Instant::now();
        browser.click("#roll");
        browser.wait_for("#rolled");
        println!("{paper}, in {:.0?}: {}", start.elapsed(), browser.wait_for("#update"));
    }
}

/// It prints how long they took, and judges only the answers.
#[test]
#[ignore = "slow"]
fn two_hop_questions_are_answered_from_a_plain_host_in_chromium_and_firefox() {
    let site = Site::complete();
    let server = Server::plain(site.root());
    for (name, start) in
        [("Chromium", Browser::start as fn() -> Browser), ("Firefox", Browser::firefox)]
    {
        let browser = start();
        download(&browser, &format!("{}{}?device=cpu", server.url, Site::FOLDER));
        println!("{name}: {}", browser.wait_for("#wait"));
        for (question, bridge) in [
            ("In which city was the director of Jaws born?", "Spielberg"),
            ("In what year was the director of Vertigo born?", "Hitchcock"),
            ("In which town was the composer of Finlandia born?", "Sibelius"),
        ] {
            browser.type_into("#question", question);
            let start = Instant::now();
            browser.click("#ask");
            let answer = live_answer(&browser);
            println!("{name}, {:.1?}: {question} {answer}", start.elapsed());
            assert!(browser.wait_for(".hop .filled").contains(bridge));
        }
    }
}

#[test]
#[ignore = "slow"]
fn sixteen_of_twenty_questions_that_the_sample_cannot_answer_are_met_as_such() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    download(&browser, &server.url);
    let questions = fs::read_to_string(repository("tests/fixtures/unanswerable.txt")).unwrap();
    let is_met = |question: &&str| {
        browser.type_into("#question", question);
        browser.click("#ask");
        let (answer, notice) = (live_answer(&browser), browser.texts(".unknown p"));
        println!("{question} {answer} {notice:?}");
        !notice.is_empty()
    };
    let met = questions.lines().filter(is_met).count();
    println!("{met} of {}", questions.lines().count());
    assert!(met >= 16);
}

#[test]
#[ignore = "needs HOPSCOTCH_INDEX, which `scripts/check-release page` sets"]
fn a_large_hnsw_index_gives_the_native_results() {
    let index = std::env::var_os("HOPSCOTCH_INDEX").expect("HOPSCOTCH_INDEX is not set");
    let (site, browser) = (Site::complete(), Browser::start());
    fs::copy(&index, site.path("wiki.index")).unwrap();
    let server = site.serve();
    download(&browser, &format!("{}#corpus=wiki.index&method=rag", server.url));
    println!("{}", browser.wait_for("#contents summary"));
    for question in [
        "Which French director made films about the sea?",
        "When was the oldest university in Scotland founded?",
        "a Danish king who died in battle",
        "What river runs through Lyon?",
        "Who composed music for silent films?",
    ] {
        browser.type_into("#question", question);
        browser.click("#ask");
        live_answer(&browser);
        browser.click(".hop .opener");
        let mut search = hopscotch();
        search
            .args(["search", question, "--json", "-k", "8", "--device", "cpu", "--index"])
            .arg(&index);
        let native: Value = serde_json::from_str(&output_of(&mut search)).unwrap();
        let title = |it: &Value| it["title"].as_str().unwrap().to_owned();
        let mut native: Vec<_> = native.as_array().unwrap().iter().map(title).collect();
        let mut shown = browser.texts(".ranking td:nth-child(2)");
        println!("{question} In the same order: {}", shown == native);
        // The two back ends round the query's vector differently, so a near tie may swap ranks.
        [&mut shown, &mut native].into_iter().for_each(|titles| titles[1..].sort());
        assert_eq!(shown, native, "{question}");
        browser.wait_for(".pin.landing");
    }
}
