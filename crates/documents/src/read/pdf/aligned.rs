//! Tables that only the alignment of their cells shows.

use hopscotch_data::Item;

use super::geometry::{Rect, median, share, sort_by_key};
use super::row::{LEADER, Row, rows};
use super::span::Span;
use super::table::{Cell, Table, is_numeric};

/// Rows are at most this many ems apart, and the lines of a cell this many.
const ROW_PITCH: f32 = 3.2;
const LINE_PITCH: f32 = 1.5;
/// Columns are at least this many ems apart.
const GUTTER: f32 = 0.15;
const MAX_COLUMNS: usize = 64;

/// The left and right of each, in order.
type Columns = Vec<(f32, f32)>;

/// How many of `lines` line up with the first, at least one, and the table if they are one.
pub(super) fn table_at(lines: &[Row], levels: &[Rect]) -> (usize, Option<Table>) {
    let lines = &lines[..extent(lines)];
    if lines.len() < 2 {
        return (1, None);
    }
    // A name may stand over several columns.
    let (all, body) = (columns(lines), columns(&lines[1..]));
    let is_over = |span: &Span| body.iter().any(|column| overlaps(span, column));
    let is_in = |column: usize| body.get(column).is_some_and(|it| overlaps(&lines[0].0[0], it));
    let is_title =
        is_in(0) && (is_in(1) || 2 * lines[0].0.len() < lines[1].0.len() + 1 && lines[1].is_bold());
    if is_title {
        return (1, None);
    }
    let columns = if body.len() > all.len() && lines[0].0.iter().all(is_over) { body } else { all };
    let records = records(lines, &columns);
    if !is_table(lines, &records, &columns) {
        // Trying again from each of a long run's lines would take the square of its length.
        return (lines.len().div_ceil(8), None);
    }
    let cells = |(at, record): (usize, &&[Row])| {
        let cell = |(number, column): (usize, &(f32, f32))| {
            let is_in =
                |span: &&Span| place(span, &columns) == number || at == 0 && overlaps(span, column);
            Cell::new(&rows(
                record.iter().flat_map(|line| &line.0).filter(is_in).cloned().collect(),
            ))
        };
        columns.iter().enumerate().map(cell).collect()
    };
    let cells = records.iter().enumerate().map(cells).collect();
    let (above, below) = (lines[records[0].len() - 1].main(), records[1][0].main());
    let under = &levels[levels.partition_point(|rule| rule.top < above.y)..];
    let is_ruled = under.first().is_some_and(|rule| rule.top < below.y);
    (lines.len(), Some(Table::new(cells, columns, is_ruled)))
}

