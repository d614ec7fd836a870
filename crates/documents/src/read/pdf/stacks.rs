//! Small glyphs that are set one above another within a line: fractions, and pairs of indices.

use std::ops::Range;

use super::geometry::Rect;
use super::letters::Inked;

/// No index, and no side of such a fraction, has more glyphs.
const LONGEST: usize = 40;

/// The run with each subscript before its power, and the signs that write the rest
/// out: what comes before each glyph, and after the last. `levels` run from top to bottom.
pub(super) fn unstacked<'a>(run: &[Inked<'a>], levels: &[Rect]) -> (Vec<Inked<'a>>, Vec<String>) {
    let (mut ordered, mut signs) = (run.to_vec(), vec![String::new(); run.len() + 1]);
    let em = run.iter().map(|it| it.0.size).fold(0.0, f32::max);
    let mut done = 0;
    for at in 1..run.len() {
        let (above, below) = (run[at - 1].0, run[at].0);
        let is_under =
            below.left < above.right - 0.2 * below.size && below.y > above.y + 0.5 * below.size;
        if at <= done || !is_under || above.size.max(below.size) > 0.85 * em {
            continue;
        }
        let under = &levels[levels.partition_point(|rule| rule.top < above.y - 0.2 * em)..];
        let bar = under.iter().take(16).take_while(|rule| rule.top < below.y).find(|rule| {
            rule.left < below.left + 1.0
                && above.right - 1.0 < rule.right
                && rule.width() < 12.0 * em
        });
        let (left, middle) =
            (bar.map_or(below.left, |it| it.left) - 0.1 * em, above.y.midpoint(below.y));
        let is_in = |it: &Inked<'_>| it.0.size <= 0.85 * em && it.0.left > left;
        let upper =
            run[done..at].iter().rev().take(LONGEST).take_while(|it| is_in(it) && it.0.y < middle);
        let lower = run[at..].iter().take(LONGEST).take_while(|it| is_in(it) && it.0.y > middle);
        let (upper, lower) = (at - upper.count()..at, at..at + lower.count());
        done = lower.end;
        if upper.is_empty() {
            continue;
        } else if bar.is_none() && run[upper.start].0.text.starts_with(char::is_alphabetic) {
            signs[at] = "_".into();
        } else if bar.is_none() {
            ordered[upper.start..lower.end].rotate_left(upper.len());
        } else {
            let brackets = |side: &Range<usize>| {
                let is_term =
                    run[side.clone()].iter().all(|it| it.0.text.starts_with(char::is_alphanumeric));
                if is_term { ["", ""] } else { ["(", ")"] }
            };
            let ([open, close], [reopen, end]) = (brackets(&upper), brackets(&lower));
            signs[upper.start] += &format!(" {open}");
            signs[at] = format!("{close}/{reopen}");
            signs[lower.end] = format!("{end} ");
        }
    }
    (ordered, signs)
}
