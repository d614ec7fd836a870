//! Files of one name from two folders, in an exported site.

use std::fs;

use hopscotch_tests::{Browser, Server, hopscotch, output_of};

use crate::{
    live_answer,
    runs::{export_site, tiny_run},
};

#[test]
fn an_exported_site_lists_and_reads_both_files_of_one_name() {
    let folder = tempfile::tempdir().unwrap();
    let [documents, index, site] = ["docs", "docs.index", "site"].map(|it| folder.path().join(it));
    for (year, builder) in [("2023", "Ada Stone"), ("2024", "Bo Finch")] {
        // They begin alike, as copies of a form do.
        let opening = "From the records of the county's office of towns and harbours.";
        fs::create_dir_all(documents.join(year)).unwrap();
        let text = format!("{opening} The bridge was built by {builder}.");
        fs::write(documents.join(year).join("notes.txt"), text).unwrap();
    }
    let mut command = hopscotch();
    output_of(command.args(["index", "--retriever", "bm25", "--out"]).args([&index, &documents]));
    let run = tiny_run(folder.path(), "lora");
    // The shipped checkpoints' prompts pass over copies like this.
    let (prompts, table) = (run.join("prompts.toml"), "[rag.passages]");
    let usual = fs::read_to_string(&prompts).unwrap();
    assert!(usual.contains(table));
    fs::write(prompts, usual.replace(table, &format!("{table}\nfocus = true"))).unwrap();
    export_site(&run, &site, &["--index", index.to_str().unwrap()]);

    let (server, browser) = (Server::plain(&site), Browser::start());
    browser.visit(&format!("{}#device=cpu&q=Who built the bridge?", server.url));
    live_answer(&browser);
    let read = browser.texts(".passage").concat();
    assert!(read.contains("Ada Stone") && read.contains("Bo Finch"), "{read}");
    let listed = fs::read_to_string(site.join("documents.txt")).unwrap();
    assert_eq!(listed, "notes.txt (1 passage)\nnotes.txt (2) (1 passage)\n");
}
