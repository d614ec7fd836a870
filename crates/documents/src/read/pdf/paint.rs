//! What a page paints besides text: the rules of its tables, and what lies behind its letters.

use super::geometry::{Matrix, Rect};

/// A filled shape no thicker than this many points is a rule.
const THICKEST_RULE: f32 = 3.0;
/// A page with more of either is a drawing.
const MAX_RULES: usize = 20_000;
const MAX_GROUNDS: usize = 500;

#[derive(Default)]
pub(super) struct Paint {
    /// Level and upright lines.
    pub rules: Vec<Rect>,
    /// Small round or square shapes, as which browsers paint bullets.
    pub dots: Vec<Rect>,
    /// Where there is colour or a picture.
    grounds: Vec<Rect>,
    pub has_picture: bool,
    /// The path being built: its straight sides, the bounds of each of its parts, and the pen.
    sides: Vec<Rect>,
    parts: Vec<Rect>,
    start: (f32, f32),
    pen: (f32, f32),
}

impl Paint {
    /// Runs an instruction that builds or paints a path (ISO 32000, 8.5). Others do nothing.
    pub fn run(&mut self, operator: &[u8], numbers: &[f32], to_page: Matrix, is_white: bool) {
        match (operator, numbers) {
            (b"m", &[x, y]) => self.move_to(to_page.apply(x, y)),
            (b"l", &[x, y]) => self.line_to(to_page.apply(x, y)),
            (b"c" | b"v" | b"y", &[.., x, y]) => self.reach(to_page.apply(x, y)),
            (b"h", _) => self.line_to(self.start),
            (b"re", &[x, y, width, height]) => {
                self.move_to(to_page.apply(x, y));
                for (x, y) in [(x + width, y), (x + width, y + height), (x, y + height), (x, y)] {
                    self.line_to(to_page.apply(x, y));
                }
            }
            (b"S" | b"s", _) => self.finish(true, false, is_white),
            (b"f" | b"F" | b"f*", _) => self.finish(false, true, is_white),
            (b"B" | b"B*" | b"b" | b"b*", _) => self.finish(true, true, is_white),
            (b"n", _) => self.finish(false, false, is_white),
            (b"sh", _) => self.ground(Rect::between((f32::MIN, f32::MIN), (f32::MAX, f32::MAX))),
            _ => {}
        }
    }

    pub fn picture(&mut self, to_page: Matrix) {
        self.has_picture = true;
        self.ground(Rect::between((0.0, 0.0), (1.0, 1.0)).mapped(to_page));
    }

    /// Whether nothing but the paper is known to be at a point.
    pub fn is_blank_at(&self, x: f32, y: f32) -> bool {
        self.grounds.len() < MAX_GROUNDS && !self.grounds.iter().any(|ground| ground.holds(x, y))
    }

    fn ground(&mut self, area: Rect) {
        if self.grounds.len() < MAX_GROUNDS {
            self.grounds.push(area.grown(2.0));
        }
    }

    fn move_to(&mut self, point: (f32, f32)) {
        (self.start, self.pen) = (point, point);
        if self.parts.len() < MAX_RULES {
            self.parts.push(Rect::between(point, point));
        }
    }

    fn line_to(&mut self, point: (f32, f32)) {
        let side = Rect::between(self.pen, point);
        if side.width().min(side.height()) < 0.5 && self.sides.len() < MAX_RULES {
            self.sides.push(side);
        }
        self.reach(point);
    }

    fn reach(&mut self, point: (f32, f32)) {
        self.pen = point;
        if let Some(part) = self.parts.last_mut() {
            *part = part.union(Rect::between(point, point));
        }
    }

    fn finish(&mut self, strokes: bool, fills: bool, is_white: bool) {
        let (mut rules, parts) = (std::mem::take(&mut self.sides), std::mem::take(&mut self.parts));
        rules.retain(|_| strokes);
        if let [dot] = parts[..]
            && (strokes || fills)
            && (2.0..8.0).contains(&dot.width())
            && (dot.width() - dot.height()).abs() < 0.5
            && self.dots.len() < MAX_RULES
        {
            self.dots.push(dot);
        }
        for part in parts.into_iter().filter(|_| fills) {
            if part.width().min(part.height()) <= THICKEST_RULE {
                rules.push(part);
            } else if !is_white {
                self.ground(part);
            }
        }
        rules.retain(|rule| rule.width().max(rule.height()) > THICKEST_RULE);
        rules.truncate(MAX_RULES - self.rules.len());
        self.rules.extend(rules);
    }
}
