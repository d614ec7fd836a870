//! What a reader makes of a file, and what that is called.

use std::path::Path;

use hopscotch_data::{Block, Record, split};

/// What programs and templates call a document that nobody named, less any number.
const UNNAMED: &[&str] = &[
    "untitled",
    "untitled document",
    "untitled presentation",
    "untitled spreadsheet",
    "unknown",
    "anonymous",
    "document",
    "new document",
    "word document",
    "presentation",
    "powerpoint presentation",
    "slide",
    "book",
    "sheet",
    "title",
    "no title",
    "none",
    "null",
    "page",
    "new page",
    "index",
];

/// All that a file gave.
#[derive(Debug, Default)]
pub struct Document {
    /// What the file says that it is called, which may be junk.
    pub title: Option<String>,
    /// In reading order.
    pub blocks: Vec<Block>,
    /// What could not be read, though the rest was: a sentence each, which names the file.
    pub warnings: Vec<String>,
    /// A question set repeats a paragraph for each question that it serves, and it is taken once.
    pub(crate) has_repeats: bool,
}

impl From<Vec<Block>> for Document {
    fn from(blocks: Vec<Block>) -> Self {
        Self { blocks, ..Self::default() }
    }
}

impl Document {
    /// Its passages, under its own title, or else its one top heading, or else the file's `name`.
    pub(crate) fn into_records(mut self, name: &str) -> Vec<Record> {
        let own = self.title.take().filter(|title| !is_junk(title));
        let title = match (own, self.top_heading()) {
            // A page's title often has the site's name after it.
            (Some(own), Some(top)) if own.contains(top.trim()) => top.to_owned(),
            (Some(own), _) => own,
            (None, Some(top)) => top.to_owned(),
            (None, None) => stem(name),
        };
        split(name, &title, self.blocks)
    }

    /// The first heading, if it is the only one of level 1.
    fn top_heading(&self) -> Option<&str> {
        let mut headings = self.blocks.iter().filter_map(|block| match block {
            Block::Heading { level, text } => Some((*level, text.as_str())),
            _ => None,
        });
        let (_, top) = headings.next().filter(|&(level, top)| level == 1 && !is_junk(top))?;
        headings.all(|(level, _)| level > 1).then_some(top)
    }
}

/// A file's name without its folders and its ending.
pub(crate) fn stem(name: &str) -> String {
    Path::new(name).file_stem().unwrap_or_default().to_string_lossy().into_owned()
}

/// Whether a program made the title up, or took it from the file that it converted.
fn is_junk(title: &str) -> bool {
    let title = title.trim().to_lowercase();
    let bare = title.trim_matches(|c: char| !c.is_alphabetic());
    let is_printed = title.starts_with("microsoft ") && title.contains(" - ");
    let ending = title.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_file = "doc docx odt rtf txt pdf xls xlsx ppt pptx tex dvi ps indd qxd html htm tmp"
        .split(' ')
        .any(|known| known == ending);
    bare.is_empty() || UNNAMED.contains(&bare) || is_printed || is_file
}
