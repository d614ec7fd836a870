//! Word's, PowerPoint's and Excel's files, OpenDocument and CSV.

use std::io::{Cursor, Read, Write};

use hopscotch_documents::{Corpus, Format};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

const LARGEST_STYLES: u64 = 8000;
/// What the samples lack: styles, notes, fields and a chart, without prefixes.
const WORD: &str = "_rels/.rels\0<r><Relationship Id='1' Type='officeDocument' Target='d'/></r>\0\
    _rels/d.rels\0<r><Relationship Id='1' Type='styles' Target='p'/><Relationship Id='2' Type='numbering' Target='p'/>\
    <Relationship Id='3' Type='footnotes' Target='p'/></r>\0\
    p\0<p><style styleId='h'><name val='heading 1'/><basedOn val='h'/><pPr><numPr><numId val='1'/><ilvl val='1'/></numPr></pPr></style>\
    <abstractNum abstractNumId='0'><lvl ilvl='1'><start val='9'/><numFmt val='lowerRoman'/><lvlText val='%1.%2'/></lvl></abstractNum>\
    <num numId='1'><abstractNumId val='0'/></num><footnote id='1'><r><t>n</t></r></footnote>\
    <ser><cat><pt idx='0'>a</pt></cat><val><formatCode>0%</formatCode><pt idx='0'>1</pt></val></ser></p>\0\
    d\0<d><body><p><pPr><pStyle val='h'/></pPr><r><t>a</t><footnoteReference id='1'/><fldChar fldCharType='begin'/>\
    <fldChar fldCharType='end'/><graphicData><chart id='1'/></graphicData></r></p><tbl><tr><tc><tcPr><gridSpan val='2'/></tcPr><r><t>b</t></r></tc></tr>\
    <tr><tc><r><t>c</t></r></tc><tc><r><t>1</t></r></tc></tr><tr><tc><tcPr><vMerge/></tcPr></tc><tc><r><t>2</t></r></tc></tr></tbl></body></d>";

/// Takes an archive's names and parts with NULs between, since a changed archive fails its checksums.
pub fn package(bytes: &[u8]) -> bool {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let stored = SimpleFileOptions::default().compression_method(CompressionMethod::Stored);
    let mut pieces = bytes.split(|&byte| byte == 0);
    while let Some((name, part)) = pieces.next().zip(pieces.next()) {
        if archive.start_file(String::from_utf8_lossy(name), stored).is_ok() {
            archive.write_all(part).unwrap();
        }
    }
    let archive = archive.finish().unwrap().into_inner();
    ["a.docx", "a.pptx", "a.xlsx"].iter().any(|name| read(name, &archive))
}

pub fn package_seeds() -> Vec<Vec<u8>> {
    let unpack = |name| {
        let (mut archive, mut seed) =
            (ZipArchive::new(Cursor::new(sample(name))).unwrap(), Vec::new());
        for index in 0..archive.len() {
            let mut part = archive.by_index(index).unwrap();
            // Unused styles would take most of the changes.
            if part.size() > LARGEST_STYLES && part.name_raw().ends_with(b"styles.xml") {
                continue;
            }
            seed.extend([part.name_raw(), b"\0"].concat());
            part.read_to_end(&mut seed).unwrap();
            seed.push(0);
        }
        seed
    };
    let samples = "lease.docx lease.odt regatta.pptx regatta.odp fleet.xlsx fleet.ods";
    samples.split(' ').map(unpack).chain([WORD.into()]).collect()
}

/// An `.xls` file, CSV or a number format.
pub fn sheet(bytes: &[u8]) -> bool {
    let show = hopscotch_data::number_format(&String::from_utf8_lossy(bytes));
    _ = [0.0, -0.5, 1e-30, 45_123.626, 2_958_465.0, 9e14].map(show);
    read("a.xls", bytes) || read("a.csv", bytes)
}

pub fn sheet_seeds() -> Vec<Vec<u8>> {
    let stacked = "Fees\n,2023,,2024,\nBoat,Q1,Q2,Q1,Q2\nFour,1,2,3,4\n\nCrew\nId,Age\n\"A\",30\n";
    let codes =
        ["[$€-407]#,##0.00_)", "[>9]# ??/??", "0.0E+00%", "B2dddd mmm yyyy", "[h]:mm:ss.00"];
    let texts = [stacked, "id;title;text;by\n1;Tide;It rises.;Ada\n"].into_iter().chain(codes);
    texts.map(Vec::from).chain([sample("fleet.xls")]).collect()
}

fn read(name: &str, bytes: &[u8]) -> bool {
    Corpus::new().add(name, bytes).is_ok()
        && Format::of(name).unwrap().read_text(name, bytes).is_ok()
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(crate::repository("crates/documents/tests/documents/samples").join(name)).unwrap()
}
