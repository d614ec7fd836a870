//! Runs a page's drawing instructions, keeping only the glyphs and where they fall (ISO 32000, 9.3 and 9.4).

use std::rc::Rc;

use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{self, Dict, Name, Object, Stream};
use hayro_syntax::page::{Page, Resources};

use super::font::{Font, Fonts};
use super::layout::{Layout, Matrix};
use super::{Fault, MAX_STREAM_BYTES, PageText, text_string, unpack};

/// Forms can draw forms, and so themselves.
const MAX_FORM_DEPTH: usize = 16;
/// What a form costs of a page's budget of bytes, beyond its length.
const FORM_COST: usize = 1024;

pub(super) fn read(page: &Page<'_>, fonts: &mut Fonts) -> PageText {
    let mut reader = Reader {
        fonts,
        layout: Layout::default(),
        budget: MAX_STREAM_BYTES,
        marks: Vec::new(),
        seen: Seen::default(),
    };
    let contents = page.raw().get::<Stream<'_>>("Contents").map(|stream| vec![stream]);
    let contents = contents.or_else(|| page.raw().get("Contents"));
    reader.seen.damage = contents.is_none() && page.raw().contains_key("Contents");
    let mut instructions = Vec::new();
    for stream in contents.unwrap_or_default() {
        instructions.extend(reader.unpack(&stream));
        instructions.push(b' ');
    }
    reader.run(&instructions, page.resources(), State::default(), 0);

    let Seen { glyphs, unmapped, picture, damage } = reader.seen;
    // What is left of a page that is mostly unreadable would be noise.
    let is_unmapped = unmapped * 2 > glyphs;
    let text = if is_unmapped { String::new() } else { reader.layout.finish() };
    let faults = [
        (damage, Fault::Damaged),
        (is_unmapped, Fault::Unmapped),
        (picture && text.trim().is_empty(), Fault::Scanned),
    ];
    PageText { text, fault: faults.into_iter().find(|(holds, _)| *holds).map(|(_, fault)| fault) }
}

struct Reader<'f> {
    fonts: &'f mut Fonts,
    layout: Layout,
    /// How many more bytes of instructions may be run.
    budget: usize,
    /// The open spans of marked content, each with any text that is yet to stand in for its glyphs.
    marks: Vec<Option<String>>,
    seen: Seen,
}

#[derive(Default)]
struct Seen {
    glyphs: usize,
    unmapped: usize,
    picture: bool,
    damage: bool,
}

/// The part of the graphics state that places text.
#[derive(Clone, Default)]
struct State {
    to_page: Matrix,
    /// Where the next glyph goes, and where its line began.
    pen: Matrix,
    line: Matrix,
    font: Option<Rc<Font>>,
    size: f32,
    letter_spacing: f32,
    word_spacing: f32,
    /// The horizontal scale, less one.
    stretch: f32,
    leading: f32,
}

impl State {
    fn start_line(&mut self, x: f32, y: f32) {
        self.line = Matrix::shift(x, y).then(self.line);
        self.pen = self.line;
    }

    fn advance(&mut self, distance: f32) {
        self.pen = Matrix::shift(distance * (1.0 + self.stretch), 0.0).then(self.pen);
    }
}