fn extent(lines: &[Row]) -> usize {
    let (mut known, mut end) = (columns(&lines[..1]), 1);
    // The longest of a header's names may start a line before the others.
    let is_name = |next: &Row| {
        next.0.len() > 2
            && lines[0].left() > next.0[1].left - next.main().size
            && lines[0].right() - lines[0].left() < 12.0 * next.main().size
            && next.main().y - lines[0].main().y < 1.3 * next.main().size
    };
    if known.len() > MAX_COLUMNS || known.len() < 2 && !lines.get(1).is_some_and(is_name) {
        return 1;
    }
    for (at, pair) in lines.windows(2).enumerate() {
        let (last, line) = (pair[0].main(), &pair[1]);
        let pitch = (line.main().y - last.y) / last.size.max(line.main().size);
        let bridges =
            |span: &Span| known.iter().filter(|column| overlaps(span, column)).count() > 1;
        let is_resized = line.main().size > 1.2 * last.size;
        let is_far = pitch > ROW_PITCH * if line.0.len() == pair[0].0.len() { 1.3 } else { 1.0 };
        if is_far || is_resized || line.main().table.is_some() || line.0.iter().any(bridges) {
            break;
        }
        // A lone span is the last of a table only as the rest of a cell.
        let is_rest = end == at + 1
            && pitch < LINE_PITCH
            && (place(&line.0[0], &known) > 0 || line.0[0].text.starts_with(char::is_lowercase));
        if line.0.len() > 1 || is_rest {
            end = at + 2;
        }
        // A first line with fewer spans may stand over several columns.
        if at == 0 && line.0.len() > known.len() {
            known.clear();
        }
        known.extend(line.0.iter().map(|span| (span.left, span.right)));
        known = merged(known, last.size);
        if at + 2 > end + 4 || known.len() > MAX_COLUMNS {
            break;
        }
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
    span.left < column.1 && column.0 < span.right
}

fn place(span: &Span, columns: &Columns) -> usize {
    columns.partition_point(|column| column.1 < span.left).min(columns.len() - 1)
}

/// The lines of each of the table's rows.
fn records<'a>(lines: &'a [Row], columns: &Columns) -> Vec<&'a [Row]> {
    let pitch = |at: usize| (lines[at].main().y - lines[at - 1].main().y) / lines[at].main().size;
    let opens = |line: &Row| place(&line.0[0], columns) == 0;
    let is_lower = |line: &Row| line.0[0].text.starts_with(char::is_lowercase);
    let is_full = |line: &Row| line.0.len() >= columns.len();
    let usual = median((1..lines.len()).filter(|&at| is_full(&lines[at])).map(pitch));
    let (mut records, mut start) = (Vec::new(), 0);
    for (at, line) in lines.iter().enumerate().skip(1) {
        let is_wrapped = !opens(line) || is_lower(line) && !is_lower(&lines[start]);
        let has_number = line.0.iter().any(|span| is_numeric(&span.text));
        let is_tight = pitch(at) < 0.8 * usual && !(is_full(line) && has_number);
        let is_header =
            at == 1 && !opens(&lines[0]) && lines[0].0.len() + 1 < columns.len() && !has_number;
        let goes_on = pitch(at) < LINE_PITCH
            && (is_tight
                || is_header
                || is_wrapped
                    && (!is_full(line)
                        || line.0.iter().all(|span| span.text.starts_with(char::is_lowercase))));
        if !goes_on && pitch(at) > 0.8 {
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
    let in_column = |number: usize| spans().filter(move |span| place(span, columns) == number);
    let is_label = |span: &Span| Item::parse(&format!("{} x", span.text)).is_some();
    let is_straight = |number: usize| {
        let edges: [fn(&Span) -> f32; 3] =
            [|it| it.left, |it| it.right, |it| it.left.midpoint(it.right)];
        share(in_column(number).map(|span| is_numeric(&span.text))) > 0.6
            || edges.iter().any(|edge| {
                let usual = median(in_column(number).map(edge));
                share(in_column(number).map(|span| (edge(span) - usual).abs() < 0.3 * span.size))
                    > 0.6
            })
    };
    let is_full = |record: &&&[Row]| {
        record.iter().map(|line| line.0.len()).sum::<usize>() > 1.max(columns.len() / 2)
    };
    let has_word =
        |span: &Span| span.text.split(|c: char| !c.is_alphabetic()).any(|it| it.len() > 2);
    (2..=MAX_COLUMNS).contains(&columns.len())
        && records.iter().filter(is_full).count() >= if columns.len() > 2 { 2 } else { 3 }
        && share(records.iter().map(|record| is_full(&record))) >= 0.6
        && share((0..columns.len()).map(is_straight)) > 0.7
        && (columns.len() > 2 || share(in_column(0).map(is_label)) < 0.5)
        && (columns.len() > 3 || share(lines.iter().map(|line| line.text().contains(LEADER))) < 0.2)
        && (share(spans().map(|span| span.style.is_fixed_pitch)) < 0.9
            || columns.len() > 2 && lines.iter().all(|line| line.0.len() == columns.len()))
        && spans().any(has_word)
}
