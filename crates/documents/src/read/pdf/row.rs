//! Spans that share a baseline.

use unicode_normalization::UnicodeNormalization;

use super::bidi::as_read;
use super::geometry::{median, share, sort_by_key};
use super::letters::SPACE;
use super::span::Span;

/// Spans nearer than this many ems are one, though they were drawn apart.
const NEAR: f32 = 0.4;
/// What stands for a row of dots.
pub(super) const LEADER: &str = " … ";

/// At least one span, from left to right.
#[derive(Clone)]
pub(super) struct Row(pub Vec<Span>);

/// From top to bottom.
pub(super) fn rows(mut spans: Vec<Span>) -> Vec<Row> {
    sort_by_key(&mut spans, |span| span.y);
    let mut rows: Vec<Vec<Span>> = Vec::new();
    let is_level = |a: &Span, b: &Span| {
        let reach = (0.45 * a.size.max(b.size)).min(0.7 * a.size.min(b.size));
        b.y - a.y < reach && a.table.or(b.table).is_none()
    };
    for span in spans {
        match rows.last_mut() {
            Some(row) if is_level(&row[0], &span) => row.push(span),
            _ => rows.push(vec![span]),
        }
    }
    rows.into_iter().map(Row::new).collect()
}

impl Row {
    fn new(mut spans: Vec<Span>) -> Self {
        sort_by_key(&mut spans, |span| span.left);
        spans.dedup_by(|next, span| {
            let gap = (next.left - span.right) / span.size.max(next.size);
            // Those drawn one after the other were parted for a reason.
            let is_near = gap.abs() < NEAR && (next.order != span.order + 1 || gap < SPACE);
            if is_near {
                if next.text.len() > span.text.len() {
                    (span.y, span.size, span.style) = (next.y, next.size, next.style);
                }
                span.text.extend([if gap.abs() > SPACE { " " } else { "" }, &next.text]);
                span.right = span.right.max(next.right);
            }
            is_near
        });
        Self(spans)
    }

    /// The span with the most text, whose baseline and size are taken as the row's.
    pub fn main(&self) -> &Span {
        self.0.iter().max_by_key(|span| span.text.len()).unwrap_or(&self.0[0])
    }

    pub fn left(&self) -> f32 {
        self.0[0].left
    }

    pub fn right(&self) -> f32 {
        self.0.iter().map(|span| span.right).fold(f32::MIN, f32::max)
    }

    pub fn gaps(&self) -> impl Iterator<Item = f32> {
        self.0.windows(2).map(|pair| pair[1].left - pair[0].right)
    }

    /// Whether it is words that were spread evenly, to fill a narrow column.
    pub fn is_justified(&self) -> bool {
        let usual = median(self.gaps());
        self.0.len() > 2
            && self.gaps().all(|gap| (gap - usual).abs() < 0.1 * self.main().size)
            && self.0.iter().all(|span| !span.text.contains(' ') && !span.style.is_fixed_pitch)
            && share(self.0.iter().map(|span| span.text.contains(char::is_alphabetic))) >= 0.5
    }

    pub fn is_bold(&self) -> bool {
        self.main().style.is_bold
            && self
                .0
                .iter()
                .all(|span| span.style.is_bold || !span.text.contains(char::is_alphabetic))
    }

    /// As it is read.
    pub fn text(&self) -> String {
        let texts: Vec<&str> = self.0.iter().map(|span| span.text.as_str()).collect();
        let text = as_read(without_leaders(texts.join(" ")));
        if text.is_ascii() { text } else { text.nfc().collect() }
    }
}

/// Shortens each run of dots that leads the eye along a line.
fn without_leaders(text: String) -> String {
    if !text.contains("....") && !text.contains(". . . .") {
        return text;
    }
    let chars: Vec<char> = text.chars().collect();
    let is_filler = |c: &char| matches!(c, '.' | ' ');
    let shortened = |run: &[char]| match run.iter().filter(|&&c| c == '.').count() {
        0..5 => run.iter().collect(),
        _ => LEADER.to_owned(),
    };
    chars.chunk_by(|a, b| is_filler(a) == is_filler(b)).map(shortened).collect()
}

pub(super) fn spans_of(rows: impl IntoIterator<Item = Row>) -> impl Iterator<Item = Span> {
    rows.into_iter().flat_map(|row| row.0)
}
