//! Blocks to short passages. Each can be read alone, and no sentence or row is cut.

use crate::{Block, Item, Place, Record, collapsed, labelled_row, sentences};

/// As in DPR's Wikipedia. Shorter passages are found less often, and longer ones no more.
const MAX_WORDS: usize = 100;
/// Keeps text with few spaces short too.
const MAX_BYTES: usize = 1000;
/// Anything longer is no sentence but text without stops, such as a log, and is broken between words.
const LONGEST_SENTENCE_BYTES: usize = 3000;
/// Whatever is repeated in each passage, a heading or an item's lead-ins, is kept within this.
const LONGEST_CONTEXT_BYTES: usize = 400;
const LONGEST_LEAD_IN_BYTES: usize = 240;
/// An item carries only so many of the lead-ins and items that it lies within, the nearest.
const MOST_LEAD_INS: usize = 3;

/// The passages of `file`, as records. Their titles are `title` and the headings above them.
pub fn split(file: &str, title: &str, blocks: Vec<Block>) -> Vec<Record> {
    let mut splitter = Splitter { headings: vec![(0, context(title))], ..Splitter::default() };
    let mut blocks = blocks.into_iter();
    while let Some(block) = blocks.next() {
        match block {
            Block::Heading { level, text } => splitter.heading(level, &text, blocks.as_slice()),
            Block::Paragraph(text) => splitter.paragraph(&text),
            Block::List(items) => splitter.list(&items, blocks.as_slice()),
            Block::Table { header, rows } => splitter.table(&header, &rows),
            Block::Place(place) => splitter.place(file, &place),
            Block::Record(record) => splitter.record(record),
        }
    }
    splitter.close();
    splitter.passages
}

#[derive(Default)]
struct Splitter {
    /// The title at level 0, and the headings in force.
    headings: Vec<(u8, String)>,
    source: Option<String>,
    /// The last sentence, if the last block was a paragraph.
    lead_in: Option<String>,
    /// The passage being filled, and its count of words.
    text: String,
    words: usize,
    passages: Vec<Record>,
}

impl Splitter {
    fn heading(&mut self, level: u8, text: &str, following: &[Block]) {
        let (level, heading) = (level.max(1), context(text));
        if self.headings.last().is_some_and(|&(last, _)| last >= level) {
            self.close();
            self.headings.retain(|&(above, _)| above < level);
        }
        let next = following.iter().find(|block| !matches!(block, Block::Place(_)));
        let heads_nothing = match next {
            Some(Block::Heading { level: next, .. }) => *next <= level,
            next => next.is_none(),
        };
        // Its words would otherwise be in no passage.
        if heads_nothing || text.len() > LONGEST_CONTEXT_BYTES {
            return self.paragraph(text);
        }
        self.close();
        self.lead_in = None;
        self.headings.push((level, heading));
    }

    fn paragraph(&mut self, text: &str) {
        let text = collapsed(text);
        let sentences = sentences(&text);
        let Some(last) = sentences.last() else { return };
        if 2 * self.words >= MAX_WORDS {
            self.keep_whole(&text);
        }
        self.lead_in = Some(shortened(last, LONGEST_LEAD_IN_BYTES));
        self.add_all(&sentences, &[]);
    }

    fn list(&mut self, items: &[Item], following: &[Block]) {
        let runs_over = matches!(following, [Block::Place(Place::Page(_)), Block::List(_), ..]);
        let lead_in = if runs_over { self.lead_in.clone() } else { self.lead_in.take() };
        let mut above: Vec<(usize, String)> = lead_in.map(|it| (0, it)).into_iter().collect();
        for Item { depth, label, text } in items.iter().filter(|it| !collapsed(&it.text).is_empty())
        {
            above.truncate(above.partition_point(|(level, _)| level <= depth));
            let label = if label.is_empty() { "-" } else { label };
            let indent = "  ".repeat(MOST_LEAD_INS.min(*depth));
            let text = format!("{indent}{}", collapsed(&format!("{label} {text}")));
            let mut room = LONGEST_CONTEXT_BYTES;
            let fits = |text: &&str| room.checked_sub(text.len()).map(|left| room = left).is_some();
            let nearest = above.iter().rev().map(|(_, text)| text.as_str()).take_while(fits);
            let mut lead_ins: Vec<&str> = nearest.take(MOST_LEAD_INS).collect();
            lead_ins.reverse();
            let sentences = sentences(&text);
            if lead_ins.last() != Some(&self.text.trim_end()) {
                self.keep_whole(&text);
            }
            self.add_all(&sentences, &lead_ins);
            above.push((depth + 1, indent + &shortened(sentences[0], LONGEST_LEAD_IN_BYTES)));
        }
    }

