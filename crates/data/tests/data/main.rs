//! The readers, on invented files and on the public sets.

mod layouts;
mod public_sets;
mod sheets;
mod splitting;
mod tables;
mod text;

use hopscotch_data::{Question, read_questions};

#[track_caller]
fn read(text: &str) -> Vec<Question> {
    read_questions("set", text.as_bytes()).unwrap()
}

/// Asserts that the text is refused with a message that has each phrase.
#[track_caller]
fn refused(text: impl AsRef<[u8]>, phrases: &[&str]) {
    let message = read_questions("set", text.as_ref()).unwrap_err().to_string();
    for phrase in phrases {
        assert!(message.contains(phrase), "no \"{phrase}\" in: {message}");
    }
}

/// The text in each encoding and with each line end. It must be within Latin-1.
fn encodings(text: &str) -> Vec<Vec<u8>> {
    let mut all = Vec::new();
    for end in ["\n", "\r\n", "\r"] {
        let text = text.replace('\n', end);
        all.push(text.chars().map(|c| u8::try_from(c).unwrap()).collect());
        for text in [format!("\u{feff}{text}"), text] {
            all.push(text.encode_utf16().flat_map(u16::to_le_bytes).collect());
            all.push(text.encode_utf16().flat_map(u16::to_be_bytes).collect());
            all.push(text.into_bytes());
        }
    }
    all
}
