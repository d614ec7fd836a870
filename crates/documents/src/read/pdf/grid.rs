//! Tables whose cells are drawn with rules.

use std::collections::{BTreeMap, HashSet};

use super::geometry::{Rect, share, sort_by_key, sorted};
use super::row::{Row, rows};
use super::span::Span;
use super::table::{Cell, Table};
use super::wording::{has_word, is_numeric, starts_lower};

/// Rules within this many points touch, or are one.
const TOUCH: f32 = 3.0;
/// Beyond these, rules are a drawing.
const MAX_RULES: usize = 600;
const MAX_GRIDS: usize = 40;
/// A box with more lines than this frames a column of the page.
const MAX_CELL_LINES: usize = 25;
/// A merged cell is repeated in each place that it covers, if it is no longer than this.
const MAX_REPEATED_BYTES: usize = 100;

/// Replaces the spans of each ruled table by one that stands in for it.
pub(super) fn take_ruled_tables(
    spans: &mut Vec<Span>,
    levels: &[Rect],
    uprights: &[Rect],
) -> Vec<Table> {
    let mut tables = Vec::new();
    for grid in grids(levels, uprights).iter().take(MAX_GRIDS) {
        let is_inside = |span: &Span| span.table.is_none() && grid.place(span).is_some();
        let inside: Vec<&Span> = spans.iter().filter(|span| is_inside(span)).collect();
        let Some(table) = grid.table(&inside) else { continue };
        let (left, right) = (grid.xs[0] + TOUCH, grid.xs[grid.xs.len() - 1] - TOUCH);
        let first = Span { text: String::new(), table: Some(tables.len()), ..inside[0].clone() };
        spans.retain(|span| !is_inside(span));
        spans.push(Span { left, right, y: grid.ys[0] + first.size, ..first });
        tables.push(table);
    }
    tables
}

/// A cell's row and column, and its lines.
type Boxed = ((usize, usize), Vec<Row>);

/// Rules that touch, and the places of their lines.
struct Grid {
    rules: Vec<Rect>,
    xs: Vec<f32>,
    ys: Vec<f32>,
}

/// The smallest first, so that a table is found before a frame around it.
fn grids(levels: &[Rect], uprights: &[Rect]) -> Vec<Grid> {
    let mut rules = joined(levels, |it| (it.top, it.left));
    rules.extend(joined(uprights, |it| (it.left, it.top)));
    let mut grids = Vec::new();
    while rules.len() <= MAX_RULES
        && let Some(first) = rules.pop()
    {
        let (mut touching, mut next) = (vec![first], 0);
        while let Some(reach) = touching.get(next).map(|rule| rule.grown(TOUCH)) {
            touching.extend(rules.extract_if(.., |rule| rule.meets(reach)));
            next += 1;
        }
        let bounds = touching.iter().copied().fold(first, Rect::union);
        let (levels, uprights): (Vec<Rect>, Vec<Rect>) =
            touching.iter().partition(|rule| rule.width() > rule.height());
        let xs = distinct(uprights.iter().map(|it| it.left).chain([bounds.left, bounds.right]));
        let ys = distinct(levels.iter().map(|it| it.top).chain([bounds.top, bounds.bottom]));
        if xs.len() > 2 && ys.len() > 1 {
            grids.push(Grid { rules: touching, xs, ys });
        }
    }
    sort_by_key(&mut grids, |grid| grid.xs[grid.xs.len() - 1] - grid.xs[0]);
    grids
}

/// Joins rules that were drawn a cell at a time. They come in order of the first of `place`.
fn joined(rules: &[Rect], place: fn(&Rect) -> (f32, f32)) -> Vec<Rect> {
    let mut rules = rules.to_vec();
    for line in rules.chunk_by_mut(|a, b| place(b).0 - place(a).0 < 1.0) {
        sort_by_key(line, |rule| place(rule).1);
    }
    rules.dedup_by(|next, rule| {
        let goes_on = (place(next).0 - place(rule).0).abs() < 1.5 && rule.grown(TOUCH).meets(*next);
        if goes_on {
            *rule = rule.union(*next);
        }
        goes_on
    });
    rules
}

fn distinct(places: impl Iterator<Item = f32>) -> Vec<f32> {
    let mut places = sorted(places);
    places.dedup_by(|next, place| *next - *place < 1.5 * TOUCH);
    places
}

impl Grid {
    /// The row and column in which a span starts.
    fn place(&self, span: &Span) -> Option<(usize, usize)> {
        let among = |lines: &[f32], at: f32| {
            lines
                .partition_point(|&line| line < at)
                .checked_sub(1)
                .filter(|it| it + 1 < lines.len())
        };
        among(&self.ys, span.y - 0.3 * span.size).zip(among(&self.xs, span.left + 0.25 * span.size))
    }

