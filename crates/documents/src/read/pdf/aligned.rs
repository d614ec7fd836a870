//! Tables that only the alignment of their cells shows.

use std::collections::HashSet;

use hopscotch_data::Item;

use super::geometry::{Rect, median, share, sort_by_key};
use super::groups::{upper_level, with_groups};
use super::row::{LEADER, Row, rows};
use super::span::Span;
use super::table::{Cell, Table};
use super::wording::{has_word, is_numeric, starts_lower};

/// Rows are at most this many ems apart, and the lines of a cell this many.
const ROW_PITCH: f32 = 3.2;
const LINE_PITCH: f32 = 1.5;
/// Columns are at least this many ems apart.
const GUTTER: f32 = 0.15;
const MAX_COLUMNS: usize = 64;
/// So many lines of one span may come between two of several.
const MAX_LONE_LINES: usize = 4;

/// The left and right of each, in order.
type Columns = Vec<(f32, f32)>;

/// How many of `lines` line up with the first, at least one, and the table if they are one.
pub(super) fn table_at(lines: &[Row], levels: &[Rect]) -> (usize, Option<Table>) {
    let grouped = || {
        let (depth, upper) = upper_level(lines)?;
        let (length, table) = plain_table_at(&lines[depth..], levels);
        Some((depth + length, Some(with_groups(&upper, table?)?)))
    };
    grouped().unwrap_or_else(|| plain_table_at(lines, levels))
}

fn plain_table_at(lines: &[Row], levels: &[Rect]) -> (usize, Option<Table>) {
    let lines = without_totals(&lines[..extent(lines)]);
    let Some(columns) = columns_under_header(lines) else { return (1, None) };
    let records = records(lines, &columns);
    if !is_table(lines, &records, &columns) {
        // Trying again from each of a long run's lines would take the square of its length.
        return (lines.len().div_ceil(8), None);
    }
    let cells = |record: &&[Row]| {
        let cell = |column| {
            let spans =
                record.iter().flat_map(|line| &line.0).filter(|span| overlaps(span, column));
            Cell::new(&rows(spans.cloned().collect()))
        };
        columns.iter().map(cell).collect()
    };
    let (above, below) = (lines[records[0].len() - 1].main(), records[1][0].main());
    let under = &levels[levels.partition_point(|rule| rule.top < above.y)..];
    let is_ruled = under.first().is_some_and(|rule| rule.top < below.y);
    (lines.len(), Some(Table::new(records.iter().map(cells).collect(), columns, is_ruled)))
}

/// Whether a line has fewer cells than the header, from a label to a figure.
fn may_be_total(line: &Row, header: &Row) -> bool {
    (2..header.0.len()).contains(&line.0.len())
        && !is_numeric(&line.0[0].text)
        && is_numeric(&line.0[line.0.len() - 1].text)
}

/// Totals whose labels are under no column of words are not the table's rows.
fn without_totals(lines: &[Row]) -> &[Row] {
    let [header, item, rest @ ..] = lines else { return lines };
    let words = item.0.iter().filter(|span| !is_numeric(&span.text));
    let edge = words.fold(item.0[0].right, |edge, span| edge.max(span.right));
    let is_total = |line: &&Row| may_be_total(line, header) && line.left() > edge;
    &lines[..lines.len() - rest.iter().rev().take_while(is_total).count()]
}

/// A name in the first line may stand over several columns. `None` if that line is a title.
fn columns_under_header(lines: &[Row]) -> Option<Columns> {
    let [first, second, ..] = lines else { return None };
    let (all, body) = (columns(lines), columns(&lines[1..]));
    let opens_in = |column: usize| body.get(column).is_some_and(|it| overlaps(&first.0[0], it));
    let is_title =
        opens_in(0) && (opens_in(1) || 2 * first.0.len() <= second.0.len() && second.is_bold());
    let is_over = |span: &Span| body.iter().any(|column| overlaps(span, column));
    let is_spanning =
        body.len() > all.len() && first.0.iter().all(is_over) && (first.is_bold() || !opens_in(0));
    (!is_title).then_some(if is_spanning { body } else { all })
}

/// From one line to the next, in ems.
fn pitch(last: &Row, next: &Row) -> f32 {
    (next.main().y - last.main().y) / last.main().size.max(next.main().size)
}

/// The longest of a header's names may start a line before the others.
fn opens_header(lines: &[Row]) -> bool {
    let [first, next, ..] = lines else { return false };
    let em = next.main().size;
    next.0.len() > 2
        && first.left() > next.0[1].left - em
        && first.right() - first.left() < 12.0 * em
        && pitch(first, next) < 1.3
}

/// How many lines keep to the same columns.
fn extent(lines: &[Row]) -> usize {
    let (mut known, mut end) = (columns(&lines[..1]), 1);
    if known.len() < 2 && !opens_header(lines) {
        return 1;
    }
    for (pair, at) in lines.windows(2).zip(1..) {
        let (last, line) = (&pair[0], &pair[1]);
        let bridges = |span: &Span| known.iter().filter(|it| overlaps(span, it)).count() > 1;
        let reach = if line.0.len() == last.0.len() { 1.3 * ROW_PITCH } else { ROW_PITCH };
        let is_other = line.main().size > 1.2 * last.main().size || line.main().table.is_some();
        let is_lost = at > end + MAX_LONE_LINES || known.len() > MAX_COLUMNS;
        if is_lost || pitch(last, line) > reach || is_other || line.0.iter().any(bridges) {
            break;
        }
        // A lone span is the last of a table only as the rest of a cell.
        let is_rest = place(&line.0[0], &known) > 0 || starts_lower(&line.0[0].text);
        if line.0.len() > 1 || is_rest && end == at && pitch(last, line) < LINE_PITCH {
            end = at + 1;
        }
        // A first line with fewer spans may stand over several columns.
        if at == 1 && line.0.len() > known.len() {
            known.clear();
        }
        known.extend(line.0.iter().map(|span| (span.left, span.right)));
        known = merged(known, last.main().size);
    }
    end
}

