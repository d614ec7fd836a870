//! Tells headings and lists from paragraphs, gives tables their headers, and all their pages.

use std::cmp::Reverse;
use std::collections::BTreeSet;

use hopscotch_data::{Block, Item, Place, sentences};

use super::hyphens::Spelling;
use super::line::size_class;
use super::paragraph::{Paragraph, Part};
use super::table::{Cell, Table};
use super::wording::{has_word, is_caption, is_numeric, item, starts_lower};

const MAX_HEADING_BYTES: usize = 200;

/// What sets a heading's level: its size, and then how deeply it is numbered.
type Rank = (Reverse<u32>, usize);

pub(super) fn blocks(parts: Vec<Part>, body_size: f32, spelling: &Spelling) -> Vec<Block> {
    let paragraphs = || {
        parts.iter().filter_map(|part| if let Part::Paragraph(it) = part { Some(it) } else { None })
    };
    let bytes = |is_bold| -> usize {
        paragraphs().filter(|it| it.first.is_bold == is_bold).map(|it| it.text.len()).sum()
    };
    let body = Body { size: body_size, is_bold: bytes(true) > 2 * bytes(false) + 200 };
    let ranks: BTreeSet<Rank> = paragraphs().filter_map(|it| body.rank(it)).collect();
    let ranks: Vec<Rank> = ranks.into_iter().collect();
    let mut writer =
        Writer { blocks: Vec::new(), page: 0, indents: Vec::new(), open_table: None, spelling };
    for part in parts {
        match part {
            Part::Table(table, page) => writer.table(table, page),
            Part::Paragraph(paragraph) => {
                if !body.may_interrupt_table(&paragraph, writer.page) {
                    writer.open_table = None;
                }
                let level = body.rank(&paragraph).and_then(|rank| ranks.binary_search(&rank).ok());
                writer.paragraph(*paragraph, level.map(|above| above.min(254) as u8 + 1));
            }
        }
    }
    writer.blocks
}

/// How the running text is set.
struct Body {
    size: f32,
    is_bold: bool,
}

impl Body {
    /// Notes, captions and the name of a group of rows may come between the parts of a table.
    fn may_interrupt_table(
        &self,
        Paragraph { text, first, lines, .. }: &Paragraph,
        page: u32,
    ) -> bool {
        let is_group =
            *lines == 1 && first.is_bold && first.size < 1.05 * self.size && first.page == page;
        is_group
            || first.size < 0.9 * self.size
            || is_caption(text)
            || text.to_lowercase().contains("continued")
    }

    /// `None` unless the paragraph is a heading.
    fn rank(&self, paragraph: &Paragraph) -> Option<Rank> {
        let Paragraph { text, first, last, lines, .. } = paragraph;
        let is_large = first.size.min(last.size) > 1.14 * self.size;
        let is_bold =
            first.is_bold && last.is_bold && !self.is_bold && first.size > 0.87 * self.size;
        let is_label = item(text).is_some_and(|item| item.label.is_empty())
            || is_caption(text)
            || last.is_entry
            || first.is_row && !text.starts_with(char::is_numeric);
        let is_sentence = text.ends_with(['.', ',', ';', '。'])
            || !is_large
                && (text.starts_with(|c: char| c.is_lowercase() || "-−".contains(c))
                    || first.is_fixed_pitch);

        let is_brief = text.len() <= MAX_HEADING_BYTES && *lines <= 2 + usize::from(is_large);
        let number = text.split(' ').next().filter(|it| it.starts_with(char::is_numeric));
        let depth = number.map_or(0, |it| it.trim_end_matches('.').matches('.').count());
        ((is_large || is_bold)
            && is_brief
            && has_word(text)
            && !(is_label || is_sentence || first.is_aside))
            .then_some((Reverse(size_class(first.size)), depth))
    }
}

struct Writer<'a> {
    blocks: Vec<Block>,
    page: u32,
    /// The indents of the items that are open.
    indents: Vec<f32>,
    /// A table that the next may continue, with its header.
    open_table: Option<(Table, Vec<String>)>,
    spelling: &'a Spelling,
}

