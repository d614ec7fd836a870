//! What a font's codes mean, and how far each moves the pen (ISO 32000, 9.6 to 9.10).

use std::collections::HashMap;
use std::rc::Rc;

use hayro_cmap::{BfString, CMap};
use hayro_syntax::object::{Array, Dict, Name, Object, Stream};

use super::encoding::encoding;
use super::geometry::median;
use super::metrics::standard_width;
use super::stream::Budget;

/// Parts of the names of bold fonts. The last are URW's and TeX's.
const BOLD: [&str; 9] =
    ["bold", "black", "heavy", "demi", "l-medi", "cmbx", "sfbx", "sfsx", "cmssbx"];
const FIXED_PITCH: [&str; 6] = ["courier", "mono", "consol", "cmtt", "sftt", "cmsltt"];
/// What reading a font costs of the file's budget.
const FONT_COST: usize = 32 << 10;

/// The fonts of one file, each read once.
#[derive(Default)]
pub(super) struct Fonts(HashMap<Vec<u8>, Rc<Font>>);

impl Fonts {
    /// The font called `name` in a dictionary of fonts.
    pub fn get(&mut self, fonts: &Dict<'_>, name: &Name<'_>, budget: &Budget) -> Option<Rc<Font>> {
        let key = match fonts.get_ref(name) {
            Some(id) => id.obj_number.to_le_bytes().to_vec(),
            None => fonts.get::<Dict<'_>>(name)?.data().to_vec(),
        };
        budget.spend(key.len());
        if let Some(font) = self.0.get(&key) {
            return Some(Rc::clone(font));
        }
        let font = Font::new(&fonts.get(name)?, budget);
        budget.spend(FONT_COST + size_of_val(&font.widths[..]));
        Some(Rc::clone(self.0.entry(key).or_insert(Rc::new(font))))
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Style {
    pub is_bold: bool,
    pub is_fixed_pitch: bool,
}

pub(super) struct Font {
    pub style: Style,
    /// Whether its lines run down the page.
    pub is_vertical: bool,
    /// The height of its letters at size 1. Only a Type 3 font chooses that.
    pub em: f32,
    to_unicode: Option<CMap>,
    codes: Codes,
    /// The first and last glyph of a range and their width in ems, in order.
    widths: Vec<(u32, u32, f32)>,
    default_width: f32,
}

enum Codes {
    /// A byte a glyph, with the text of each.
    Simple(Vec<Option<String>>),
    /// Two bytes a glyph, unless a map says otherwise.
    Composite { to_glyph: Option<Box<CMap>>, are_unicode: bool },
}

pub(super) struct Code {
    /// `None` if the font does not say.
    pub text: Option<String>,
    /// In ems.
    pub width: f32,
    /// Whether word spacing applies to it.
    pub is_space: bool,
}

impl Font {
    fn new(font: &Dict<'_>, budget: &Budget) -> Self {
        let cmap =
            |key: &str| CMap::parse(&budget.unpack(&font.get::<Stream<'_>>(key)?).ok()?, |_| None);
        let to_unicode = cmap("ToUnicode");
        let descendants = font.get::<Array<'_>>("DescendantFonts");
        if let Some(descendant) = descendants.and_then(|fonts| fonts.iter::<Dict<'_>>().next()) {
            let encoding = font.get::<Name<'_>>("Encoding");
            let encoding = encoding.as_ref().map_or("", Name::as_str);
            let are_unicode = encoding.contains("UCS2") || encoding.contains("UTF16");
            return Self {
                style: style(&descendant),
                is_vertical: encoding.ends_with("-V"),
                em: 1.0,
                to_unicode,
                codes: Codes::Composite { to_glyph: cmap("Encoding").map(Box::new), are_unicode },
                // Their widths go by glyph, and without the named map only ASCII's is known.
                widths: if are_unicode {
                    vec![(0, 0x7f, 0.5)]
                } else {
                    composite_widths(&descendant)
                },
                default_width: descendant.get::<f32>("DW").unwrap_or(1000.0) / 1000.0,
            };
        }
        let texts = encoding(font, budget);
        let widths = simple_widths(font, &texts);
        let usual = median(widths.iter().map(|range| range.2).filter(|&width| width > 0.0));
        let is_scaled =
            font.contains_key("FontMatrix") && usual > 0.0 && !(0.2..1.5).contains(&usual);
        Self {
            style: style(font),
            is_vertical: false,
            em: if is_scaled { usual * 2.0 } else { 1.0 },
            to_unicode,
            codes: Codes::Simple(texts),
            widths,
            default_width: 0.5,
        }
    }

    /// Takes the first glyph off a string.
    pub fn next_glyph(&self, string: &mut &[u8]) -> Option<Code> {
        let first = u32::from(*string.split_off_first()?);
        let mut is_space = first == 32;
        let (code, glyph, own_text) = match &self.codes {
            Codes::Simple(texts) => (first, first, texts[first as usize].clone()),
            Codes::Composite { to_glyph, are_unicode } => {
                let glyph = |code, length| to_glyph.as_ref()?.lookup_cid_code(code, length);
                if let Some(glyph) = glyph(first, 1) {
                    (first, glyph, None)
                } else {
                    is_space = false;
                    let code = first << 8 | u32::from(*string.split_off_first()?);
                    let text = char::from_u32(code).filter(|_| *are_unicode).map(String::from);
                    (code, glyph(code, 2).unwrap_or(code), text)
                }
            }
        };
        let text = match self.to_unicode.as_ref().and_then(|map| map.lookup_bf_string(code)) {
            Some(BfString::Char('\0' | '\u{fffd}')) | None => own_text,
            Some(BfString::Char(c)) => Some(c.into()),
            Some(BfString::String(text)) => Some(text),
        };
        let ranges = &self.widths[..self.widths.partition_point(|range| range.0 <= glyph)];
        let range = ranges.last().filter(|range| glyph <= range.1);
        Some(Code { text, width: range.map_or(self.default_width, |range| range.2), is_space })
    }
}

fn name(font: &Dict<'_>) -> String {
    let name = font
        .get::<Name<'_>>("BaseFont")
        .or_else(|| font.get::<Dict<'_>>("FontDescriptor")?.get("FontName"));
    let name = name.as_ref().map_or("", Name::as_str);
    name.rsplit('+').next().unwrap_or(name).to_lowercase()
}

fn style(font: &Dict<'_>) -> Style {
    let (name, descriptor) =
        (name(font), font.get::<Dict<'_>>("FontDescriptor").unwrap_or_default());
    let is_named = |parts: &[&str]| parts.iter().any(|part| name.contains(part));
    let is_heavy = descriptor.get::<f32>("FontWeight").is_some_and(|weight| weight >= 600.0);
    Style { is_bold: is_named(&BOLD) || is_heavy, is_fixed_pitch: is_named(&FIXED_PITCH) }
}

fn simple_widths(font: &Dict<'_>, texts: &[Option<String>]) -> Vec<(u32, u32, f32)> {
    let Some(widths) = font.get::<Array<'_>>("Widths") else {
        let name = name(font);
        let width = |text: &Option<String>| standard_width(&name, text.as_deref().unwrap_or("0"));
        return texts.iter().zip(0..).map(|(text, code)| (code, code, width(text))).collect();
    };
    let unit = font.get::<[f32; 6]>("FontMatrix").map_or(0.001, |matrix| matrix[0].abs());
    let codes = font.get::<u32>("FirstChar").unwrap_or(0)..256;
    widths.iter::<f32>().zip(codes).map(|(width, code)| (code, code, width * unit)).collect()
}

/// Reads runs of `first [width width ...]` and `first last width`.
fn composite_widths(font: &Dict<'_>) -> Vec<(u32, u32, f32)> {
    let Some(list) = font.get::<Array<'_>>("W") else { return Vec::new() };
    let (mut items, mut widths) = (list.iter::<Object<'_>>(), Vec::new());
    while let Some(first) = items.next().and_then(Object::into_u16).map(u32::from) {
        match items.next() {
            Some(Object::Array(each)) => {
                let each = each.iter::<f32>().zip(first..);
                widths.extend(each.map(|(width, glyph)| (glyph, glyph, width / 1000.0)));
            }
            last => {
                let range =
                    last.and_then(Object::into_u16).zip(items.next().and_then(Object::into_f32));
                widths.extend(range.map(|(last, width)| (first, last.into(), width / 1000.0)));
            }
        }
    }
    widths.sort_by_key(|range| range.0);
    widths
}
