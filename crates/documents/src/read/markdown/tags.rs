//! What a site's generator or an editor takes out of Markdown: template tags, and comments.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Tag};

use super::parser;
use crate::read::html::dom::is_among;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Comment,
    /// Liquid, Nunjucks, Jinja or a Hugo shortcode.
    Tag,
    Variable,
    /// kramdown's and Pandoc's `{: .class}` and `{#id}`.
    Attributes,
}

/// How each opens and closes. The first that fits is taken.
const MARKS: [(&str, &str, Kind); 13] = [
    ("<!--", "-->", Kind::Comment),
    ("%%", "%%", Kind::Comment),
    ("{::comment}", "{:/comment}", Kind::Comment),
    ("{{/*", "*/}}", Kind::Comment),
    ("{/*", "*/}", Kind::Comment),
    ("{# ", "#}", Kind::Comment),
    ("{#\n", "#}", Kind::Comment),
    ("{{<", ">}}", Kind::Tag),
    ("{{%", "%}}", Kind::Tag),
    ("{%", "%}", Kind::Tag),
    ("{{", "}}", Kind::Variable),
    ("{:", "}", Kind::Attributes),
    ("{#", "}", Kind::Attributes),
];
/// Anything longer is a stray brace, unless it is a comment.
const LONGEST_TAG: usize = 2000;
/// Tags whose arguments are never shown, and the arguments of others that are.
const LOGIC: &str =
    "if elsif elif unless case when for assign set capture extends import from block";
const SHOWN_ARGUMENTS: &str = "title caption alt text label summary heading header content";

/// The text with the words that its tags show in their place. Code is left as it is.
pub fn without_tags(text: &str, fields: &[(String, String)]) -> String {
    let mut scanner =
        Scanner { text, code: code(text), ends: [Some(0); MARKS.len()], is_raw: false };
    let (mut kept, mut at) = (String::new(), 0);
    while let Some(found) = text[at..].find(['<', '%', '{']) {
        kept += &text[at..at + found];
        at += found;
        let (end, words) = match scanner.tag_at(at) {
            Some((Kind::Tag, inside, end)) if inside.trim_matches(['-', ' ']) == "comment" => {
                (scanner.comment_end(end), String::new())
            }
            Some((Kind::Tag | Kind::Variable, _, end)) if is_in_address(&kept) => (end, "#".into()),
            Some((Kind::Tag, inside, end)) => (end, shown_words(inside)),
            Some((Kind::Variable, inside, end)) => {
                (end, variable(inside, fields).unwrap_or(&text[at..end]).into())
            }
            Some((_, _, end)) => (end, String::new()),
            None => scanner.role_at(at).unwrap_or_else(|| (at + 1, text[at..=at].into())),
        };
        kept += &words;
        at = end;
    }
    kept + &text[at..]
}

struct Scanner<'a> {
    text: &'a str,
    /// In order, each with whether it is only indented, which is prose in other dialects.
    code: Vec<(Range<usize>, bool)>,
    /// The next closing mark of each kind, so that the text is searched for it only once.
    ends: [Option<usize>; MARKS.len()],
    /// Within `{% raw %}`.
    is_raw: bool,
}

impl<'a> Scanner<'a> {
    /// The kind, the inside and the end of the tag that opens there.
    fn tag_at(&mut self, at: usize) -> Option<(Kind, &'a str, usize)> {
        let text = self.text;
        let which = MARKS.iter().position(|(open, ..)| text[at..].starts_with(open))?;
        let (open, close, kind) = MARKS[which];
        let is_code = self.code_at(at).is_some_and(|is_indented| !is_indented || open != "<!--");
        if is_code || text[..at].ends_with('\\') {
            return None;
        }
        let start = at + open.len();
        if self.ends[which]? < start {
            self.ends[which] = text[start..].find(close).map(|found| start + found);
        }
        let stop = self.ends[which]?;
        let (inside, end) = (&text[start..stop], stop + close.len());
        let fits = match kind {
            Kind::Comment if open == "%%" => self.is_percent_comment(at, stop),
            Kind::Comment => true,
            _ if inside.len() > LONGEST_TAG => false,
            Kind::Attributes => !inside.contains(['\n', ',', '{']) && !inside.contains("=>"),
            Kind::Variable => !self.is_raw,
            Kind::Tag => {
                let was_raw = self.is_raw;
                self.is_raw = name(inside) == "raw" || (was_raw && name(inside) != "endraw");
                !(was_raw && self.is_raw)
            }
        };
        fits.then_some((kind, inside, end))
    }