    /// A row with column names has a passage to itself, since a small model confuses neighbours.
    fn table(&mut self, header: &[String], rows: &[Vec<String>]) {
        let lead_in = self.lead_in.take().filter(|it| it.ends_with([':', '：']));
        let columns: Vec<String> = header.iter().map(|name| context(name)).collect();
        let is_named = columns.iter().any(|name| !name.is_empty());
        if rows.iter().flatten().all(|cell| cell.trim().is_empty()) {
            return self.paragraph(&labelled_row(header.iter().map(|name| ("", name.as_str()))));
        }
        for row in rows {
            let names = columns.iter().map(String::as_str).chain(std::iter::repeat(""));
            let text = collapsed(&match &row[..] {
                // A label and its value.
                [label, value] if !is_named && !value.trim().is_empty() => {
                    labelled_row([(&**label, &**value)])
                }
                _ => labelled_row(names.zip(row.iter().map(String::as_str))),
            });
            if is_named && lead_in.as_ref() != Some(&self.text) {
                self.close();
            }
            let lead_ins: Vec<&str> = lead_in.as_deref().into_iter().collect();
            match text.len() {
                0 => {}
                1..=LONGEST_SENTENCE_BYTES => self.add(&text, true, &lead_ins),
                _ => self.add_all(&sentences(&text), &lead_ins),
            }
        }
        if is_named {
            self.close();
        }
    }

    fn place(&mut self, file: &str, place: &Place) {
        self.close();
        self.source = Some(place.in_file(file));
    }

    fn record(&mut self, record: Record) {
        self.close();
        if record.id.is_some() || record.text.trim().is_empty() {
            let source = record.source.or(self.source.clone());
            return self.passages.push(Record { source, ..record });
        }
        let Record { line, title, text, source, .. } = record;
        let (title, source) = (context(&title), source.or(self.source.clone()));
        for Record { text, .. } in split("", "", crate::plain_blocks(&text)) {
            let (title, source) = (title.clone(), source.clone());
            self.passages.push(Record { line, id: None, title, text, source });
        }
    }

    /// Adds the sentences of a paragraph, an item or a row, which starts a line.
    fn add_all(&mut self, sentences: &[&str], lead_ins: &[&str]) {
        for (at, piece) in sentences.iter().flat_map(|sentence| pieces(sentence)).enumerate() {
            self.add(piece, at == 0, lead_ins);
        }
    }

    /// Adds what must stay together. A passage that it opens begins with the `lead_ins`.
    fn add(&mut self, text: &str, mut starts_line: bool, lead_ins: &[&str]) {
        // A lead-in is no passage by itself.
        let has_only_lead_in = lead_ins.last() == Some(&self.text.trim_end());
        if !self.has_room(text) && !has_only_lead_in {
            self.close();
        }
        if self.text.is_empty() {
            self.text = lead_ins.join("\n");
            self.words = count_words(&self.text);
            starts_line = true;
        }
        if starts_line && !self.text.is_empty() {
            self.text.truncate(self.text.trim_end().len());
            self.text.push('\n');
        }
        self.text.push_str(text);
        self.words += count_words(text);
    }

    /// Starts a passage for text that fits one of its own, and would be spread over two.
    fn keep_whole(&mut self, text: &str) {
        if count_words(text) <= MAX_WORDS && !self.has_room(text) {
            self.close();
        }
    }

    fn has_room(&self, text: &str) -> bool {
        self.words + count_words(text) <= MAX_WORDS && self.text.len() + text.len() <= MAX_BYTES
    }

    fn close(&mut self) {
        let text = std::mem::take(&mut self.text).trim().to_owned();
        self.words = 0;
        if !text.is_empty() {
            let (title, source) = (self.title(), self.source.clone());
            self.passages.push(Record { title, text, source, ..Record::default() });
        }
    }

    fn title(&self) -> String {
        let mut path: Vec<&str> = self.headings.iter().map(|(_, text)| text.as_str()).collect();
        path.retain(|heading| !heading.is_empty());
        path.dedup_by(|a, b| a.eq_ignore_ascii_case(b));
        path.iter().map(|it| it.trim_end_matches(':')).collect::<Vec<_>>().join(": ")
    }
}

fn count_words(text: &str) -> usize {
    text.split_whitespace().count()
}

/// A heading or a column's name, as it is repeated.
fn context(text: &str) -> String {
    shortened(text, LONGEST_CONTEXT_BYTES)
}

fn shortened(text: &str, bytes: usize) -> String {
    let mut text = collapsed(text);
    if text.len() > bytes {
        text.truncate(break_before(&text, bytes));
        text.push('…');
    }
    text
}

/// A sentence whole, or text that is too long to be one, in pieces that fit a passage.
fn pieces(mut text: &str) -> impl Iterator<Item = &str> {
    let is_sentence = text.len() <= LONGEST_SENTENCE_BYTES;
    std::iter::from_fn(move || {
        let end = if is_sentence { text.len() } else { break_before(text, MAX_BYTES) };
        let spaces = text[..end].match_indices(' ').map(|(at, _)| at + 1);
        let end = spaces.filter(|_| !is_sentence).nth(MAX_WORDS - 1).unwrap_or(end);
        let piece;
        (piece, text) = text.split_at(end);
        Some(piece).filter(|piece| !piece.is_empty())
    })
}

/// Where to break `text` within `bytes`: after a space if there is one.
fn break_before(text: &str, bytes: usize) -> usize {
    let most = text.floor_char_boundary(bytes);
    let space = text[..most].rfind(' ').filter(|_| most < text.len());
    space.map_or(most, |space| space + 1)
}
