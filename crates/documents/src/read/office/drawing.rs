//! DrawingML's text, tables, charts and SmartArt, which Word and PowerPoint share.

use std::collections::BTreeMap;

use hopscotch_data::Block;
use hopscotch_data::office::{Budget, Element, Links, Package, Result, raised};

use super::flow::{Flow, Role};
use super::numbering::{Counter, LEVELS, Level, Numerals};
use super::table::{self, Row, Slot};

/// The words of a text body or a paragraph.
pub(super) fn text(element: &Element) -> String {
    let piece = |child: &Element| match child.name() {
        "t" => child.text(),
        "br" => "\n".to_owned(),
        "p" => text(child) + "\n",
        "r" if child.at("rPr").and_then(|it| it.number("baseline")) > Some(0) => {
            raised(&text(child))
        }
        _ => text(child),
    };
    element.children().iter().map(piece).collect()
}

/// Adds a text body's paragraphs. Those of a slide's main placeholder have bullets unless they say not.
pub(super) fn add_paragraphs(body: &Element, has_bullets: bool, flow: &mut Flow) {
    let (mut counter, mut levels) = (Counter::default(), <[Level; LEVELS]>::default());
    let none = Element::default();
    for paragraph in body.all("p") {
        let (properties, text) = (paragraph.at("pPr").unwrap_or(&none), text(paragraph));
        if text.trim().is_empty() {
            continue;
        }
        let depth = properties.number("lvl").unwrap_or(0).min(LEVELS - 2);
        let numbered = properties.at("buAutoNum");
        levels[depth] = numbered.map(|it| level(it, depth)).unwrap_or_default();
        let label = counter.next(&levels, depth);
        if numbered.is_none() {
            counter.restart(depth, 0);
        }
        let is_marked = numbered.or(properties.at("buChar")).is_some();
        let is_item = is_marked || (has_bullets && properties.at("buNone").is_none());
        flow.add(
            if is_item { Role::Item { indent: depth as i64 } } else { Role::Plain },
            &label,
            &text,
        );
    }
}

/// From a scheme's name, such as `alphaLcParenR`.
fn level(numbering: &Element, depth: usize) -> Level {
    let scheme = numbering.get("type").unwrap_or_default();
    let numerals = match scheme.get(..7) {
        Some("alphaLc") => Numerals::Letters('a'),
        Some("alphaUc") => Numerals::Letters('A'),
        Some("romanLc") => Numerals::Roman('i'),
        Some("romanUc") => Numerals::Roman('I'),
        _ => Numerals::Digits,
    };
    let before = if scheme.ends_with("ParenBoth") { "(" } else { "" };
    let after = if scheme.contains("Paren") { ")" } else { "." };
    let pattern = format!("{before}%{}{after}", depth + 1);
    Level::new(numerals, numbering.number("startAt").unwrap_or(1), &pattern)
}

/// The blocks of a `graphicData` that is a table, a chart or SmartArt.
pub(super) fn graphic(
    data: &Element,
    package: &mut Package,
    links: &Links,
    budget: &mut Budget,
) -> Result<Vec<Block>> {
    if let Some(table) = data.at("tbl") {
        return grid(table, budget);
    }
    let mut part =
        |name, key| package.xml_or_empty(data.at(name).and_then(|it| links.path(it.get(key)?)));
    let mut flow = Flow::default();
    for node in part("relIds", "dm")?.find("pt").filter_map(|point| point.at("t")) {
        flow.add(Role::Item { indent: 0 }, "", &text(node));
    }
    flow.extend(chart(&part("chart", "id")?, budget)?);
    Ok(flow.into_blocks())
}

fn grid(table: &Element, budget: &mut Budget) -> Result<Vec<Block>> {
    let mut rows = Vec::new();
    for line in table.all("tr") {
        // `firstRow` is on in every new table, so it says nothing.
        let mut row = Row::new(false);
        for cell in line.all("tc") {
            let mut content = Flow::default();
            cell.all("txBody").for_each(|body| add_paragraphs(body, false, &mut content));
            let is_bold =
                cell.find("r").all(|run| run.at("rPr").and_then(|it| it.flag("b")) == Some(true));
            let slot = match (cell.flag("hMerge"), cell.flag("vMerge")) {
                (Some(true), _) => Slot::Left,
                (_, Some(true)) => Slot::Above,
                _ => Slot::Cell { content, is_bold, shade: None },
            };
            row.push(slot, budget)?;
        }
        rows.push(row);
    }
    table::blocks(rows, budget)
}

/// A chart's title, and its figures as a row for each category and a column for each series.
fn chart(space: &Element, budget: &mut Budget) -> Result<Vec<Block>> {
    let (mut header, mut rows) = (vec![String::new()], BTreeMap::<u32, Vec<String>>::new());
    // The points of a scatter plot have no names to ask for.
    for series in space.find("ser").filter(|series| series.at("cat").is_some()) {
        let points = |name| series.all(name).flat_map(|it| it.find("pt"));
        for (name, column) in [("cat", 0), ("val", header.len())] {
            let code =
                series.all(name).flat_map(|it| it.find("formatCode")).next().map(Element::text);
            let show = hopscotch_data::number_format(code.as_deref().unwrap_or_default());
            for point in points(name) {
                let row = rows.entry(point.number("idx").unwrap_or(0)).or_default();
                budget.spend(size_of::<String>() * (column + 1).saturating_sub(row.len()))?;
                row.resize(row.len().max(column + 1), String::new());
                if row[column].is_empty() {
                    let value = point.text();
                    row[column] =
                        value.trim().parse().ok().filter(|_| code.is_some()).map_or(value, &show);
                }
            }
        }
        header.push(
            series
                .at("tx")
                .and_then(|it| it.find("v").next())
                .map(Element::text)
                .unwrap_or_default(),
        );
    }
    let title = space.at("chart/title").map(text).filter(|title| !title.trim().is_empty());
    let lead_in = title.map(|title| Block::Paragraph(format!("{}:", title.trim())));
    let table =
        (!rows.is_empty()).then(|| Block::Table { header, rows: rows.into_values().collect() });
    Ok(lead_in.into_iter().chain(table).collect())
}
