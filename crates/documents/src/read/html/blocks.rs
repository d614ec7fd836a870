//! A tree's headings, paragraphs, lists and tables.

use dom_query::NodeRef;
use hopscotch_data::{Block, Item, sentences};

use super::dom::{Step, Walk, holds, is, tag};
use super::table::{self, Tables};
use super::text::{is_block, line, push_inline, tidy};
use crate::Result;
use crate::read::numerals::Numerals;

/// The summary of a `<details>` heads its contents, below all real headings.
const SUMMARY_LEVEL: u8 = 7;
/// Code has no sentences, so a stretch of it longer than this is parted at its lines.
const LONGEST_CODE_BYTES: usize = 500;
pub const HEADINGS: &str = "h1 h2 h3 h4 h5 h6";

pub fn blocks(name: &str, root: NodeRef) -> Result<Vec<Block>> {
    let (mut reader, mut tables, mut walk) =
        (Reader::default(), Tables::new(name), Walk::new(root));
    while let Some(step) = walk.next() {
        match step {
            Step::Enter(node) if is_block(node) => {
                reader.end_paragraph();
                if is(node, "table") && table::is_data(node) {
                    reader.blocks.extend(tables.read(node)?);
                    walk.pass_over(node);
                } else if reader.read_whole(node) {
                    walk.pass_over(node);
                } else {
                    reader.enter(node);
                }
            }
            Step::Leave(node) if is_block(node) => {
                reader.end_paragraph();
                reader.leave(node);
            }
            Step::Enter(node) if is(node, "br") => reader.break_line(),
            step => push_inline(&mut reader.text, step),
        }
    }
    reader.end_paragraph();
    Ok(reader.blocks)
}

#[derive(Default)]
struct Reader {
    blocks: Vec<Block>,
    /// The paragraph being read, and where its last line starts.
    text: String,
    line_start: usize,
    /// The open lists and items, outermost first.
    lists: Vec<List>,
    items: Vec<OpenItem>,
    /// For each open `<details>`, whether its summary became a heading.
    details: Vec<bool>,
}

struct List {
    /// `1`, `a`, `A`, `i` or `I`, and none for bullets.
    numbering: Option<char>,
    next: i64,
    step: i64,
}

struct OpenItem {
    /// Taken by its first words.
    label: Option<String>,
    /// What joins a definition to its term, or to the definition before it.
    joint: Option<char>,
    /// The place of the block and the item that hold its first words.
    place: Option<(usize, usize)>,
}

impl Reader {
    /// Reads an element that is taken in one piece, if this is one.
    fn read_whole(&mut self, node: NodeRef) -> bool {
        match tag(node).as_bytes() {
            // A heading whose end tag was forgotten must not swallow the page.
            [b'h', level @ b'1'..=b'6'] if !is_runaway(node) => self.heading(level - b'0', node),
            b"summary" if self.details == [false] && self.items.is_empty() => {
                if holds(node, HEADINGS) {
                    return false;
                }
                self.details[0] = true;
                self.heading(SUMMARY_LEVEL, node);
            }
            b"pre" => self.code(node),
            _ => return false,
        }
        true
    }

    fn heading(&mut self, level: u8, node: NodeRef) {
        let text = line(node);
        if !text.is_empty() {
            self.blocks.push(Block::Heading { level, text });
            // An item with a heading is a section, and what follows is its paragraphs.
            self.items.iter_mut().for_each(|item| item.label = None);
        }
    }

    fn code(&mut self, node: NodeRef) {
        let mut code = String::new();
        for step in Walk::new(node) {
            match step {
                Step::Leave(it) if is(it, "br div p") && !code.ends_with('\n') => code.push('\n'),
                Step::Enter(it) if it.is_text() => code.push_str(&it.text()),
                _ => {}
            }
        }
        for stretch in code.split("\n\n") {
            let text = tidy(stretch);
            match sentences(&text).iter().all(|it| it.len() <= LONGEST_CODE_BYTES) {
                true => self.add(text),
                false => stretch.lines().for_each(|it| self.add(tidy(it))),
            }
        }
    }

