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
fn legacy_encodings_are_told_apart() {
    for (label, text) in [
        ("windows-1250", "Prom do Łęczycy odpływa o świcie, a bilet kosztuje pięć złotych."),
        ("windows-1251", "Паром отходит на рассвете."),
        ("windows-1253", "Το πλοίο φεύγει την αυγή."),
        ("shift_jis", "フェリーは夜明けに出ます。"),
        ("gbk", "渡轮在黎明时分出发，票价五元。"),
        ("euc-kr", "배는 새벽에 떠납니다."),
    ] {
        let (bytes, ..) = encoding_rs::Encoding::for_label(label.as_bytes()).unwrap().encode(text);
        assert_eq!(decode_text("a", &bytes).unwrap(), text);
    }
}

#[test]
fn damaged_text_and_binary_data_are_refused() {
    let cases: [(&[u8], &str); 3] = [
        (b"\xef\xbb\xbfcaf\xe9", "a: its UTF-8 text is damaged"),
        (b"\xff\xfea\0b", "UTF-16LE text is damaged"),
        (b"\x89PNG\r\n\x1a\n\0\0", "binary data"),
    ];
    for (bytes, phrase) in cases {
        let message = decode_text("a", bytes).unwrap_err().to_string();
        assert!(message.contains(phrase), "{message}");
    }
}
