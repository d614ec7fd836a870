//! OpenDocument's texts and slides.

use std::collections::{BTreeMap, BTreeSet};

use hopscotch_data::Block;
use hopscotch_data::office::{Budget, Element, OpenStyles, Package, Refusal, Result};

use super::flow::{Flow, Role};
use super::margins;
use super::numbering::{Counter, LEVELS, Level, Numerals};
use super::table::{self, Row, Slot};

/// What the outline's numbering is kept under, which no list's style can be called.
const OUTLINE: &str = " ";

pub(super) fn read(package: &mut Package, budget: &mut Budget) -> Result<Flow> {
    let (content, shared) =
        (package.xml("content.xml")?, package.xml_or_empty(Some("styles.xml"))?);
    let parts = [&shared, &content];
    let lists = parts.iter().flat_map(|part| part.find("list-style"));
    let lists = lists.filter_map(|style| Some((style.get("name")?, style)));
    let outline = shared.find("outline-style").map(|style| (OUTLINE, style));
    let lists =
        lists.chain(outline).map(|(name, style)| (name, (levels(style), Counter::default())));
    let mut reader = Reader { styles: OpenStyles::new(&parts), lists: lists.collect(), budget };
    let mut flow = Flow::default();
    match (content.at("body/text"), content.at("body/presentation")) {
        (Some(text), _) => {
            reader.walk(text, None, &mut flow)?;
            flow.open_with(reader.margins(&shared, &content)?);
        }
        (_, Some(deck)) => reader.slides(deck, &mut flow)?,
        _ => return Err(Refusal::Damaged),
    }
    Ok(flow)
}

fn levels(style: &Element) -> [Level; LEVELS] {
    let mut levels = <[Level; LEVELS]>::default();
    for level in style.children() {
        let Some(number @ 1..LEVELS) = level.number("level") else { continue };
        let numerals = Numerals::starting(level.get("num-format").and_then(|it| it.chars().next()));
        let shown = level.number("display-levels").unwrap_or(1).clamp(1, number);
        let counts: Vec<_> = (number + 1 - shown..=number).map(|it| format!("%{it}")).collect();
        let [before, after] =
            ["num-prefix", "num-suffix"].map(|it| level.get(it).unwrap_or_default());
        let pattern = [before, &counts.join("."), after].concat();
        levels[number - 1] =
            Level::new(numerals, level.number("start-value").unwrap_or(1), &pattern);
        let margin = level.find("list-level-label-alignment").find_map(|it| it.get("margin-left"));
        levels[number - 1].margin = margin.and_then(points).unwrap_or_default();
    }
    levels
}

fn points(length: &str) -> Option<i16> {
    let units = [("in", 72.0), ("cm", 28.35), ("mm", 2.835), ("pt", 1.0)];
    let in_points =
        |(unit, size): (&str, f32)| Some(length.strip_suffix(unit)?.parse::<f32>().ok()? * size);
    units.into_iter().find_map(in_points).map(|it| it.round() as i16)
}

struct Reader<'a> {
    styles: OpenStyles<'a>,
    /// Each style of list, and how far the last list in that style counted.
    lists: BTreeMap<&'a str, ([Level; LEVELS], Counter)>,
    budget: &'a mut Budget,
}

/// Where in a list an element lies.
#[derive(Clone, Copy)]
struct InList<'a> {
    style: &'a str,
    depth: usize,
    /// An item's later paragraphs have no label.
    is_labelled: bool,
}

impl<'a> Reader<'a> {
    /// The headers and footers of the kinds of page that the text uses.
    fn margins(&mut self, shared: &'a Element, content: &Element) -> Result<Vec<Block>> {
        let styles = content.all("automatic-styles").flat_map(Element::children);
        let mut used = BTreeSet::from_iter(
            styles.filter_map(|it| it.get("master-page-name")).chain(["Standard"]),
        );
        let is_among = |page: &Element, used: &BTreeSet<&str>| {
            page.get("name").is_some_and(|it| used.contains(it))
        };
        let opening = shared.find("master-page").filter(|page| is_among(page, &used));
        used.extend(Vec::from_iter(opening.filter_map(|page| page.get("next-style-name"))));
        let pages = shared.find("master-page").filter(|page| is_among(page, &used));
        let mut found = Vec::new();
        for margin in
            pages.flat_map(Element::children).filter(|it| it.flag("display") != Some(false))
        {
            let mut flow = Flow::default();
            self.walk(margin, None, &mut flow)?;
            found.push((margin.name().starts_with("header"), flow));
        }
        Ok(margins::blocks(found))
    }

    fn slides(&mut self, deck: &'a Element, flow: &mut Flow) -> Result<()> {
        for (slide, number) in deck.all("page").zip(1..) {
            if !self.styles.shows(slide) {
                continue;
            }
            let frame = |class| slide.all("frame").find(|frame| frame.get("class") == Some(class));
            let mut title = Flow::default();
            frame("title").into_iter().try_for_each(|frame| self.walk(frame, None, &mut title))?;
            flow.start_slide(
                number,
                &title.into_text(),
                number == 1 && frame("subtitle").is_some(),
            );
            self.walk(slide, None, flow)?;
            let mut notes = Flow::default();
            slide.all("notes").try_for_each(|it| self.walk(it, None, &mut notes))?;
            flow.add_notes(notes);
        }
        Ok(())
    }

