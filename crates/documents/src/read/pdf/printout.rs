//! The head and foot that a browser adds to a page that it prints. They are known on a single
//! page, since the address may be a path on someone's computer.

use super::sheet::Sheet;

/// The share of the paper's height in which they lie.
const EDGE: f32 = 0.08;

#[derive(Clone, Copy, PartialEq)]
enum Mark {
    Address,
    Count,
    Time,
}

pub(super) fn remove_browsers_lines(sheet: &mut Sheet) {
    let marks = |at: usize, edge: f32| -> Vec<Mark> {
        let row = &sheet.rows[at];
        let is_at_edge = (row.main().y - edge).abs() < EDGE * sheet.paper.height();
        row.0.iter().filter(|_| is_at_edge).filter_map(|span| mark(&span.text)).collect()
    };
    let last = sheet.rows.len() - 1;
    let edges = [(last, marks(last, sheet.paper.bottom)), (0, marks(0, sheet.paper.top))];
    let has = |mark| edges.iter().any(|(_, marks)| marks.contains(&mark));
    let has_all = has(Mark::Address) && has(Mark::Count) && has(Mark::Time);
    for (at, _) in edges.iter().filter(|(_, marks)| !marks.is_empty()) {
        if has_all || sheet.rows[*at].0.iter().any(|span| span.text.starts_with("file://")) {
            sheet.rows.remove(*at);
        }
    }
}

/// By its shape, so that it is known in any language.
fn mark(text: &str) -> Option<Mark> {
    let numbers = text.split(|c: char| !c.is_numeric()).filter(|it| !it.is_empty()).count();
    let letters = text.chars().filter(|c| c.is_alphabetic()).count();
    let is_address = text.contains("://")
        || letters > 2 && !text.contains(' ') && text.contains(['/', '.', ':']);
    match numbers {
        _ if is_address => Some(Mark::Address),
        2 if letters < 12 => Some(Mark::Count),
        4..=6 if letters < 16 => Some(Mark::Time),
        _ => None,
    }
}
