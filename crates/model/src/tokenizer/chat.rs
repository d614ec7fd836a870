//! Lays out chat turns without running the model's Jinja template.
//!
//! The template is only searched: for the markers of a known format, and for the system prompt
//! that it would supply.

use super::Segment;
use super::vocabulary::Vocabulary;

/// Who speaks a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Role {
    /// Instructions that frame the conversation.
    System,
    /// The person, or the program acting for them.
    User,
    /// The model.
    Assistant,
}

/// One message of a conversation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Turn {
    /// Who speaks.
    pub role: Role,
    /// What they say.
    pub segments: Vec<Segment>,
}

impl Turn {
    /// A turn that is all [`Segment::Text`].
    pub fn text(role: Role, text: impl Into<String>) -> Self {
        Self { role, segments: vec![Segment::Text(text.into())] }
    }
}

pub(super) struct ChatFormat {
    bos: Option<u32>,
    style: Style,
}

enum Style {
    /// `default_system` is used when the conversation brings no system turn.
    ChatMl { default_system: Option<String> },
    /// From Llama 3.1 on there is always a system turn, and it opens with `dates`.
    Llama3 { dates: Option<String> },
}

impl ChatFormat {
    pub fn recognise(vocabulary: &Vocabulary) -> Option<Self> {
        // Jinja strings may spell a newline or a quote with a backslash.
        let template = (vocabulary.chat_template.as_ref())
            .map(|text| text.replace("\\n", "\n").replace("\\'", "'").replace("\\\"", "\""));
        let mentions = |text: &str| template.as_ref().is_some_and(|found| found.contains(text));
        // With no template to go by, having a format's tokens is the evidence.
        let uses = |markers: &[&str]| {
            markers.iter().all(|marker| {
                vocabulary.added_id(marker).is_some() && (template.is_none() || mentions(marker))
            })
        };
        let style = if mentions("<|im_sep|>") || mentions("<think>") {
            return None;
        } else if uses(&["<|im_start|>", "<|im_end|>"]) {
            Style::ChatMl { default_system: template.as_deref().and_then(default_system) }
        } else if uses(&["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"]) {
            Style::Llama3 { dates: template.as_deref().and_then(dates) }
        } else {
            return None;
        };
        let opens_with_start = match template {
            Some(_) => mentions("bos_token") || mentions("<|begin_of_text|>"),
            None => vocabulary.add_bos,
        };
        Some(Self { bos: vocabulary.bos.filter(|_| opens_with_start), style })
    }

    /// The turns, and the opening of the assistant's next one.
    pub fn render(&self, turns: &[Turn]) -> Vec<Segment> {
        let mut out = vec![Segment::Ids(self.bos.into_iter().collect())];
        let (given_system, turns) = match turns {
            [first, rest @ ..] if first.role == Role::System => (Some(&first.segments), rest),
            _ => (None, turns),
        };
        let supplied = match &self.style {
            Style::ChatMl { default_system } if given_system.is_none() => default_system.clone(),
            Style::ChatMl { .. } => None,
            Style::Llama3 { dates } => dates.clone(),
        };
        if supplied.is_some() || given_system.is_some() {
            out.push(self.opening(Role::System));
            out.extend(supplied.map(Segment::Template));
            self.finish_turn(given_system.map_or(&[], Vec::as_slice), &mut out);
        }
        for turn in turns {
            out.push(self.opening(turn.role));
            self.finish_turn(&turn.segments, &mut out);
        }
        out.push(self.opening(Role::Assistant));
        out
    }

    pub fn end_of_turn(&self) -> &'static str {
        match self.style {
            Style::ChatMl { .. } => "<|im_end|>",
            Style::Llama3 { .. } => "<|eot_id|>",
        }
    }

    fn opening(&self, role: Role) -> Segment {
        let role = match role {
            Role::System => "system",
            Role::User => "user",
            Role::Assistant => "assistant",
        };
        Segment::Template(match self.style {
            Style::ChatMl { .. } => format!("<|im_start|>{role}\n"),
            Style::Llama3 { .. } => format!("<|start_header_id|>{role}<|end_header_id|>\n\n"),
        })
    }

    fn finish_turn(&self, content: &[Segment], out: &mut Vec<Segment>) {
        let mut content = content.to_vec();
        let closing = match self.style {
            Style::ChatMl { .. } => "<|im_end|>\n",
            Style::Llama3 { .. } => {
                trim(content.iter_mut(), str::trim_start);
                trim(content.iter_mut().rev(), str::trim_end);
                "<|eot_id|>"
            }
        };
        out.extend(content);
        out.push(Segment::Template(closing.into()));
    }
}

/// Trims one end of a message, across as many segments as its white space covers.
fn trim<'a>(segments: impl Iterator<Item = &'a mut Segment>, trim_side: fn(&str) -> &str) {
    for segment in segments {
        let (Segment::Template(text) | Segment::Text(text)) = segment else { return };
        *text = trim_side(text).to_owned();
        if !text.is_empty() {
            return;
        }
    }
}

/// The first system turn that the template spells out in full, with no expression inside.
fn default_system(template: &str) -> Option<String> {
    let is_literal = |text: &&str| {
        !text.starts_with(['\'', '"']) && !["{{", "}}", "{%"].iter().any(|mark| text.contains(mark))
    };
    let openings = template.split("<|im_start|>system\n").skip(1);
    let mut bodies = openings.filter_map(|rest| Some(rest.split_once("<|im_end|>")?.0));
    bodies.find(is_literal).map(str::to_owned)
}

/// Llama 3.1's two dates. Today's is the template's fixed fallback, so that prompts repeat.
fn dates(template: &str) -> Option<String> {
    let between = |before: &str, after: char| template.split_once(before)?.1.split(after).next();
    let cutoff = between("Cutting Knowledge Date: ", '\n')?;
    let today = between("date_string = \"", '"')?;
    Some(format!("Cutting Knowledge Date: {cutoff}\nToday Date: {today}\n\n"))
}
