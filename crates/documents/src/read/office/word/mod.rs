//! Word's documents, with their tracked changes accepted. Comments are left out. So are pages,
//! which only a program that lays the text out can know.

mod lists;
mod styles;

use std::collections::{BTreeMap, BTreeSet};

use hopscotch_data::office::{
    Budget, Element, Links, PAGE_NUMBER, Package, Refusal, Result, raised,
};

use super::flow::{Flow, Role};
use super::table::{self, Row, Slot};
use super::{drawing, margins};
use lists::Lists;
use styles::{Kind, Properties, Styles};

/// What holds only what was deleted, moved away, or is about the text rather than of it.
const UNSEEN: &[&str] = &["del", "moveFrom", "pPr", "rPr", "sdtPr", "rt"];

pub(super) fn read(package: &mut Package, budget: &mut Budget) -> Result<Flow> {
    let main = package.main_part()?;
    let (document, links) = (package.xml(&main)?, package.links(&main)?);
    let mut part = |kind| package.xml_or_empty(links.of_kind(kind).next());
    let (styles, numbering) = (part("styles")?, part("numbering")?);
    let notes = [part("footnotes")?, part("endnotes")?];
    let has_even_pages = part("settings")?.at("evenAndOddHeaders").is_some_and(is_on);
    let margins = shown_margins(&document, &links, has_even_pages)
        .into_iter()
        .map(|path| package.xml_or_empty(Some(path)));
    let margins: Vec<Element> = margins.collect::<Result<_>>()?;
    let notes = notes.iter().flat_map(Element::children);
    let mut reader = Reader {
        styles: Styles::new(&styles),
        lists: Lists::new(&numbering, budget)?,
        notes: notes.filter_map(|note| Some(((note.name(), note.get("id")?), note))).collect(),
        fields: Vec::new(),
        package,
        links,
        budget,
    };
    let mut flow = reader.story(document.at("body").ok_or(Refusal::Damaged)?)?.flow;
    flow.has_unread_part = document.find("altChunk").next().is_some();
    let margins = margins.iter().map(|it| Ok((it.name() == "hdr", reader.story(it)?.flow)));
    flow.open_with(margins::blocks(margins.collect::<Result<_>>()?));
    Ok(flow)
}

/// The paths of the headers and footers in use. Word keeps those that were switched off too.
fn shown_margins<'a>(document: &Element, links: &'a Links, has_even_pages: bool) -> Vec<&'a str> {
    let (mut seen, mut paths) = (BTreeSet::new(), Vec::new());
    for section in document.find("sectPr") {
        let has_first_page = section.at("titlePg").is_some_and(is_on);
        let references = section.all("headerReference").chain(section.all("footerReference"));
        let shown = references.filter(|it| match it.get("type") {
            Some("first") => has_first_page,
            Some("even") => has_even_pages,
            _ => true,
        });
        paths
            .extend(shown.filter_map(|it| links.path(it.get("id")?)).filter(|it| seen.insert(*it)));
    }
    paths
}

fn is_on(setting: &Element) -> bool {
    setting.flag("val") != Some(false)
}

/// The mark of a field that gives a page's number, or the count of pages.
fn page_mark(instruction: &str) -> &'static str {
    let name = instruction.split_whitespace().next().unwrap_or_default().to_uppercase();
    if matches!(&*name, "PAGE" | "NUMPAGES" | "SECTIONPAGES") { PAGE_NUMBER } else { "" }
}

struct Reader<'a, 'file> {
    package: &'a mut Package<'file>,
    links: Links,
    budget: &'a mut Budget,
    styles: Styles<'a>,
    lists: Lists<'a>,
    /// The footnotes and endnotes that have not been referred to yet, by kind and id.
    notes: BTreeMap<(&'a str, &'a str), &'a Element>,
    /// For each field that is open, whether it is within an instruction rather than a result.
    fields: Vec<bool>,
}

/// The body, a cell, a note or a text box, while it is read.
#[derive(Default)]
struct Story {
    flow: Flow,
    /// Whether any of its text is not bold.
    has_plain_text: bool,
    line: Line,
}