    /// The end of the tag that closes `{% comment %}`, or of the text.
    fn comment_end(&self, from: usize) -> usize {
        let rest = &self.text[from..];
        let is_closer =
            |&(at, _): &(usize, &str)| ["end", "/", "/ "].iter().any(|it| rest[..at].ends_with(it));
        let mut closers = rest
            .match_indices("comment")
            .filter(is_closer)
            .map(|(at, word)| rest[at + word.len()..].trim_start_matches([' ', '-']));
        let after =
            closers.find_map(|it| ["%}}", ">}}", "%}"].iter().find_map(|end| it.strip_prefix(end)));
        self.text.len() - after.map_or(0, str::len)
    }

    fn code_at(&self, at: usize) -> Option<bool> {
        let next = self.code.get(self.code.partition_point(|(range, _)| range.end <= at))?;
        next.0.contains(&at).then_some(next.1)
    }

    /// Obsidian's. Prose about `printf` has the mark too, but in the midst of words or between spaces.
    fn is_percent_comment(&self, at: usize, stop: usize) -> bool {
        let (before, comment) = (&self.text[..at], &self.text[at + 2..stop]);
        let begins_line = before.is_empty() || before.ends_with('\n');
        (begins_line || comment.trim() == comment || !comment.contains('\n'))
            && !before.ends_with(char::is_alphanumeric)
            && !self.text[stop + 2..].starts_with(char::is_alphanumeric)
            && self.code_at(stop).is_none()
    }

    /// The end and the words of MyST's ``{ref}`words <target>` ``.
    fn role_at(&self, at: usize) -> Option<(usize, String)> {
        let rest = self.text[at..].strip_prefix('{').filter(|_| self.code_at(at).is_none())?;
        let rest = rest.trim_start_matches(|c: char| c.is_ascii_lowercase() || "-:".contains(c));
        let start = self.text.len() - rest.strip_prefix("}`")?.len();
        let (inside, _) = self.text[start..].split_once('`')?;
        let words = inside.rsplit_once(" <").map_or(inside, |(words, _)| words);
        self.code_at(start).map(|_| (start + inside.len() + 1, format!("`{words}`")))
    }
}

fn code(text: &str) -> Vec<(Range<usize>, bool)> {
    let events = parser(text).into_offset_iter();
    let code = events.filter_map(|(event, range)| match event {
        Event::Start(Tag::CodeBlock(kind)) => Some((range, kind == CodeBlockKind::Indented)),
        Event::Code(_) => Some((range, false)),
        _ => None,
    });
    code.collect()
}

/// Whether what follows `before` is part of a link's address or an attribute's value.
fn is_in_address(before: &str) -> bool {
    let near = &before[before.floor_char_boundary(before.len().saturating_sub(200))..];
    let word = near.rsplit([' ', '\n', ')', '>']).next().unwrap_or_default();
    word.contains("](")
        || word.contains("=\"")
        || near.trim_end().ends_with("]:")
        || near.trim_end().ends_with("](")
}

fn name(tag: &str) -> &str {
    tag.trim_matches('-').split_whitespace().next().unwrap_or_default()
}

/// The quoted arguments of a tag that are words, and no file, address or setting.
fn shown_words(tag: &str) -> String {
    let pieces: Vec<&str> = tag.split('"').collect();
    let shown =
        pieces.chunks_exact(2).filter(|pair| match pair[0].trim_end().strip_suffix(['=', ':']) {
            Some(key) => {
                is_among(key.split_whitespace().last().unwrap_or_default(), SHOWN_ARGUMENTS)
            }
            None => {
                !is_among(name(tag), LOGIC)
                    && (pair[1].contains(' ') || !pair[1].contains(['/', '.']))
            }
        });
    shown.map(|pair| pair[1]).collect::<Vec<_>>().join(" ")
}

/// The value of `page.key` is in the front matter. One of the site's is not known. Any other may be
/// a blank in a form letter, and stays.
fn variable<'a>(name: &str, fields: &'a [(String, String)]) -> Option<&'a str> {
    let name = name.split('|').next()?.trim();
    let key = name.strip_prefix("page.").unwrap_or(name);
    // Few fields are looked through, and only short ones are put in, so that the text stays small.
    let field = fields.iter().take(100).find(|(it, value)| it == key && value.len() <= 200);
    let is_of_site = name.starts_with("site.") || name.starts_with("page.");
    field.map(|(_, value)| value.as_str()).or(is_of_site.then_some(""))
}
