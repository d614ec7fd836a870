//! What `scripts/check-release page` runs: every view live, Firefox, and a large index.

use std::{fs, time::Instant};

use hopscotch_tests::{Browser, Page, Server, Site, hopscotch, output_of, repository};
use serde_json::Value;

use crate::{READY, ask, download, follow, live_answer};

#[test]
#[ignore = "slow"]
fn every_method_comparison_and_lesson_runs_live() {
    let page = Page::of(Site::complete());
    download(&page, &page.url);
    for (example, sign) in
        [("claim", ".hop"), ("table", ".source"), ("answers", ".turn"), ("critic", ".turn")]
    {
        page.open(&format!("#example={example}"));
        page.click_button("Ask it live");
        println!("{example}: {}", live_answer(&page));
        page.wait_for(sign);
    }
    follow(&page, &format!("{}#method=search&q=Who directed Citizen Kane?", page.url));
    println!("search: {}", live_answer(&page));
    for (across, columns) in [("methods", 3), ("checkpoints", 2)] {
        follow(
            &page,
            &format!("{}#view=compare&across={across}&compare=Who directed Vertigo?", page.url),
        );
        page.wait_for(READY);
        println!("{across}: {:?}", page.texts(".outcome"));
        assert_eq!(page.texts(".outcome").len(), columns);
    }
    for paper in ["acesearcher", "dr-zero", "a2search", "cafe"] {
        page.open(&format!("#view=self-play&lesson={paper}"));
        let start = Instant::now();
        page.click("#roll");
        page.wait_for("#rolled");
        println!("{paper}, in {:.0?}: {}", start.elapsed(), page.wait_for("#update"));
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
    let page = Page::of(Site::complete());
    download(&page, &page.url);
    let questions = fs::read_to_string(repository("tests/fixtures/unanswerable.txt")).unwrap();
    let is_met = |question: &&str| {
        println!("{question} {}", ask(&page, question));
        !page.texts(".final.declined").is_empty()
    };
    let met = questions.lines().filter(is_met).count();
    println!("{met} of {}", questions.lines().count());
    assert!(met >= 16);
}

#[test]
#[ignore = "needs HOPSCOTCH_INDEX, which `scripts/check-release page` sets"]
fn a_large_hnsw_index_gives_the_native_results() {
    let index = std::env::var_os("HOPSCOTCH_INDEX").expect("HOPSCOTCH_INDEX is not set");
    let page = Page::of(Site::complete());
    fs::copy(&index, page.site.path("wiki.index")).unwrap();
    download(&page, &format!("{}#corpus=wiki.index&method=rag", page.url));
    println!("{}", page.wait_for("#contents summary"));
    for question in [
        "Which French director made films about the sea?",
        "When was the oldest university in Scotland founded?",
        "a Danish king who died in battle",
        "What river runs through Lyon?",
        "Who composed music for silent films?",
    ] {
        ask(&page, question);
        page.click(".hop .opener");
        let mut search = hopscotch();
        search
            .args(["search", question, "--json", "-k", "8", "--device", "cpu", "--index"])
            .arg(&index);
        let native: Value = serde_json::from_str(&output_of(&mut search)).unwrap();
        let title = |it: &Value| it["title"].as_str().unwrap().to_owned();
        let mut native: Vec<_> = native.as_array().unwrap().iter().map(title).collect();
        let mut shown = page.texts(".ranking td:nth-child(2)");
        shown.truncate(native.len());
        println!("{question} In the same order: {}", shown == native);
        // The two back ends round the query's vector differently, so a near tie may swap ranks.
        [&mut shown, &mut native].into_iter().for_each(|titles| titles[1..].sort());
        assert_eq!(shown, native, "{question}");
        page.wait_for(".pin.landing");
    }
}
