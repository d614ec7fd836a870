//! The modules that read a visitor's files.

use std::fs;

use hopscotch_tests::{Browser, Host, Page, Site, repository};

use crate::{OFFERED, address::value};

const SAMPLES: &str = "crates/documents/tests/documents/samples";

#[test]
fn a_reader_is_fetched_only_when_its_format_is_met() {
    let (site, browser) = (Site::complete(), Browser::start());
    let host = Host::serve(site.root());
    let fetched = || {
        let downloads = std::mem::take(&mut host.behaviour().downloads);
        let modules = downloads.iter().filter_map(|(path, _)| path.rsplit_once("/reader-"));
        Vec::from_iter(modules.filter_map(|it| Some(it.1.strip_suffix("_bg.wasm")?.to_owned())))
    };
    fs::write(site.path("a.CSV"), "boat,length\nGull,12\n").unwrap();
    fs::write(site.path("a.md"), "# Boats\n\nThe Gull is a ferry.").unwrap();
    let sample = |name| repository(SAMPLES).join(name);
    let files = [
        (site.path("a.CSV"), "text"),
        (site.path("a.md"), "markdown"),
        (sample("harbour.html"), "html"),
        (sample("tides.pdf"), "pdf"),
        (sample("lease.docx"), "office"),
        (sample("regatta.pptx"), "office"),
        (sample("fleet.xlsx"), "sheet"),
    ];
    browser.visit(&format!("{}#method=program", host.page()));
    browser.wait_for(OFFERED);
    assert_eq!(fetched(), [""; 0]);
    for (file, reader) in files {
        browser.choose_files("#documents", std::slice::from_ref(&file));
        browser.wait_for_words("#files, #refused", file.file_name().unwrap().to_str().unwrap());
        assert_eq!((browser.texts("#refused"), fetched()), (vec![], vec![reader.to_owned()]));
    }

    let example = value(&browser, "#table");
    browser.choose_files("#table-file", &[sample("fleet.xlsx")]);
    browser.wait_until("the spreadsheet", || value(&browser, "#table") != example);
    let table = value(&browser, "#table");
    assert!(
        table.as_str().unwrap().contains("\nFour | Petrel | 9 Mar 2021 | $1,250.50 |"),
        "{table}"
    );
}

#[test]
fn a_reader_that_runs_out_of_memory_or_is_missing_refuses_only_that_file() {
    let page = Page::at("");
    page.wait_for(OFFERED);
    fs::remove_file(page.site.path("reader-pdf_bg.wasm")).unwrap();
    let files = [
        ("huge.txt", "a\n\n".repeat(16_000_000)),
        ("a.pdf", "%PDF".into()),
        ("next.txt", "Fine.".into()),
    ];
    files.iter().for_each(|(name, text)| fs::write(page.site.path(name), text).unwrap());
    page.choose_files("#documents", &files.map(|(name, _)| page.site.path(name)));
    assert_eq!(page.wait_for("#files li"), "Remove next.txt");
    let refused = page.wait_for("#refused");
    let (huge, missing) = refused.split_once('\n').unwrap();
    assert!(huge.starts_with("huge.txt") && huge.contains("over 1 GB of memory"), "{refused}");
    assert!(missing.starts_with("a.pdf: its reader could not be fetched"), "{refused}");
}

/// A crate that is linked leaves the paths of its source files in its panics' messages.
#[test]
fn no_module_links_a_reader_that_is_not_its_own() {
    let mut checked = 0;
    for file in fs::read_dir(repository("dist")).unwrap().map(|it| it.unwrap().path()) {
        let name = file.file_name().unwrap().to_str().unwrap();
        if !name.ends_with(".wasm") {
            continue;
        }
        let code = String::from_utf8_lossy(&fs::read(&file).unwrap()).into_owned();
        let owners = [
            ("/chardetng-", "reader-"),
            ("/encoding_rs-", "reader-"),
            ("/calamine-", "reader-sheet"),
            ("/pulldown-cmark-", "reader-markdown"),
            ("/dom_smoothie-", "reader-html"),
            ("src/read/pdf", "reader-pdf"),
        ];
        for (mark, owner) in owners.into_iter().filter(|(mark, _)| code.contains(mark)) {
            assert!(name.starts_with(owner), "{name} links {mark}");
            checked += usize::from(name.starts_with(&format!("{owner}_")));
        }
    }
    assert_eq!(checked, 4, "each reader holds its own mark");
}
