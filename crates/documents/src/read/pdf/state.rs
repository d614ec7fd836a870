//! The part of the graphics state that places text (ISO 32000, 9.3).

use std::rc::Rc;

use super::font::Font;
use super::geometry::Matrix;

#[derive(Clone, Default)]
pub(super) struct State {
    pub to_page: Matrix,
    /// Where the next glyph goes, and where its line began.
    pub pen: Matrix,
    pub line: Matrix,
    pub font: Option<Rc<Font>>,
    pub size: f32,
    pub letter_spacing: f32,
    pub word_spacing: f32,
    /// The horizontal scale, less one.
    pub stretch: f32,
    pub leading: f32,
    pub rise: f32,
    /// Whether glyphs are filled, outlined, both or neither.
    pub mode: u8,
    /// Of the colour that fills.
    pub is_white: bool,
}

impl State {
    /// Runs an instruction that sets some of it by numbers. Others do nothing.
    pub fn run(&mut self, operator: &[u8], numbers: &[f32]) {
        match (operator, numbers) {
            (b"cm", &[a, b, c, d, x, y]) => {
                self.to_page = Matrix([a, b, c, d, x, y]).then(self.to_page)
            }
            (b"BT", _) => (self.pen, self.line) = Default::default(),
            (b"Tm", &[a, b, c, d, x, y]) => [self.pen, self.line] = [Matrix([a, b, c, d, x, y]); 2],
            (b"Td", &[x, y]) => self.start_line(x, y),
            (b"TD", &[x, y]) => {
                self.leading = -y;
                self.start_line(x, y);
            }
            (b"T*", _) => self.start_line(0.0, -self.leading),
            (b"TL", &[leading]) => self.leading = leading,
            (b"Tc", &[spacing]) => self.letter_spacing = spacing,
            (b"Tw", &[spacing]) => self.word_spacing = spacing,
            (b"Tz", &[percent]) => self.stretch = percent / 100.0 - 1.0,
            (b"Ts", &[rise]) => self.rise = rise,
            (b"Tr", &[mode]) => self.mode = mode as u8,
            (b"g" | b"rg" | b"k" | b"cs" | b"sc" | b"scn", _) => {
                self.is_white = matches!(
                    (operator, numbers),
                    (b"g", [1.0])
                        | (b"k", [0.0, 0.0, 0.0, 0.0])
                        | (b"rg" | b"sc" | b"scn", [1.0, 1.0, 1.0])
                )
            }
            _ => {}
        }
    }

    pub fn start_line(&mut self, x: f32, y: f32) {
        self.line = Matrix::shift(x, y).then(self.line);
        self.pen = self.line;
    }

    pub fn advance(&mut self, distance: f32) {
        let is_vertical = self.font.as_ref().is_some_and(|font| font.is_vertical);
        let (x, y) =
            if is_vertical { (0.0, distance) } else { (distance * (1.0 + self.stretch), 0.0) };
        self.pen = Matrix::shift(x, y).then(self.pen);
    }

    /// Moves the pen past a glyph `width` ems wide.
    pub fn pass(&mut self, font: &Font, width: f32, is_space: bool) {
        let spacing = self.letter_spacing + if is_space { self.word_spacing } else { 0.0 };
        self.advance(if font.is_vertical { -width } else { width } * self.size + spacing);
    }

    /// From the next glyph's em square to the page. Vertical writing is taken as turned text.
    pub fn place(&self, font: &Font) -> Matrix {
        let em = self.size * font.em;
        let square = if font.is_vertical {
            [0.0, -em, em, 0.0, 0.0, 0.0]
        } else {
            [em * (1.0 + self.stretch), 0.0, 0.0, em, 0.0, self.rise]
        };
        Matrix(square).then(self.pen).then(self.to_page)
    }

    /// Filling and outlining is one way to fake bold.
    pub fn is_outlined(&self) -> bool {
        matches!(self.mode % 4, 1 | 2)
    }

    pub fn is_invisible(&self) -> bool {
        self.mode == 3
    }
}
