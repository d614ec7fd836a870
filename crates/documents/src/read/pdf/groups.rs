//! The upper level of a header that has no rules: names that each stand over a group of columns.

use super::bidi::reads_leftwards;
use super::row::Row;
use super::span::Span;
use super::table::Table;
use super::wording::is_name;

/// The levels are at most this many ems apart, since a merged cell may hold empty lines.
const LEVEL_PITCH: f32 = 5.0;

/// How many of the first lines may be one, and their spans. A name that takes both levels may be
/// centred between them.
pub(super) fn upper_level(lines: &[Row]) -> Option<(usize, Row)> {
    let [first, second, third, ..] = lines else { return None };
    let (top, em) = (first.main().y, third.main().size);
    let is_between = second.0.len() < third.0.len() && third.main().y - top < 2.4 * em;
    let depth = 1 + usize::from(is_between);
    let spans = lines[..depth].iter().flat_map(|line| &line.0);
    let (lower, count) = (&lines[depth], spans.clone().count());
    let is_level = (2..=lower.0.len()).contains(&count)
        && lower.main().y - top < LEVEL_PITCH * em
        && first.main().size < 1.2 * em
        && spans.clone().chain(&lower.0).all(|span| span.table.is_none() && is_name(&span.text));
    is_level.then(|| (depth, Row(spans.cloned().collect())))
}

/// Puts each group's name before those of its columns, if `upper` does name groups of them.
pub(super) fn with_groups(upper: &Row, mut table: Table) -> Option<Table> {
    let (names, columns) = (&table.rows[0], &table.columns);
    let is_over = |span: &Span, at: usize| span.left < columns[at].1 && columns[at].0 < span.right;
    let (unnamed, named): (Vec<usize>, Vec<usize>) =
        (0..names.len()).partition(|&at| names[at].text.is_empty());
    // A name may also take both levels.
    let is_tall = |span: &&Span| unnamed.iter().any(|&at| is_over(span, at));
    let groups: Vec<&Span> =
        upper.0.iter().filter(|it| !is_tall(it) && it.left > columns[0].1).collect();
    let repeats = |at: usize| names.iter().filter(|it| it.text == names[at].text).count() > 1;
    let has_tall = upper.0.iter().any(|span| is_tall(&span));
    // A title beside a date has only two parts.
    let is_divided =
        has_tall && upper.0.len() > 2 || groups.len() > 1 && named.iter().any(|&at| repeats(at));
    let is_reversed = reads_leftwards(table.rows.iter().flatten().map(|it| it.text.as_str()));
    if is_reversed
        || !is_divided
        || !(1..named.len()).contains(&groups.len())
        || table.header_rows() != 1
    {
        return None;
    }
    let is_grouped = |at: usize| at > 0 && named.contains(&at) && (has_tall || repeats(at));
    let grouped: Vec<usize> = (0..names.len()).filter(|&at| is_grouped(at)).collect();
    // Names are set to the left of their groups, to the right, or in the middle.
    let are_left = (groups[0].left - columns[*grouped.first()?].0).abs() < 1.0;
    let are_right = (groups.last()?.right - columns[*grouped.last()?].1).abs() < 1.0;
    let group = |at: usize| {
        let (left, right) = columns[at];
        let distance = |it: &Span| (it.left.midpoint(it.right) - left.midpoint(right)).abs();
        match (are_left, are_right) {
            (true, _) => groups.iter().rfind(|it| it.left < right),
            (_, true) => groups.iter().find(|it| it.right > left),
            _ => groups.iter().min_by(|a, b| distance(a).total_cmp(&distance(b))),
        }
    };
    let above = |at: usize| {
        upper.0.iter().find(|it| is_over(it, at)).or(group(at).copied().filter(|_| is_grouped(at)))
    };
    let above: Vec<Option<&Span>> = (0..names.len()).map(above).collect();
    // No word of the line may be lost.
    if !upper.0.iter().all(|span| above.iter().flatten().any(|it| std::ptr::eq(*it, span))) {
        return None;
    }
    for (cell, span) in table.rows[0].iter_mut().zip(above) {
        let name = span.map(|span| Row(vec![span.clone()]).text()).unwrap_or_default();
        cell.text = format!("{name}\n{}", cell.text).trim().into();
    }
    Some(table)
}
