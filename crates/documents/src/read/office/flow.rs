//! Paragraphs, one after another, gathered into blocks.

use hopscotch_data::{Block, Item, Place, labelled_row};

/// The level of a document's title, until [`Flow::into_document`] makes room for it.
const TITLE: u8 = 0;
/// The level of a line that only looks like a heading.
const BOLD_LINE: u8 = u8::MAX;
const LONGEST_BOLD_LINE: usize = 80;
/// Under the deck's title.
const SLIDE_TITLE: u8 = 1;

/// What a paragraph is for.
pub(super) enum Role {
    Title,
    /// From level 1.
    Heading(u8),
    /// Of a list. It lies within the items before it that are less indented.
    Item {
        indent: i64,
    },
    Plain,
    /// All in bold, which is how people make headings without styles.
    Bold,
}

/// The blocks of a document, a cell or a text box.
#[derive(Default)]
pub(super) struct Flow {
    blocks: Vec<Block>,
    /// Footnotes and text boxes. They wait for the next paragraph, so as not to part a list or a
    /// table from its lead-in.
    asides: Vec<Block>,
    /// Of the items that are open.
    indents: Vec<i64>,
    /// Whether a file of another format was pasted in, for Word to convert when it opens this one.
    pub has_unread_part: bool,
}

impl Flow {
    /// Adds a paragraph, with what it is numbered by.
    pub fn add(&mut self, role: Role, label: &str, text: &str) {
        let text = text.trim();
        if text.is_empty() {
            return;
        }
        let labelled = || format!("{label} {text}").trim_start().to_owned();
        let is_line = text.chars().count() <= LONGEST_BOLD_LINE
            && !text.ends_with(['.', ':', ',', ';', '!', '。'])
            && !text.contains('\n');
        let block = match (role, Item::parse(text)) {
            (Role::Item { indent }, _) => return self.item(indent, label, text),
            (Role::Title, _) => Block::Heading { level: TITLE, text: labelled() },
            (Role::Heading(level), _) => Block::Heading { level, text: labelled() },
            (Role::Bold, _) if is_line => Block::Heading { level: BOLD_LINE, text: labelled() },
            (_, Some(typed)) => return self.item(0, &typed.label, &typed.text),
            (_, None) => Block::Paragraph(labelled()),
        };
        self.blocks.append(&mut self.asides);
        self.blocks.push(block);
    }

    fn item(&mut self, indent: i64, label: &str, text: &str) {
        if !matches!(self.blocks.last(), Some(Block::List(_))) {
            self.blocks.push(Block::List(Vec::new()));
            self.indents.clear();
        }
        self.indents.truncate(self.indents.partition_point(|&open| open < indent));
        if let Some(Block::List(items)) = self.blocks.last_mut() {
            items.push(Item { depth: self.indents.len(), label: label.into(), text: text.into() });
        }
        self.indents.push(indent);
    }

    /// Starts a slide. Even an empty title ends that of the slide before.
    pub fn start_slide(&mut self, number: u32, title: &str, is_cover: bool) {
        self.end_slide();
        let level = if is_cover && !title.trim().is_empty() { TITLE } else { SLIDE_TITLE };
        let heading = Block::Heading { level, text: title.into() };
        self.blocks.extend([Block::Place(Place::Slide(number)), heading]);
    }

    /// Adds a slide's notes, under a heading that tells them from what the slide shows.
    pub fn add_notes(&mut self, notes: Self) {
        let notes = notes.into_blocks();
        if !notes.is_empty() {
            self.add(Role::Heading(SLIDE_TITLE + 1), "", "Speaker's notes");
            self.extend(notes);
        }
    }

    /// Puts blocks before all others, where they are under no heading.
    pub fn open_with(&mut self, blocks: Vec<Block>) {
        self.blocks.splice(..0, blocks);
    }

    /// A slide of pictures leaves nothing.
    fn end_slide(&mut self) {
        self.blocks.append(&mut self.asides);
        if matches!(self.blocks.last(), Some(Block::Heading { text, .. }) if text.is_empty()) {
            self.blocks.truncate(self.blocks.len() - 2);
        }
    }

    pub fn extend(&mut self, blocks: Vec<Block>) {
        self.blocks.extend(blocks);
    }

    pub fn add_aside(&mut self, aside: Self) {
        // A text box's heading does not title the text that it floats in.
        self.asides.extend(aside.into_blocks().into_iter().map(|block| match block {
            Block::Heading { text, .. } => Block::Paragraph(text),
            block => block,
        }));
    }

    pub fn has_title(&self) -> bool {
        matches!(self.levels().next(), Some(TITLE))
    }

    /// Whether it holds more than a table's cell usually does.
    pub fn has_structure(&self) -> bool {
        self.levels().any(|level| level != BOLD_LINE)
            || self.blocks.iter().any(|block| matches!(block, Block::Table { .. }))
    }

    /// Whether it holds more than one paragraph, or a sentence or more.
    pub fn is_long(&self) -> bool {
        match self.blocks.as_slice() {
            [] | [Block::Heading { .. }] => false,
            [Block::Paragraph(text)] => text.len() > 2 * LONGEST_BOLD_LINE,
            _ => true,
        }
    }

    fn levels(&self) -> impl Iterator<Item = u8> {
        self.blocks.iter().filter_map(|block| match block {
            Block::Heading { level, .. } => Some(*level),
            _ => None,
        })
    }

    pub fn into_blocks(mut self) -> Vec<Block> {
        self.blocks.append(&mut self.asides);
        self.blocks
    }

    /// The blocks of a whole file. Bold lines are headings only where there are no others.
    pub fn into_document(mut self) -> Vec<Block> {
        self.end_slide();
        let has_headings = self.levels().any(|level| level != TITLE && level != BOLD_LINE);
        // A lone heading of level 1 titles the file, which a slide's should not.
        let is_deck = matches!(self.blocks.first(), Some(Block::Place(_)));
        let shift = u8::from(is_deck || self.levels().any(|level| level == TITLE));
        let settle = |block| match block {
            Block::Heading { level: BOLD_LINE, text } if has_headings => Block::Paragraph(text),
            Block::Heading { level, text } => {
                Block::Heading { level: level.saturating_add(shift), text }
            }
            block => block,
        };
        self.into_blocks().into_iter().map(settle).collect()
    }

    /// The words of each paragraph, item and row.
    pub fn into_lines(self) -> Vec<String> {
        self.into_blocks().into_iter().flat_map(parts).collect()
    }

    /// All its words, as a cell holds them.
    pub fn into_text(self) -> String {
        let mut text = String::new();
        for part in self.into_lines().iter().filter(|part| !part.is_empty()) {
            let is_unstopped = text.ends_with(char::is_alphanumeric);
            text.extend([if is_unstopped { "," } else { "" }, " ", part]);
        }
        text.trim_start().to_owned()
    }
}

fn parts(block: Block) -> Vec<String> {
    match block {
        Block::Heading { text, .. } | Block::Paragraph(text) => vec![text],
        Block::List(items) => {
            items.iter().map(|it| format!("{} {}", it.label, it.text).trim().to_owned()).collect()
        }
        Block::Table { header, rows } => {
            let line = |row: &Vec<String>| labelled_row(row.iter().map(|it| ("", it.as_str())));
            [header].iter().chain(&rows).map(line).collect()
        }
        Block::Place(_) | Block::Record(_) => Vec::new(),
    }
}