    fn enter(&mut self, node: NodeRef) {
        let number = |name| node.attr(name).and_then(|it| it.trim().parse::<i32>().ok());
        match &*tag(node) {
            "ul" | "menu" => self.lists.push(List { numbering: None, next: 1, step: 1 }),
            "ol" => {
                let numbering = node.attr("type").and_then(|it| it.chars().next()).or(Some('1'));
                let (first, step) = match node.has_attr("reversed") {
                    true => (node.children_it(false).filter(|&it| is(it, "li")).count() as i64, -1),
                    false => (1, 1),
                };
                let next = number("start").map_or(first, i64::from);
                self.lists.push(List { numbering, next, step });
            }
            name @ ("li" | "dt" | "dd") => {
                let list = self.lists.last_mut().filter(|_| name == "li");
                let label = Some(list.map(|it| it.label(number("value"))).unwrap_or_default());
                let is_further = node.prev_element_sibling().is_some_and(|it| is(it, "dd"));
                let joint = (name == "dd").then_some(if is_further { ';' } else { ':' });
                self.items.push(OpenItem { label, joint, place: None });
            }
            "details" => self.details.push(false),
            _ => {}
        }
    }

    fn leave(&mut self, node: NodeRef) {
        match &*tag(node) {
            "ul" | "menu" | "ol" => _ = self.lists.pop(),
            "li" | "dt" | "dd" => _ = self.items.pop(),
            "details" if self.details.pop() == Some(true) => {
                self.blocks.push(Block::Heading { level: SUMMARY_LEVEL, text: String::new() })
            }
            _ => {}
        }
    }

    /// An empty line ends a paragraph.
    fn break_line(&mut self) {
        if self.text[self.line_start..].trim().is_empty() {
            self.end_paragraph();
        }
        self.text.push(' ');
        self.line_start = self.text.len();
    }

    fn end_paragraph(&mut self) {
        let text = tidy(&std::mem::take(&mut self.text));
        self.line_start = 0;
        // Word writes a list as paragraphs that open with their bullets. A sign is no bullet.
        let may_be_item = self.items.is_empty() && !text.starts_with(['+', '*', '–']);
        match Item::parse(&text).filter(|_| may_be_item) {
            Some(item) => _ = self.add_item(item),
            None => self.add(text),
        }
    }

    fn add(&mut self, text: String) {
        if text.is_empty() {
            return;
        }
        // Editors put a list straight inside another, as well as inside an item.
        let depth = self.items.len().max(self.lists.len()).saturating_sub(1);
        let (count, list) = (self.blocks.len(), self.blocks.last_mut());
        let list = list.and_then(|it| if let Block::List(items) = it { Some(items) } else { None });
        let last = list.as_ref().map(|items| (count, items.len()));
        let Some(open) = self.items.last_mut() else {
            return self.blocks.push(Block::Paragraph(text));
        };
        match (open.label.take(), list.and_then(|items| items.last_mut())) {
            (Some(_), Some(term)) if open.joint.is_some() && term.depth == depth => {
                term.text.extend(open.joint.filter(|_| !term.text.ends_with([':', '?', '.', ','])));
                term.text.extend([" ", &text]);
            }
            (Some(label), _) => {
                let place = self.add_item(Item { depth, label, text });
                self.items.last_mut().into_iter().for_each(|open| open.place = Some(place));
            }
            (None, Some(item)) if open.place == last => item.text.extend([" ", &text]),
            (None, Some(_)) => {
                _ = self.add_item(Item { depth: depth + 1, text, ..Item::default() })
            }
            (None, None) => self.blocks.push(Block::Paragraph(text)),
        }
    }

    /// Gives its place.
    fn add_item(&mut self, item: Item) -> (usize, usize) {
        let count = self.blocks.len();
        if let Some(Block::List(items)) = self.blocks.last_mut() {
            items.push(item);
            return (count, items.len());
        }
        self.blocks.push(Block::List(vec![item]));
        (count + 1, 1)
    }
}

fn is_runaway(heading: NodeRef) -> bool {
    let from_words = heading.children_it(false).skip_while(|it| it.text().trim().is_empty());
    from_words.skip(1).any(|it| is(it, "p ul ol table"))
}

impl List {
    /// The next item's.
    fn label(&mut self, value: Option<i32>) -> String {
        let number = value.map_or(self.next, i64::from);
        self.next = number + self.step;
        match (Numerals::starting(self.numbering), u32::try_from(number)) {
            (Numerals::None, _) => String::new(),
            // After aa, browsers go on otherwise than word processors do.
            (Numerals::Letters(_), Ok(28..)) | (_, Err(_)) => format!("{number}."),
            (numerals, Ok(count)) => numerals.write(count) + ".",
        }
    }
}
