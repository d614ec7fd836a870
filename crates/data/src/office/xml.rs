//! XML as a tree. Names lose their prefixes, which differ from one writer to the next.

use std::io::BufRead;
use std::str::FromStr;

use quick_xml::escape::resolve_xml_entity;
use quick_xml::events::{BytesStart, Event};
use quick_xml::{Reader, XmlVersion};

use super::{Budget, Refusal, Result};

/// So that readers may recurse.
pub(super) const MOST_DEPTH: usize = 128;
/// What an element takes in memory, besides its text.
const ELEMENT_BYTES: usize = 72;

/// An element, or a piece of text, which has an empty name.
#[derive(Debug, Default)]
pub struct Element {
    /// The name, and then each attribute's key and value or else the text, with NULs between.
    parts: Box<str>,
    name_length: usize,
    children: Box<[Element]>,
}

impl Element {
    /// Without its prefix.
    pub fn name(&self) -> &str {
        &self.parts[..self.name_length]
    }

    /// An attribute, by its name without the prefix. A slide has two ids, and its link's is `r:id`.
    pub fn get(&self, key: &str) -> Option<&str> {
        let mut parts = self.parts.split('\0').skip(1);
        std::iter::from_fn(|| parts.next().zip(parts.next())).find(|it| it.0 == key).map(|it| it.1)
    }

    /// An attribute as a number.
    pub fn number<T: FromStr>(&self, key: &str) -> Option<T> {
        self.get(key)?.trim().parse().ok()
    }

    /// An attribute that is true or false.
    pub fn flag(&self, key: &str) -> Option<bool> {
        self.get(key).map(|value| !matches!(value, "0" | "false" | "off"))
    }

    /// The elements and pieces of text directly within it.
    pub fn children(&self) -> &[Self] {
        &self.children
    }

    /// Its children of this name.
    pub fn all<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        self.children.iter().filter(move |child| child.name() == name)
    }

    /// The first element along a path of names, such as `pPr/numPr`.
    pub fn at(&self, path: &str) -> Option<&Self> {
        path.split('/').try_fold(self, |it, name| it.children.iter().find(|it| it.name() == name))
    }

    /// The `val` of the element at a path, as Office Open XML gives most properties.
    pub fn value(&self, path: &str) -> Option<&str> {
        self.at(path)?.get("val")
    }

    /// The elements of this name at any depth, but not those within one of them.
    pub fn find<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a Self> {
        let mut left: Vec<&Self> = self.children.iter().rev().collect();
        std::iter::from_fn(move || {
            loop {
                match left.pop()? {
                    found if found.name() == name => return Some(found),
                    other => left.extend(other.children.iter().rev()),
                }
            }
        })
    }

    /// What it says, if it is a piece of text.
    pub fn as_text(&self) -> Option<&str> {
        self.parts.strip_prefix('\0')
    }

    /// All the text within it.
    pub fn text(&self) -> String {
        self.find("").filter_map(Self::as_text).collect()
    }

    fn from_tag(tag: &BytesStart) -> Result<Self> {
        let mut parts = tag.local_name().into_inner().to_owned();
        let name_length = parts.len();
        // The check for repeated attributes takes the square of their number.
        for attribute in tag.attributes().with_checks(false) {
            let attribute = attribute.or(Err(Refusal::Damaged))?;
            let (local, prefix) = attribute.key.decompose();
            let key = match (prefix.map(|it| it.into_inner()), local.into_inner()) {
                (Some("xmlns"), _) => continue,
                // Word marks nearly every element with the session that wrote it.
                (_, key) if key.starts_with("rsid") => continue,
                (Some(_), "id") if &parts[..name_length] == "sldId" => "r:id",
                (_, key) => key,
            };
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            parts.extend(["\0", key, "\0", &value.or(Err(Refusal::Damaged))?]);
        }
        Ok(Self { parts: parts.into(), name_length, children: Box::default() })
    }

    /// The root element of a part.
    pub(super) fn parse(xml: impl BufRead, budget: &mut Budget) -> Result<Self> {
        // Each open element with its children so far, under one that stands for the document.
        let mut open = vec![(Self::default(), Vec::new())];
        let mut text = String::new();
        read_events(xml, |event| {
            let (_, siblings) = open.last_mut().ok_or(Refusal::Damaged)?;
            if matches!(event, Event::Start(_) | Event::End(_)) && !text.is_empty() {
                budget.spend(ELEMENT_BYTES + text.len())?;
                siblings.push(Self { parts: format!("\0{text}").into(), ..Self::default() });
                text.clear();
            }
            match event {
                Event::Start(_) if open.len() > MOST_DEPTH => return Err(Refusal::TooDeep),
                Event::Start(tag) => {
                    let element = Self::from_tag(&tag)?;
                    budget.spend(ELEMENT_BYTES + element.parts.len())?;
                    open.push((element, Vec::new()));
                }
                Event::End(_) => {
                    let (element, children) = open.pop().ok_or(Refusal::Damaged)?;
                    let closed = element.with_children(children);
                    open.last_mut().ok_or(Refusal::Damaged)?.1.push(closed);
                }
                Event::Text(piece) => text.push_str(&piece),
                Event::CData(piece) => text.push_str(&piece),
                Event::GeneralRef(name) => match name.resolve_char_ref() {
                    Ok(Some(character)) => text.push(character),
                    _ => text.push_str(resolve_xml_entity(&name).unwrap_or_default()),
                },
                _ => {}
            }
            Ok(())
        })?;
        let (_, top) = open.pop().filter(|_| open.is_empty()).ok_or(Refusal::Damaged)?;
        top.into_iter().find(|it| it.as_text().is_none()).ok_or(Refusal::Damaged)
    }

    fn with_children(self, mut children: Vec<Self>) -> Self {
        // It says the same thing several times, for programs of several ages.
        if self.name() == "AlternateContent" {
            children.retain(|it| !it.children.is_empty());
            children.truncate(1);
        }
        Self { children: children.into(), ..self }
    }
}

/// Visits the elements of these `names`, without their children, in a part too large for a tree.
pub(crate) fn scan(
    xml: impl BufRead,
    names: &[&str],
    mut visit: impl FnMut(Element) -> Result<()>,
) -> Result<()> {
    read_events(xml, |event| match event {
        Event::Start(tag) if names.contains(&tag.local_name().into_inner()) => {
            visit(Element::from_tag(&tag)?)
        }
        _ => Ok(()),
    })
}

fn read_events(xml: impl BufRead, mut visit: impl FnMut(Event) -> Result<()>) -> Result<()> {
    let (mut reader, mut buffer) = (Reader::from_reader(xml), Vec::new());
    reader.config_mut().expand_empty_elements = true;
    loop {
        match reader.read_event_into(&mut buffer).or(Err(Refusal::Damaged))? {
            Event::Eof => return Ok(()),
            event => visit(event)?,
        }
        buffer.clear();
    }
}
