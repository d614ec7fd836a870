//! Glyphs on a page to words, lines and paragraphs. They are taken in the order drawn, which in
//! nearly every program's output is the order of reading, columns included.

use std::collections::HashSet;

use super::PageText;
use hopscotch_data::is_unspaced;

/// A gap along the line of this many ems is a space. Kerning is less, and a squeezed space more.
const SPACE: f32 = 0.15;
/// A step across the line of this many ems starts another. Superscripts move less.
const NEW_LINE: f32 = 0.7;
/// A step of this many, after a full stop, starts a paragraph.
const NEW_PARAGRAPH: f32 = 1.6;

/// An affine map, in PDF's order.
#[derive(Clone, Copy)]
pub(super) struct Matrix(pub [f32; 6]);

impl Default for Matrix {
    fn default() -> Self {
        Self::shift(0.0, 0.0)
    }
}

impl Matrix {
    pub fn shift(x: f32, y: f32) -> Self {
        Self([1.0, 0.0, 0.0, 1.0, x, y])
    }

    pub fn then(self, Self([p, q, r, s, u, v]): Self) -> Self {
        let [a, b, c, d, x, y] = self.0;
        let turn = |x: f32, y: f32| (x * p + y * r, x * q + y * s);
        let ((a, b), (c, d), (x, y)) = (turn(a, b), turn(c, d), turn(x, y));
        Self([a, b, c, d, x + u, y + v])
    }
}

#[derive(Default)]
pub(super) struct Layout {
    text: String,
    /// Where the last glyph ended, and its size.
    last: Option<(f32, f32, f32)>,
    /// An accent drawn by itself, as TeX does before the letter that it sits on.
    accent: Option<(char, char)>,
}

impl Layout {
    /// Adds a glyph `width` ems wide, whose em square `place` maps to the page.
    pub fn put(&mut self, text: &str, Matrix([a, b, c, d, x, y]): Matrix, width: f32) {
        let size = c.hypot(d);
        let mut overlaps = false;
        if let Some((last_x, last_y, last_size)) = self.last {
            let (dx, dy, em) = (x - last_x, y - last_y, size.max(last_size) * a.hypot(b));
            let (along, across) = ((dx * a + dy * b) / em, (dy * a - dx * b).abs() / em);
            if across > NEW_LINE {
                self.text.truncate(self.text.trim_end().len());
                let stopped = self.text.ends_with(['.', '!', '?', ':', '”', '"', '。']);
                let resized = size.max(last_size) > 1.15 * size.min(last_size);
                if across > NEW_PARAGRAPH && (stopped || resized) {
                    self.text.push_str("\n\n");
                } else if !(self.text.ends_with(is_unspaced) && text.starts_with(is_unspaced)) {
                    self.text.push('\n');
                }
            } else if !(-1.0..=SPACE).contains(&along) {
                self.text.push(' ');
            } else {
                overlaps = along < -0.2;
            }
        }
        self.last = Some((x + a * width, y + b * width, size));

        let accent = self.accent.take().filter(|(own, _)| overlaps && self.text.ends_with(*own));
        if accent.is_some() {
            self.text.pop();
        }
        text.chars().for_each(|c| self.push(c));
        self.text.extend(accent.map(|(_, combining)| combining));
    }

    fn push(&mut self, c: char) {
        const LIGATURES: [&str; 7] = ["ff", "fi", "fl", "ffi", "ffl", "st", "st"];
        const ACCENTS: &str = "`´ˆ˜¯˘˙¨˚˝ˇ";
        const COMBINING: &str =
            "\u{300}\u{301}\u{302}\u{303}\u{304}\u{306}\u{307}\u{308}\u{30a}\u{30b}\u{30c}";
        self.accent = ACCENTS.chars().zip(COMBINING.chars()).find(|(own, _)| *own == c);
        match c {
            'ﬀ'..='ﬆ' => self.text.push_str(LIGATURES[c as usize - 'ﬀ' as usize]),
            '\u{ad}' | '\u{2010}' => self.text.push('-'),
            _ if c.is_control() => self.text.push(' '),
            _ => self.text.push(c),
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// Joins words that a line's end broke at a hyphen. Whether the hyphen is the word's own is told by
/// the rest of the document: by the word's spelling there, or else by whether it breaks words at all.
pub(super) fn mend_hyphens(pages: &mut [PageText]) {
    let words =
        pages.iter().flat_map(|page| page.text.split(|c: char| !c.is_alphabetic() && c != '-'));
    let words: HashSet<String> = words.map(str::to_lowercase).collect();
    let spelled = |text: &str, at: usize, joint: &str| {
        let is_gap = |c: char| !c.is_alphabetic();
        let start = text[..at].rsplit(is_gap).next().filter(|part| !part.is_empty())?;
        let end = text[at + 2..].split(is_gap).next().filter(|part| !part.is_empty())?;
        Some(words.contains(&format!("{start}{joint}{end}").to_lowercase()))
    };
    let breaks_words = pages.iter().any(|PageText { text, .. }| {
        text.match_indices("-\n").any(|(at, _)| spelled(text, at, "") == Some(true))
    });
    for PageText { text, .. } in pages {
        let (mut mended, mut from) = (String::new(), 0);
        for (at, _) in text.match_indices("-\n") {
            let (Some(closed), Some(hyphenated)) = (spelled(text, at, ""), spelled(text, at, "-"))
            else {
                continue;
            };
            let runs_on = breaks_words && text[at + 2..].starts_with(char::is_lowercase);
            let keeps_hyphen = hyphenated || !(closed || runs_on);
            mended.push_str(&text[from..at + usize::from(keeps_hyphen)]);
            from = at + 2;
        }
        *text = mended + &text[from..];
    }
}
