//! A page's text in one direction, turned upright. Most pages are one sheet.

use std::collections::BTreeMap;

use super::bidi::arrange_as_seen;
use super::geometry::{Matrix, Rect, sort_by_key};
use super::glyph::{Glyph, without_overprints};
use super::grid::take_ruled_tables;
use super::paint::Paint;
use super::row::{Row, rows};
use super::span::{add_bullets, spans};
use super::table::Table;

pub(super) struct Sheet {
    /// From 1.
    pub page: u32,
    pub degrees: u16,
    /// Whether the page has more text in another direction.
    pub is_aside: bool,
    pub paper: Rect,
    pub rows: Vec<Row>,
    /// The ruled tables, each of which has one span in `rows`.
    pub tables: Vec<Table>,
    /// The horizontal rules, from top to bottom.
    pub levels: Vec<Rect>,
}

/// The sheets of a page, the fullest first.
pub(super) fn sheets(page: u32, paper: Rect, glyphs: Vec<Glyph>, paint: &Paint) -> Vec<Sheet> {
    let mut directions: BTreeMap<u16, Vec<Glyph>> = BTreeMap::new();
    glyphs.into_iter().for_each(|glyph| directions.entry(glyph.degrees).or_default().push(glyph));
    let mut directions: Vec<_> = directions.into_iter().collect();
    directions.sort_by_key(|(_, glyphs)| std::cmp::Reverse(glyphs.len()));
    let sheet = |(at, (degrees, glyphs)): (usize, (u16, Vec<Glyph>))| {
        let upright = Matrix::upright(degrees);
        let turned = |shapes: &[Rect]| -> Vec<Rect> {
            let shapes = if degrees % 90 == 0 { shapes } else { &[] };
            let mut shapes: Vec<Rect> = shapes.iter().map(|shape| shape.mapped(upright)).collect();
            sort_by_key(&mut shapes, |shape| shape.top);
            shapes
        };
        let (levels, mut uprights): (Vec<Rect>, Vec<Rect>) =
            turned(&paint.rules).into_iter().partition(|rule| rule.width() > rule.height());

        sort_by_key(&mut uprights, |rule| rule.left);
        let mut glyphs = without_overprints(glyphs);
        arrange_as_seen(&mut glyphs);
        let mut spans = spans(&glyphs, &levels, &uprights);
        add_bullets(&mut spans, &turned(&paint.dots));
        let tables = take_ruled_tables(&mut spans, &levels, &uprights);
        let paper = paper.mapped(upright);
        Sheet { page, degrees, is_aside: at > 0, paper, rows: rows(spans), tables, levels }
    };
    directions.into_iter().enumerate().map(sheet).filter(|it| !it.rows.is_empty()).collect()
}
