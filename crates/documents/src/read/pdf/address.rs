//! An address under its label, as on an invoice. What stands beside it shares its lines, and is
//! no part of it.

use std::ops::Range;

use super::row::Row;
use super::span::Span;
use super::wording::{has_word, is_numeric};

/// Labels that need no colon.
const LABELS: &str = "bill to,billed to,ship to,sold to,deliver to,invoice to,billing address,\
    shipping address,delivery address";
const MAX_LINES: usize = 8;
const MAX_SPANS: usize = 8;

/// The rows of the first address that has something beside it, and where to part the two.
pub(super) fn beside_address(region: &[Row]) -> Option<(Range<usize>, f32)> {
    (0..region.len()).filter(|&at| (2..=MAX_SPANS).contains(&region[at].0.len())).find_map(|at| {
        let labels = || region[at].0.iter().enumerate().filter(|(_, span)| is_label(span));
        labels().next()?;
        let is_close = |it: &&[Row]| it[1].main().y - it[0].main().y < 2.2 * it[0].main().size;
        let below = region[at..].windows(2).take(2 * MAX_LINES).take_while(is_close).count();
        let rows = &region[at..=at + below];
        // The names of a table's columns may have colons too.
        let is_over_figures = |label: &Span| {
            let under = rows[1..].iter().filter_map(|row| {
                row.0.iter().find(|it| it.left < label.right && label.left < it.right)
            });
            under.clone().count() > 1 && under.into_iter().all(|it| is_numeric(&it.text))
        };
        if labels().any(|(_, label)| is_over_figures(label)) {
            return None;
        }
        let (place, label) = labels().find(|(_, label)| is_address(&stack(label, rows)))?;
        let lines = stack(label, rows);
        let cut = match place {
            0 => lines.iter().map(|it| it.right).fold(label.right, f32::max),
            _ => lines.iter().map(|it| it.left).fold(label.left, f32::min),
        };
        let is_clear = |row: &&Row| row.0.iter().all(|it| it.right <= cut || it.left >= cut);
        let length = rows.iter().take_while(is_clear).count();
        (length > lines.len()).then_some((at..at + length, cut))
    })
}

fn is_label(span: &Span) -> bool {
    span.text.len() < 30
        && (span.text.ends_with(':')
            || LABELS.split(',').any(|it| span.text.eq_ignore_ascii_case(it)))
}

/// The spans below a label that share one of its edges.
fn stack<'a>(label: &Span, rows: &'a [Row]) -> Vec<&'a Span> {
    let is_under =
        |it: &&Span| (it.left - label.left).abs().min((it.right - label.right).abs()) < 1.0;
    rows[1..].iter().filter_map(|row| row.0.iter().find(is_under)).collect()
}

/// A name, and below it a street or a town with its number.
fn is_address(lines: &[&Span]) -> bool {
    let has_number = |line: &&Span| line.text.contains(char::is_numeric) && has_word(&line.text);
    (2..=MAX_LINES).contains(&lines.len())
        && !has_number(&lines[0])
        && lines.iter().any(has_number)
        && lines.iter().all(|it| it.text.len() < 60 && !is_label(it) && !it.style.is_fixed_pitch)
}
