//! The text of a Markdown file, without front matter, comments or the addresses of links.

use super::Piece;
use super::hidden::shown_markdown;
use crate::split::Splitter;

/// A heading starts a passage and titles those under it.
pub(super) fn read(title: &str, text: &str) -> Vec<Piece> {
    let (text, mut splitter) = (&shown_markdown(text), Splitter::new(title));
    let mut document = title.to_owned();
    let mut fence: Option<&str> = None;
    let mut lines = text.lines().map(str::trim).zip(1..).skip(front_matter_lines(text)).peekable();
    while let Some((line, number)) = lines.next() {
        let marker = ["```", "~~~"].into_iter().find(|marker| line.starts_with(marker));
        if marker.is_some() && (fence.is_none() || fence == marker) {
            fence = fence.xor(marker);
            splitter.end_paragraph();
        } else if fence.is_some() {
            splitter.line(line, number);
        } else if let Some((level, heading)) = hashed_heading(line).or_else(|| {
            let may_be_heading = !line.is_empty() && !splitter.is_in_paragraph();
            let (underline, _) = lines.next_if(|(next, _)| may_be_heading && is_rule(next))?;
            Some((if underline.starts_with('=') { 1 } else { 2 }, line))
        }) {
            let heading = without_links(heading);
            if level == 1 {
                document.clone_from(&heading);
            }
            splitter.section(if level == 1 { heading } else { format!("{document}: {heading}") });
        } else {
            splitter.line(&if is_rule(line) { String::new() } else { without_links(line) }, number);
        }
    }
    splitter.finish()
}

fn front_matter_lines(text: &str) -> usize {
    let mut lines = text.lines().map(str::trim_end);
    let opens =
        lines.next() == Some("---") && lines.clone().next().is_some_and(|line| line.contains(':'));
    lines.position(|line| opens && line == "---").map_or(0, |close| close + 2)
}

fn hashed_heading(line: &str) -> Option<(usize, &str)> {
    let rest = line.trim_start_matches('#');
    let level = line.len() - rest.len();
    ((1..=6).contains(&level) && rest.starts_with(' ')).then(|| (level, rest.trim()))
}

fn is_rule(line: &str) -> bool {
    line.len() >= 3 && ['-', '='].iter().any(|&mark| line.chars().all(|c| c == mark))
}

/// Keeps the words of each `[words](address)`.
fn without_links(mut line: &str) -> String {
    let mut kept = String::new();
    while let Some((before, after)) = line.split_once("](") {
        let (Some((before, words)), Some((_, after))) =
            (before.rsplit_once('['), after.split_once(')'))
        else {
            break;
        };
        kept.extend([before.strip_suffix('!').unwrap_or(before), words]);
        line = after;
    }
    kept + line
}
