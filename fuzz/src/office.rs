//! Word's, PowerPoint's and Excel's files, OpenDocument and CSV.

use std::io::{Cursor, Read, Write};

use hopscotch_documents::{Corpus, Format};
use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, ZipArchive, ZipWriter};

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
            seed.extend([part.name_raw(), b"\0"].concat());
            part.read_to_end(&mut seed).unwrap();
            seed.push(0);
        }
        seed
    };
    "lease.docx lease.odt regatta.pptx regatta.odp fleet.xlsx fleet.ods"
        .split(' ')
        .map(unpack)
        .collect()
}

pub fn sheet(bytes: &[u8]) -> bool {
    read("a.xls", bytes) || read("a.csv", bytes)
}

pub fn sheet_seeds() -> Vec<Vec<u8>> {
    let stacked = "Fees\n,2023,,2024,\nBoat,Q1,Q2,Q1,Q2\nFour,1,2,3,4\n\nCrew\nId,Age\n\"A\",30\n";
    vec![sample("fleet.xls"), stacked.into(), "id;title;text;by\n1;Tide;It rises.;Ada\n".into()]
}

fn read(name: &str, bytes: &[u8]) -> bool {
    Corpus::new().add(name, bytes).is_ok()
        && Format::of(name).unwrap().read_text(name, bytes).is_ok()
}

fn sample(name: &str) -> Vec<u8> {
    std::fs::read(crate::repository("crates/documents/tests/documents/samples").join(name)).unwrap()
}