fn columns(lines: &[Row]) -> Columns {
    let spans = lines.iter().flat_map(|line| &line.0);
    merged(spans.map(|span| (span.left, span.right)).collect(), lines[0].main().size)
}

fn merged(mut columns: Columns, em: f32) -> Columns {
    sort_by_key(&mut columns, |column| column.0);
    columns.dedup_by(|next, column| {
        let touches = next.0 < column.1 + GUTTER * em;
        if touches {
            column.1 = column.1.max(next.1);
        }
        touches
    });
    columns
}

fn overlaps(span: &Span, column: &(f32, f32)) -> bool {
    span.left <= column.1 && column.0 <= span.right.max(span.left)
}

fn place(span: &Span, columns: &Columns) -> usize {
    columns.partition_point(|column| column.1 < span.left).min(columns.len() - 1)
}

/// The lines of each of the table's rows.
fn records<'a>(lines: &'a [Row], columns: &Columns) -> Vec<&'a [Row]> {
    let opens = |line: &Row| place(&line.0[0], columns) == 0;
    let is_full = |line: &Row| line.0.len() >= columns.len();
    let usual =
        median(lines.windows(2).filter(|it| is_full(&it[1])).map(|it| pitch(&it[0], &it[1])));
    let (mut records, mut start) = (Vec::new(), 0);
    for (at, line) in lines.iter().enumerate().skip(1) {
        let (first, pitch) = (&lines[start], pitch(&lines[at - 1], line));
        let has_number = line.0.iter().any(|span| is_numeric(&span.text));
        let runs_on = starts_lower(&line.0[0].text) && !starts_lower(&first.0[0].text);
        let is_wrapped = if is_full(line) {
            !has_number
                && (pitch < 0.8 * usual
                    || runs_on && line.0.iter().all(|it| starts_lower(&it.text)))
        } else {
            pitch < 0.8 * usual || runs_on || !opens(line)
        };
        let is_header =
            at == 1 && !opens(first) && first.0.len() + 1 < columns.len() && !has_number;
        // Cells that are centred in their row have lines half a line apart.
        if pitch > 0.8 && !(pitch < LINE_PITCH && (is_wrapped || is_header)) {
            records.push(&lines[start..at]);
            start = at;
        }
    }
    records.push(&lines[start..]);
    records
}

/// Lists, code, formulas, tables of contents and loosely set prose also have gaps that line up.
fn is_table(lines: &[Row], records: &[&[Row]], columns: &Columns) -> bool {
    let spans = || lines.iter().flat_map(|line| &line.0);
    let in_column =
        |at: usize| spans().filter(|span| place(span, columns) == at).collect::<Vec<_>>();
    let filled = |record: &[Row]| {
        let places = record.iter().flat_map(|line| &line.0).map(|span| place(span, columns));
        places.collect::<HashSet<_>>().len()
    };
    let is_row = |record: &&[Row]| filled(record) > 1.max(columns.len() / 2);
    let is_total = |it: &&&[Row]| !is_row(it) && may_be_total(&it[0], &lines[0]);
    let totals = records.iter().skip(2).rev().take_while(is_total).count();
    let records = &records[..records.len() - totals];
    let has_rows = match records {
        [header, only] => {
            columns.len() > 2 && filled(header) + filled(only) + 1 >= 2 * columns.len()
        }
        _ => {
            records.iter().copied().filter(is_row).count() > 2
                && share(records.iter().map(is_row)) >= 0.6
        }
    };
    let is_label = |span: &&Span| Item::parse(&format!("{} x", span.text)).is_some();
    let is_list = columns.len() == 2 && share(in_column(0).iter().map(is_label)) >= 0.5;
    let is_code = share(spans().map(|span| span.style.is_fixed_pitch)) > 0.9
        && (columns.len() == 2 || lines.iter().any(|line| line.0.len() != columns.len()));
    let is_entry = |line: &Row| {
        line.text().rsplit_once(LEADER).is_some_and(|(_, page)| page.parse::<u16>().is_ok())
    };
    (2..=MAX_COLUMNS).contains(&columns.len())
        && has_rows
        && share((0..columns.len()).map(|at| is_straight(&in_column(at)))) >= 0.75
        && spans().any(|span| has_word(&span.text))
        && !(is_list || is_code || share(lines.iter().map(is_entry)) > 0.2)
}

/// Whether a column's cells share an edge or a middle. Numbers may instead share a point.
fn is_straight(cells: &[&Span]) -> bool {
    let edges: [fn(&Span) -> f32; 3] =
        [|it| it.left, |it| it.right, |it| it.left.midpoint(it.right)];
    let is_shared = |edge: &fn(&Span) -> f32| {
        let usual = median(cells.iter().map(|cell| edge(cell)));
        share(cells.iter().map(|cell| (edge(cell) - usual).abs() < 0.2 * cell.size)) > 0.6
    };
    cells.len() > 1
        && (share(cells.iter().map(|it| is_numeric(&it.text))) >= 0.5
            || edges.iter().any(is_shared))
}
