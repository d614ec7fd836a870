//! Byte-level BPE's alphabet: a byte that prints stands for itself, and the rest follow U+00FF.

const fn prints(byte: u8) -> bool {
    matches!(byte, b'!'..=b'~' | 0xa1..=0xac | 0xae..=0xff)
}

/// The 68 bytes that do not print, in order.
fn hidden() -> impl Iterator<Item = u8> {
    (0..0x21).chain(0x7f..0xa1).chain([0xad])
}

pub(super) fn byte_to_letter(byte: u8) -> char {
    let shifted = hidden().position(|hidden| hidden == byte);
    shifted.and_then(|index| char::from_u32(256 + index as u32)).unwrap_or(char::from(byte))
}

/// A token with a letter from outside the alphabet is taken to be plain text.
pub(super) fn token_to_bytes(token: &str) -> Vec<u8> {
    let to_byte = |letter: char| match u8::try_from(letter) {
        Ok(byte) => prints(byte).then_some(byte),
        Err(_) => hidden().nth(letter as usize - 256),
    };
    token.chars().map(to_byte).collect::<Option<_>>().unwrap_or_else(|| token.into())
}
