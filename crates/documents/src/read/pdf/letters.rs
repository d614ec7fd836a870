//! The text of a run of glyphs: its spaces, accents and exponents.

use hopscotch_data::is_unspaced;

use super::geometry::{Rect, median, share};
use super::glyph::Glyph;
use super::stacks::unstacked;

/// A gap of this many ems is a space. Kerning is less, and a squeezed space more.
pub(super) const SPACE: f32 = 0.11;
/// Less is one beside a subscript or a superscript.
const SCRIPT_SPACE: f32 = 0.03;
/// TeX draws it before the sign that it negates.
const STROKE: char = '\u{338}';
/// Accents that TeX draws by themselves, and the marks that they are.
const ACCENTS: &str = "`´ˆ˜¯˘˙¨˚˝ˇ¸";
const MARKS: &str =
    "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}\u{327}";

/// A glyph with ink, and whether a space was drawn before it.
pub(super) type Inked<'a> = (&'a Glyph, bool);

pub(super) fn text(run: &[Inked<'_>], levels: &[Rect]) -> String {
    let (run, signs) = &unstacked(run, levels);
    let space = SPACE + tracking(run);
    let (mut text, mut last) = (signs[0].clone() + &run[0].0.text, run[0].0);
    let (mut right, mut is_raised) = (last.right, false);
    for (&(glyph, is_spaced), sign) in run.iter().zip(signs).skip(1) {
        let gap = (glyph.left - right) / glyph.size.max(last.size);
        let is_unspaced = text.ends_with(is_unspaced) && glyph.text.starts_with(is_unspaced);
        // Some programs kern with spaces that they have squeezed to nothing.
        let is_script = (glyph.y - last.y).abs() > 0.1 * glyph.size
            && glyph.size != last.size
            && text.ends_with(char::is_alphanumeric)
            && glyph.text.starts_with(char::is_alphanumeric);
        let least = if is_unspaced {
            0.5
        } else if is_script {
            SCRIPT_SPACE
        } else {
            space
        };
        let is_gap = gap > least || is_spaced && gap.abs() > SCRIPT_SPACE;
        let overlap = last.right.min(glyph.right) - last.left.max(glyph.left);
        let overlaps = overlap > 0.5 * (last.right - last.left).min(glyph.right - glyph.left);
        // An exponent or a footnote's mark would otherwise be read as more of a number.
        is_raised = !is_gap
            && sign.is_empty()
            && if is_raised {
                glyph.y == last.y
            } else {
                text.ends_with(|c: char| c.is_ascii_digit())
                    && (glyph.size < 0.85 * last.size || overlaps)
                    && last.y - glyph.y > 0.2 * last.size
            };
        match (mark(&last.text), mark(&glyph.text)) {
            _ if !sign.is_empty() => text.extend([sign.as_str(), &glyph.text]),
            (Some(mark), None) if overlaps && text.ends_with(&last.text) => {
                text.pop();
                text.extend(glyph.text.replace('ı', "i").chars().chain([mark]));
            }
            (None, Some(mark)) if overlaps => text.push(mark),
            _ if text.ends_with(STROKE) && last.text.starts_with(STROKE) => {
                text.insert_str(text.len() - STROKE.len_utf8(), &glyph.text)
            }
            // TeX draws this arrow's tail by itself.
            _ if text.ends_with('↦') && glyph.text == "→" => {}
            _ if is_raised => text.extend(glyph.text.chars().map(superscript)),
            _ => text.extend([if is_gap { " " } else { "" }, &glyph.text]),
        }
        (right, last) = (right.max(glyph.right), glyph);
    }
    (text + &signs[run.len()]).trim().to_owned()
}

/// How many ems apart the letters of a spaced-out word or title are.
fn tracking(run: &[Inked<'_>]) -> f32 {
    let gaps = || run.windows(2).map(|pair| (pair[1].0.left - pair[0].0.right) / pair[0].0.size);
    let letters = run.iter().map(|(glyph, _)| glyph.text.starts_with(char::is_alphabetic));
    let is_tracked =
        run.len() >= 4 && share(gaps().map(|gap| gap > 0.06)) > 0.8 && share(letters) > 0.8;
    if is_tracked { Some(median(gaps())).filter(|&gap| gap < 0.45).unwrap_or(0.0) } else { 0.0 }
}

fn mark(accent: &str) -> Option<char> {
    let only = accent.parse::<char>().ok().filter(|c| !c.is_ascii_alphanumeric())?;
    ACCENTS.chars().zip(MARKS.chars()).find(|(own, _)| *own == only).map(|(_, mark)| mark)
}

fn superscript(c: char) -> char {
    let sign = if c == '−' { '⁻' } else { c };
    c.to_digit(10).and_then(|digit| "⁰¹²³⁴⁵⁶⁷⁸⁹".chars().nth(digit as usize)).unwrap_or(sign)
}
