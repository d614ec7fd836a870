//! The fields at the top of a Markdown file, in YAML or TOML.
//!
//! Only their words are wanted, and people's YAML is often not valid (`title: Notes: May`), so they
//! are taken line by line.

use crate::read::html::dom::is_among;
use crate::read::html::text::tidy;

/// Keys that tell a site's generator or an editor what to do, and say nothing to a reader.
const SETTINGS: &str = "layout template permalink slug redirect_from redirect_to toc menu sidebar \
    sidebar_position weight nav_order eleventynavigation cssclass cssclasses cspell jupytext \
    kernelspec output format";

/// Each top key with all the values under it, and the text that follows.
pub fn split(text: &str) -> (Vec<(String, String)>, &str) {
    find(text).map_or((Vec::new(), text), |(lines, mark, body)| (fields(&lines, mark), body))
}

/// Its lines, the mark that follows a key, and the rest. A rule with prose below it is none.
fn find(text: &str) -> Option<(Vec<&str>, char, &str)> {
    let (fence, mut rest) = text.trim_start().split_once('\n')?;
    let (ends, mark) = match fence.trim_end() {
        "---" => (["---", "..."], ':'),
        "+++" => (["+++"; 2], '='),
        _ => return None,
    };
    let mut lines = Vec::new();
    while !rest.is_empty() {
        let line;
        (line, rest) = rest.split_once('\n').unwrap_or((rest, ""));
        if ends.contains(&line.trim_end()) {
            let is_field = |line: &&str| {
                field(line.trim(), mark).is_some() || line.starts_with([' ', '\t', '-', ']'])
            };
            return (mark == '=' || lines.iter().all(is_field)).then_some((lines, mark, rest));
        }
        lines.extend(Some(line).filter(|it| !it.trim().is_empty() && !it.trim().starts_with('#')));
    }
    None
}

fn fields(lines: &[&str], mark: char) -> Vec<(String, String)> {
    let mut fields: Vec<(String, String)> = Vec::new();
    let (mut in_table, mut in_prose) = (false, false);
    for line in lines {
        let own = field(line, mark).filter(|_| !in_table && !line.starts_with([' ', '\t', '-']));
        let rest = match own {
            _ if mark == '=' && line.starts_with('[') => {
                let table = line.trim().trim_matches(['[', ']']).split('.').next();
                fields.push((table.unwrap_or_default().into(), String::new()));
                in_table = true;
                continue;
            }
            Some((key, value)) => {
                fields.push((unquoted(key), String::new()));
                in_prose = value.starts_with(['|', '>']);
                if in_prose { "" } else { value }
            }
            None => line.trim(),
        };
        let Some((_, all)) = fields.last_mut() else { continue };
        let is_entry = !in_prose && (mark == '=' || rest.starts_with("- ") || rest.contains(": "));
        let words = if in_prose { rest.into() } else { value(rest, own.is_none().then_some(mark)) };
        if !words.is_empty() {
            let comma = if is_entry { ", " } else { " " };
            all.extend([if all.is_empty() { "" } else { comma }, &words]);
        }
    }
    let fields = fields.into_iter().map(|(key, value)| (key, tidy(&value)));
    fields.filter(|(key, it)| !it.is_empty() && !is_among(&key.to_lowercase(), SETTINGS)).collect()
}

fn field(line: &str, mark: char) -> Option<(&str, &str)> {
    let (key, value) = line.split_once(mark)?;
    let is_key = key.split_whitespace().count() <= 6 && !key.starts_with(['*', '[', '>']);
    (is_key && !value.starts_with("//")).then(|| (key.trim(), value.trim()))
}

/// The words of a value, a list, or (with `mark`) a nested field. A path on the site has none.
fn value(text: &str, mark: Option<char>) -> String {
    let text = without_comment(text.strip_prefix("- ").unwrap_or(text)).trim();
    let nested = mark.filter(|_| !text.starts_with(['"', '\''])).and_then(|it| field(text, it));
    if let Some((key, inner)) = nested.filter(|(key, _)| !key.contains(' ')) {
        let inner = value(inner, None);
        return if inner.is_empty() { inner } else { format!("{key}: {inner}") };
    }
    let is_list = text == "[" || text.starts_with('[') && text.ends_with(']');
    let entries = match is_list || text.ends_with("\",") || text == "]" {
        true => text.split(',').map(|it| unquoted(it.trim_matches(['[', ']', ' ']))).collect(),
        false => vec![unquoted(text)],
    };
    let entries = entries.into_iter().filter(|it| !it.is_empty() && !it.starts_with('/'));
    entries.collect::<Vec<_>>().join(", ")
}

fn without_comment(text: &str) -> &str {
    let is_quoted = text.starts_with(['"', '\'', '[']);
    let quotes_end = text.rfind(['"', '\'']).filter(|_| is_quoted).unwrap_or(0);
    let end = text[quotes_end..].find(" #").map_or(text.len(), |at| quotes_end + at);
    if text.starts_with('#') { "" } else { &text[..end] }
}

fn unquoted(text: &str) -> String {
    let within = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    let double = within('"').map(|it| it.replace("\\\"", "\""));
    let text = double.or(within('\'').map(|it| it.replace("''", "'"))).unwrap_or(text.into());
    text.replace("[[", "").replace("]]", "")
}
