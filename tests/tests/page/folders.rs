//! A folder, dropped on the page or chosen by its button.

use std::{fs, path::Path};

use hopscotch_tests::{Page, Site};
use serde_json::json;

use crate::{OFFERED, READY, ask, download};

const FERRY: &str = "The Harrowmere ferry is run by Quill Navigation.";

/// Notes how many passages each run of the embedder is given.
const COUNT_EMBEDDED: &str = "const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (message) {
        this.addEventListener('message', ({ data }) => { if (data.stage == 'indexing') window.embedded = data.total });
        post.call(this, message);
    }";

fn write(folder: &Path, files: &[(&str, &str)]) {
    for (name, text) in files {
        fs::create_dir_all(folder.join(name).parent().unwrap()).unwrap();
        fs::write(folder.join(name), text).unwrap();
    }
}

#[test]
fn a_dropped_folder_is_searched_by_its_paths_brought_up_to_date_and_removed_at_once() {
    let page = Page::of(Site::complete());
    let folder = page.site.root().join("docs");
    let files = [
        ("README.md", "Zorvik is a town that was founded in 1871."),
        ("a/b/README.md", "The rules:\n\n- No dogs\n- No #1 bicycles"),
        ("ferry.txt", FERRY),
        ("old #2/ferry.txt", FERRY),
        ("gone.txt", "The mill is closed."),
        (".git/notes.txt", "A secret."),
        ("a/.draft.md", "A secret."),
        ("a/~$lease.docx", "A lock."),
        ("photo.png", "PNG"),
        ("a/torn.pdf", "%PDF-1.4"),
    ];
    write(&folder, &files);
    download(&page, &format!("{}#method=rag", page.url));
    page.run(COUNT_EMBEDDED, json!([]));
    page.drop_files(std::slice::from_ref(&folder));
    page.wait_for_words("#remarks", "docs/: 5 files added");
    let warning = page.wait_for("#refused");
    let lines = Vec::from_iter(warning.lines());
    assert_eq!(lines.len(), 3, "{warning}");
    assert_eq!(
        (lines[0], lines[2]),
        ("Skipped 2 files in docs/", "Of other formats: docs/photo.png.")
    );
    assert!(lines[1].starts_with("docs/a/torn.pdf"), "{warning}");

    ask(&page, "Who runs the Harrowmere ferry?");
    let (origins, read) = (page.texts(".origin"), page.texts(".passage").concat());
    assert_eq!(origins[0], "From docs/ferry.txt. Also in docs/old #2/ferry.txt");
    assert_eq!(read.matches(FERRY).count(), 1, "{read}");

    write(&folder, &[("README.md", "Zorvik is a town that was founded in 1902.")]);
    fs::remove_file(folder.join("gone.txt")).unwrap();
    page.choose_files("#folder", &[folder]);
    page.wait_for_words("#remarks", "docs/: 1 file changed, 1 file removed, 3 files unchanged");
    assert_eq!(page.wait_for("#refused"), warning);
    assert_eq!(ask(&page, "In what year was Zorvik founded?"), "1902");
    assert_eq!(page.run("return embedded", json!([])), 1);
    ask(&page, "What are the rules on dogs?");
    page.click(".hop .opener");
    page.wait_for(".inside");
    let shown = page.run("return document.querySelector('.passage').innerText", json!([]));
    assert!(shown.as_str().unwrap().contains("The rules:\n- No dogs\n- No #1"), "{shown}");
    assert_eq!(page.texts(".origin")[0], "From docs/a/b/README.md");

    page.click_button("Remove docs/");
    page.wait_for(&format!("main:has({READY}) #files:empty"));
    assert!(!page.run("return caches.keys()", json!([])).to_string().contains("docs"));
}

#[test]
fn another_folder_of_one_name_replaces_nothing_unasked_and_one_too_large_is_refused() {
    let page = Page::at("");
    page.wait_for(OFFERED);
    let [first, second, large] = ["1/docs", "2/docs", "large"].map(|it| page.site.root().join(it));
    write(&first, &[("README.md", "One."), ("a.txt", "Two.")]);
    write(&second, &[("README.md", "Three."), ("b.txt", "Four.")]);
    page.drop_files(&[first]);
    page.wait_for("#files li");
    page.drop_files(&[second]);
    assert_eq!(page.wait_for(".taken"), "You already have a folder called docs/.");
    page.click_button("Keep both");
    page.wait_until("both", || page.texts("#files li") == ["Remove docs/", "Remove docs/ (2)"]);

    (0..=2000).for_each(|n| write(&large, &[(&format!("{n}.txt"), "Five.")]));
    page.drop_files(&[large]);
    assert!(page.wait_for("#refused").starts_with("large/ has over 2000 documents"));
}
