//! The text of a Markdown file, without front matter, comments or the addresses of links.

use hopscotch_data::{Block, decode_text, plain_blocks};

use super::hidden::shown_markdown;
use crate::{Document, Result};

pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    let text = &shown_markdown(&decode_text(name, bytes)?);
    let (mut blocks, mut section) = (Vec::new(), String::new());
    for line in text.lines().skip(front_matter_lines(text)) {
        match hashed_heading(line.trim()) {
            Some((level, heading)) => {
                blocks.extend(plain_blocks(&std::mem::take(&mut section)));
                blocks.push(Block::Heading { level: level as u8, text: without_links(heading) });
            }
            None if is_rule(line) => section.push('\n'),
            None => section.extend([&without_links(line), "\n"]),
        }
    }
    blocks.extend(plain_blocks(&section));
    Ok(blocks.into())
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
