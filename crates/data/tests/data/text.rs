use hopscotch_data::decode_text;

use crate::encodings;

#[test]
fn every_encoding_and_line_end_gives_the_same_text() {
    let text = "Él vive en Málaga\nGrüße\n";
    for bytes in encodings(text) {
        assert_eq!(decode_text("a", &bytes).unwrap(), text);
    }
}

#[test]
fn windows_1252_has_its_own_punctuation() {
    let decoded = decode_text("a", b"\x93c\x9cur\x94 \x96 5 \x80, it\x92s\x85").unwrap();
    assert_eq!(decoded, "“cœur” – 5 €, it’s…");
}

#[test]
fn what_would_be_garbled_is_refused() {
    let cases: [(&[u8], &str); 6] = [
        (b"caf\xc3\xa9 na\xc3\xafve\nbad \xe9", "a, line 2: this is not UTF-8"),
        (b"\xef\xbb\xbfcaf\xe9", "a, line 1: this is not UTF-8"),
        (b"Windows-1251\n\xcc\xee\xf1\xea\xe2\xe0", "a, line 2: this is not UTF-8"),
        (b"unassigned \x81", "not UTF-8"),
        (b"\xff\xfea\0b", "UTF-16 text is damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary data"),
    ];
    for (bytes, phrase) in cases {
        let message = decode_text("a", bytes).unwrap_err().to_string();
        assert!(message.contains(phrase), "{message}");
    }
}
