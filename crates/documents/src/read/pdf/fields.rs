//! What was typed or ticked in a form, which is kept beside the page (ISO 32000, 12.7).

use hayro_syntax::object::{self, Array, Dict, Name, Object};

use super::geometry::{Matrix, Rect};
use super::glyph::Glyph;
use super::stream::Budget;
use super::text_string;

/// An annotation's flags Hidden and NoView, and a field's Password and Pushbutton.
const UNSEEN: u32 = 1 << 1 | 1 << 5;
const VALUELESS: u32 = 1 << 13 | 1 << 16;
/// A field may inherit its kind and value from so many above it.
const MAX_PARENTS: usize = 16;
const SIZE: f32 = 10.0;

/// Each field's value as one glyph, on the line of its label.
pub(super) fn values(page: &Dict<'_>, budget: &Budget) -> Vec<Glyph> {
    let Some(annotations) = page.get::<Array<'_>>("Annots") else { return Vec::new() };
    let glyph = |widget: Dict<'_>| {
        budget.spend(widget.data().len());
        let ([x, y, u, v], text) = (widget.get::<[f32; 4]>("Rect")?, value(&widget, budget)?);
        budget.spend(Glyph::COST * text.len());
        let turn = widget.get::<Dict<'_>>("MK").and_then(|look| look.get::<u16>("R"));
        let degrees = turn.unwrap_or(0) % 360;
        let area = Rect::between((x, y), (u, v)).mapped(Matrix::upright(degrees));
        let width = (text.len() as f32 * SIZE / 2.0).min(area.width());
        let y = area.top + area.height().min(2.5 * SIZE) / 2.0 + SIZE / 3.0;
        let (left, right) = (area.left + 2.0, area.left + width);
        let text = format!(" {} ", text.replace(char::is_control, " "));
        Some(Glyph { text, degrees, left, right, y, size: SIZE, ..Glyph::default() })
            .filter(Glyph::has_place)
    };
    annotations.iter::<Dict<'_>>().take_while(|_| !budget.is_spent()).filter_map(glyph).collect()
}

fn value(widget: &Dict<'_>, budget: &Budget) -> Option<String> {
    let is_shown = widget.get::<u32>("F").unwrap_or(0) & UNSEEN == 0;
    widget.get::<Name<'_>>("Subtype").filter(|kind| is_shown && kind.as_str() == "Widget")?;
    let fields = std::iter::successors(Some(widget.clone()), |field| field.get("Parent"));
    let fields: Vec<Dict<'_>> = fields.take(MAX_PARENTS).collect();
    let inherited = |key| fields.iter().find_map(|field| field.get::<Object<'_>>(key));
    if fields.iter().find_map(|field| field.get::<u32>("Ff")).unwrap_or(0) & VALUELESS != 0 {
        return None;
    }
    if inherited("FT")?.into_name()?.as_str() == "Btn" {
        let state = widget.get::<Name<'_>>("AS").or_else(|| inherited("V")?.into_name());
        let is_ticked = state.is_some_and(|state| state.as_str() != "Off");
        return Some(if is_ticked { "[x]" } else { "[ ]" }.into());
    }
    let chosen = match inherited("V")? {
        Object::Array(several) => several.iter::<object::String<'_>>().take(64).collect(),
        one => vec![one.into_string()?],
    };
    // A choice may be stored as a code, which its options pair with what is shown.
    let options = inherited("Opt").and_then(Object::into_array);
    let shown = |code: &object::String<'_>| {
        let pairs = options.iter().flat_map(|all| all.iter::<Vec<object::String<'_>>>());
        let pair = pairs
            .inspect(|_| budget.spend(Glyph::COST))
            .find(|pair| pair.len() == 2 && pair[0].as_bytes() == code.as_bytes());
        text_string(pair.as_ref().map_or(code.as_bytes(), |pair| pair[1].as_bytes()))
    };
    Some(chosen.iter().map(shown).collect::<Vec<_>>().join(", ")).filter(|it| !it.trim().is_empty())
}
