//! Summaries and comparisons as Markdown tables, padded so that they read well in a terminal too.

use std::collections::BTreeMap;

use crate::{Comparison, Difference, Group, Metric, Paired, ScoresAtK, Summary};

/// What is shown for each type and file. The JSON has the rest.
const HEADLINES: [Metric; 10] = [
    Metric::Em,
    Metric::F1,
    Metric::Accuracy,
    Metric::Judged,
    Metric::AnsF1,
    Metric::Answered,
    Metric::Right,
    Metric::Precision,
    Metric::Declined,
    Metric::Recall,
];
const PAIRED_COLUMNS: [&str; 6] = ["Metric", "n", "A", "B", "B − A", "95% interval"];

type Row = Vec<String>;

impl Summary {
    /// The overall scores, then those at each k, of each type and of each file, if there are several.
    pub fn to_markdown(&self) -> String {
        let overall = &self.overall;
        let score = |&metric: &Metric| {
            Some(vec![
                metric.label().to_owned(),
                overall.counts.get(&metric)?.to_string(),
                number(metric, overall.mean(metric)?),
                range(overall.intervals.get(&metric), |value| number(metric, value)),
            ])
        };
        let header = ["Metric", "n", "Mean", "95% interval"];
        let mut tables = vec![table(&header, Metric::ALL.iter().filter_map(score))];
        if overall.at_k.len() > 1 {
            let rows = overall.at_k.iter().map(|&ScoresAtK { k, ans_f1, answer_recall }| {
                vec![k.to_string(), format!("{ans_f1:.3}"), format!("{answer_recall:.3}")]
            });
            tables.push(table(&["k", "AnsF1@k", "Recall@k"], rows));
        }
        tables.extend(self.breakdown("Type", &self.by_type));
        tables.extend(self.breakdown("File", &self.by_file));
        tables.join("\n")
    }

    fn breakdown(&self, title: &str, groups: &BTreeMap<String, Group>) -> Option<String> {
        let shown = || HEADLINES.into_iter().filter(|&metric| self.overall.mean(metric).is_some());
        let header = [vec![title, "n"], shown().map(Metric::label).collect()].concat();
        let row = |(name, group): (&String, &Group)| {
            let cell =
                |metric| group.mean(metric).map_or("–".into(), |mean| number(metric, mean));
            [escape(name), group.n.to_string()].into_iter().chain(shown().map(cell)).collect()
        };
        (groups.len() > 1 && shown().count() > 0).then(|| table(&header, groups.iter().map(row)))
    }
}

impl Comparison {
    /// The overall differences, then those of each type and of each file, if there are several.
    pub fn to_markdown(&self) -> String {
        let rows = self.overall.differences.iter().map(|(&metric, one)| paired_row(metric, one));
        let mut tables = vec![table(&PAIRED_COLUMNS, rows)];
        tables.extend(paired_breakdown("Type", &self.by_type));
        tables.extend(paired_breakdown("File", &self.by_file));
        tables.join("\n")
    }
}

fn paired_breakdown(title: &str, groups: &BTreeMap<String, Paired>) -> Option<String> {
    let mut rows = Vec::new();
    for metric in HEADLINES {
        for (name, paired) in groups {
            let row = paired.differences.get(&metric).map(|one| paired_row(metric, one));
            rows.extend(row.map(|row| [vec![escape(name)], row].concat()));
        }
    }
    (groups.len() > 1 && !rows.is_empty())
        .then(|| table(&[&[title], &PAIRED_COLUMNS[..]].concat(), rows))
}

fn paired_row(metric: Metric, one: &Difference) -> Row {
    let signed = |value: f64| format!("{value:+.*}", decimals(metric));
    vec![
        metric.label().to_owned(),
        one.n.to_string(),
        number(metric, one.a),
        number(metric, one.b),
        signed(one.difference),
        range(one.interval.as_ref(), signed),
    ]
}

fn decimals(metric: Metric) -> usize {
    if matches!(metric, Metric::PromptTokens | Metric::GeneratedTokens) { 0 } else { 3 }
}

fn number(metric: Metric, value: f64) -> String {
    format!("{value:.*}", decimals(metric))
}

fn range(interval: Option<&[f64; 2]>, show: impl Fn(f64) -> String) -> String {
    interval.map_or("–".into(), |&[low, high]| format!("{} to {}", show(low), show(high)))
}

/// A user's text as Markdown that shows it as it is, on one line: no HTML, link, emphasis or end of a cell.
pub fn escape(text: &str) -> String {
    let characters: Vec<char> =
        text.split_whitespace().collect::<Vec<_>>().join(" ").chars().collect();
    let mut escaped = String::new();
    for (at, &c) in characters.iter().enumerate() {
        let around = [characters[..at].last(), characters.get(at + 1)];
        let is_markup = match c {
            '_' => !around.iter().all(|it| it.is_some_and(|it| it.is_alphanumeric())),
            '(' => around[0] == Some(&']'),
            // GitHub makes links of bare addresses.
            ':' => around[1] == Some(&'/'),
            '.' => escaped
                .get(escaped.len().saturating_sub(3)..)
                .is_some_and(|it| it.eq_ignore_ascii_case("www")),
            _ => "\\|[]`*~$".contains(c),
        };
        match c {
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '&' => escaped += "&amp;",
            _ => escaped.extend(is_markup.then_some('\\').into_iter().chain([c])),
        }
    }
    escaped
}

fn table(header: &[&str], rows: impl IntoIterator<Item = Row>) -> String {
    let mut lines: Vec<Row> = vec![header.iter().map(|&cell| cell.to_owned()).collect()];
    lines.extend(rows);
    let width = |column: usize| lines.iter().map(|row| row[column].chars().count()).max();
    let widths: Vec<usize> = (0..header.len()).filter_map(width).collect();
    lines.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
    let line = |row: &Row| {
        let pad = |(cell, &width): (&String, &usize)| format!("| {cell:width$} ");
        row.iter().zip(&widths).map(pad).collect::<String>() + "|\n"
    };
    lines.iter().map(line).collect()
}
