//! Right-to-left scripts. A page holds them as they are seen, and they are wanted as they are read.

use unicode_bidi::{Level, ParagraphBidiInfo};
use unicode_normalization::char::is_combining_mark;

use super::geometry::sort_by_key;
use super::glyph::Glyph;

const BRACKETS: [(char, char); 3] = [('(', ')'), ('[', ']'), ('{', '}')];

fn is_right_to_left(c: char) -> bool {
    matches!(c, '\u{590}'..='\u{8ff}') && !c.is_numeric()
}

/// Whether most of the letters are of such a script.
pub(super) fn reads_leftwards<'a>(texts: impl IntoIterator<Item = &'a str>) -> bool {
    let letters = texts.into_iter().flat_map(str::chars).filter(|c| c.is_alphabetic());
    letters.map(|c| if is_right_to_left(c) { 1 } else { -1 }).sum::<i64>() > 0
}

/// Puts each line that has such letters in the order seen, whichever way it was drawn.
pub(super) fn arrange_as_seen(glyphs: &mut [Glyph]) {
    let is_mark = |glyph: &Glyph| glyph.text.chars().all(is_combining_mark);
    for line in glyphs.chunk_by_mut(|a, b| (a.y - b.y).abs() < 0.7 * a.size) {
        if !line.iter().any(|glyph| glyph.text.contains(is_right_to_left)) {
            continue;
        }
        // A vowel mark joins the nearer of the letters that were drawn beside it.
        let letters: Vec<usize> = (0..line.len()).filter(|&at| !is_mark(&line[at])).collect();
        for at in 0..line.len() {
            let Err(next) = letters.binary_search(&at) else { continue };
            let x = line[at].left + 0.1 * line[at].size;
            let distance = |letter: usize| (line[letter].left - x).max(x - line[letter].right);
            let beside = letters[next.saturating_sub(1)..].iter().take(2);
            if let Some(&letter) = beside.min_by(|&&a, &&b| distance(a).total_cmp(&distance(b))) {
                let mark = std::mem::take(&mut line[at].text);
                line[letter].text.push_str(&mark);
            }
        }
        // The letters of a ligature come as they are read, and will be turned with the rest.
        for glyph in line.iter_mut().filter(|glyph| glyph.text.contains(is_right_to_left)) {
            glyph.text = reorder(&glyph.text, Level::ltr());
        }
        sort_by_key(line, |glyph| glyph.left);
    }
}

/// A line as it is read. Unicode's reordering, done again, all but undoes itself.
pub(super) fn as_read(seen: String) -> String {
    if !seen.contains(is_right_to_left) {
        return seen;
    }
    let level = if reads_leftwards([seen.as_str()]) { Level::rtl() } else { Level::ltr() };
    let mut text = reorder(&seen, level);
    // Some programs give a mirrored bracket's shape, and others its meaning.
    for (open, close) in BRACKETS {
        if text.find(close).zip(text.find(open)).is_some_and(|(close, open)| close < open) {
            let mirror = |c| {
                if c == open {
                    close
                } else if c == close {
                    open
                } else {
                    c
                }
            };
            text = text.chars().map(mirror).collect();
        }
    }
    text
}

fn reorder(text: &str, level: Level) -> String {
    ParagraphBidiInfo::new(text, Some(level)).reorder_line(0..text.len()).into_owned()
}