/// The paragraph that is being read.
#[derive(Default)]
struct Line {
    text: String,
    has_plain_text: bool,
    style: Properties,
    asides: Vec<Flow>,
}

impl<'a> Reader<'a, '_> {
    fn story(&mut self, parent: &'a Element) -> Result<Story> {
        let mut story = Story::default();
        self.walk(parent, &mut story)?;
        // The last paragraph's mark may have been deleted.
        story.end_line(Role::Plain, "");
        Ok(story)
    }

    fn walk(&mut self, parent: &'a Element, story: &mut Story) -> Result<()> {
        for child in parent.children() {
            match child.name() {
                "p" => self.paragraph(child, story)?,
                "r" => self.run(child, story)?,
                "tbl" => story.flow.extend(self.table(child)?),
                // "Click here to enter text".
                "sdt" if child.at("sdtPr/showingPlcHdr").is_some() => {}
                name if UNSEEN.contains(&name) => {}
                name => {
                    // A formula's parts would otherwise run together.
                    let marks = [("den", "/"), ("sup", "^"), ("sub", "_")];
                    story.line.text.extend(marks.iter().find(|it| it.0 == name).map(|it| it.1));
                    story.line.text.extend(child.get("instr").map(page_mark));
                    self.walk(child, story)?;
                }
            }
        }
        Ok(())
    }

    fn paragraph(&mut self, paragraph: &'a Element, story: &mut Story) -> Result<()> {
        let id = paragraph.value("pPr/pStyle");
        let style = Properties::of(paragraph).or(self.styles.get(id));
        story.line.style = style;
        self.walk(paragraph, story)?;
        // A field that is never closed would hide the rest of the document.
        self.fields.clear();
        // Without its mark, it runs on into the next.
        let is_unmarked = |name| paragraph.at("pPr/rPr").is_some_and(|it| it.at(name).is_some());
        if is_unmarked("del") || is_unmarked("moveFrom") {
            return Ok(());
        }
        let item = style.list.and_then(|list| self.lists.next(list, style.depth, id));
        let role = match (style.kind, style.outline_level, &item) {
            (Some(Kind::Contents), ..) => {
                story.line = Line::default();
                return Ok(());
            }
            (Some(Kind::Title), ..) => Role::Title,
            (_, Some(level @ 0..9), _) => Role::Heading(level + 1),
            (_, _, &Some((_, indent))) => Role::Item { indent },
            _ if story.line.has_plain_text => Role::Plain,
            _ => Role::Bold,
        };
        story.end_line(role, &item.unwrap_or_default().0);
        Ok(())
    }

    fn run(&mut self, run: &'a Element, story: &mut Story) -> Result<()> {
        let own = Properties::of(run).or(self.styles.get(run.value("rPr/rStyle")));
        let style = own.or(story.line.style);
        for child in run.children() {
            let is_instruction = self.fields.last() == Some(&true);
            let text = match child.name() {
                "fldChar" => self.field(child).to_owned(),
                "instrText" => page_mark(&child.text()).to_owned(),
                _ if is_instruction || style.is_hidden == Some(true) => continue,
                "t" if style.is_raised == Some(true) => raised(&child.text()),
                "t" => child.text(),
                "tab" | "ptab" | "sym" => " ".to_owned(),
                "br" | "cr" => "\n".to_owned(),
                "noBreakHyphen" => "-".to_owned(),
                "ruby" => {
                    self.walk(child, story)?;
                    continue;
                }
                _ => {
                    self.anchored(child, &mut story.line.asides)?;
                    continue;
                }
            };
            story.line.has_plain_text |= style.is_bold != Some(true) && !text.trim().is_empty();
            story.line.text += &text;
        }
        Ok(())
    }

    /// Follows the start, middle and end of a field. A form's box or menu has its value at the start.
    fn field(&mut self, mark: &'a Element) -> &'a str {
        let kind = mark.get("fldCharType");
        if kind != Some("begin") {
            self.fields.pop();
        }
        let is_within_instruction = self.fields.last() == Some(&true);
        self.fields.extend(
            (kind != Some("end")).then_some(is_within_instruction || kind == Some("begin")),
        );
        if let Some(check_box) = mark.at("ffData/checkBox") {
            let state = check_box.at("checked").or(check_box.at("default"));
            return if state.is_some_and(is_on) { "☒" } else { "☐" };
        }
        let chosen = |menu: &'a Element| {
            let at = menu.at("result").and_then(|it| it.number("val")).unwrap_or(0);
            menu.all("listEntry").nth(at)?.get("val")
        };
        mark.at("ffData/ddList").and_then(chosen).unwrap_or_default()
    }

    /// Reads the notes, text boxes, charts and SmartArt that an element of a run stands for.
    fn anchored(&mut self, element: &'a Element, asides: &mut Vec<Flow>) -> Result<()> {
        let is_hidden = element.at("docPr").and_then(|it| it.flag("hidden")) == Some(true)
            || element.get("style").is_some_and(|it| it.contains("visibility:hidden"));
        match element.name() {
            _ if is_hidden => {}
            name @ ("footnoteReference" | "endnoteReference") => {
                let key =
                    (name.trim_end_matches("Reference"), element.get("id").unwrap_or_default());
                if let Some(note) = self.notes.remove(&key) {
                    // A note cannot have notes, and a chain of them would have no end.
                    let others = std::mem::take(&mut self.notes);
                    asides.push(self.story(note)?.flow);
                    self.notes = others;
                }
            }
            "txbxContent" => asides.push(self.story(element)?.flow),
            "graphicData" if element.at("chart").or(element.at("relIds")).is_some() => {
                let mut flow = Flow::default();
                flow.extend(drawing::graphic(element, self.package, &self.links, self.budget)?);
                asides.push(flow);
            }
            _ => element.children().iter().try_for_each(|child| self.anchored(child, asides))?,
        }
        Ok(())
    }

    fn table(&mut self, table: &'a Element) -> Result<Vec<hopscotch_data::Block>> {
        let mut rows = Vec::new();
        for line in table.find("tr").filter(|line| line.at("trPr/del").is_none()) {
            let mark = line.at("trPr/tblHeader");
            let mut row = Row::new(mark.is_some_and(is_on));
            for _ in 0..line.at("trPr/gridBefore").and_then(|it| it.number("val")).unwrap_or(0u32) {
                row.push(
                    Slot::Cell { content: Flow::default(), is_bold: false, shade: None },
                    self.budget,
                )?;
            }
            for cell in line.find("tc").filter(|cell| cell.at("tcPr/cellDel").is_none()) {
                let Story { flow: content, has_plain_text, .. } = self.story(cell)?;
                let goes_on =
                    |path| cell.at(path).is_some_and(|it| it.get("val") != Some("restart"));
                let fill = cell.at("tcPr/shd").and_then(|it| it.get("fill"));
                let slot = match (goes_on("tcPr/vMerge"), goes_on("tcPr/hMerge")) {
                    (true, _) => Slot::Above,
                    (_, true) => Slot::Left,
                    _ => Slot::Cell {
                        content,
                        is_bold: !has_plain_text,
                        shade: fill.map(Into::into),
                    },
                };
                row.push(slot, self.budget)?;
                for _ in 1..cell.at("tcPr/gridSpan").and_then(|it| it.number("val")).unwrap_or(1u32)
                {
                    row.push(Slot::Left, self.budget)?;
                }
            }
            rows.push(row);
        }
        table::blocks(rows, self.budget)
    }
}

impl Story {
    fn end_line(&mut self, role: Role, label: &str) {
        let Line { text, has_plain_text, asides, .. } = std::mem::take(&mut self.line);
        self.has_plain_text |= has_plain_text;
        self.flow.add(role, label, &text);
        asides.into_iter().for_each(|aside| self.flow.add_aside(aside));
    }
}
