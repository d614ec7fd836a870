//! Changing an episode, and having the model go on from the change.

use hopscotch_tests::{Page, Site};

use crate::{follow, live_answer};

#[test]
fn an_edited_hop_and_a_struck_passage_change_what_follows_and_a_link_keeps_both() {
    let page = Page::of(Site::complete());
    follow(&page, &format!("{}#q=In which city was the director of Jaws born?", page.url));
    live_answer(&page);
    assert_eq!(page.wait_for(".hop .filled"), "Steven Spielberg");

    page.click(".hop .opener");
    page.type_into(".edit input", "Who directed Citizen Kane?\u{e007}");
    page.wait_for("#edited");
    live_answer(&page);
    assert_eq!(page.wait_for(".hop .filled"), "Orson Welles");

    page.click_button("Strike out Citizen Kane");
    let answer = live_answer(&page);
    let read = page.texts(".passage b");
    assert!(!read.is_empty() && !read.contains(&"Citizen Kane".into()), "{read:?}");

    page.visit(&page.address());
    assert_eq!((live_answer(&page), page.texts(".passage b")), (answer, read));
    page.click_button("Put back Citizen Kane");
    live_answer(&page);
    assert!(page.texts(".passage b").contains(&"Citizen Kane".into()));
}
