//! The page says "Stored" only of what is stored.

use hopscotch_tests::{Page, Site};

use crate::{OFFERED, download, own_files::set_quota};

fn remove(page: &Page, name: &str) {
    page.click("#stored summary");
    page.click(&format!("[aria-label='Remove {name}']"));
    page.wait_for(&format!("#stored:not(:has([aria-label='Remove {name}']))"));
}

/// What the page says on being told to store itself.
fn store(page: &Page) -> String {
    page.click("#class summary");
    page.click("#offline");
    page.wait_for("#offline-ready, #error")
}

#[test]
fn a_page_whose_embedder_is_not_kept_is_not_called_stored() {
    let page = Page::of(Site::complete());
    download(&page, &page.url);
    remove(&page, "e5-small");
    let said = store(&page);
    assert!(said.contains("e5-small is not stored"), "{said}");
}

#[test]
#[ignore = "slow; `scripts/check-release page-faults` runs it"]
fn a_page_whose_model_is_removed_is_no_longer_called_stored() {
    let page = Page::of(Site::complete());
    download(&page, &page.url);
    assert!(store(&page).starts_with("Stored"));
    remove(&page, "smollm2-135m");
    page.open("");
    page.wait_for(OFFERED);
    let said = page.wait_for("#offline-ready, #offline-in-part");
    assert!(said.contains("not all that it needs"), "{said}");
}

#[test]
fn a_model_that_is_only_in_memory_is_not_called_stored() {
    let page = Page::of(Site::complete());
    set_quota(&page, &page.url, 1000);
    download(&page, &format!("{}#corpus=wikipedia", page.url));
    page.click("#corpus option[value=files]");
    let offer = page.wait_for(OFFERED);
    assert!(offer.contains("needs no download") && !offer.contains("stored"), "{offer}");
}
