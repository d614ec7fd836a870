//! Cutting out of a page what its readers are never shown, so that no index gives it away.

mod cascade;
mod css;
mod panels;
mod selector;
mod style;

use dom_query::{Document as Dom, NodeRef};

use self::cascade::cascade;
use self::css::without_comments;
use self::panels::Panels;
use self::style::{Property, Style, declarations};
use super::html::dom::{Step, Walk, holds, is};
use crate::Result;

/// Pages hide these only until a script has run.
const ROOTS: &str = "html body";
const NEVER_DRAWN: &str = "script style template datalist noscript noembed noframes title rp";

/// What an element passes on to its children, which they can undo.
#[derive(Clone, Copy, Default)]
struct Look {
    is_invisible: bool,
    has_no_font_size: bool,
}

/// Removes the elements and the text that a browser does not draw, even after a click.
pub(super) fn remove_hidden(name: &str, dom: &Dom) -> Result<()> {
    let (styles, mut panels) = (cascade(name, dom)?, Panels::default());
    let style_of = |node: NodeRef| {
        let mut style = styles.get(&node.id).cloned().unwrap_or_default();
        if let Some(own) = node.attr("style") {
            style.declare(&declarations(&without_comments(&own)), [u32::MAX; 3]);
        }
        style
    };
    let has_other_sheets = dom.select_single("link[rel~=stylesheet]").exists();
    let (mut walk, mut looks, mut hidden) = (Walk::new(dom.root()), Vec::<Look>::new(), Vec::new());
    while let Some(step) = walk.next() {
        let Step::Enter(node) = step else {
            looks.pop();
            continue;
        };
        let mut look = looks.last().copied().unwrap_or_default();
        let style = style_of(node);
        let is_folded =
            |node: NodeRef, style: &Style| is_undrawn(node, style) || style.is(Property::Invisible);
        if node.is_element()
            && !is(node, NEVER_DRAWN)
            && !is(node, ROOTS)
            && panels.opens(node, is_folded(node, &style), |it| !is_folded(it, &style_of(it)))
        {
            looks.push(look);
            continue;
        }
        let is_hidden = match node.is_text() {
            true => look.is_invisible || (look.has_no_font_size && node.is_nonempty_text()),
            false
                if is(node, "img")
                    && style.get(Property::Invisible).unwrap_or(look.is_invisible) =>
            {
                true
            }
            false => !is(node, ROOTS) && is_undrawn(node, &style),
        };
        if is_hidden {
            hidden.push(node);
            walk.pass_over(node);
            continue;
        }
        if !is(node, ROOTS) {
            // Layouts close the gaps between children by a size of 0, and give each child its own.
            look.has_no_font_size &= !has_other_sheets;
            look.has_no_font_size =
                style.get(Property::NoFontSize).unwrap_or(look.has_no_font_size);
            look.is_invisible = style.get(Property::Invisible).unwrap_or(look.is_invisible);
        }
        if node.is_element() && !look.is_invisible {
            panels.note(node);
        }
        looks.push(look);
    }
    hidden.iter().for_each(NodeRef::remove_from_parent);
    panels.unfold();
    Ok(())
}

fn is_undrawn(node: NodeRef, style: &Style) -> bool {
    // What holds the page's title, or has an animation library's mark, is shown by a script.
    let awaits_script =
        || holds(node, "h1 main") || node.has_attr("data-w-id") || node.has_attr("data-aos");
    is(node, NEVER_DRAWN)
        || node.attr("hidden").is_some_and(|value| !value.eq_ignore_ascii_case("until-found"))
        || (is(node, "dialog") && !node.has_attr("open"))
        || style.is(Property::Undisplayed)
        || (style.is_concealed() && !awaits_script())
}