impl Writer<'_> {
    fn turn_to(&mut self, page: u32) {
        if std::mem::replace(&mut self.page, page) != page {
            self.blocks.push(Block::Place(Place::Page(page)));
        }
    }

    fn paragraph(&mut self, paragraph: Paragraph, level: Option<u8>) {
        let Paragraph { text, first, turns, is_item, .. } = paragraph;
        self.turn_to(first.page);
        if let Some(item) = item(&text).filter(|_| is_item && level.is_none()) {
            return self.item(item, first.indent, first.size);
        }
        self.indents.clear();
        match level {
            Some(level) => self.blocks.push(Block::Heading { level, text }),
            None if turns.is_empty() => self.blocks.push(Block::Paragraph(text)),
            None => self.over_pages(&text, &turns),
        }
    }

    /// Each sentence goes to the page on which it begins.
    fn over_pages(&mut self, text: &str, turns: &[(usize, u32)]) {
        let (mut start, mut end) = (0, 0);
        for sentence in sentences(text) {
            end += sentence.len();
            let turned = &turns[..turns.partition_point(|&(at, _)| at <= end)];
            let page = turned.last().map_or(self.page, |&(_, page)| page);
            if page != self.page || end == text.len() {
                self.blocks.push(Block::Paragraph(text[start..end].into()));
                start = end;
            }
            if end < text.len() {
                self.turn_to(page);
            }
        }
    }

    fn item(&mut self, item: Item, indent: f32, em: f32) {
        self.indents.truncate(self.indents.partition_point(|&open| open < indent - 0.8 * em));
        let item = Item { depth: self.indents.len(), ..item };
        self.indents.push(indent);
        match self.blocks.last_mut() {
            Some(Block::List(items)) => items.push(item),
            _ => self.blocks.push(Block::List(vec![item])),
        }
    }

    fn table(&mut self, mut table: Table, page: u32) {
        let is_continued = |(earlier, _): &(Table, _)| {
            (page != self.page || table.header_rows() == 0) && table.lines_up_with(earlier)
        };
        let earlier = self.open_table.take().filter(is_continued).map(|(_, header)| header);
        if earlier.is_none()
            && let Some(title) = table.take_title()
        {
            self.turn_to(page);
            self.blocks.push(Block::Paragraph(self.spelling.joined(&title)));
        }
        let totals = table.take_totals();
        table.fold_groups();
        let texts = |row: &Vec<Cell>| row.iter().map(|it| self.spelling.joined(&it.text)).collect();
        let mut rows: Vec<Vec<String>> = table.rows.iter().map(texts).collect();
        let own = names(&rows[..table.header_rows()]);
        let is_new = |header: &Vec<String>| *header != own && table.has_bold_header();
        let header = earlier.clone().filter(|header| !is_new(header)).unwrap_or(own.clone());
        rows.drain(
            ..if header == own {
                table.header_rows()
            } else {
                usize::from(rows.first() == Some(&header))
            },
        );
        if earlier.as_ref() == Some(&header) && page != self.page {
            self.finish_row(&mut rows);
        }
        self.turn_to(page);
        // Terms and their meanings, or a form's labels and values, read best as lines.
        if header.is_empty() && rows.iter().all(|row| row.len() == 2) {
            self.blocks.extend(rows.iter().map(|row| Block::Paragraph(row.join(" "))));
        } else if !rows.is_empty() || earlier.is_none() {
            self.blocks.push(Block::Table { header: header.clone(), rows });
        }
        self.blocks.extend(totals.iter().map(|it| Block::Paragraph(self.spelling.joined(it))));
        self.open_table = Some((table, header));
    }

    /// Gives the last row of the page before the rest of it, if that is the first of `rows`.
    fn finish_row(&mut self, rows: &mut Vec<Vec<String>>) {
        let is_rest = |row: &Vec<String>| {
            row[0].is_empty()
                && row.iter().all(|cell| !is_numeric(cell))
                && row.iter().any(|cell| starts_lower(cell))
        };
        if let Some(Block::Table { rows: above, .. }) = self.blocks.last_mut()
            && let Some(last) = above.last_mut()
            && rows.first().is_some_and(is_rest)
        {
            let cells = last.iter_mut().zip(rows.remove(0)).filter(|(_, rest)| !rest.is_empty());
            cells.for_each(|(cell, rest)| self.spelling.join(cell, &rest));
        }
    }
}

/// Each column's name, from the rows of a header.
fn names(rows: &[Vec<String>]) -> Vec<String> {
    let name = |column: usize| {
        let mut parts: Vec<&str> = rows.iter().map(|row| row[column].as_str()).collect();
        parts.dedup();
        parts.join(" ").trim().to_owned()
    };
    (0..rows.first().map_or(0, Vec::len)).map(name).collect()
}
