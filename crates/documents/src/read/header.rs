//! Whether a table's first row names its columns, where the file does not say.

/// It does, unless it is a label and its value, or holds figures. Years and rising steps, such as
/// sizes, are names.
pub(crate) fn names_columns(row: &[String]) -> bool {
    let is_labelled =
        matches!(row, [label, value] if label.ends_with(':') && !value.ends_with(':'));
    let is_year = |cell: &str| cell.parse().is_ok_and(|year: u32| (1800..2100).contains(&year));
    let figures: Vec<f64> =
        row.iter().filter(|it| !is_year(it)).filter_map(|it| figure(it)).collect();
    let are_steps = figures.len() > 2 && figures.is_sorted_by(|a, b| a < b) && !is_figure(&row[0]);
    !is_labelled && (figures.is_empty() || are_steps)
}

/// Whether a cell is only a number, with any signs of currency or percentage.
pub(crate) fn is_figure(cell: &str) -> bool {
    figure(cell).is_some()
}

fn figure(cell: &str) -> Option<f64> {
    let bare = cell.trim_matches(|c: char| c.is_whitespace() || "$€£¥₹%()+-−".contains(c));
    let is_numeric = |c: char| c.is_ascii_digit() || c.is_whitespace() || ".,'".contains(c);
    let digits =
        bare.chars().all(is_numeric).then(|| bare.replace(|c: char| !c.is_ascii_digit(), ""));
    digits?.parse().ok()
}
