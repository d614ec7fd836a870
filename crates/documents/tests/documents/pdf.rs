use hopscotch_documents::Corpus;

use crate::corpus::{assert_refused, read, titles_and_texts};
use crate::html::{FERRIES, LIGHTHOUSE, TITLE};

const HARBOUR: &[u8] = include_bytes!("samples/harbour.pdf");
const TIDES: &[u8] = include_bytes!("samples/tides.pdf");
const TIDES_TEXT: &str = "The first official tide tables were printed in Zürich for the international committee. The international \
     committee distributed the international tables, and its representatives recommended comprehensive measurements.";

/// A PDF with fonts `/F` and bold `/B`, a form `/X` and a layer `/Off`. A page is its instructions,
/// and after any `|` its own keys. The reader rebuilds the missing table of objects.
pub fn pdf(pages: &[&str], form: &str) -> String {
    let stream =
        |keys, body: &str| format!("<<{keys}/Length {}>>stream\n{body}\nendstream", body.len());
    let names = "/Encoding<</Differences[1/f_i/acute/uni0416/g7/afii57664/afii57665/afii57666]>>";
    let font = |name| format!("<</Subtype/Type1/BaseFont/{name}{names}>>");
    let fonts = format!("/Font<</F{}/B{}>>", font("Helvetica"), font("Helvetica-Bold"));
    let kids: String = (0..pages.len()).map(|page| format!("{} 0 R ", 5 + 2 * page)).collect();
    let mut objects = vec![
        "<</Type/Catalog/Pages 2 0 R/OCProperties<</D<</OFF[4 0 R]>>>>>>".to_owned(),
        format!("<</Type/Pages/Kids[{kids}]/Count {}>>", pages.len()),
        stream("/Subtype/Form", form),
        "<</Type/OCG>>".to_owned(),
    ];
    for page in pages {
        let (instructions, keys) = page.split_once('|').unwrap_or((page, ""));
        let resources = format!("{fonts}/XObject<</X 3 0 R>>/Properties<</Off 4 0 R>>");
        let contents = objects.len() + 2;
        objects.push(format!("<</Type/Page/MediaBox[0 0 600 800]/Contents {contents} 0 R/Resources<<{resources}>>{keys}>>"));
        objects.push(stream("", &format!("/F 10 Tf {instructions}")));
    }
    let objects =
        objects.iter().zip(1..).map(|(object, n)| format!("{n} 0 obj\n{object}\nendobj\n"));
    format!("%PDF-1.4\n{}trailer\n<</Root 1 0 R>>\n%%EOF", objects.collect::<String>())
}

fn page(instructions: &str, form: &str) -> String {
    pdf(&[&format!("1 0 0 1 300 400 cm {instructions}")], form)
}

