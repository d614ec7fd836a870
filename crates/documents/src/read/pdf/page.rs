//! Runs a page's drawing instructions, keeping only the glyphs and where they fall (ISO 32000, 9.3 and 9.4).

use std::collections::HashSet;

use hayro_syntax::content::UntypedIter;
use hayro_syntax::object::{self, Dict, Name, Object, ObjectIdentifier, Stream};
use hayro_syntax::page::{Page, Resources};

use super::font::Fonts;
use super::geometry::{Matrix, Rect};
use super::glyph::Glyph;
use super::layers::Layers;
use super::paint::Paint;
use super::sheet::{Sheet, sheets};
use super::state::State;
use super::stream::Budget;
use super::{Fault, fields, text_string};

/// Forms can draw forms, and so themselves.
const MAX_FORM_DEPTH: usize = 16;
/// Bounds on a page's glyphs, and on its saved states and open marks.
const MAX_GLYPHS: usize = 500_000;
const MAX_NESTING: usize = 4096;
const LONG_DRAWING_BYTES: usize = 16 << 10;

/// What an instruction and a span cost of the file's budget, beyond their bytes.
const INSTRUCTION_COST: usize = 16;
const SPAN_COST: usize = 512;

/// What the pages of a file share.
pub(super) struct Shared {
    pub budget: Budget,
    pub layers: Layers,
    pub fonts: Fonts,
    /// Long forms with no text, such as a letterhead's artwork, which are not run again.
    pub drawings: HashSet<ObjectIdentifier>,
}

pub(super) fn read(
    page: &Page<'_>,
    number: u32,
    shared: &mut Shared,
) -> (Vec<Sheet>, Option<Fault>) {
    let crop = page.intersected_crop_box();
    let paper = Rect::between((crop.x0 as f32, crop.y0 as f32), (crop.x1 as f32, crop.y1 as f32));
    let mut reader = Reader { shared, paper, marks: Vec::new(), seen: Seen::default() };
    let contents = page.raw().get::<Stream<'_>>("Contents").map(|stream| vec![stream]);
    let contents = contents.or_else(|| page.raw().get("Contents"));
    reader.seen.damage = contents.is_none() && page.raw().contains_key("Contents");
    let streams = contents.iter().flatten().map(|stream| reader.unpack(stream));
    let instructions = streams.reduce(|mut all, next| {
        all.push(b' ');
        all.extend(next);
        all
    });
    reader.run(&instructions.unwrap_or_default(), page.resources(), State::default(), 0);

    let Seen { mut glyphs, paint, shown, unmapped, damage } = reader.seen;
    // What is left of a page that is mostly unreadable would be noise.
    let is_unmapped = unmapped * 2 > shown;
    glyphs.retain(|glyph| !is_unmapped && (!glyph.is_invisible || paint.has_picture));
    glyphs.extend(fields::values(page.raw(), &shared.budget));
    if shared.budget.is_spent() {
        return (Vec::new(), None);
    }
    let sheets = sheets(number, paper, glyphs, &paint);
    let spans = sheets.iter().flat_map(|sheet| &sheet.rows).map(|row| row.0.len());
    shared.budget.spend(SPAN_COST * spans.sum::<usize>());
    let faults = [
        (damage, Fault::Damaged),
        (is_unmapped, Fault::Unmapped),
        (paint.has_picture && sheets.is_empty(), Fault::Scanned),
    ];
    (sheets, faults.into_iter().find(|(holds, _)| *holds).map(|(_, fault)| fault))
}

struct Reader<'s> {
    shared: &'s mut Shared,
    paper: Rect,
    /// The open spans of marked content.
    marks: Vec<Mark>,
    seen: Seen,
}

#[derive(Default)]
struct Mark {
    /// Text that is yet to stand in for its glyphs.
    actual: Option<String>,
    is_hidden: bool,
}

#[derive(Default)]
struct Seen {
    glyphs: Vec<Glyph>,
    paint: Paint,
    shown: usize,
    unmapped: usize,
    damage: bool,
}

