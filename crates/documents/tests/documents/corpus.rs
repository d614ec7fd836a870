use hopscotch_data::{Block, Passage, sentences};
use hopscotch_documents::{Corpus, Document, Files};

const JSON_LINES: &str = r#"{"id": "a", "contents": "\"Jaws\"\nA film.\nFrom 1975.", "extra": 1}

{"id": 7, "contents": "Zürich 🦈"}
{"id": "c", "title": "Alien", "text": "Another."}
"#;

pub fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Vec<Passage>, String> {
    let mut corpus = Corpus::new();
    corpus.add(name, bytes.as_ref()).map_err(|error| error.to_string())?;
    Ok(corpus.into_passages())
}

/// Reading the file must fail with a message that begins with `place` and holds `complaint`.
#[track_caller]
pub fn assert_refused(name: &str, bytes: impl AsRef<[u8]>, place: &str, complaint: &str) {
    let message = read(name, bytes).unwrap_err();
    assert!(message.starts_with(place) && message.contains(complaint), "{message}");
}

pub fn titles_and_texts(passages: &[Passage]) -> Vec<(&str, &str)> {
    passages.iter().map(|passage| (passage.title.as_str(), passage.text.as_str())).collect()
}

#[test]
fn json_lines_read_alike_however_they_were_saved() {
    let expected = [
        Passage::new("a", "Jaws", "A film.\nFrom 1975."),
        Passage::new("7", "", "Zürich 🦈"),
        Passage::new("c", "Alien", "Another."),
    ]
    .map(|passage| passage.with_source("c.JSONL"));
    let windows = format!("\u{feff}{}", JSON_LINES.replace('\n', "\r\n"));
    for text in [JSON_LINES, &windows, &JSON_LINES.replace('\n', "\r")] {
        let utf16 =
            |bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect::<Vec<u8>>();
        for bytes in [text.into(), utf16(u16::to_le_bytes), utf16(u16::to_be_bytes)] {
            assert_eq!(read("c.JSONL", bytes).unwrap(), expected);
        }
    }
    assert_eq!(expected[0].contents(), "\"Jaws\"\nA film.\nFrom 1975.");
}

#[test]
fn a_bad_line_is_named() {
    for (line, complaint) in [
        (&br#"{"id": "d", "#[..], "not valid JSON"),
        (br#"[1]"#, "no \"contents\""),
        (br#"{"id": [], "text": "x"}"#, "not a string or a number"),
        (br#"{"id": "d", "contents": 3}"#, "no \"contents\""),
        (br#"{"id": "d", "contents": " "}"#, "empty"),
    ] {
        let bytes = [JSON_LINES.as_bytes(), line].concat();
        assert_refused("c.jsonl", bytes, "c.jsonl, line 5: ", complaint);
    }
}

#[test]
fn ids_that_are_taken_are_made_distinct_with_a_warning() {
    let mut corpus = Corpus::new();
    corpus.add("one.jsonl", JSON_LINES.as_bytes()).unwrap();
    corpus.add("two.csv", b"id,text\nz,x\nc,y\nz,z").unwrap();
    assert!(matches!(corpus.warnings(), [shared, repeated]
        if shared.contains("two.csv#ID") && repeated.contains("line 4 repeats")));
    let ids: Vec<_> = corpus.into_passages().into_iter().map(|passage| passage.id).collect();
    assert_eq!(ids, ["a", "7", "c", "two.csv#z", "two.csv#c", "two.csv#z#3"]);
}

#[test]
fn a_junk_title_gives_way_to_the_files_name() {
    let title = |own: &str| {
        let mut document = Document::from(vec![Block::Paragraph("Rent is due.".into())]);
        document.title = Some(own.into());
        let mut corpus = Corpus::new();
        corpus.add_document("docs/Oskby lease.pdf", document).unwrap();
        corpus.into_passages().remove(0).title
    };
    for junk in [
        "Microsoft Word - Document1",
        "Untitled-2",
        "PowerPoint Presentation",
        "v3.DOCX",
        "001",
        " ",
    ] {
        assert_eq!(title(junk), "Oskby lease", "{junk}");
    }
    for own in ["Microsoft's year", "Node.js", "Document retention"] {
        assert_eq!(title(own), own);
    }
}

#[test]
fn other_formats_are_refused() {
    assert_refused("paper.epub", "PK", "paper.epub: this kind of file is not supported", "");
    assert_refused("zip.txt", b"PK\x03\x04\0\0", "zip.txt", "binary");
}

#[test]
fn text_is_split_between_sentences() {
    let sentence =
        "Dr. Moray met J. R. Renn in the U.S. Navy and\nthey talked for hours, e.g. about films. ";
    let passages = read("notes/moray.txt", sentence.repeat(20)).unwrap();
    assert_eq!(passages.len(), 4);
    assert_eq!(
        (passages[1].id.as_str(), passages[1].title.as_str()),
        ("notes/moray.txt#2", "moray")
    );
    assert!(
        passages.iter().all(
            |passage| passage.text.starts_with("Dr. Moray") && passage.text.ends_with("films.")
        )
    );
}

#[test]
fn splitting_loses_nothing_and_keeps_passages_short() {
    let long = "語".repeat(400);
    let pieces =
        ["word ", "word ", "word ", "End. ", "Mr. ", "\n", "\r\n\r\n", "é", "。", "\u{a0}", &long];
    let mut rng = fastrand::Rng::with_seed(2);
    for _ in 0..200 {
        let kinds = rng.usize(1..=pieces.len());
        let text: String = (0..rng.usize(..300)).map(|_| pieces[rng.usize(..kinds)]).collect();
        let passages = read("a.txt", &text).unwrap();
        let kept: String =
            passages.iter().flat_map(|passage| passage.text.split_whitespace()).collect();
        assert_eq!(kept, text.split_whitespace().collect::<String>());
        for Passage { text, .. } in passages {
            let is_short =
                (1..=100).contains(&text.split_whitespace().count()) && text.len() <= 1001;
            assert!(is_short || (sentences(&text).len() == 1 && text.len() <= 3000), "{text}");
        }
    }
}

#[test]
fn a_folder_is_read_in_order_and_says_what_it_skipped() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    let refusal = |name| Files::find(&[path(name)]).unwrap().read().unwrap_err().to_string();
    assert!(Files::find(&[path("")]).unwrap_err().to_string().contains("no file to index"));
    assert!(Files::find(&[path("gone.txt")]).unwrap_err().to_string().contains("gone.txt"));

    std::fs::create_dir(path("a")).unwrap();
    for name in ["b.txt", "a/z.md", ".hidden.txt", "c.png", "package.json"] {
        std::fs::write(path(name), name).unwrap();
    }
    let files = Files::find(&[path("")]).unwrap();
    assert_eq!(files.unsupported(), [path("c.png")]);
    let corpus = files.read().unwrap();
    assert!(
        matches!(corpus.warnings(), [only] if only.contains("package.json: this is not valid"))
    );
    assert_eq!(titles_and_texts(&corpus.into_passages()), [("z", "a/z.md"), ("b", "b.txt")]);

    assert!(refusal("package.json").contains("not valid JSON"));
    std::fs::write(path("part.jsonl"), "{}").unwrap();
    assert!(refusal("part.jsonl").contains("part.jsonl, line 1"));
}
