//! What the codes of a font with a byte a glyph stand for (ISO 32000, 9.6.6).

use hayro_syntax::object::{Dict, Name, Object};
use pdf_encoding::{ForwardMap, MACROMAN, STANDARD, SYMBOL, WINANSI, ZDINGBAT};
use ttf_parser::cff;

use super::find;
use super::stream::Budget;

/// Names in TeX's fonts that Adobe's list lacks.
const TEX_NAMES: [(&str, &str); 17] = [
    ("angbracketleft", "⟨"),
    ("angbracketright", "⟩"),
    ("bardbl", "‖"),
    ("circlecopyrt", "©"),
    ("epsilon1", "ϵ"),
    ("Ifractur", "ℑ"),
    ("lscript", "ℓ"),
    ("mapsto", "↦"),
    ("negationslash", "\u{338}"),
    ("owner", "∋"),
    ("prime", "′"),
    ("Rfractur", "ℜ"),
    ("rho1", "ϱ"),
    ("square", "□"),
    ("squaresolid", "■"),
    ("subsetnoteql", "⊊"),
    ("triangle", "△"),
];
/// What TeX adds to the name of a larger bracket or operator.
const TEX_SIZES: [&str; 6] = ["big", "Big", "bigg", "Bigg", "text", "display"];

/// The text of each of a simple font's 256 codes.
pub(super) fn encoding(font: &Dict<'_>, budget: &Budget) -> Vec<Option<String>> {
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
    // The standard table has a soft hyphen and a fixed space where fonts have the plain ones.
    let plain =
        |code| if matches!(code, b'-' | b' ') { Some(code.into()) } else { table.get(code) };
    let mut texts: Vec<_> = (0..=255).map(|code| plain(code).map(String::from)).collect();
    if base.is_none() {
        built_in_encoding(font, budget, &mut texts);
    }
    let mut code = 0;
    for item in changes.get::<Vec<Object<'_>>>("Differences").unwrap_or_default() {
        match item {
            Object::Number(number) => code = number.as_i64() as usize,
            Object::Name(name) if code < texts.len() => {
                texts[code] = named(name.as_str(), code as u8);
                code += 1;
            }
            _ => {}
        }
    }
    texts
}

/// Reads the encoding in the font's own program, where TeX's fonts keep theirs.
fn built_in_encoding(font: &Dict<'_>, budget: &Budget, texts: &mut [Option<String>]) -> Option<()> {
    let descriptor = font.get::<Dict<'_>>("FontDescriptor")?;
    if let Some(program) = descriptor.get("FontFile3") {
        let program = budget.unpack(&program).ok()?;
        let compact = cff::Table::parse(&program)?;
        for (code, text) in (0..=255).zip(texts) {
            let glyph = compact.glyph_index(code).filter(|glyph| glyph.0 > 0);
            if let Some(name) = glyph.and_then(|glyph| compact.glyph_name(glyph)) {
                *text = named(name, code);
            }
        }
        return Some(());
    }
    // A Type 1 font opens with lines like `dup 12 /fi put`.
    let program = budget.unpack(&descriptor.get("FontFile")?).ok()?;
    let opening = String::from_utf8_lossy(&program[..find(&program, b"eexec")?]);
    for entry in opening.split("dup ") {
        let Some((code, rest)) = entry.split_once('/') else { continue };
        if let (Ok(code), Some((name, _))) = (code.trim().parse::<u8>(), rest.split_once(" put")) {
            texts[usize::from(code)] = named(name.trim(), code);
        }
    }
    Some(())
}

/// The text of a glyph's name, by Adobe's rules: `eacute`, `uni00E9`, `f_f_i`, `a.smallcap`.
fn named(name: &str, code: u8) -> Option<String> {
    // TeX's bitmap fonts name each glyph by its code.
    if name.strip_prefix('a').is_some_and(|number| number.parse() == Ok(code)) {
        return match code {
            11..=15 => Some(["ff", "fi", "fl", "ffi", "ffl"][usize::from(code) - 11].into()),
            27..=31 => Some(["ff", "fi", "fl", "ffi", "ffl"][usize::from(code) - 27].into()),
            _ => (code.is_ascii_graphic() || code >= 0xc0).then(|| char::from(code).into()),
        };
    }
    let part = |part: &str| {
        let part = TEX_SIZES.iter().find_map(|size| part.strip_suffix(size)).unwrap_or(part);
        let tex = || TEX_NAMES.iter().find(|(name, _)| *name == part).map(|(_, text)| *text);
        pdf_encoding::glyphname_to_unicode(part).or_else(tex).map(String::from).or_else(|| {
            let digits = part.strip_prefix("uni").or_else(|| part.strip_prefix('u'))?;
            char::from_u32(u32::from_str_radix(digits, 16).ok()?).map(String::from)
        })
    };
    name.split('.').next()?.split('_').map(part).collect()
}
