//! Texts and slides: Word's, PowerPoint's and OpenDocument's.
//!
//! The walks are ours because the crates that do this index hidden text, do not tell slides apart,
//! or are too large for the page to download.

mod drawing;
mod flow;
mod margins;
mod numbering;
mod open_document;
mod slides;
mod table;
mod word;

use hopscotch_data::office::{Budget, Package, Result};

use crate::Document;

pub(crate) fn read_text(name: &str, bytes: &[u8]) -> crate::Result<Document> {
    read(name, bytes, word::read)
}

pub(crate) fn read_slides(name: &str, bytes: &[u8]) -> crate::Result<Document> {
    read(name, bytes, slides::read)
}

type Reader = fn(&mut Package, &mut Budget) -> Result<flow::Flow>;

fn read(name: &str, bytes: &[u8], microsoft: Reader) -> crate::Result<Document> {
    let read = || -> Result<Document> {
        let mut package = Package::open(bytes)?;
        let reader = if package.is_open_document() { open_document::read } else { microsoft };
        let flow = reader(&mut package, &mut Budget::for_file(bytes))?;
        // The properties' title is often a template's, so one that is shown comes first.
        let title = if flow.has_title() { None } else { package.title()? };
        let problem =
            "a part that another program pasted in was not read; open it in Word and save it";
        let warnings = Vec::from_iter(flow.has_unread_part.then(|| format!("{name}: {problem}")));
        Ok(Document { title, warnings, ..flow.into_document().into() })
    };
    read().map_err(|refusal| refusal.of(name))
}