    fn walk(
        &mut self,
        parent: &'a Element,
        mut list: Option<InList<'a>>,
        flow: &mut Flow,
    ) -> Result<()> {
        for child in parent.children() {
            let is_furniture = matches!(
                child.get("class"),
                Some("title" | "page-number" | "date-time" | "footer" | "header")
            );
            match child.name() {
                _ if is_furniture || !self.styles.shows(child) => {}
                "table-of-content" | "notes" => {}
                "p" | "h" => {
                    self.paragraph(child, list, flow)?;
                    list = list.map(|list| InList { is_labelled: false, ..list });
                }
                "list" => self.list(child, list, flow)?,
                "table" => flow.extend(self.table(child)?),
                _ => self.walk(child, list, flow)?,
            }
        }
        Ok(())
    }

    fn list(
        &mut self,
        list: &'a Element,
        outer: Option<InList<'a>>,
        flow: &mut Flow,
    ) -> Result<()> {
        let style = list.get("style-name").or(outer.map(|it| it.style)).unwrap_or_default();
        let depth = outer.map_or(0, |it| it.depth + 1);
        let goes_on =
            list.flag("continue-numbering") == Some(true) || list.get("continue-list").is_some();
        if let Some((_, counter)) = self.lists.get_mut(style).filter(|_| depth == 0 && !goes_on) {
            *counter = Counter::default();
        }
        for item in list.children() {
            if let Some(((_, counter), start)) =
                self.lists.get_mut(style).zip(item.number("start-value"))
            {
                counter.restart(depth, start);
            }
            self.walk(
                item,
                Some(InList { style, depth, is_labelled: item.name() == "list-item" }),
                flow,
            )?;
        }
        Ok(())
    }

    fn paragraph(
        &mut self,
        paragraph: &'a Element,
        list: Option<InList>,
        flow: &mut Flow,
    ) -> Result<()> {
        let mut anchored = Vec::new();
        let text = self.styles.text(paragraph, &mut anchored);
        let level = (paragraph.name() == "h")
            .then(|| paragraph.number("outline-level").unwrap_or(1).clamp(1, 10u8));
        let outline = level.filter(|_| paragraph.flag("is-list-header") != Some(true));
        let outline = outline.map(|it| InList {
            style: OUTLINE,
            depth: usize::from(it - 1),
            is_labelled: true,
        });
        let label = list.or(outline).filter(|it| it.is_labelled).and_then(|list| {
            let (levels, counter) = self.lists.get_mut(list.style)?;
            Some(counter.next(levels, list.depth))
        });
        let role = match (level, list) {
            _ if self.styles.of(paragraph).is_title => Role::Title,
            (Some(level), _) => Role::Heading(level),
            (_, Some(list)) => {
                // A list that came from Word is nested only by its margin.
                let level = self.lists.get(list.style).and_then(|it| it.0.get(list.depth));
                Role::Item {
                    indent: ((list.depth as i64) << 16)
                        + level.map_or(0, |it| i64::from(it.margin)),
                }
            }
            _ if self.is_bold(paragraph, false) => Role::Bold,
            _ => Role::Plain,
        };
        flow.add(role, &label.unwrap_or_default(), &text);
        for element in anchored {
            let mut aside = Flow::default();
            self.walk(element, None, &mut aside)?;
            flow.add_aside(aside);
        }
        Ok(())
    }

    /// Whether all the text in an element is bold.
    fn is_bold(&self, element: &Element, inherited: bool) -> bool {
        let is_bold = self.styles.of(element).is_bold.unwrap_or(inherited);
        element.children().iter().all(|child| match child.as_text() {
            Some(text) => is_bold || text.trim().is_empty(),
            None => self.is_bold(child, is_bold),
        })
    }

    /// A repeated row is read once, since its copies say nothing more.
    fn table(&mut self, table: &'a Element) -> Result<Vec<Block>> {
        let marked = table.all("table-header-rows").flat_map(|it| it.all("table-row")).count();
        let mut rows = Vec::new();
        for line in table.find("table-row") {
            let (mut row, mut spanned) = (Row::new(rows.len() < marked), 0u32);
            for cell in line.children().iter().filter(|cell| cell.name().ends_with("table-cell")) {
                let copies = cell.number("number-columns-repeated").unwrap_or(1u32);
                for copy in 0..copies {
                    spanned = spanned.saturating_sub(1);
                    let slot = match cell.name() {
                        "table-cell" if copy == 0 => {
                            spanned = cell.number("number-columns-spanned").unwrap_or(1);
                            let mut content = Flow::default();
                            self.walk(cell, None, &mut content)?;
                            Slot::Cell { content, is_bold: self.is_bold(cell, false), shade: None }
                        }
                        "covered-table-cell" if spanned == 0 => Slot::Above,
                        _ => Slot::Left,
                    };
                    row.push(slot, self.budget)?;
                }
            }
            rows.push(row);
        }
        table::blocks(rows, self.budget)
    }
}
