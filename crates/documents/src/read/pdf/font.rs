//! What a font's codes mean, and how far each moves the pen (ISO 32000, 9.6 to 9.10).

use std::collections::HashMap;
use std::rc::Rc;

use hayro_cmap::{BfString, CMap};
use hayro_syntax::object::{Array, Dict, Name, Object, ObjectIdentifier, Stream};
use pdf_encoding::{ForwardMap, MACROMAN, STANDARD, SYMBOL, WINANSI, ZDINGBAT};

use super::{find, unpack};

/// The fonts of one file, each read once.
#[derive(Default)]
pub(super) struct Fonts(HashMap<ObjectIdentifier, Rc<Font>>);

impl Fonts {
    /// The font called `name` in a dictionary of fonts.
    pub fn get(&mut self, fonts: &Dict<'_>, name: &Name<'_>) -> Option<Rc<Font>> {
        let read = || fonts.get::<Dict<'_>>(name).map(|font| Rc::new(Font::new(&font)));
        let Some(id) = fonts.get_ref(name).map(ObjectIdentifier::from) else { return read() };
        if let Some(font) = self.0.get(&id) {
            return Some(Rc::clone(font));
        }
        Some(Rc::clone(self.0.entry(id).or_insert(read()?)))
    }
}

pub(super) struct Font {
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

pub(super) struct Glyph {
    /// `None` if the font does not say.
    pub text: Option<String>,
    /// In ems.
    pub width: f32,
    /// Whether word spacing applies to it.
    pub is_space: bool,
}

impl Font {
    fn new(font: &Dict<'_>) -> Self {
        let cmap = |key: &str| CMap::parse(&unpack(&font.get::<Stream<'_>>(key)?).ok()?, |_| None);
        let to_unicode = cmap("ToUnicode");
        let descendants = font.get::<Array<'_>>("DescendantFonts");
        if let Some(descendant) = descendants.and_then(|fonts| fonts.iter::<Dict<'_>>().next()) {
            let are_unicode = font.get::<Name<'_>>("Encoding").is_some_and(|name| {
                name.as_str().contains("UCS2") || name.as_str().contains("UTF16")
            });
            return Self {
                to_unicode,
                codes: Codes::Composite { to_glyph: cmap("Encoding").map(Box::new), are_unicode },
                widths: composite_widths(&descendant),
                default_width: descendant.get::<f32>("DW").unwrap_or(1000.0) / 1000.0,
            };
        }
        let em = font.get::<[f32; 6]>("FontMatrix").map_or(0.001, |matrix| matrix[0].abs());
        let first = font.get::<u8>("FirstChar").unwrap_or(0);
        let widths = font.get::<Vec<f32>>("Widths").unwrap_or_default().into_iter();
        let widths = widths.zip(u32::from(first)..).map(|(width, code)| (code, code, width * em));
        // The 14 standard fonts may come without widths, and half an em is about their mean.
        let codes = Codes::Simple(encoding(font));
        Self { to_unicode, codes, widths: widths.collect(), default_width: 0.5 }
    }

    /// Takes the first glyph off a string.
    pub fn next_glyph(&self, string: &mut &[u8]) -> Option<Glyph> {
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
        Some(Glyph { text, width: range.map_or(self.default_width, |range| range.2), is_space })
    }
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

/// The text of each of a simple font's 256 codes.
fn encoding(font: &Dict<'_>) -> Vec<Option<String>> {
    let changes = font.get::<Dict<'_>>("Encoding").unwrap_or_default();
    let base = font.get::<Name<'_>>("Encoding").or_else(|| changes.get("BaseEncoding"));
    let family = font.get::<Name<'_>>("BaseFont");
    let table: &ForwardMap = match (base.as_deref(), family.as_deref()) {
        (Some(b"WinAnsiEncoding"), _) => &WINANSI,
        (Some(b"MacRomanEncoding"), _) => &MACROMAN,
        (_, Some(b"Symbol")) => &SYMBOL,
        (_, Some(b"ZapfDingbats")) => &ZDINGBAT,
        _ => &STANDARD,
    };
    // The standard table has a soft hyphen where fonts have the plain one.
    let plain = |code| if code == b'-' { Some('-') } else { table.get(code) };
    let mut texts: Vec<_> = (0..=255).map(|code| plain(code).map(String::from)).collect();
    if base.is_none() {
        built_in_encoding(font, &mut texts);
    }
    let mut code = 0;
    for item in changes.get::<Vec<Object<'_>>>("Differences").unwrap_or_default() {
        match item {
            Object::Number(number) => code = number.as_i64() as usize,
            Object::Name(name) if code < texts.len() => {
                texts[code] = glyph_text(name.as_str());
                code += 1;
            }
            _ => {}
        }
    }
    texts
}

/// Reads the lines like `dup 12 /fi put` that open a Type 1 font, where TeX's fonts keep their encoding.
fn built_in_encoding(font: &Dict<'_>, texts: &mut [Option<String>]) -> Option<()> {
    let program = unpack(&font.get::<Dict<'_>>("FontDescriptor")?.get("FontFile")?).ok()?;
    let opening = String::from_utf8_lossy(&program[..find(&program, b"eexec")?]);
    for entry in opening.split("dup ") {
        let Some((code, rest)) = entry.split_once('/') else { continue };
        if let (Ok(code), Some((name, _))) = (code.trim().parse::<u8>(), rest.split_once(" put")) {
            texts[usize::from(code)] = glyph_text(name.trim());
        }
    }
    Some(())
}

/// The text of a glyph's name, by Adobe's rules: `eacute`, `uni00E9`, `f_f_i`, `a.smallcap`.
fn glyph_text(name: &str) -> Option<String> {
    let part = |part: &str| {
        pdf_encoding::glyphname_to_unicode(part).map(String::from).or_else(|| {
            let digits = part.strip_prefix("uni").or_else(|| part.strip_prefix('u'))?;
            char::from_u32(u32::from_str_radix(digits, 16).ok()?).map(String::from)
        })
    };
    name.split('.').next()?.split('_').map(part).collect()
}
