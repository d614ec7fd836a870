//! Lines to paragraphs, which go on over columns and pages, and past their footnotes and figures.

use std::collections::BTreeMap;

use hopscotch_data::sentences;

use super::hyphens::Spelling;
use super::line::{Line, Piece, leadings, size_class};
use super::table::Table;
use super::wording::{is_caption, is_stopped, item, starts_lower};

/// How many notes, captions and tables a sentence may be broken by.
const MAX_INTERRUPTIONS: usize = 40;

pub(super) enum Part {
    Paragraph(Box<Paragraph>),
    /// With its page.
    Table(Table, u32),
}

/// A paragraph, a heading or an item of a list.
pub(super) struct Paragraph {
    pub text: String,
    pub first: Line,
    pub last: Line,
    pub lines: usize,
    /// Where in the text each later page begins.
    pub turns: Vec<(usize, u32)>,
    pub is_item: bool,
}

pub(super) fn parts(pieces: Vec<Piece>, spelling: &Spelling) -> Vec<Part> {
    let (leadings, mut parts) = (leadings(&pieces), Vec::new());
    // The paragraph that took the last line.
    let mut open = 0;
    for piece in pieces {
        let line = match piece {
            Piece::Line(line) => line,
            Piece::Table(table, page) => {
                open = parts.len();
                parts.push(Part::Table(table, page));
                continue;
            }
        };
        let goes_on =
            matches!(parts.get(open), Some(Part::Paragraph(it)) if it.takes(&line, &leadings));
        open = if goes_on { open } else { interrupted(&parts, &line).unwrap_or(parts.len()) };
        match parts.get_mut(open) {
            Some(Part::Paragraph(paragraph)) => paragraph.add(line, spelling),
            _ => parts.push(Part::Paragraph(Box::new(Paragraph::new(line)))),
        }
    }
    parts
}

/// The paragraph whose sentence `line` takes up, from an earlier frame.
fn interrupted(parts: &[Part], line: &Line) -> Option<usize> {
    let latest = parts.iter().enumerate().rev().take(MAX_INTERRUPTIONS);
    let mut paragraphs = latest.filter_map(|(at, part)| match part {
        Part::Paragraph(it) if !it.first.is_aside && !is_caption(&it.text) => Some((at, it)),
        _ => None,
    });
    let (at, paragraph) = paragraphs.find(|(_, it)| it.last.size > 0.95 * line.size)?;
    let last = &paragraph.last;
    let is_past_table = parts[at..].iter().any(|part| matches!(part, Part::Table(..)));
    (last.frame != line.frame
        && line.page <= last.page + 2
        && (!is_past_table || starts_lower(&line.text))
        && paragraph.runs_over_to(line))
    .then_some(at)
}

impl Paragraph {
    fn new(line: Line) -> Self {
        let is_item = !line.is_entry && item(&line.text).is_some();
        let (text, first) = (line.text.clone(), line.clone());
        Self { text, first, last: line, lines: 1, turns: Vec::new(), is_item }
    }

    fn add(&mut self, line: Line, spelling: &Spelling) {
        if line.page != self.last.page {
            self.turns.push((self.text.len(), line.page));
        }
        spelling.join(&mut self.text, &line.text);
        (self.last, self.lines) = (line, self.lines + 1);
    }

