//! A glyph where it falls, and the letters that it stands for.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::font::Style;
use super::geometry::Matrix;

/// The same glyph again within this many ems is fake bold, or a shadow.
const OVERPRINT: f32 = 0.12;
/// Text this near a right angle is taken to be at it, as on a crooked scan.
const CROOKED_DEGREES: f32 = 4.0;

/// Its place is on the sheet that [`Matrix::upright`] gives for its direction.
#[derive(Clone, Default)]
pub(super) struct Glyph {
    pub text: String,
    pub degrees: u16,
    pub left: f32,
    pub right: f32,
    /// Its baseline.
    pub y: f32,
    pub size: f32,
    pub style: Style,
    /// Whether it is drawn without ink, as the text of a scan is.
    pub is_invisible: bool,
}

impl Glyph {
    /// What each costs of the file's budget.
    pub const COST: usize = 32;

    /// A glyph `width` ems wide, whose em square `place` maps to the page.
    pub fn new(text: &str, place: Matrix, width: f32) -> Self {
        let angle = place.0[1].atan2(place.0[0]).to_degrees();
        let square = (angle / 90.0).round() * 90.0;
        let angle = if (angle - square).abs() < CROOKED_DEGREES { square } else { angle };
        let degrees = (angle.round() as i32).rem_euclid(360) as u16;
        let [wide, _, _, high, left, y] = place.then(Matrix::upright(degrees)).0;
        let (text, right) = (spelled(text), left + wide * width);
        Self { text, degrees, left, right, y, size: high.abs(), ..Self::default() }
    }

    pub fn has_place(&self) -> bool {
        self.size > 0.0 && (self.left + self.right + self.y + self.size).is_finite()
    }

    /// Takes in a glyph that its text also stands for, if that is on its line.
    pub fn widen(&mut self, other: &Self) {
        if other.has_place()
            && other.degrees == self.degrees
            && (other.y - self.y).abs() < self.size
        {
            (self.left, self.right) = (self.left.min(other.left), self.right.max(other.right));
        }
    }

    pub fn is_space(&self) -> bool {
        self.text.trim().is_empty()
    }
}

/// Text without the forms that only typesetting needs.
fn spelled(text: &str) -> String {
    let mut plain = String::new();
    for c in text.chars() {
        match c {
            // Ligatures, the joined forms of Arabic, and radicals that stand in for Chinese characters.
            '\u{fb00}'..='\u{fdff}' | '\u{fe70}'..='\u{fefc}' | '\u{2f00}'..='\u{2fdf}' => {
                plain.extend(c.nfkc())
            }
            '\u{ad}' | '\u{2010}' | '\u{2011}' => plain.push('-'),
            // Word's bullets, in Symbol and Wingdings.
            '\u{f0b7}' | '\u{f0a7}' | '\u{f0d8}' | '\u{f076}' | '\u{f0fc}' => plain.push('•'),
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{feff}' => {}
            // The pieces of tall brackets.
            '\u{f8e5}'..='\u{f8fe}' => {}
            _ if c.is_control() || c.is_whitespace() => plain.push(' '),
            _ => plain.push(c),
        }
    }
    plain
}

/// Keeps one of each glyph that is printed over itself, as bold.
pub(super) fn without_overprints(glyphs: Vec<Glyph>) -> Vec<Glyph> {
    let mut kept: Vec<Glyph> = Vec::with_capacity(glyphs.len());
    let mut places: HashMap<(i32, i32, char), usize> = HashMap::with_capacity(glyphs.len());
    for glyph in glyphs {
        let Some(first) = glyph.text.chars().next().filter(|_| !glyph.is_space()) else {
            kept.push(glyph);
            continue;
        };
        // In squares of twice the reach, whatever is near lies in one of four.
        let reach = OVERPRINT * glyph.size;
        let square = |dx: f32, dy: f32| {
            let along = |at: f32| (at / (2.0 * reach)).floor() as i32;
            (along(glyph.left + dx * reach), along(glyph.y + dy * reach), first)
        };
        let is_same = |other: &Glyph| {
            (other.left - glyph.left).abs().max((other.y - glyph.y).abs()) < reach
                && other.text == glyph.text
        };
        let around = [(-1.0, -1.0), (-1.0, 1.0), (1.0, -1.0), (1.0, 1.0)];
        let mut near = around.iter().filter_map(|&(dx, dy)| places.get(&square(dx, dy)).copied());
        if let Some(at) = near.find(|&at| is_same(&kept[at])) {
            kept[at].style.is_bold = true;
        } else {
            places.insert(square(0.0, 0.0), kept.len());
            kept.push(glyph);
        }
    }
    kept
}
