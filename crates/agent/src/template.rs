//! Templates, parsed once and filled in one pass, so that braces in a question or passage are never expanded.

use serde::Deserialize;

use crate::Segment;

/// Text with `{placeholders}`. Braces round anything but a lower-case word are literal.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Template(Vec<Part>);

#[derive(Clone, Debug)]
enum Part {
    Literal(String),
    Placeholder(String),
}

impl From<String> for Template {
    fn from(source: String) -> Self {
        let is_name = |name: &str| {
            !name.is_empty() && name.bytes().all(|c| c.is_ascii_lowercase() || c == b'_')
        };
        let mut parts = Vec::new();
        let mut from = 0;
        for (open, _) in source.match_indices('{') {
            if let Some((name, _)) =
                source[open + 1..].split_once('}').filter(|(name, _)| is_name(name))
            {
                parts.extend([
                    Part::Literal(source[from..open].into()),
                    Part::Placeholder(name.into()),
                ]);
                from = open + name.len() + 2;
            }
        }
        parts.push(Part::Literal(source[from..].into()));
        Self(parts)
    }
}

impl Template {
    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|part| match part {
            Part::Placeholder(name) => Some(name.as_str()),
            Part::Literal(_) => None,
        })
    }

    /// Checks that it uses all of `required`, and otherwise only `optional`.
    pub fn check(&self, key: &str, required: &[&str], optional: &[&str]) -> Result<(), String> {
        let known = [required, optional].concat();
        if let Some(name) = self.placeholders().find(|name| !known.contains(name)) {
            return Err(format!(
                "{key} has an unknown placeholder {{{name}}}; use {{{}}}",
                known.join("}, {")
            ));
        }
        match required.iter().find(|&&name| self.placeholders().all(|used| used != name)) {
            Some(name) => Err(format!("{key} lacks {{{name}}}; add it")),
            None => Ok(()),
        }
    }

    pub fn fill(&self, values: &Values) -> Vec<Segment> {
        let mut segments = Vec::new();
        for part in &self.0 {
            match part {
                Part::Literal(text) if text.is_empty() => {}
                Part::Literal(text) => segments.push(Segment::Template(text.clone())),
                Part::Placeholder(name) => segments.extend_from_slice(values.get(name)),
            }
        }
        segments
    }
}

/// What placeholders stand for.
#[derive(Default)]
pub(crate) struct Values(Vec<(String, Vec<Segment>)>);

impl Values {
    pub fn new() -> Self {
        Self::default()
    }

    pub fn with(mut self, name: &str, segments: Vec<Segment>) -> Self {
        self.0.push((name.to_owned(), segments));
        self
    }

    /// Adds text that did not come from the pack.
    pub fn text(self, name: &str, text: &str) -> Self {
        self.with(name, vec![Segment::Text(text.to_owned())])
    }

    /// A value's text, without its segments.
    pub fn plain(&self, name: &str) -> String {
        let texts = self.get(name).iter().filter_map(|segment| match segment {
            Segment::Template(text) | Segment::Text(text) => Some(text.as_str()),
            Segment::Ids(_) => None,
        });
        texts.collect()
    }

    fn get(&self, name: &str) -> &[Segment] {
        self.0.iter().find(|(known, _)| known == name).map_or(&[], |(_, segments)| segments)
    }
}

/// Joins filled templates with the pack's separator.
pub(crate) fn join(items: impl Iterator<Item = Vec<Segment>>, separator: &str) -> Vec<Segment> {
    items.collect::<Vec<_>>().join(&Segment::Template(separator.to_owned()))
}

/// Trims white space from both ends of a message.
pub(crate) fn trim(mut segments: Vec<Segment>) -> Vec<Segment> {
    fn emptied(segment: &mut Segment, trim: fn(&str) -> &str) -> bool {
        let (Segment::Template(text) | Segment::Text(text)) = segment else { return false };
        *text = trim(text).to_owned();
        text.is_empty()
    }
    while segments.last_mut().is_some_and(|last| emptied(last, str::trim_end)) {
        segments.pop();
    }
    while segments.first_mut().is_some_and(|first| emptied(first, str::trim_start)) {
        segments.remove(0);
    }
    segments
}
