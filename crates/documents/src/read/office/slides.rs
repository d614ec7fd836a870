//! PowerPoint's slides, in the deck's order, each with its speaker's notes.

use hopscotch_data::office::{Budget, Element, Links, Package, Refusal, Result};

use super::drawing;
use super::flow::Flow;

pub(super) fn read(package: &mut Package, budget: &mut Budget) -> Result<Flow> {
    let main = package.main_part()?;
    let (deck, links) = (package.xml(&main)?, package.links(&main)?);
    if deck.name() != "presentation" {
        return Err(Refusal::Damaged);
    }
    let size = deck.at("sldSz").and_then(|size| size.number("cx").zip(size.number("cy")));
    let mut flow = Flow::default();
    for (entry, number) in deck.all("sldIdLst").flat_map(|list| list.all("sldId")).zip(1..) {
        let path = entry.get("r:id").and_then(|id| links.path(id)).ok_or(Refusal::Damaged)?;
        let slide = package.xml(path)?;
        if slide.flag("show") == Some(false) {
            continue;
        }
        let links = package.links(path)?;
        let notes = package.xml_or_empty(links.of_kind("notesSlide").next())?;
        let mut shapes = Vec::new();
        slide.find("spTree").for_each(|tree| gather(tree, size, &mut shapes));
        let title =
            shapes.iter().position(|it| matches!(placeholder(it), Some("title" | "ctrTitle")));
        let title = title.map(|at| shapes.remove(at));
        let is_cover = number == 1 && title.and_then(placeholder) == Some("ctrTitle");
        flow.start_slide(number, title.map(drawing::text).unwrap_or_default().trim(), is_cover);
        for shape in shapes {
            add_shape(shape, package, &links, budget, &mut flow)?;
        }
        let said = notes.find("sp").filter(|shape| placeholder(shape) == Some("body"));
        let mut spoken = Flow::default();
        said.flat_map(|it| it.all("txBody"))
            .for_each(|it| drawing::add_paragraphs(it, false, &mut spoken));
        flow.add_notes(spoken);
    }
    Ok(flow)
}

/// The shapes that are seen, from back to front, which is the order that PowerPoint reads them in.
fn gather<'a>(group: &'a Element, slide: Option<(i64, i64)>, shapes: &mut Vec<&'a Element>) {
    for shape in group.children() {
        let is_hidden = properties(shape, "cNvPr").and_then(|it| it.flag("hidden")) == Some(true);
        match shape.name() {
            _ if is_hidden || slide.and_then(|size| is_beside(shape, size)) == Some(true) => {}
            "sp" | "graphicFrame" => shapes.push(shape),
            // A group has coordinates of its own.
            "grpSp" => gather(shape, None, shapes),
            "AlternateContent" | "Choice" | "Fallback" => gather(shape, slide, shapes),
            _ => {}
        }
    }
}

/// Whether a shape was parked wholly off the slide.
fn is_beside(shape: &Element, (width, height): (i64, i64)) -> Option<bool> {
    let place = shape.at("spPr/xfrm").or(shape.at("grpSpPr/xfrm")).or(shape.at("xfrm"))?;
    let is_off = |start, length, end: i64| {
        let start: i64 = place.at("off")?.number(start)?;
        Some(start > end || start.saturating_add(place.at("ext")?.number(length)?) < 0)
    };
    Some(
        place.number("rot").unwrap_or(0) == 0
            && (is_off("x", "cx", width)? || is_off("y", "cy", height)?),
    )
}

fn properties<'a>(shape: &'a Element, path: &str) -> Option<&'a Element> {
    shape.children().iter().find(|child| child.name().starts_with("nv"))?.at(path)
}

/// The kind of place in the layout that a shape fills.
fn placeholder(shape: &Element) -> Option<&str> {
    properties(shape, "nvPr/ph").map(|it| it.get("type").unwrap_or("obj"))
}

fn add_shape(
    shape: &Element,
    package: &mut Package,
    links: &Links,
    budget: &mut Budget,
    flow: &mut Flow,
) -> Result<()> {
    match (placeholder(shape), shape.at("txBody"), shape.at("graphic/graphicData")) {
        (Some("sldNum" | "dt" | "ftr" | "hdr"), ..) => {}
        (kind, Some(body), _) => {
            // A lone line in a layout's text placeholder is a caption, or heads a column.
            let is_list =
                kind == Some("obj") || (kind == Some("body") && body.all("p").count() > 1);
            drawing::add_paragraphs(body, is_list, flow);
        }
        (_, _, Some(data)) => flow.extend(drawing::graphic(data, package, links, budget)?),
        _ => {}
    }
    Ok(())
}
