//! The order in which a sheet's columns are read.
//!
//! A gutter is a white strip beside which many lines start or end. It may as well part the cells
//! of a table, so both what lies on its sides and the order of drawing are weighed.

use std::ops::Range;

use super::address::beside_address;
use super::bidi::reads_leftwards;
use super::geometry::{median, share, sorted};
use super::row::{Row, rows, spans_of};
use super::span::Span;

/// In ems: the least width of a gutter, and of a column of prose.
const GUTTER: f32 = 0.6;
const PROSE_WIDTH: f32 = 10.0;
/// Bounds on the work: gutters tried in a region, and regions within regions.
const MAX_GUTTERS: usize = 12;
const MAX_DEPTH: usize = 10;

/// The sheet in frames, in reading order. Each is read from its top to its bottom.
pub(super) fn frames(rows: Vec<Row>) -> Vec<Vec<Row>> {
    let mut frames = Vec::new();
    divide(rows, MAX_DEPTH, &mut frames);
    frames
}

fn divide(mut region: Vec<Row>, depth: usize, frames: &mut Vec<Vec<Row>>) {
    let gutters = if depth == 0 { Vec::new() } else { gutters(&region) };
    let found =
        gutters.into_iter().filter_map(|gutter| Some((columns_beside(&region, gutter)?, gutter)));
    let found = found.max_by_key(|(range, _)| range.len()).map(|(range, it)| (range, it.0));
    let Some((range, cut)) = found.or_else(|| beside_address(&region).filter(|_| depth > 0)) else {
        return frames.extend(Some(region).filter(|region| !region.is_empty()));
    };
    let below = region.split_off(range.end);
    let (mut first, mut second): (Vec<Span>, Vec<Span>) =
        spans_of(region.split_off(range.start)).partition(|span| span.left < cut);
    if reads_leftwards(first.iter().chain(&second).map(|span| span.text.as_str())) {
        std::mem::swap(&mut first, &mut second);
    }
    for part in [region, rows(first), rows(second), below] {
        divide(part, depth - 1, frames);
    }
}

/// The left and right of each strip that may be one.
fn gutters(region: &[Row]) -> Vec<(f32, f32)> {
    let spans = || region.iter().flat_map(|row| &row.0);
    let width = GUTTER * median(spans().map(|span| span.size));
    let (lefts, rights) = (sorted(spans().map(|it| it.left)), sorted(spans().map(|it| it.right)));
    let is_same = |a: &f32, b: &f32| b - a < 0.5;
    let before = lefts.chunk_by(is_same).map(|edges| (edges.len(), edges[0] - 0.1 - width));
    let after = rights.chunk_by(is_same).map(|edges| (edges.len(), edges[edges.len() - 1] + 0.1));
    let is_inner = |left: f32| rights[0] < left && left + width < lefts[lefts.len() - 1];
    let mut strips: Vec<_> = before.chain(after).filter(|&(_, left)| is_inner(left)).collect();
    strips.sort_by_key(|&(lines, _)| std::cmp::Reverse(lines));
    strips.iter().take(MAX_GUTTERS).map(|&(_, left)| (left, left + width)).collect()
}

/// The longest run of rows that a strip parts into columns.
fn columns_beside(region: &[Row], (left, right): (f32, f32)) -> Option<Range<usize>> {
    let is_clear = |row: &Row| row.0.iter().all(|span| span.right <= left || span.left >= right);
    let (mut found, mut start) = (Vec::new(), 0);
    for run in region.split(|row| !is_clear(row)) {
        let parts = drawn_together(run).into_iter();
        let mut parts: Vec<_> =
            parts.filter(|part| are_drawn_as_columns(&run[part.clone()], left)).collect();
        if parts.is_empty() && is_prose_beside_prose(run, left) {
            parts.push(0..run.len());
        }
        found.extend(parts.into_iter().map(|part| start + part.start..start + part.end));
        start += run.len() + 1;
    }
    found.into_iter().max_by_key(Range::len)
}

