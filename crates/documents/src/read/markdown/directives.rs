//! The boxes of MyST, Docusaurus, Pandoc and MkDocs, whose prose CommonMark would take for code.

use crate::read::html::dom::is_among;

/// Directives whose body is code. R Markdown names a language.
const CODE: &str =
    "code code-block code-cell sourcecode math mermaid raw eval-rst r python bash sql";

/// An open fence.
struct Fence {
    mark: char,
    length: usize,
    is_code: bool,
}

/// The text with each box's title and body, and without its fences, options and indent.
pub fn without_directives(text: &str) -> String {
    let is_myst =
        text.lines().any(|it| is_label(it) || it.starts_with("```{") || it.starts_with(":::{"));
    let (mut kept, mut fences, mut in_options) = (String::new(), Vec::<Fence>::new(), false);
    // The indent of the bodies of MkDocs' open boxes, which is taken off.
    let mut indent = 0;
    for line in text.lines() {
        let line = match line.trim().is_empty() {
            true => line,
            false => dedented(line, &mut indent),
        };
        let (bare, in_code) = (line.trim(), fences.last().is_some_and(|it| it.is_code));
        let margin = &line[..line.len() - line.trim_start().len()];
        in_options &= bare.starts_with(':') && bare[1..].starts_with(char::is_alphabetic);
        let title = match fence(bare) {
            Some((it, "")) if fences.last().is_some_and(|open| it.closes(open)) => {
                fences.pop();
                (!in_code).then_some("")
            }
            _ if in_code => None,
            Some((it, info)) => {
                let title = title(it.mark, info);
                fences.push(Fence { is_code: title.is_none(), ..it });
                in_options = title.is_some() && info.starts_with('{');
                title
            }
            None if in_options => Some(bare.strip_prefix(":alt:").unwrap_or_default()),
            None if is_myst && (is_label(bare) || line.starts_with("% ")) => Some(""),
            None => admonition(bare).inspect(|_| indent += 1),
        };
        match title {
            Some(title) => kept.extend(["\n", margin, title.trim(), "\n\n"]),
            // An emoji's name would be taken for a definition of the line above.
            None if !in_code && line.starts_with(':') && !line[1..].starts_with([' ', '\t']) => {
                kept.extend(["\\", line, "\n"])
            }
            None => kept.extend([line, "\n"]),
        }
    }
    kept
}

impl Fence {
    fn closes(&self, open: &Self) -> bool {
        self.mark == open.mark && self.length >= open.length
    }
}

/// The fence that a line is, and what follows it.
fn fence(line: &str) -> Option<(Fence, &str)> {
    let mark = line.chars().next().filter(|c| "`~:".contains(*c))?;
    let info = line.trim_start_matches(mark);
    let fence = Fence { mark, length: line.len() - info.len(), is_code: true };
    (fence.length >= 3 && !info.contains("``")).then_some((fence, info.trim()))
}

/// The title of the box that a fence opens, or `None` if it opens code.
fn title(mark: char, info: &str) -> Option<&str> {
    let (name, argument) = match info.strip_prefix('{') {
        Some(rest) => rest.split_once('}')?,
        None if mark == ':' => info.split_once([' ', '[']).unwrap_or((info, "")),
        None => return None,
    };
    let is_name = name.chars().all(|c| c.is_alphabetic() || "-:_".contains(c));
    if mark != ':' && (!is_name || is_among(name, CODE)) {
        return None;
    }
    let argument = argument.trim().trim_end_matches([']', ':']);
    let is_file_or_key = !argument.contains(' ') && argument.contains(['/', '.', '_']);
    Some(if is_file_or_key { "" } else { argument })
}

/// The title of `!!! note "Title"`, `??? tip` or `=== "Tab"`.
fn admonition(line: &str) -> Option<&str> {
    let (mark, rest) = line.split_once(' ')?;
    let title = rest.split_once('"').map(|(_, title)| title.trim_end_matches('"'));
    match mark {
        "!!!" | "???" | "???+" => title.or(Some(rest)),
        "===" => title,
        _ => None,
    }
}

/// A line without up to `levels` indents. If it has fewer, the boxes beyond them have ended.
fn dedented<'a>(mut line: &'a str, levels: &mut usize) -> &'a str {
    for level in 0..*levels {
        match line.strip_prefix("    ").or(line.strip_prefix('\t')) {
            Some(rest) => line = rest,
            None => {
                *levels = level;
                break;
            }
        }
    }
    line
}

/// MyST's `(name)=`, which links point to.
fn is_label(line: &str) -> bool {
    line.starts_with('(') && line.ends_with(")=")
}