    /// For each place, the top left place of the cell that covers it.
    fn corners(&self, spans: &[&Span]) -> Vec<Vec<(usize, usize)>> {
        let near = |is_near: &dyn Fn(&Rect) -> bool| -> Vec<Rect> {
            self.rules.iter().map(|rule| rule.grown(1.5 * TOUCH)).filter(is_near).collect()
        };
        // Text that keeps to its columns is in separate cells, though no rule parts them.
        let (mut starts, mut crossed) = (HashSet::new(), HashSet::new());
        for (span, (row, column)) in spans.iter().filter_map(|span| Some((span, self.place(span)?)))
        {
            starts.insert((row, column));
            let end = self.xs.partition_point(|&x| x < span.right - TOUCH);
            crossed.extend((column + 1..end).map(|column| (row, column)));
        }
        let mut corners: Vec<Vec<(usize, usize)>> = Vec::new();
        for (row, ys) in self.ys.windows(2).enumerate() {
            let middle = ys[0].midpoint(ys[1]);
            let is_level = |rule: &Rect| rule.width() > rule.height();
            let above = near(&|it| is_level(it) && (it.top..=it.bottom).contains(&ys[0]));
            let beside = near(&|it| !is_level(it) && (it.top..=it.bottom).contains(&middle));
            let mut line: Vec<(usize, usize)> = Vec::new();
            for (column, xs) in self.xs.windows(2).enumerate() {
                let has_top = above.iter().any(|rule| rule.holds(xs[0].midpoint(xs[1]), ys[0]));
                let has_side = beside.iter().any(|rule| rule.holds(xs[0], middle));
                let is_own = |left| {
                    starts.contains(&left)
                        && starts.contains(&(row, column))
                        && !crossed.contains(&(row, column))
                };
                line.push(match (line.last(), corners.last()) {
                    (Some(&left), _) if !has_side && !is_own(left) => left,
                    (_, Some(upper)) if !has_top => upper[column],
                    _ => (row, column),
                });
            }
            corners.push(line);
        }
        corners
    }

    fn table(&self, spans: &[&Span]) -> Option<Table> {
        spans.get(2)?;
        let corners = self.corners(spans);
        let mut cells: BTreeMap<(usize, usize), Vec<Span>> = BTreeMap::new();
        for &span in spans {
            let (row, column) = self.place(span)?;
            cells.entry(corners[row][column]).or_default().push(span.clone());
        }
        let cells: Vec<_> =
            cells.into_iter().map(|(corner, spans)| (corner, rows(spans))).collect();
        // The lines of a chart cross too, but few of its boxes hold anything.
        let is_chart = 3 * cells.len() < 2 * corners.len() * corners[0].len()
            && !spans.iter().any(|span| has_word(&span.text));
        if is_chart || !is_tabular(&cells) {
            return None;
        }
        let cells: BTreeMap<_, _> =
            cells.iter().map(|(at, lines)| (*at, Cell::new(lines))).collect();
        let mut columns: Vec<usize> = cells.keys().map(|&(_, column)| column).collect();
        columns.sort_unstable();
        columns.dedup();
        let row = |(row, line): (usize, &Vec<(usize, usize)>)| {
            let own = cells.range((row, 0)..(row + 1, 0)).count();
            let cell = |&column: &usize| {
                let is_repeated = |cell: &Cell| {
                    cell.text.len() <= MAX_REPEATED_BYTES && (own > 1 || line[column].0 < row)
                };
                let cell = cells.get(&line[column]);
                cell.filter(|it| line[column] == (row, column) || is_repeated(it))
                    .cloned()
                    .unwrap_or_default()
            };
            (own > 0).then(|| columns.iter().map(cell).collect())
        };
        let rows = corners.iter().enumerate().filter_map(row).collect();
        let columns =
            columns.iter().map(|&column| (self.xs[column], self.xs[column + 1])).collect();
        Some(Table::new(rows, columns, true))
    }
}

/// Whether the boxes are a table's cells, and neither frames of prose nor whole columns of a
/// table that has no rules between its rows.
fn is_tabular(cells: &[Boxed]) -> bool {
    let bands: Vec<_> =
        cells.chunk_by(|a, b| a.0.0 == b.0.0).filter(|band| band.len() > 1).collect();
    let holds_rows = |(at, band): (usize, &&[Boxed])| {
        let is_stack = |(_, lines): &Boxed| {
            lines.len() > 2 && share(lines.iter().map(|it| is_numeric(&it.text()))) > 0.8
        };
        let is_whole_body = at < 2 && at + 1 == bands.len();
        let first = &band[0].1;
        let is_list = first.iter().all(|line| !starts_lower(&line.text()))
            && band[1..].iter().any(|(_, lines)| lines.len() == first.len());
        band.iter().all(|(_, lines)| lines.len() > 1)
            && (band.iter().any(is_stack) || is_whole_body && is_list)
    };
    (bands.len() > 1 || bands.first().is_some_and(|band| band.len() > 2))
        && cells.iter().all(|(_, lines)| lines.len() <= MAX_CELL_LINES)
        && !bands.iter().enumerate().any(holds_rows)
}
