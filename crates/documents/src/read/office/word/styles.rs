//! What Word's styles say of a paragraph or a run.

use std::collections::BTreeMap;

use hopscotch_data::office::Element;

/// Styles may be based on each other.
const MOST_ANCESTORS: usize = 16;

/// Each is `None` where it is left to the style beneath.
#[derive(Clone, Copy, Default)]
pub(super) struct Properties {
    /// From 0. 9 is body text.
    pub outline_level: Option<u8>,
    /// The list that numbers it. 0 is none.
    pub list: Option<u32>,
    pub depth: Option<usize>,
    pub kind: Option<Kind>,
    pub is_hidden: Option<bool>,
    pub is_bold: Option<bool>,
    pub is_raised: Option<bool>,
}

/// Built-in styles that have no outline level.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Title,
    /// A line of a table of contents: a heading again, and a page number.
    Contents,
    Other,
}

impl Properties {
    /// Those that a style, a paragraph or a run sets itself.
    pub fn of(element: &Element) -> Self {
        let number = |path| element.at(path)?.number::<u32>("val");
        let is_on = |path| element.at(path).map(|it| it.flag("val").unwrap_or(true));
        Self {
            outline_level: number("pPr/outlineLvl").map(|level| level.min(9) as u8),
            list: number("pPr/numPr/numId"),
            depth: number("pPr/numPr/ilvl").map(|depth| depth as usize),
            kind: None,
            is_hidden: is_on("rPr/vanish"),
            is_bold: is_on("rPr/b"),
            is_raised: element.value("rPr/vertAlign").map(|it| it == "superscript"),
        }
    }

    pub fn or(self, beneath: Self) -> Self {
        Self {
            outline_level: self.outline_level.or(beneath.outline_level),
            list: self.list.or(beneath.list),
            depth: self.depth.or(beneath.depth),
            kind: self.kind.or(beneath.kind),
            is_hidden: self.is_hidden.or(beneath.is_hidden),
            is_bold: self.is_bold.or(beneath.is_bold),
            is_raised: self.is_raised.or(beneath.is_raised),
        }
    }

    /// A built-in style's id is in the writer's language, but its name is saved in English.
    fn named(name: &str) -> Self {
        let name = name.to_ascii_lowercase();
        let level = |family| name.strip_prefix(family)?.trim().parse::<u8>().ok()?.checked_sub(1);
        let kind = match name.as_str() {
            "title" => Some(Kind::Title),
            // It is often based on the title's.
            "subtitle" => Some(Kind::Other),
            "toc heading" | "table of figures" => Some(Kind::Contents),
            _ => level("toc").map(|_| Kind::Contents),
        };
        Self { outline_level: level("heading"), kind, ..Self::default() }
    }
}

/// Each style by its id, with the id of the one that it is based on.
pub(super) struct Styles<'a>(BTreeMap<&'a str, (Properties, Option<&'a str>)>);

impl<'a> Styles<'a> {
    pub fn new(part: &'a Element) -> Self {
        let entry = |style: &'a Element| {
            let named = Properties::named(style.value("name").unwrap_or_default());
            Some((style.get("styleId")?, (Properties::of(style).or(named), style.value("basedOn"))))
        };
        Self(part.all("style").filter_map(entry).collect())
    }

    /// A style's properties, with those that it inherits.
    pub fn get(&self, id: Option<&str>) -> Properties {
        let Some(id) = id else { return Properties::default() };
        // Programs name `Heading1` without defining it.
        let Some(own) = self.0.get(id) else { return Properties::named(id) };
        let line = std::iter::successors(Some(own), |(_, base)| self.0.get((*base)?));
        line.take(MOST_ANCESTORS).fold(Properties::default(), |all, (base, _)| all.or(*base))
    }
}
