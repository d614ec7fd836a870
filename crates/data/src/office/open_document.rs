//! OpenDocument's styles and running text, which its sheets, texts and slides share.

use std::collections::BTreeMap;

use super::{Element, PAGE_NUMBER, raised};

/// Styles may be each other's parents.
const MOST_ANCESTORS: usize = 16;

/// What a style says that matters here, or `None` where it leaves that to its parent.
#[derive(Clone, Copy, Debug, Default)]
pub struct OpenStyle {
    /// For text, a sheet or a slide.
    pub is_hidden: Option<bool>,
    /// For text.
    pub is_bold: Option<bool>,
    is_raised: Option<bool>,
    /// Whether it is the style of a document's title.
    pub is_title: bool,
}

/// A file's styles by name, each with its parent's name.
#[derive(Debug, Default)]
pub struct OpenStyles<'a>(BTreeMap<&'a str, (OpenStyle, Option<&'a str>)>);

impl<'a> OpenStyles<'a> {
    /// The styles that some parts define. The later part wins.
    pub fn new(parts: &[&'a Element]) -> Self {
        let lists = parts.iter().flat_map(|it| it.all("styles").chain(it.all("automatic-styles")));
        let entry = |style: &'a Element| {
            let property = |key| style.children().iter().find_map(|it| it.get(key));
            let shown = property("display").or(property("visibility"));
            let name = style.get("name")?;
            let own = OpenStyle {
                is_hidden: shown.map(|it| matches!(it, "none" | "false" | "hidden")),
                is_bold: property("font-weight").map(|it| it == "bold"),
                is_raised: property("text-position")
                    .map(|it| !it.starts_with(['0', '-']) && !it.starts_with("sub")),
                is_title: name == "Title",
            };
            Some((name, (own, style.get("parent-style-name"))))
        };
        Self(lists.flat_map(|list| list.all("style")).filter_map(entry).collect())
    }

    /// An element's style, with what that inherits.
    pub fn of(&self, element: &Element) -> OpenStyle {
        let own = element.get("style-name").and_then(|name| self.0.get(name));
        let line = std::iter::successors(own, |(_, parent)| self.0.get((*parent)?));
        line.take(MOST_ANCESTORS).fold(OpenStyle::default(), |style, (above, _)| OpenStyle {
            is_hidden: style.is_hidden.or(above.is_hidden),
            is_bold: style.is_bold.or(above.is_bold),
            is_raised: style.is_raised.or(above.is_raised),
            is_title: style.is_title || above.is_title,
        })
    }

    /// Whether a reader sees an element, as far as it says so itself.
    pub fn shows(&self, element: &Element) -> bool {
        let is_aside = matches!(
            element.name(),
            "annotation" | "tracked-changes" | "ruby-text" | "script" | "binary-data" | "desc"
        );
        let is_hidden = self.of(element).is_hidden == Some(true)
            || element.get("display") == Some("none")
            || element.get("visibility") == Some("collapse")
            || element.flag("is-hidden") == Some(true);
        !is_aside && !is_hidden
    }

    /// A paragraph's words. The notes and frames that are anchored in it go to `anchored`.
    pub fn text<'b>(&self, paragraph: &'b Element, anchored: &mut Vec<&'b Element>) -> String {
        let mut text = String::new();
        for child in paragraph.children().iter().filter(|child| self.shows(child)) {
            match child.name() {
                "" => text.extend(child.as_text()),
                "s" | "tab" => text.push(' '),
                "line-break" => text.push('\n'),
                "page-number" | "page-count" => text.extend([PAGE_NUMBER, &child.text()]),
                "note" => anchored.extend(child.at("note-body")),
                "frame" | "custom-shape" | "g" | "rect" | "ellipse" => anchored.push(child),
                "span" if self.of(child).is_raised == Some(true) => {
                    text.push_str(&raised(&self.text(child, anchored)))
                }
                _ => text.push_str(&self.text(child, anchored)),
            }
        }
        text
    }
}
