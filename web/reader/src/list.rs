//! Which module reads which files. The page and its worker compile this file too, and so link no reader.

/// Each binary in `web/reader/src/bin`, and the endings of the files that it reads.
pub const READERS: &[(&str, &[&str])] = &[
    (
        "reader-office",
        &["docx", "docm", "dotx", "odt", "doc", "pptx", "pptm", "ppsx", "odp", "ppt"],
    ),
    ("reader-sheet", &["xlsx", "xlsm", "xlsb", "xls", "ods"]),
    ("reader-pdf", &["pdf"]),
    ("reader-html", &["html", "htm", "xhtml"]),
    ("reader-markdown", &["md", "markdown"]),
    ("reader-text", &["txt", "text", "csv", "tsv", "jsonl", "json", "ndjson"]),
];

/// The module that reads files with this ending.
pub const fn reader_of(ending: &str) -> Option<&'static str> {
    let mut readers = READERS;
    while let [(name, own), others @ ..] = readers {
        let mut endings = *own;
        while let [first, rest @ ..] = endings {
            if first.eq_ignore_ascii_case(ending) {
                return Some(name);
            }
            endings = rest;
        }
        readers = others;
    }
    None
}
