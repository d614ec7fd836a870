//! What a text says in its pages' headers and footers, such as a reference or a tax number.

use std::collections::BTreeSet;

use hopscotch_data::office::PAGE_NUMBER;
use hopscotch_data::{Block, collapsed};

use super::flow::Flow;

/// What stands before a page's number, or before the count of pages.
const PAGE_WORDS: &str =
    "page p pg seite página pagina strana strona sida side of von de di sur van av z /";

/// Each line once, in a passage of its own. `margins` are headers, or else footers.
pub(super) fn blocks(margins: Vec<(bool, Flow)>) -> Vec<Block> {
    let (mut seen, mut blocks) = (BTreeSet::new(), Vec::new());
    for (is_header, flow) in margins {
        let lines = flow.into_lines().into_iter().map(|line| without_page_numbers(&line));
        let lines = Vec::from_iter(lines.filter(|it| !it.is_empty() && seen.insert(it.clone())));
        let header = vec![if is_header { "Page header" } else { "Page footer" }.to_owned()];
        let rows = vec![vec![lines.join("; ")]];
        blocks.extend((!lines.is_empty()).then_some(Block::Table { header, rows }));
    }
    blocks
}

fn without_page_numbers(line: &str) -> String {
    let is_mark = |c: char| c.is_whitespace() || "-–—|·•/,;:".contains(c);
    let (mut pieces, mut text) = (line.split(PAGE_NUMBER), String::new());
    text.extend(pieces.next());
    for piece in pieces {
        let before = text.trim_end().trim_end_matches(['.', ':']);
        let last = before.rsplit(char::is_whitespace).next().unwrap_or_default();
        if PAGE_WORDS.split(' ').any(|word| word == last.to_lowercase()) {
            text.truncate(before.len() - last.len());
        }
        text += piece.trim_start_matches(char::is_alphanumeric);
    }
    collapsed(text.trim_matches(is_mark))
}
