//! Templates, parsed once and filled in one pass, so that braces in a question or passage are never expanded.

use serde::Deserialize;

use crate::Segment;

/// Text with `{placeholders}`. Braces round anything but a lower-case word are literal.
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "String")]
pub(crate) struct Template {
    /// Each placeholder, after the text that leads to it.
    parts: Vec<(String, String)>,
    end: String,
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
                parts.push((source[from..open].into(), name.into()));
                from = open + name.len() + 2;
            }
        }
        Self { parts, end: source[from..].into() }
    }
}

impl Template {
    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().map(|(_, name)| name.as_str())
    }

    /// Checks that it uses all of `required`, and otherwise only `optional`.
    pub fn check(&self, key: &str, required: &[&str], optional: &[&str]) -> Result<(), String> {
        let known = [required, optional].concat();
        if let Some(name) = self.placeholders().find(|name| !known.contains(name)) {
            let known = known.join("}, {");
            return Err(format!("{key} has an unknown placeholder {{{name}}}; use {{{known}}}"));
        }
        match required.iter().find(|&&name| self.placeholders().all(|used| used != name)) {
            Some(name) => Err(format!("{key} lacks {{{name}}}; add it")),
            None => Ok(()),
        }
    }

    pub fn fill(&self, values: &Values) -> Vec<Segment> {
        let mut segments = Vec::new();
        for (text, name) in &self.parts {
            segments.extend(literal(text).chain(values.get(name).iter().cloned()));
        }
        segments.extend(literal(&self.end));
        segments
    }
}

/// The pack's own words as a segment, unless there are none.
pub(crate) fn literal(text: &str) -> impl Iterator<Item = Segment> + use<> {
    (!text.is_empty()).then(|| Segment::Template(text.to_owned())).into_iter()
}

/// What placeholders stand for.
#[derive(Default)]
pub(crate) struct Values(Vec<(String, Vec<Segment>)>);

impl Values {
    /// Those of most calls begin with the question.
    pub fn asking(question: &str) -> Self {
        Self::default().text("question", question)
    }

    pub fn with(mut self, name: &str, segments: Vec<Segment>) -> Self {
        self.0.push((name.to_owned(), segments));
        self
    }

    /// Adds text that did not come from the pack.
    pub fn text(self, name: &str, text: &str) -> Self {
        self.with(name, vec![Segment::Text(text.to_owned())])
    }

    fn get(&self, name: &str) -> &[Segment] {
        self.0.iter().find(|(known, _)| known == name).map_or(&[], |(_, segments)| segments)
    }
}

/// The text of some segments.
pub(crate) fn plain(segments: &[Segment]) -> String {
    let texts = segments.iter().filter_map(|segment| match segment {
        Segment::Template(text) | Segment::Text(text) => Some(text.as_str()),
        Segment::Ids(_) => None,
    });
    texts.collect()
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
