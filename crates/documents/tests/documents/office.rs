//! Files that other programs wrote, in each office format, and what is refused.

use std::io::{Cursor, Write};

use hopscotch_documents::Format;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use crate::corpus::{assert_refused, read};

pub fn sample(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/tests/documents/samples/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A sample in which each `(part, text, replacement)` was made once. A new part has no text.
pub fn changed(name: &str, changes: &[(&str, &str, &str)]) -> Vec<u8> {
    let mut old = ZipArchive::new(Cursor::new(sample(name))).unwrap();
    let mut paths: Vec<String> = old.file_names().map(|it| it.unwrap().into()).collect();
    paths.extend(changes.iter().filter(|it| it.1.is_empty()).map(|it| it.0.to_owned()));
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    for path in paths {
        let xml = old.by_name(&path).map(|part| std::io::read_to_string(part).unwrap());
        let mut xml = xml.unwrap_or_default();
        for (_, text, replacement) in changes.iter().filter(|it| it.0 == path) {
            assert!(xml.contains(text), "no {text} in {path}");
            xml = xml.replacen(text, replacement, 1);
        }
        new.start_file(path, SimpleFileOptions::default()).unwrap();
        new.write_all(xml.as_bytes()).unwrap();
    }
    new.finish().unwrap().into_inner()
}

/// Each passage as `title (place) text`.
pub fn lines(name: &str, bytes: impl AsRef<[u8]>) -> Vec<String> {
    let passages = read(name, bytes).unwrap().into_iter();
    passages
        .map(|it| {
            format!("{} ({}) {}", it.title, &it.source[name.len()..], it.text).replace("(, ", "(")
        })
        .collect()
}

#[test]
fn a_text_has_its_headings_lists_and_merged_cells() {
    for name in ["lease.docx", "lease.odt"] {
        let expected = [
            "Boathouse lease: Terms () The club must:\n1. keep the slip clear\n  - of weed\n2. lock the gate",
            "Boathouse lease: Terms: Rent () Berth: North; Crowns Summer: 610; Crowns Winter: 400",
            "Boathouse lease: Terms: Rent () Berth: North; Crowns Summer: 75; Crowns Winter: 75",
        ];
        assert_eq!(lines(name, sample(name)), expected);
    }
}

#[test]
fn slides_come_in_the_decks_order_with_their_notes() {
    for name in ["regatta.pptx", "regatta.odp"] {
        let expected = [
            "Regatta (slide 1) June",
            "Regatta: Races (slide 3) - Eights\n  - at noon",
            "Regatta: Races: Speaker's notes (slide 3) Mind the tide.",
            "Regatta: Fees (slide 4) Boat: Four; Fee: 12",
        ];
        assert_eq!(lines(name, sample(name)), expected);
    }
}

#[test]
fn a_slides_chart_is_a_table_and_what_is_not_seen_is_left_out() {
    let shape = |look, x| {
        format!(
            "<sp><nvSpPr><cNvPr {look}/></nvSpPr><spPr><xfrm><off x='{x}' y='0'/><ext cx='9' cy='9'/></xfrm></spPr><txBody><p><t>No.</t></p></txBody></sp>"
        )
    };
    let frame = "<graphicFrame><graphic><graphicData><chart r:id='c'/></graphicData></graphic></graphicFrame>";
    let shapes = shape("hidden='1'", 0) + &shape("", -99) + frame + "</p:spTree>";
    let link = "<Relationship Id='c' Type='chart' Target='../c.xml'/></Relationships>";
    let chart = "<s><chart><title><t>Wins</t></title><ser><tx><v>Share</v></tx><cat><pt idx='0'><v>Eights</v></pt></cat>\
                 <val><formatCode>0%</formatCode><pt idx='0'><v>0.4</v></pt></val></ser></chart></s>";
    let changes = [
        ("ppt/slides/slide1.xml", "</p:spTree>", &*shapes),
        ("ppt/slides/_rels/slide1.xml.rels", "</Relationships>", link),
        ("ppt/c.xml", "", chart),
    ];
    let text = Format::SLIDES.read_text("a", &changed("regatta.pptx", &changes)).unwrap().text;
    assert!(
        text.starts_with("Regatta\n\nJune\n\nWins:\n\n | Share\nEights | 40%\n\nRaces"),
        "{text}"
    );
}

#[test]
fn open_document_has_its_notes_but_not_its_comments_or_deletions() {
    let added = "must:<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>By June.</text:p></text:note-body></text:note>\
                 <office:annotation><text:p>No.</text:p></office:annotation>";
    let deleted = "<text:tracked-changes><text:deletion><text:p>No.</text:p></text:deletion></text:tracked-changes></office:text>";
    let changes = [("content.xml", "must:", added), ("content.xml", "</office:text>", deleted)];
    let text = Format::WORD.read_text("a", &changed("lease.odt", &changes)).unwrap().text;
    assert!(text.contains("lock the gate\n\nBy June.\n\nRent") && !text.contains("No."), "{text}");
}

#[test]
fn what_cannot_be_read_is_refused_with_its_cure() {
    let mut encrypted = sample("fleet.xls");
    encrypted.extend("EncryptedPackage".bytes().flat_map(|letter| [letter, 0]));
    for name in ["a.docx", "a.pptx", "a.xlsx"] {
        assert_refused(name, &encrypted, name, "without the password");
    }
    let locked = ("META-INF/manifest.xml", "</", "<manifest:encryption-data/></");
    assert_refused("a.odt", changed("lease.odt", &[locked]), "a.odt", "without the password");
    for name in ["a.doc", "a.ppt"] {
        assert_refused(name, sample("fleet.xls"), name, "save it as .docx or .pptx");
    }
    assert_refused("a.docx", sample("fleet.xlsx"), "a.docx", "not what its name says");
}

#[test]
fn a_file_that_is_cut_short_or_lies_about_its_size_is_refused() {
    for name in ["lease.docx", "lease.odt", "regatta.pptx", "fleet.xlsx", "fleet.ods", "fleet.xls"]
    {
        let bytes = sample(name);
        for tenths in 0..10 {
            assert_refused(name, &bytes[..bytes.len() * tenths / 10], name, "cut short");
        }
        for (size, complaint) in [(40u32, "damaged"), (1 << 30, "256 MiB")] {
            let mut bytes = bytes.clone();
            let entries: Vec<_> =
                (0..bytes.len()).filter(|&at| bytes[at..].starts_with(b"PK\x01\x02")).collect();
            entries
                .iter()
                .for_each(|at| bytes[at + 24..at + 28].copy_from_slice(&size.to_le_bytes()));
            if !entries.is_empty() {
                assert_refused(name, bytes, name, complaint);
            }
        }
    }
}