    /// Whether `line` is its next in the same frame.
    fn takes(&self, line: &Line, leadings: &BTreeMap<u32, f32>) -> bool {
        let (last, em) = (&self.last, self.last.size);
        let is_row = is_row_after(last, line);
        if last.frame != line.frame || last.is_entry || is_row {
            return false;
        }
        let step = line.y - last.y;
        let leading = leadings.get(&size_class(em)).copied().unwrap_or(1.3 * em);
        let is_broken = step > 1.2 * leading.max(1.1 * em) || self.is_short_before(line);
        if self.gives_way_to_item(line, is_broken) {
            return false;
        }
        // The words may outweigh the spacing.
        let is_like = is_same_size(last, line) && last.is_bold == line.is_bold;
        if !is_stopped(&last.text) && starts_lower(&line.text) {
            let is_mid_sentence = is_like && ends_mid_sentence(last) && !line.is_fixed_pitch;
            return (is_mid_sentence || !is_broken) && step < 2.6 * em.min(line.size);
        }
        let is_indented =
            line.indent > last.indent + 0.7 * em && !(self.is_item && self.lines == 1);
        let is_outdented = self.is_item && line.indent < last.indent - 0.7 * em;
        let is_new = is_stopped(&last.text) && (is_indented || is_outdented || !is_like);
        let is_title = self.lines == 1 && last.is_bold && !line.is_bold && last.slack > 4.0 * em;
        // A line that is mostly code or capitals may be set a little smaller.
        let is_near_size = last.slack < 2.0 * em && (0.9 * em..1.14 * em).contains(&line.size);
        !(is_broken || is_new || is_title) && (is_same_size(last, line) || is_near_size)
    }

    /// A wrapped sentence may carry a dash or a number to the start of a line, but not a bullet.
    fn gives_way_to_item(&self, line: &Line, is_broken: bool) -> bool {
        let Some(item) = item(&line.text) else { return false };
        let is_bullet = item.label.is_empty() && !line.text.starts_with(['-', '–', '+', '*']);
        let is_sibling = self.is_item && (line.indent - self.first.indent).abs() < line.size;
        is_bullet || is_sibling || is_broken || is_stopped(&self.last.text)
    }

    /// Whether its last line ends well before it had to.
    fn is_short_before(&self, next: &Line) -> bool {
        let last = &self.last;
        let word = next.text.split(' ').next().unwrap_or_default().chars().count().min(30);
        // Beside a picture, or in a quotation, all the lines end early.
        let is_narrowed = last.text.len() > 30
            && (last.slack - next.slack).abs() < 2.0 * last.size
            && !is_stopped(&last.text)
            && !last.is_fixed_pitch;
        let least = if is_stopped(&last.text) { 0.0 } else { 0.25 * last.width };
        last.slack > least.max((0.6 * word as f32 + 2.0) * last.size) && !is_narrowed
    }

    /// Whether its sentence goes on in `line`, at the top of another column or page.
    fn runs_over_to(&self, line: &Line) -> bool {
        let last = &self.last;
        let is_row = is_row_after(last, line);
        let is_other = last.is_entry || line.is_aside || is_row || !is_same_size(last, line);
        if is_other || item(&line.text).is_some() {
            return false;
        }
        let is_full = last.slack < 0.2 * last.width && last.text.len() > 20;
        if is_stopped(&last.text) {
            let word = last.text.rsplit(' ').next().unwrap_or_default();
            let is_abbreviated =
                || sentences(&format!("a {word} {}", line.text))[0].len() > word.len() + 3;
            let is_prose = last.text.split(' ').count() > 4 && line.is_bold == last.is_bold;
            return word.ends_with('.') && is_prose && is_abbreviated();
        }
        if starts_lower(&line.text) {
            return is_full || ends_mid_sentence(last) || last.text.ends_with('-');
        }
        let is_prose =
            !(last.is_bold || line.is_bold || line.is_fixed_pitch || is_caption(&line.text));
        is_prose && (is_full && self.text.len() > 50 || ends_mid_sentence(last))
    }
}

/// A line of two words has a wide gap too, if it is justified.
fn is_row_after(last: &Line, line: &Line) -> bool {
    line.is_row && (last.is_row || !starts_lower(&line.text))
}

fn is_same_size(a: &Line, b: &Line) -> bool {
    a.size.max(b.size) < 1.08 * a.size.min(b.size)
}

/// Whether a line is prose that ends in a comma or a word without a capital.
fn ends_mid_sentence(line: &Line) -> bool {
    let mut words = line.text.rsplit(' ');
    let is_plain = |word: &str| {
        word.ends_with(',') || word.trim_end_matches('-').chars().all(char::is_lowercase)
    };
    words.next().is_some_and(is_plain) && words.count() >= 4 && !line.is_fixed_pitch
}
