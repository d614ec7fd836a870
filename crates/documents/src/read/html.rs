//! The text of a web page, without its scripts and menus.

use html5gum::{DefaultEmitter, StartTag, Token, Tokenizer};

use hopscotch_data::{Block, decode_text};

use super::hidden::shown_html;
use crate::{Document, Error, Result};

/// Elements that are not hidden, and whose contents a reader still does not read.
const UNREAD: &str = "script style noscript nav svg iframe select button annotation";
/// Elements that start and end a paragraph.
const BLOCKS: &str = "p div section article main aside header footer blockquote pre hr ul ol li dl dt dd \
                      table caption tr figure figcaption details summary address form fieldset center body";

pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    let html = shown_html(&decode_text(name, bytes)?);
    let mut emitter = DefaultEmitter::default();
    emitter.naively_switch_states(true);
    let mut page = Page::default();
    // The element being passed over, and how many of its kind are open.
    let mut unread: Option<(Vec<u8>, usize)> = None;
    for Ok(token) in Tokenizer::new_with_emitter(&*html, emitter) {
        match (token, &mut unread) {
            (Token::StartTag(tag), Some((element, open))) if **element == **tag.name => *open += 1,
            (Token::EndTag(tag), Some((element, open))) if **element == **tag.name => {
                *open -= 1;
                unread.take_if(|(_, open)| *open == 0);
            }
            (_, Some(_)) => {}
            (Token::StartTag(tag), _) if is_unread(&tag) => unread = Some((tag.name.0, 1)),
            (Token::StartTag(tag), _) if **tag.name == *b"meta" => {
                check_charset(name, &tag, bytes)?
            }
            (Token::StartTag(tag), _) => page.start(&tag.name),
            (Token::EndTag(tag), _) => page.end(&tag.name),
            (Token::String(text), _) => page.text.push_str(&String::from_utf8_lossy(&text)),
            _ => {}
        }
    }
    page.end_paragraph();
    Ok(page.document)
}

#[derive(Default)]
struct Page {
    document: Document,
    /// The paragraph or heading being read.
    text: String,
    in_heading: bool,
    in_row: bool,
}

impl Page {
    fn start(&mut self, element: &[u8]) {
        match element {
            b"title" | [b'h', b'1'..=b'6'] => {
                self.end_paragraph();
                self.in_heading = true;
            }
            b"br" => self.text.push(' '),
            b"td" | b"th" => {
                self.text.push_str(if self.text.trim().is_empty() { "" } else { " | " });
                self.in_row = true;
            }
            _ => self.edge(element),
        }
    }

    fn end(&mut self, element: &[u8]) {
        if !(self.in_heading && matches!(element, b"title" | [b'h', b'1'..=b'6'])) {
            return self.edge(element);
        }
        self.in_heading = false;
        let heading = self.take_text();
        // Generated manuals end each heading with a link to itself.
        let heading = heading.trim_end_matches(['¶', ' ']);
        if heading.is_empty() {
            return;
        }
        match element {
            [b'h', level] => self
                .document
                .blocks
                .push(Block::Heading { level: level - b'0', text: heading.into() }),
            _ => _ = self.document.title.get_or_insert(heading.into()),
        }
    }

    fn edge(&mut self, element: &[u8]) {
        if matches!(element, b"tr" | b"table") {
            // Rows share a passage, so each needs an end that can be seen.
            self.text.truncate(self.text.trim_end().len());
            if self.in_row && self.text.ends_with(|c| !".!?;:".contains(c)) {
                self.text.push(';');
            }
            self.in_row = false;
        }
        if self.in_row && is_among(element, BLOCKS) {
            return self.text.push(' ');
        }
        // A heading whose end tag was forgotten must not swallow the page.
        if is_among(element, BLOCKS) && (!self.in_heading || element == b"p") {
            self.in_heading &= self.text.trim().is_empty();
            self.end_paragraph();
        }
    }

    fn end_paragraph(&mut self) {
        let text = self.take_text();
        self.document.blocks.push(Block::Paragraph(text));
    }

    fn take_text(&mut self) -> String {
        let text = std::mem::take(&mut self.text).replace('\u{ad}', "");
        text.split_whitespace().collect::<Vec<_>>().join(" ")
    }
}

pub(super) fn is_among(element: &[u8], names: &str) -> bool {
    names.split(' ').any(|name| name.as_bytes() == element)
}

fn is_unread(tag: &StartTag<()>) -> bool {
    !tag.self_closing && is_among(&tag.name, UNREAD)
}

fn attribute(tag: &StartTag<()>, name: &str) -> Option<String> {
    Some(String::from_utf8_lossy(tag.attributes.get(name.as_bytes())?).to_lowercase())
}

/// Refuses a page in an encoding that would be misread as Windows-1252.
fn check_charset(name: &str, meta: &StartTag<()>, bytes: &[u8]) -> Result<()> {
    let in_content = || Some(attribute(meta, "content")?.split_once("charset=")?.1.to_owned());
    let Some(charset) = attribute(meta, "charset").or_else(in_content) else { return Ok(()) };
    let known = ["utf", "1252", "ascii", "latin1"].iter().any(|known| charset.contains(known));
    let is_unicode = str::from_utf8(bytes).is_ok() || bytes.contains(&0);
    if known || is_unicode || charset.trim().ends_with("8859-1") {
        return Ok(());
    }
    Err(Error::file(name, format!("the page is encoded as {charset}; save it as UTF-8")))
}
