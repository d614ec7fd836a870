//! What the cascade needs to know of a selector, and dom_query does not tell.

use dom_query::Matcher;

/// Parsing and matching recurse through a selector.
const LONGEST: usize = 1024;
const MOST_BRACKETS: usize = 16;
/// Pseudo-classes that dom_query lacks, as ones that match alike in a page that nobody has touched.
const SPELLINGS: [(&str, &str); 6] = [
    (":checked", "[checked]"),
    (":disabled", "[disabled]"),
    (":root", ":is(html)"),
    (":focus-within", ":focus"),
    (":focus-visible", ":focus"),
    (":target", ":focus"),
];

pub struct Selector {
    pub matcher: Matcher,
    /// Its counts of ids, of classes and their like, and of element names.
    pub specificity: [u32; 3],
    /// For each element that it speaks of, a `#id`, `.class` or name that it has, or else `*`.
    pub keys: Vec<String>,
    /// Whether it looks through all of an element's earlier siblings.
    pub looks_back: bool,
}

/// The selectors of a list that can be read.
pub fn parse_list(list: &str) -> impl Iterator<Item = Selector> {
    split(list, &[',']).into_iter().filter_map(|it| parse(it.trim()))
}

fn parse(text: &str) -> Option<Selector> {
    if text.len() > LONGEST || text.matches('(').count() > MOST_BRACKETS {
        return None;
    }
    let spelled = SPELLINGS.iter().fold(text.to_owned(), |text, it| text.replace(it.0, it.1));
    let matcher = Matcher::new(&spelled).ok()?;
    // The space that ends an escape such as `\31 ` is no combinator.
    let is_plain = !text.contains('\\') || !text.contains(' ');
    let keys =
        if is_plain { compounds(text).into_iter().map(key).collect() } else { vec![key("")] };
    let looks_back = text.replace("~=", "").contains('~');
    Some(Selector { matcher, specificity: specificity(text), keys, looks_back })
}

fn key(compound: &str) -> String {
    let rank = |part: &&str| match part.chars().next() {
        _ if part.contains(['\\', '|']) => None,
        Some('#') => Some(3),
        Some('.') => Some(2),
        first => first.is_some_and(char::is_alphabetic).then_some(1),
    };
    let key = parts(compound).into_iter().filter(|it| rank(it).is_some()).max_by_key(rank);
    key.unwrap_or("*").to_ascii_lowercase()
}

fn specificity(selector: &str) -> [u32; 3] {
    let of_part = |part: &str| match (part.chars().next(), part.split_once('(')) {
        (_, Some((":where", _))) | (None | Some('*'), _) => [0; 3],
        (_, Some((":is" | ":not" | ":has", list))) => {
            let list = split(list.strip_suffix(')').unwrap_or(list), &[',']);
            list.into_iter().map(specificity).max().unwrap_or_default()
        }
        (Some('#'), _) => [1, 0, 0],
        (Some('.' | '[' | ':'), _) => [0, 1, 0],
        _ => [0, 0, 1],
    };
    let each = compounds(selector).into_iter().flat_map(parts).map(of_part);
    each.fold([0; 3], |sum, part| std::array::from_fn(|at| sum[at] + part[at]))
}

fn compounds(selector: &str) -> Vec<&str> {
    split(selector, &[' ', '\t', '\n', '>', '+', '~'])
}

/// `a.b[c]` as `a`, `.b` and `[c]`.
fn parts(compound: &str) -> Vec<&str> {
    let starts = places(compound, &['#', '.', '[', ':']);
    let ends = starts.iter().copied().chain([compound.len()]);
    [0].into_iter().chain(starts.iter().copied()).zip(ends).map(|(a, b)| &compound[a..b]).collect()
}

fn split<'a>(text: &'a str, marks: &[char]) -> Vec<&'a str> {
    let mut from = 0;
    let ends = places(text, marks).into_iter().chain([text.len()]);
    ends.map(|end| &text[std::mem::replace(&mut from, end + 1)..end]).collect()
}

/// Where `marks` stand outside brackets, unescaped.
fn places(text: &str, marks: &[char]) -> Vec<usize> {
    let (mut places, mut depth, mut chars) = (Vec::new(), 0, text.char_indices());
    while let Some((at, c)) = chars.next() {
        places.extend((depth == 0 && marks.contains(&c)).then_some(at));
        match c {
            '\\' => _ = chars.next(),
            '(' | '[' => depth += 1,
            ')' | ']' => depth -= 1,
            _ => {}
        }
    }
    places
}