impl Reader<'_> {
    fn unpack(&mut self, stream: &Stream<'_>) -> Vec<u8> {
        let unpacked = if self.budget == 0 { Err(Vec::new()) } else { unpack(stream) };
        self.seen.damage |= unpacked.is_err();
        let bytes = unpacked.map_or_else(|part| part, |whole| whole.into_owned());
        self.budget = self.budget.saturating_sub(bytes.len() + FORM_COST);
        bytes
    }

    fn run(
        &mut self,
        instructions: &[u8],
        resources: &Resources<'_>,
        mut state: State,
        depth: usize,
    ) {
        let mut instructions = UntypedIter::new(instructions);
        let mut saved = Vec::new();
        while let Some(instruction) = instructions.next() {
            let operands: Vec<&Object<'_>> = instruction.operands().collect();
            let numbers: Vec<f32> = operands.iter().filter_map(|operand| number(operand)).collect();
            match (&**instruction.operator, &numbers[..], &operands[..]) {
                (b"q", ..) => saved.push(state.clone()),
                (b"Q", ..) => state = saved.pop().unwrap_or(state),
                (b"cm", &[a, b, c, d, x, y], _) => {
                    state.to_page = Matrix([a, b, c, d, x, y]).then(state.to_page)
                }
                (b"BT", ..) => (state.pen, state.line) = Default::default(),
                (b"Tm", &[a, b, c, d, x, y], _) => {
                    [state.pen, state.line] = [Matrix([a, b, c, d, x, y]); 2]
                }
                (b"Td", &[x, y], _) => state.start_line(x, y),
                (b"TD", &[x, y], _) => {
                    state.leading = -y;
                    state.start_line(x, y);
                }
                (b"T*", ..) => state.start_line(0.0, -state.leading),
                (b"TL", &[leading], _) => state.leading = leading,
                (b"Tc", &[spacing], _) => state.letter_spacing = spacing,
                (b"Tw", &[spacing], _) => state.word_spacing = spacing,
                (b"Tz", &[percent], _) => state.stretch = percent / 100.0 - 1.0,
                (b"Tf", &[size], [Object::Name(name), _]) => {
                    (state.font, state.size) = (self.fonts.get(&resources.fonts, name), size)
                }
                (b"Tj", _, [Object::String(string)]) => self.show(string, &mut state),
                (b"'" | b"\"", spacings, [.., Object::String(string)]) => {
                    if let &[word, letter] = spacings {
                        (state.word_spacing, state.letter_spacing) = (word, letter);
                    }
                    state.start_line(0.0, -state.leading);
                    self.show(string, &mut state);
                }
                (b"TJ", _, [Object::Array(items)]) => {
                    for item in items.iter::<Object<'_>>() {
                        match &item {
                            Object::String(string) => self.show(string, &mut state),
                            _ => state.advance(number(&item).unwrap_or(0.0) * state.size / -1000.0),
                        }
                    }
                }
                (b"BDC", _, [_, Object::Dict(span)]) => {
                    let actual = span.get::<object::String<'_>>("ActualText");
                    self.marks.push(actual.map(|text| text_string(text.as_bytes())));
                }
                (b"BDC" | b"BMC", ..) => self.marks.push(None),
                (b"EMC", ..) => drop(self.marks.pop()),
                (b"BI", ..) => self.seen.picture = true,
                (b"Do", _, [Object::Name(name)]) => self.draw(name, resources, &state, depth),
                _ => {}
            }
        }
    }

    /// Draws a picture, or a form: a stream of instructions with a name.
    fn draw(&mut self, name: &Name<'_>, resources: &Resources<'_>, state: &State, depth: usize) {
        let Some(stream) = resources.get_x_object(name) else { return };
        let form = stream.dict();
        if form.get::<Name<'_>>("Subtype").as_deref() != Some(b"Form") {
            self.seen.picture = true;
        } else if depth == MAX_FORM_DEPTH {
            (self.seen.damage, self.budget) = (true, 0);
        } else {
            let own = form.get::<Dict<'_>>("Resources").map(Resources::new);
            let to_page = form.get("Matrix").map(Matrix).unwrap_or_default().then(state.to_page);
            let (instructions, state) = (self.unpack(&stream), State { to_page, ..state.clone() });
            match &own {
                Some(own) => self.run(&instructions, own, state, depth + 1),
                None => self.run(&instructions, resources, state, depth + 1),
            }
        }
    }

    fn show(&mut self, string: &object::String<'_>, state: &mut State) {
        let Some(font) = state.font.clone() else {
            self.seen.damage = true;
            return;
        };
        let mut rest = string.as_bytes();
        while let Some(glyph) = font.next_glyph(&mut rest) {
            let actual = self.marks.last_mut().and_then(Option::as_mut).map(std::mem::take);
            let text = actual.or(glyph.text);
            self.seen.glyphs += 1;
            self.seen.unmapped += usize::from(text.is_none());

            let word_spacing = if glyph.is_space { state.word_spacing } else { 0.0 };
            let advance = glyph.width * state.size + state.letter_spacing + word_spacing;
            // groff kerns with spaces that it has squeezed to nothing.
            if text.as_deref() != Some(" ") || advance.abs() > 0.05 * state.size.abs() {
                let wide = state.size * (1.0 + state.stretch);
                let em = Matrix([wide, 0.0, 0.0, state.size, 0.0, 0.0]);
                let place = em.then(state.pen).then(state.to_page);
                self.layout.put(text.as_deref().unwrap_or_default(), place, glyph.width);
            }
            state.advance(advance);
        }
    }
}

fn number(object: &Object<'_>) -> Option<f32> {
    if let Object::Number(number) = object { Some(number.as_f32()) } else { None }
}
