//! Changing an episode, and having the model go on from the change.

use hopscotch_tests::{Browser, Site};

use crate::{follow, live_answer};

#[test]
fn an_edited_hop_and_a_struck_passage_change_what_follows_and_a_link_keeps_both() {
    let (site, browser) = (Site::complete(), Browser::start());
    let server = site.serve();
    follow(&browser, &format!("{}#q=In which city was the director of Jaws born?", server.url));
    live_answer(&browser);
    assert_eq!(browser.wait_for(".hop .filled"), "Steven Spielberg");

    browser.click(".hop .opener");
    browser.type_into(".edit input", "Who directed Citizen Kane?\u{e007}");
    browser.wait_for("#edited");
    live_answer(&browser);
    assert_eq!(browser.wait_for(".hop .filled"), "Orson Welles");

    browser.click_button("Strike out Citizen Kane");
    let answer = live_answer(&browser);
    let read = browser.texts(".passage b");
    assert!(!read.is_empty() && !read.contains(&"Citizen Kane".into()), "{read:?}");

    browser.visit(&browser.address());
    assert_eq!((live_answer(&browser), browser.texts(".passage b")), (answer, read));
    browser.click_button("Put back Citizen Kane");
    live_answer(&browser);
    assert!(browser.texts(".passage b").contains(&"Citizen Kane".into()));
}
