//! The Wikipedia retriever, on canned replies in the shapes that MediaWiki documents.

use std::cell::RefCell;

use futures::future::LocalBoxFuture;
use hopscotch_agent::Passage;
use hopscotch_runtime::Error;
use hopscotch_runtime::wikipedia::{Fetch, Reply, Site, Wikipedia};
use pollster::block_on;
use serde_json::{Value, json};

struct Canned<'a> {
    reply: &'a dyn Fn(&str) -> Reply,
    urls: &'a RefCell<Vec<String>>,
}

impl Fetch for Canned<'_> {
    fn get<'a>(&'a self, url: &'a str) -> LocalBoxFuture<'a, Result<Reply, String>> {
        self.urls.borrow_mut().push(url.to_owned());
        Box::pin(async move { Ok((self.reply)(url)) })
    }

    fn wait<'a>(&'a self, _: f64, _: &'a str) -> LocalBoxFuture<'a, ()> {
        Box::pin(async {})
    }

    fn is_identified(&self) -> bool {
        true
    }
}

/// The last query's result, and every address asked for.
fn search(
    queries: &[&str],
    reply: impl Fn(&str) -> Reply,
) -> (Result<Vec<Passage>, Error>, Vec<String>) {
    let urls = RefCell::default();
    let site = Site::parse("wikipedia:de").unwrap().unwrap();
    let wiki = Wikipedia::new(site, Canned { reply: &reply, urls: &urls });
    let mut results: Vec<_> = queries.iter().map(|query| block_on(wiki.search(query, 3))).collect();
    (results.pop().unwrap(), urls.take())
}

fn ok(body: Value) -> Reply {
    Reply::new(200, body.to_string().into())
}

fn found(ids: &[u64]) -> Reply {
    let pages: Vec<_> = ids.iter().map(|id| json!({"ns": 0, "pageid": id})).collect();
    ok(json!({"batchcomplete": true, "query": {"search": pages}}))
}

/// Page 1 is an article, 2 has been deleted and 3 is blank. Only a search with OR finds 2 and 3.
fn wiki(url: &str) -> Reply {
    let filler = "The valley has many mills and many weirs. ".repeat(7);
    let text = format!("{filler}\n\n\n== Life ==\n{filler}\nShe was buried at Marlow. {filler}");
    let page = match url.split_once("pageids=").map(|(_, id)| id) {
        None => return found(if url.contains("%20OR%20") { &[2, 1, 3, 4] } else { &[1] }),
        Some("1") => {
            json!({"title": "Ada Stone", "fullurl": "https://w.test/Ada", "extract": text})
        }
        Some("2") => json!({"pageid": 2, "missing": true}),
        Some(_) => json!({"title": "Blank", "extract": ""}),
    };
    ok(json!({"query": {"pages": [page]}}))
}

#[test]
fn the_passage_that_matches_comes_first_wherever_it_is_in_its_article() {
    let passages = search(&["Where was Ada Stone buried?"], wiki).0.unwrap();
    let best = &passages[0];
    assert_eq!([&best.id, &best.title], ["Ada Stone#3", "Ada Stone"]);
    assert_eq!(best.source, "https://w.test/Ada");
    assert!(best.text.starts_with("She was buried at Marlow."));
    assert!(passages.len() == 3 && passages.iter().all(|passage| !passage.text.contains("==")));
}

#[test]
fn an_article_found_by_another_name_gives_its_opening() {
    assert_eq!(search(&["bridge builder"], wiki).0.unwrap()[0].id, "Ada Stone#1");
    assert_eq!(search(&["bridge builder"], |_| found(&[])).0.unwrap(), []);
}

#[test]
fn a_search_is_widened_when_it_finds_too_little_and_no_article_is_fetched_twice() {
    let (_, urls) = search(&["Who is Ada Stone?", "Ada"], wiki);
    let last_values: Vec<_> = urls.iter().map(|url| url.rsplit('=').next().unwrap()).collect();
    assert_eq!(last_values, ["ada%20stone", "ada%20OR%20stone", "1", "2", "3", "ada"]);
    assert!(urls.iter().all(|url| url.starts_with("https://de.wikipedia.org/w/api.php?action=")));
}

#[test]
fn a_query_is_only_ever_words_and_never_too_long() {
    let sent = |query: &str| -> Vec<String> {
        let (_, urls) = search(&[query], |_| found(&[]));
        urls.iter().map(|url| url.split_once("srsearch=").unwrap().1.replace("%20", " ")).collect()
    };
    assert_eq!(
        sent("-dog NOT insource:/x/ &limit=9 Köln*")[0],
        "dog not insource x limit 9 k%C3%B6ln"
    );
    assert_eq!(sent("The Who")[0], "the who");
    assert_eq!(sent("?! ").len(), 0);
    for long in ["word ".repeat(500), "w".repeat(500)] {
        assert!(sent(&long).iter().all(|words| (290..=300).contains(&words.len())));
    }
}

#[test]
fn each_kind_of_bad_reply_has_its_own_explanation() {
    let mut limited = Reply::new(429, b"<html>".into());
    limited.retry_after = Some(90);
    let error = |code: &str| ok(json!({"error": {"code": code, "info": "Search is off."}}));
    for (reply, phrase) in [
        (limited, "wait 90 seconds"),
        (error("ratelimited"), "limiting the rate"),
        (error("search-text-disabled"), "(search-text-disabled): Search is off."),
        (Reply::new(200, b"\n<!DOCTYPE html>".into()), "sent a web page"),
        (Reply::new(200, b"{\"query\": {\"sea".into()), "not the reply of MediaWiki's API"),
        (Reply::new(403, Vec::new()), "User-Agent"),
        (Reply::new(502, b"<html>".into()), "HTTP 502; try again later"),
        (ok(json!({"query": {"search": [{"pageid": 1}], "pages": [{}]}})), "TextExtracts"),
    ] {
        let message = search(&["Ada"], |_| reply.clone()).0.unwrap_err().to_string();
        assert!(message.contains(phrase) && message.contains("de.wikipedia.org"), "{message}");
    }
}

#[test]
fn a_site_is_a_language_or_an_address() {
    let api = |name| Site::parse(name).map(|site| site.ok().map(|site| site.api().to_owned()));
    for (name, address) in [
        ("wikipedia", "https://en.wikipedia.org/w/api.php"),
        ("Wikipedia:ZH-yue", "https://zh-yue.wikipedia.org/w/api.php"),
        ("wikipedia:http://wiki.test/api.php", "http://wiki.test/api.php"),
    ] {
        assert_eq!(api(name), Some(Some(address.to_owned())));
    }
    for name in ["wikipedia:", "wikipedia:wiki.test/", "wikipedia:https://wiki.test/?title=A"] {
        assert_eq!(api(name), Some(None), "{name}");
    }
    assert_eq!(api("wikipedia.index"), None);
}