impl Reader<'_> {
    fn unpack(&mut self, stream: &Stream<'_>) -> Vec<u8> {
        let unpacked = self.shared.budget.unpack(stream);
        self.seen.damage |= unpacked.is_err();
        unpacked.unwrap_or_else(|part| part)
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
        while !self.shared.budget.is_spent()
            && let Some(instruction) = instructions.next()
        {
            self.shared.budget.spend(INSTRUCTION_COST);
            let operands: Vec<&Object<'_>> = instruction.operands().collect();
            let numbers: Vec<f32> = operands.iter().filter_map(|operand| number(operand)).collect();
            match (&**instruction.operator, &numbers[..], &operands[..]) {
                (b"q", ..) if saved.len() < MAX_NESTING => saved.push(state.clone()),
                (b"Q", ..) => state = saved.pop().unwrap_or(state),
                (b"Tf", &[size], [Object::Name(name), _]) => {
                    (state.font, state.size) =
                        (self.shared.fonts.get(&resources.fonts, name, &self.shared.budget), size)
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
                (b"BDC" | b"BMC", ..) => self.mark(operands.get(1).copied(), resources),
                (b"EMC", ..) => drop(self.marks.pop()),
                (b"BI", ..) => self.seen.paint.picture(state.to_page),
                (b"Do", _, [Object::Name(name)]) => self.draw(name, resources, &state, depth),
                (operator, ..) => {
                    state.run(operator, &numbers);
                    self.seen.paint.run(operator, &numbers, state.to_page, state.is_white);
                }
            }
        }
    }

    fn mark(&mut self, properties: Option<&Object<'_>>, resources: &Resources<'_>) {
        let properties = match properties {
            Some(Object::Name(name)) => resources.properties.get(name),
            Some(Object::Dict(properties)) => Some(properties.clone()),
            _ => None,
        };
        let is_hidden = self.is_hidden() || self.shared.layers.hide(properties.as_ref());
        let actual = properties.and_then(|it| it.get::<object::String<'_>>("ActualText"));
        let actual = actual.map(|text| text_string(text.as_bytes()));
        self.shared.budget.spend(Glyph::COST * actual.as_ref().map_or(0, String::len));
        if self.marks.len() < MAX_NESTING {
            self.marks.push(Mark { actual, is_hidden });
        }
    }

    fn is_hidden(&self) -> bool {
        self.marks.last().is_some_and(|mark| mark.is_hidden)
    }

    /// Draws a picture, or a form: a stream of instructions with a name.
    fn draw(&mut self, name: &Name<'_>, resources: &Resources<'_>, state: &State, depth: usize) {
        let Some(stream) = resources.get_x_object(name) else { return };
        let form = stream.dict();
        if form.get::<Name<'_>>("Subtype").as_deref() != Some(b"Form") {
            self.seen.paint.picture(state.to_page);
        } else if self.shared.drawings.contains(&stream.obj_id()) {
            self.seen.paint.run(b"sh", &[], state.to_page, false);
        } else if depth == MAX_FORM_DEPTH {
            self.shared.budget.spend(usize::MAX);
        } else if !self.shared.layers.hide(form.get("OC").as_ref()) {
            let own = form.get::<Dict<'_>>("Resources").map(Resources::new);
            let to_page = form.get("Matrix").map(Matrix).unwrap_or_default().then(state.to_page);
            let (instructions, state) = (self.unpack(&stream), State { to_page, ..state.clone() });
            let shown = self.seen.shown;
            self.run(&instructions, own.as_ref().unwrap_or(resources), state, depth + 1);
            if self.seen.shown == shown && instructions.len() > LONG_DRAWING_BYTES {
                self.shared.drawings.insert(stream.obj_id());
            }
        }
    }

    fn show(&mut self, string: &object::String<'_>, state: &mut State) {
        let Some(font) = state.font.clone() else {
            self.seen.damage = true;
            return;
        };
        let mut rest = string.as_bytes();
        while !self.shared.budget.is_spent()
            && let Some(code) = font.next_glyph(&mut rest)
        {
            let place = state.place(&font);
            let width = if font.is_vertical { 1.0 } else { code.width };
            state.pass(&font, width, code.is_space);
            let actual =
                self.marks.last_mut().and_then(|mark| mark.actual.as_mut().map(std::mem::take));
            let is_within_actual = actual.as_deref() == Some("");
            let text = actual.or(code.text);
            self.seen.shown += 1;
            self.seen.unmapped += usize::from(text.is_none());
            let mut glyph = Glyph::new(text.as_deref().unwrap_or_default(), place, width / font.em);
            let cost = if self.seen.glyphs.len() < MAX_GLYPHS {
                Glyph::COST + glyph.text.len()
            } else {
                usize::MAX
            };
            self.shared.budget.spend(cost);
            glyph.style = font.style;
            glyph.style.is_bold |= state.is_outlined();
            glyph.is_invisible = state.is_invisible();
            let (x, y) = place.apply(0.2, 0.3);
            let is_unseen = !self.paper.grown(glyph.size).holds(x, y)
                || state.is_white
                    && !state.is_outlined()
                    && !glyph.is_invisible
                    && self.seen.paint.is_blank_at(x, y);
            match self.seen.glyphs.last_mut() {
                Some(last) if is_within_actual => last.widen(&glyph),
                _ if is_unseen || !glyph.has_place() => {}
                _ if self.marks.last().is_some_and(|mark| mark.is_hidden) => {}
                _ => self.seen.glyphs.push(glyph),
            }
        }
    }
}

fn number(object: &Object<'_>) -> Option<f32> {
    if let Object::Number(number) = object { Some(number.as_f32()) } else { None }
}
