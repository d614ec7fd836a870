//! Glyphs to spans: words that were drawn one after another along a line, with no wide gap.

use super::font::Style;
use super::geometry::{Rect, median, share};
use super::glyph::Glyph;
use super::letters::{Inked, SPACE, text};

/// A gap of this many may part columns or cells.
const WIDE_GAP: f32 = 0.85;
/// A step across the line of this many starts another. Superscripts move less.
const NEW_LINE: f32 = 0.7;
/// TeX hangs its large signs from a point above the line.
const HANGING: &str = "∑∏∫∪∩⋃⋂√()[]{}⟨⟩";

#[derive(Clone, Default)]
pub(super) struct Span {
    /// From left to right, whatever its script.
    pub text: String,
    pub left: f32,
    pub right: f32,
    /// The baseline, size and style of most of it.
    pub y: f32,
    pub size: f32,
    pub style: Style,
    /// How many spans were drawn before it.
    pub order: usize,
    /// Which of its sheet's ruled tables it stands in for.
    pub table: Option<usize>,
}

/// The rules come in order: `levels` from top to bottom, and `uprights` from left to right.
pub(super) fn spans(glyphs: &[Glyph], levels: &[Rect], uprights: &[Rect]) -> Vec<Span> {
    let inked = inked(glyphs);
    let draws_spaces = share(inked.windows(2).filter(|it| is_gap(it)).map(|it| it[1].1)) > 0.8;
    let (mut spans, mut start, mut largest) = (Vec::new(), 0, 0);
    for at in 1..inked.len() {
        let (last, glyph, reference) = (inked[at - 1].0, inked[at].0, inked[largest].0);
        let is_drop_cap = at == start + 1 && is_drop_cap(last, glyph);
        let is_next_cell =
            is_ruled(last, glyph, uprights) || draws_spaces && lacks_space(&inked, at);
        if is_next_cell || !(is_drop_cap || follows(reference, last, glyph)) {
            spans.push(span(&inked[start..at], levels, spans.len()));
            start = at;
        }
        if is_drop_cap
            || start == at
            || hangs(reference)
            || glyph.size >= reference.size && !hangs(glyph)
        {
            largest = at;
        }
    }
    if start < inked.len() {
        spans.push(span(&inked[start..], levels, spans.len()));
    }
    spans
}

/// Whether two glyphs are about a space apart.
fn is_gap(pair: &[Inked<'_>]) -> bool {
    (0.2..WIDE_GAP).contains(&((pair[1].0.left - pair[0].0.right) / pair[0].0.size))
}

/// Where spaces are drawn, a gap without one is between cells, however narrow it is. But the
/// letters of a spaced-out title have several in a row, and a change of font may make one.
fn lacks_space(inked: &[Inked<'_>], at: usize) -> bool {
    let is_bare = |pair: &[Inked<'_>]| is_gap(pair) && !pair[1].1;
    let (last, next) = (inked[at - 1].0, inked[at].0);
    let around = &inked[at.saturating_sub(2)..inked.len().min(at + 2)];
    is_bare(&inked[at - 1..=at])
        && around.windows(2).filter(|pair| is_bare(pair)).count() == 1
        && last.style == next.style
        && [last, next].iter().all(|glyph| glyph.text.starts_with(char::is_alphanumeric))
}

fn inked(glyphs: &[Glyph]) -> Vec<Inked<'_>> {
    let (mut inked, mut is_spaced) = (Vec::new(), false);
    for glyph in glyphs {
        if glyph.is_space() {
            is_spaced |= !glyph.text.is_empty();
        } else {
            inked.push((glyph, std::mem::take(&mut is_spaced)));
        }
    }
    inked
}

/// Writes in the bullets that were painted as `dots`, which come from top to bottom.
pub(super) fn add_bullets(spans: &mut [Span], dots: &[Rect]) {
    for span in spans {
        let below = &dots[dots.partition_point(|dot| dot.top < span.y - 0.7 * span.size)..];
        let mut level = below.iter().take(16).take_while(|dot| dot.top < span.y - 0.2 * span.size);
        let is_before = |dot: &&Rect| {
            dot.width() < 0.5 * span.size
                && (0.2..1.2).contains(&((span.left - dot.right) / span.size))
        };
        if let Some(dot) = level.find(is_before) {
            (span.text, span.left) = (format!("• {}", span.text), dot.left);
        }
    }
}

fn follows(largest: &Glyph, last: &Glyph, next: &Glyph) -> bool {
    let em = largest.size.max(next.size);
    let gap = next.left - last.right;
    let reach = if hangs(next) && next.y < largest.y || hangs(largest) && next.y > largest.y {
        1.5
    } else {
        NEW_LINE
    };
    (next.y - largest.y).abs() < if gap > -0.1 * em { reach } else { NEW_LINE } * em
        && (-1.2 * em..WIDE_GAP * largest.size.min(next.size.max(last.size))).contains(&gap)
}

fn hangs(glyph: &Glyph) -> bool {
    glyph.text.starts_with(|c| HANGING.contains(c))
}

fn is_drop_cap(first: &Glyph, next: &Glyph) -> bool {
    first.size > 1.8 * next.size
        && first.text.starts_with(char::is_uppercase)
        && (0.0..first.size).contains(&(first.y - next.y))
        && (next.left - first.right).abs() < next.size
}

/// Whether a rule runs between two glyphs.
fn is_ruled(last: &Glyph, next: &Glyph, uprights: &[Rect]) -> bool {
    let from =
        uprights.partition_point(|rule| rule.left < last.left.min(next.left - 0.4 * next.size));
    let mut between = uprights[from..].iter().take(256).take_while(|rule| rule.left < next.left);
    (next.left - last.right).abs() > SPACE * next.size
        && between.any(|rule| rule.top < next.y - 0.6 * next.size && rule.bottom > next.y)
}

fn span(run: &[Inked<'_>], levels: &[Rect], order: usize) -> Span {
    let glyphs = || run.iter().map(|(glyph, _)| *glyph);
    let size = median(glyphs().map(|glyph| glyph.size));
    let style = Style {
        is_bold: share(glyphs().map(|glyph| glyph.style.is_bold)) > 0.85,
        is_fixed_pitch: share(glyphs().map(|glyph| glyph.style.is_fixed_pitch)) > 0.85,
    };
    Span {
        text: text(run, levels),
        left: glyphs().map(|glyph| glyph.left).fold(f32::MAX, f32::min),
        right: glyphs().map(|glyph| glyph.right).fold(f32::MIN, f32::max),
        y: median(glyphs().filter(|glyph| glyph.size >= size).map(|glyph| glyph.y)),
        size,
        style,
        order,
        table: None,
    }
}
