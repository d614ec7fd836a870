use hopscotch_documents::Corpus;

use crate::corpus::{assert_refused, read, titles_and_texts};
use crate::html::{FERRIES, LIGHTHOUSE, TITLE};

const HARBOUR: &[u8] = include_bytes!("samples/harbour.pdf");
const TIDES: &[u8] = include_bytes!("samples/tides.pdf");
const TIDES_TEXT: &str = "The first official tide tables were printed in Zürich for the international committee. The international \
     committee distributed the international tables, and its representatives recommended comprehensive measurements.";

/// A page of `instructions`, with a font `/F` and a form `/X`. The reader rebuilds the missing table of objects.
fn page(instructions: &str, form: &str) -> String {
    let stream =
        |keys, body: &str| format!("<<{keys}/Length {}>>stream\n{body}\nendstream", body.len());
    let font =
        "<</Subtype/Type1/BaseFont/Helvetica/Encoding<</Differences[1/f_i/acute/uni0416/g7]>>>>";
    let objects = [
        "<</Type/Catalog/Pages 2 0 R>>".to_owned(),
        "<</Type/Pages/Kids[3 0 R]/Count 1>>".to_owned(),
        format!("<</Type/Page/Contents 4 0 R/Resources<</Font<</F{font}>>/XObject<</X 5 0 R>>>>>>"),
        stream("", &format!("/F 10 Tf {instructions}")),
        stream("/Subtype/Form", form),
    ];
    let objects =
        objects.iter().zip(1..).map(|(object, n)| format!("{n} 0 obj\n{object}\nendobj\n"));
    format!("%PDF-1.4\n{}trailer\n<</Root 1 0 R>>\n%%EOF", objects.collect::<String>())
}

#[test]
fn a_pdf_by_chromium_gives_its_title_text_and_pages() {
    let passages = read("harbour.pdf", HARBOUR).unwrap();
    assert_eq!(
        titles_and_texts(&passages),
        [
            (TITLE, format!("{TITLE} {LIGHTHOUSE}").as_str()),
            (TITLE, &format!("Ferries {FERRIES}")),
            (TITLE, "Boat Seats Petrel 40 Curlew 12 Home"),
            (TITLE, "Winter The harbour closes when the ice comes."),
        ]
    );
    assert_eq!(
        [&passages[2].source, &passages[3].source],
        ["harbour.pdf, page 1", "harbour.pdf, page 2"]
    );
}

#[test]
fn a_pdf_by_groff_has_its_ligatures_spelled_and_its_broken_words_joined() {
    // The second is encrypted, but needs no password to be read.
    for bytes in [TIDES, include_bytes!("samples/restricted.pdf")] {
        assert_eq!(titles_and_texts(&read("tides.pdf", bytes).unwrap()), [("tides", TIDES_TEXT)]);
    }
}

#[test]
fn glyphs_become_words_by_where_they_fall() {
    for (instructions, text) in [
        ("BT [(k) 40 (ern) -300 (gap)] TJ ET", "kern gap"),
        ("BT 12 TL (a well-) Tj (known) ' T* (line) Tj ET", "a well-known line"),
        ("0 1 -1 0 0 0 cm BT (tur) Tj 15 0 Td (ned) Tj 0 -12 Td (page) Tj ET", "turned page"),
        (r"BT [(\001n caf\002) 500 (e \003)] TJ ET", "fin cafe\u{301} Ж"),
        (r"BT /Span <</ActualText (Th)>> BDC (\004\004) Tj EMC (e) Tj ET", "The"),
        ("BT (see) Tj ET q 1 0 0 1 0 -12 cm /X Do Q", "see form"),
    ] {
        assert_eq!(read("a.pdf", page(instructions, "BT (form) Tj ET")).unwrap()[0].text, text);
    }
}

#[test]
fn a_pdf_that_cannot_be_read_is_refused_with_the_reason() {
    for (bytes, complaint) in [
        (&include_bytes!("samples/locked.pdf")[..], "encrypted"),
        (include_bytes!("samples/scan.pdf"), "may be a scan"),
        (&HARBOUR[..HARBOUR.len() / 2], "cut short"),
        (b"<!doctype html>", "not a PDF"),
        (b"", "not a PDF"),
        (b"%PDF-1.7 nothing %%EOF", "damaged"),
        (page(r"BT (\004\004) Tj ET", "").as_bytes(), "which letters"),
        (page("/X Do", "/X Do /X Do").as_bytes(), "damaged"),
    ] {
        assert_refused("a.pdf", bytes, "a.pdf: ", complaint);
    }
}

#[test]
fn a_scanned_or_damaged_page_is_named_and_the_rest_is_read() {
    let mut damaged = HARBOUR.to_vec();
    let first_stream = damaged.windows(7).position(|bytes| bytes == b"stream\n").unwrap();
    damaged[first_stream + 300] ^= 0x55;
    for (bytes, warning, text) in [
        (
            &include_bytes!("samples/mixed.pdf")[..],
            "a.pdf: page 2 has a picture and no text",
            TIDES_TEXT,
        ),
        (&damaged, "a.pdf: page 1 has damage", "the ice comes."),
    ] {
        let mut corpus = Corpus::new();
        corpus.add("a.pdf", bytes).unwrap();
        assert!(matches!(corpus.warnings(), [only] if only.starts_with(warning)), "{corpus:?}");
        assert!(corpus.into_passages().last().unwrap().text.ends_with(text));
    }
}

#[test]
fn a_pdf_with_bytes_changed_is_read_or_refused_by_name() {
    let mut rng = fastrand::Rng::with_seed(7);
    let (mut read_anyway, mut refused) = (0, 0);
    for original in [HARBOUR, TIDES, include_bytes!("samples/restricted.pdf")] {
        for _ in 0..200 {
            let mut bytes = original.to_vec();
            for _ in 0..rng.usize(1..40) {
                bytes[rng.usize(..original.len())] = rng.choice(*b"0 9-[]<>(/R\xff").unwrap();
            }
            match read("a.pdf", bytes) {
                Ok(passages) => read_anyway += usize::from(!passages.is_empty()),
                Err(message) => refused += usize::from(message.starts_with("a.pdf: ")),
            }
        }
    }
    assert!(
        read_anyway + refused == 600 && read_anyway.min(refused) > 50,
        "{read_anyway} {refused}"
    );
}
