//! Web pages: what a browser shows of them, without the site around their body.

mod article;
mod blocks;
pub(super) mod dom;
mod furniture;
mod size;
mod table;
pub(super) mod text;

use std::borrow::Cow;

use dom_query::Document as Dom;
use encoding_rs::Encoding;
use hopscotch_data::{Block, decode_text};

use super::hidden::remove_hidden;
use crate::{Document, Result};

/// How far into a page its charset is looked for.
const HEAD_BYTES: usize = 16 << 10;
/// A longer `<title>` is written for search engines, and gives way to the page's heading.
const LONGEST_TITLE: usize = 80;
/// What these hold is shown only where they fail, or is no running text.
const EMBEDDED: &str = "iframe object video audio canvas svg annotation rt";

pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    let html = decode(name, bytes)?;
    let is_xml = html.trim_start().starts_with("<?xml") || name.to_lowercase().ends_with(".xhtml");
    let dom = dom::parse(name, &html, is_xml)?;
    let title = dom.select_single("title:not(svg *)").nodes().first().map(|&it| text::line(it));
    let says_article = article::is_declared(&dom);
    keep_words(name, &dom)?;
    article::keep_body(&dom, says_article);
    let has_own_title = dom.select("h1").length() == 1;
    let title = title.filter(|title| title.len() <= LONGEST_TITLE || !has_own_title);
    Ok(Document { title, ..blocks::blocks(name, dom.root())?.into() })
}

/// All of the HTML that Markdown renders to, with its pictures' descriptions.
pub(super) fn read_rendered(name: &str, html: &str) -> Result<Vec<Block>> {
    let dom = dom::parse(name, html, true)?;
    keep_words(name, &dom)?;
    for picture in dom.select("img").nodes() {
        picture.insert_after(&dom.tree.new_text(text::description(*picture).unwrap_or_default()));
    }
    blocks::blocks(name, dom.root())
}

fn keep_words(name: &str, dom: &Dom) -> Result<()> {
    remove_hidden(name, dom)?;
    dom::remove_where(dom.root(), |node| dom::is(node, EMBEDDED) || text::is_control(node));
    Ok(())
}

/// A page that was saved again as Unicode keeps the charset that it first declared.
fn decode<'a>(name: &str, bytes: &'a [u8]) -> Result<Cow<'a, str>> {
    let is_unicode = || bytes.contains(&0) || (str::from_utf8(bytes).is_ok() && !bytes.is_ascii());
    match charset(bytes).filter(|it| it.output_encoding() != encoding_rs::UTF_8 && !is_unicode()) {
        Some(encoding) => Ok(encoding.decode(bytes).0),
        None => decode_text(name, bytes),
    }
}

fn charset(bytes: &[u8]) -> Option<&'static Encoding> {
    let head = String::from_utf8_lossy(&bytes[..bytes.len().min(HEAD_BYTES)]).to_lowercase();
    head.split('<').find_map(|tag| {
        let key = [("meta", "charset"), ("?xml", "encoding")];
        let (_, key) = key.into_iter().find(|(name, _)| tag.starts_with(name))?;
        let value = tag.split_once(key)?.1.trim_start_matches([' ', '=', '"', '\'']);
        Encoding::for_label(value.split([' ', '"', '\'', ';', '/', '>']).next()?.as_bytes())
    })
}
