//! What the page and its worker share: their messages, and all the work that needs no browser.

pub mod annotated;
pub mod answers;
pub mod choice;
pub mod episode;
pub mod folder;
pub mod graph;
pub mod history;
pub mod lesson;
pub mod lesson_stage;
pub mod map;
pub mod marks;
pub mod own_files;
pub mod protocol;
#[path = "../reader/src/list.rs"]
pub mod readers;
pub mod recordings;
pub mod studio;
pub mod wait;
#[cfg(target_arch = "wasm32")]
pub mod wire;

/// A size as people read it, in decimal units.
pub fn readable_size(bytes: u64) -> String {
    match bytes {
        0..999_500 => format!("{:.0} kB", (bytes as f64 / 1e3).ceil()),
        999_500..999_500_000 => format!("{:.0} MB", bytes as f64 / 1e6),
        _ => format!("{:.2} GB", bytes as f64 / 1e9),
    }
}

/// An error message as a sentence. One that opens with a file's name or an address keeps its case.
pub fn sentence(message: &str) -> String {
    let mut text = message.to_owned();
    if message.split(' ').next().is_some_and(|word| word.bytes().all(|b| b.is_ascii_lowercase())) {
        text.get_mut(..1).into_iter().for_each(str::make_ascii_uppercase);
    }
    if text.ends_with(char::is_alphanumeric) {
        text.push('.');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn messages_become_sentences_but_names_keep_their_case() {
        let messages = ["the question is empty", "tiny.gguf is truncated.", ""].map(sentence);
        assert_eq!(messages, ["The question is empty.", "tiny.gguf is truncated.", ""]);
    }

    #[test]
    fn sizes_take_the_unit_that_keeps_them_short() {
        let sizes = [0, 1, 999_500, 144_600_000, 999_500_000, 1_055_609_536].map(readable_size);
        assert_eq!(sizes, ["0 kB", "1 kB", "1 MB", "145 MB", "1.00 GB", "1.06 GB"]);
    }
}
