//! The page's readers: a WebAssembly module for each group of formats, which `start-worker.js` runs.

pub mod list;

use hopscotch_documents::Format;

/// The formats of one module, with gaps where the others' are.
pub type Formats = [Option<Format>; Format::ALL.len()];

/// Evaluated while compiling, so that a module links no other's readers.
pub const fn formats_of(module: &str) -> Formats {
    let (mut formats, mut at) = ([None; Format::ALL.len()], 0);
    while at < formats.len() {
        if let Some(reader) = list::reader_of(Format::ALL[at].endings[0])
            && reader.eq_ignore_ascii_case(module)
        {
            formats[at] = Some(Format::ALL[at]);
        }
        at += 1;
    }
    formats
}

/// The whole of a module, whose formats the [`list`] gives by its name.
#[macro_export]
macro_rules! module {
    () => {
        #[cfg(target_arch = "wasm32")]
        #[wasm_bindgen::prelude::wasm_bindgen]
        pub fn read(name: &str, bytes: &[u8], as_text: bool) -> $crate::Outcome {
            $crate::read(const { $crate::formats_of(env!("CARGO_BIN_NAME")) }, name, bytes, as_text)
        }

        fn main() {}
    };
}

/// A refusal is thrown as a string, which tells it from a crash.
#[cfg(target_arch = "wasm32")]
pub type Outcome = Result<wasm_bindgen::JsValue, String>;

/// A file's passages or its text, and its warnings.
#[cfg(target_arch = "wasm32")]
pub fn read(formats: Formats, name: &str, bytes: &[u8], as_text: bool) -> Outcome {
    use serde_wasm_bindgen::to_value;

    let read = || -> Result<_, Box<dyn std::error::Error>> {
        let format = Format::among(&Vec::from_iter(formats.into_iter().flatten()), name)?;
        if as_text {
            let read = format.read_text(name, bytes)?;
            return Ok(to_value(&(read.text, read.warnings))?);
        }
        let mut corpus = hopscotch_documents::Corpus::new();
        corpus.add_document(name, format.read(name, bytes)?)?;
        let warnings = corpus.warnings().to_vec();
        Ok(to_value(&(corpus.into_passages(), warnings))?)
    };
    read().map_err(|error| error.to_string())
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::{list::READERS, *};

    #[test]
    fn the_list_has_every_format_whole_and_every_binary() {
        let mut count = 0;
        for (module, endings) in READERS {
            let formats = Vec::from_iter(formats_of(module).into_iter().flatten());
            let own = formats.iter().flat_map(|format| format.endings);
            assert_eq!(BTreeSet::from_iter(own), BTreeSet::from_iter(*endings), "{module}");
            count += formats.len();
        }
        assert_eq!(count, Format::ALL.len(), "a format is missing from list.rs");

        let binaries = std::fs::read_dir("src/bin").unwrap().map(|it| it.unwrap().file_name());
        let listed = READERS.iter().map(|(module, _)| format!("{module}.rs").into());
        assert_eq!(BTreeSet::from_iter(binaries), BTreeSet::from_iter(listed));
    }
}
