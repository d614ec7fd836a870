//! PDFs: whole files, and a page's instructions, which in a file are packed out of the fuzzer's reach.

use hopscotch_documents::Corpus;

use crate::repository;

pub fn file(bytes: &[u8]) -> bool {
    Corpus::new().add("fuzz.pdf", bytes).is_ok()
}

pub fn file_seeds() -> Vec<Vec<u8>> {
    let samples = repository("crates/documents/tests/documents/samples");
    let read = |name| std::fs::read(samples.join(name)).unwrap();
    ["dose.pdf", "firms.pdf", "permit.pdf", "restricted.pdf"].map(read).into()
}

/// The instructions of two pages, which a `|` parts.
pub fn pages(instructions: &[u8]) -> bool {
    let mut bytes = b"%PDF-1.4
1 0 obj <</Type/Catalog/Pages 2 0 R>> endobj
2 0 obj <</Type/Pages/Kids[<</Type/Page/Contents 3 0 R>><</Type/Page/Contents 4 0 R>>]/Count 2
/MediaBox[0 0 300 300]/Resources<</Font<</B<</BaseFont/Times-Bold>>/F<</BaseFont/Helvetica
/Encoding<</Differences[1/afii57664/afii57454/acute/negationslash/uni4E2D/f_i]>>>>>>>>>> endobj\n"
        .to_vec();
    for (page, number) in instructions.splitn(2, |&byte| byte == b'|').zip(3..) {
        bytes.extend(format!("{number} 0 obj <</Length {}>>stream\n", page.len()).bytes());
        bytes.extend([page, b"\nendstream endobj\n"].concat());
    }
    bytes.extend(b"trailer <</Root 1 0 R>>\n%%EOF");
    file(&bytes)
}

pub fn page_seeds() -> Vec<Vec<u8>> {
    let start = "BT /B 9 Tf 20 280 Td 12 TL [(Head) -9000 (1)] TJ /F 9 Tf T* T* ";
    let table = "[(Firm) -5000 (Town) -5000 (Staff)] TJ T* [(Fenn) -5000 (Wick) -5000 (40)] TJ T* \
                 [(Quill) -5000 (Oby) -5000 (7)] TJ ";
    let grid = "ET 15 228 60 38 re 75 228 70 38 re 15 241 170 12 re S 9 90 3 3 re f";
    let column =
        "(the long line of a col-) ' (umn that runs on and on) ' (\\267 item \\001\\002) ' ";
    [
        format!("{start}{table}{grid}|{start}{table}"),
        format!(
            "{start}{column}150 36 Td {column}|{start}{column}[(\\003) 400 (e\\004=\\005\\006)] TJ"
        ),
    ]
    .map(String::into_bytes)
    .into()
}