/// Cuts rows wherever all above was drawn before all below, which is never so within columns.
fn drawn_together(rows: &[Row]) -> Vec<Range<usize>> {
    // Each part, with the last that was drawn of it.
    let mut parts: Vec<(Range<usize>, usize)> = Vec::new();
    for (at, row) in rows.iter().enumerate() {
        let orders = || row.0.iter().map(|span| span.order);
        let (first, mut last) = (orders().min().unwrap_or(0), orders().max().unwrap_or(0));
        let mut start = at;
        while let Some((above, drawn)) = parts.pop_if(|(_, drawn)| *drawn > first) {
            (start, last) = (above.start, last.max(drawn));
        }
        parts.push((start..at + 1, last));
    }
    parts.into_iter().map(|(part, _)| part).filter(|part| part.len() > 1).collect()
}

/// The spans next to the gutter, on its left and on its right.
fn sides(rows: &[Row], gutter: f32) -> [Vec<&Span>; 2] {
    let left = rows.iter().filter_map(|row| row.0.iter().rfind(|span| span.left < gutter));
    let right = rows.iter().filter_map(|row| row.0.iter().find(|span| span.left >= gutter));
    [left.collect(), right.collect()]
}

fn is_wide(span: &Span) -> bool {
    span.right - span.left > PROSE_WIDTH * span.size
}

/// The share of the lines that take up a sentence in its middle.
fn running_on(side: &[&Span]) -> f32 {
    let opens = |c: char| c.is_uppercase() || c.is_numeric();
    share(
        side.iter()
            .map(|span| span.text.chars().find(|c| c.is_alphanumeric()).is_some_and(|c| !opens(c))),
    )
}

/// Whether one side was drawn after the other, and they are not a table's columns.
fn are_drawn_as_columns(rows: &[Row], gutter: f32) -> bool {
    let [left, right] = sides(rows, gutter);
    let mut drawn: Vec<_> =
        left.iter().chain(&right).map(|it| (it.order, it.left < gutter)).collect();
    drawn.sort_unstable();
    let crossings = drawn.windows(2).filter(|pair| pair[0].1 != pair[1].1).count();
    let (fewer, more) = (left.len().min(right.len()), left.len().max(right.len()));
    if fewer == 0 || crossings > 1 + fewer / 8 {
        return false;
    }
    let is_level = |row: &&Row| {
        let [left, right] = sides(std::slice::from_ref(row), gutter);
        left.first().zip(right.first()).is_some_and(|(a, b)| (a.y - b.y).abs() < 0.1 * a.size)
    };
    let are_level = rows.iter().filter(is_level).count() * 10 >= fewer * 9;
    let has_table = left.iter().chain(&right).any(|span| span.table.is_some());
    let are_wide =
        [&left, &right].iter().all(|side| share(side.iter().map(|it| is_wide(it))) >= 0.4);
    let is_prose = are_wide && running_on(&left).max(running_on(&right)) > 0.25;
    // An index has short entries, but more of them on end than a table drawn by columns has.
    let is_index = fewer > 20
        && rows.iter().all(|row| row.0.len() <= 3)
        && running_on(&left).min(running_on(&right)) > 0.25;
    is_prose && more > 1 || has_table || is_index || !are_level && fewer > 1 && more > 3
}

/// Whether both sides are running text, as when columns are drawn a line of each at a time.
fn is_prose_beside_prose(rows: &[Row], gutter: f32) -> bool {
    sides(rows, gutter).iter().all(|side| {
        let widest = side.iter().map(|span| span.right - span.left).fold(0.0, f32::max);
        let is_full = |span: &Span| {
            let is_words = span.text.split(' ').count() > 3 || !span.text.is_ascii();
            is_wide(span)
                && is_words
                && span.right - span.left > 0.7 * widest
                && !span.style.is_fixed_pitch
        };
        side.len() >= 3
            && share(side.iter().map(|span| is_full(span))) > 0.6
            && running_on(side) > 0.3
    })
}
