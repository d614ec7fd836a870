//! The structure of text that has no markup.

use crate::{Block, Item};

const BULLETS: [char; 12] = ['-', '*', '+', '•', '‣', '◦', '▪', '●', '○', '■', '·', '–'];

/// Paragraphs, which blank lines part, and lists, whose lines open with a bullet or a number.
pub fn plain_blocks(text: &str) -> Vec<Block> {
    let (mut blocks, mut is_open) = (Vec::new(), false);
    // The indents of the items that are open.
    let mut indents: Vec<usize> = Vec::new();
    for line in text.lines() {
        if line.trim().is_empty() {
            is_open = false;
            continue;
        }
        // A wrapped sentence may carry a dash or a number to the start of a line.
        let is_mid_sentence = is_open
            && matches!(blocks.last(), Some(Block::Paragraph(text))
                if text.len() > 60 && !text.trim_end().ends_with([':', '.', '!', '?']));
        match (Item::parse(line).filter(|_| !is_mid_sentence), blocks.last_mut()) {
            (Some(item), Some(Block::List(items))) => {
                let indent = line.len() - line.trim_start().len();
                indents.truncate(indents.partition_point(|&open| open < indent));
                items.push(Item { depth: indents.len(), ..item });
                indents.push(indent);
            }
            (Some(item), _) => {
                indents = vec![line.len() - line.trim_start().len()];
                blocks.push(Block::List(vec![item]));
            }
            (None, Some(Block::Paragraph(text))) if is_open => text.extend([" ", line]),
            (None, Some(Block::List(items))) if is_open => {
                items.last_mut().into_iter().for_each(|item| item.text.extend([" ", line]))
            }
            (None, _) => blocks.push(Block::Paragraph(line.to_owned())),
        }
        is_open = true;
    }
    blocks
}

impl Item {
    /// The item that a line is, if it opens with a bullet, or with a label such as `3.` or `(b)`.
    pub fn parse(line: &str) -> Option<Self> {
        let (mark, text) = line.trim().split_once(char::is_whitespace)?;
        let item = |label: &str| Self { depth: 0, label: label.into(), text: text.trim().into() };
        if mark.strip_prefix(BULLETS) == Some("") {
            return Some(item(""));
        }
        let count = mark.trim_start_matches('(').strip_suffix(['.', ')'])?;
        let is_number = count.len() <= 2 && count.parse::<u8>().is_ok();
        let is_letter = count.len() == 1 && count.starts_with(|c: char| c.is_ascii_lowercase());
        (is_number || (is_letter && mark.ends_with(')'))).then(|| item(mark))
    }
}