#[test]
fn a_pdf_by_chromium_gives_its_title_text_and_pages() {
    let passages = read("harbour.pdf", HARBOUR).unwrap();
    assert_eq!(
        titles_and_texts(&passages),
        [
            (TITLE, LIGHTHOUSE),
            (&format!("{TITLE}: Ferries"), FERRIES),
            (&format!("{TITLE}: Ferries"), "Boat: Petrel; Seats: 40"),
            (&format!("{TITLE}: Ferries"), "Boat: Curlew; Seats: 12"),
            (&format!("{TITLE}: Ferries"), "Home"),
            (&format!("{TITLE}: Winter"), "The harbour closes when the ice comes."),
        ]
    );
    assert_eq!(
        [&passages[4].source, &passages[5].source],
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
        ("0 1 -1 0 0 0 cm BT (tur) Tj 11.7 0 Td (ned) Tj 0 -12 Td (page) Tj ET", "turned page"),
        (r"BT [(\001n caf\002) 500 (e \003)] TJ ET", "fin café Ж"),
        (r"BT /Span <</ActualText (Th)>> BDC (\004\004) Tj EMC (e) Tj ET", "The"),
        ("BT (see) Tj ET q 1 0 0 1 0 -12 cm /X Do Q", "see form"),
        ("BT (twice) Tj 0.3 0 Td (twice) Tj ET", "twice"),
        ("BT 2 Tc [(SPACED) -300 (OUT)] TJ ET", "SPACED OUT"),
        ("BT (10) Tj /F 7 Tf 4 Ts (23) Tj ET", "10²³"),
        ("BT (x) Tj /F 7 Tf 5 4 Td (2) Tj 0 -6 Td (1) Tj ET", "x1²"),
        ("BT (3) Tj /F 7 Tf 7 4 Td (1) Tj 0 -7 Td (2) Tj ET 7 2.5 m 11 2.5 l S", "3 1/2"),
        ("BT 12.8 0 Td (ter) Tj -12.8 0 Td (wa) Tj ET", "water"),
        // Hebrew, drawn from its left and from its right.
        (r"BT (\007\006 48 \006\005) Tj ET", "אב 48 בג"),
        (r"BT [(\005) 1112 (\006) 1112 (\007)] TJ ET", "אבג"),
    ] {
        assert_eq!(read("a.pdf", page(instructions, "BT (form) Tj ET")).unwrap()[0].text, text);
    }
}

#[test]
fn encodings_overprints_drawing_order_and_fields_are_read_as_they_are_seen() {
    for (bytes, text) in [
        (
            &include_bytes!("samples/dose.pdf")[..],
            "The tank takes 2.5 µg of dye a litre and is kept at −4 degrees all through the winter.",
        ),
        (
            include_bytes!("samples/notice.pdf"),
            "The fee for a winter berth is 480 crowns at Tansy Point.",
        ),
        (
            include_bytes!("samples/firms.pdf"),
            "Firm: Quill Yard; Town: Oskby; Staff: 40; Outcome: Closing",
        ),
        (
            include_bytes!("samples/permit.pdf"),
            "Harrowmere mooring permit\nBoat name: Marigold Drift\nBerth: Q17\nHome port: Oskby",
        ),
    ] {
        assert_eq!(read("a.pdf", bytes).unwrap()[0].text, text);
    }
}

#[test]
fn a_field_gives_what_it_shows() {
    for (field, text) in [
        ("/Parent<</FT/Tx/V<feff0416>>>", "Label: Ж"),
        ("/FT/Ch/V(2)/Opt[[(1)(Wick)][(2)(Oskby)]]", "Label: Oskby"),
        ("/FT/Btn/AS/Yes", "Label: [x]"),
        ("/FT/Btn/AS/Off", "Label: [ ]"),
        ("/FT/Tx/V(hidden)/F 2", "Label:"),
        ("/FT/Tx/V(password)/Ff 8192", "Label:"),
    ] {
        let page = format!(
            "BT 50 400 Td (Label:) Tj ET|/Annots[<</Subtype/Widget/Rect[90 395 200 413]{field}>>]"
        );
        assert_eq!(read("a.pdf", pdf(&[&page], "")).unwrap()[0].text, text);
    }
}

#[test]
fn what_cannot_be_seen_is_left_out() {
    let picture = "q 99 0 0 99 -9 -50 cm BI /W 1/H 1/BPC 8/CS/G ID 0 EI Q";
    for (before, text) in [
        ("1 g", "Seen."),
        ("3 Tr", "Seen."),
        ("/OC /Off BDC", "Seen."),
        ("1 0 0 1 900 0 cm", "Seen."),
        ("0 -20 99 15 re f 1 g", "Seen. More."),
        // The text of a scan.
        (&format!("{picture} 3 Tr"), "Seen. More."),
    ] {
        let page = page(&format!("BT (Seen.) Tj ET {before} BT 0 -12 Td (More.) Tj ET"), "");
        assert_eq!(read("a.pdf", page).unwrap()[0].text, text, "{before}");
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
        (page("/X Do", "/X Do /X Do").as_bytes(), "unpacks to far more"),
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
