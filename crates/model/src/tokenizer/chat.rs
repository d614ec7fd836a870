//! Lays out chat turns with the model's own Jinja template.
//!
//! The template never sees users' text or sampled ids. Each such segment is given to it as one
//! placeholder character and put back afterwards, so none can steer it or become a control token.

use minijinja::syntax::SyntaxConfig;
use minijinja::{Environment, Error, ErrorKind, Value, context};

use super::Segment;
use super::vocabulary::Vocabulary;

/// The start of Unicode's two private-use planes.
const FIRST_PLACEHOLDER: u32 = 0xf_0000;
/// Bounds the time and memory that a template from an unknown file can take.
const FUEL: u64 = 1 << 20;
const NAME: &str = "chat";

/// What `strftime_now` says, so that a prompt is the same on any day: the day of SmolLM3's release.
const TODAY: [(&str, &str); 13] = [
    ("%Y", "2025"),
    ("%y", "25"),
    ("%m", "07"),
    ("%B", "July"),
    ("%b", "Jul"),
    ("%d", "08"),
    ("%-d", "8"),
    ("%A", "Tuesday"),
    ("%a", "Tue"),
    ("%F", "2025-07-08"),
    ("%H", "12"),
    ("%M", "00"),
    ("%S", "00"),
];

/// For a model with no template: ChatML and Llama 3's format, each after the tokens that it needs.
const FALLBACKS: [(&[&str], &str); 2] = [
    (
        &["<|im_start|>", "<|im_end|>"],
        "{% for turn in messages %}<|im_start|>{{ turn.role }}\n{{ turn.content }}<|im_end|>\n\
         {% endfor %}{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}",
    ),
    (
        &["<|start_header_id|>", "<|end_header_id|>", "<|eot_id|>"],
        "{% for turn in messages %}<|start_header_id|>{{ turn.role }}<|end_header_id|>\n\n\
         {{ turn.content | trim }}<|eot_id|>{% endfor %}\
         {% if add_generation_prompt %}<|start_header_id|>assistant<|end_header_id|>\n\n{% endif %}",
    ),
];

/// Who speaks a turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// A compiled template. Errors complete a sentence about the model.
pub(super) struct ChatTemplate {
    jinja: Environment<'static>,
    /// Whether the template sees the white space around a text, and so can trim it. That is safe
    /// unless an added token has some.
    shows_space: bool,
}

impl ChatTemplate {
    /// Sets Jinja up as transformers does, with thinking off and no tools.
    pub fn new(vocabulary: &Vocabulary) -> Result<Self, String> {
        let source = match &vocabulary.chat_template {
            Some(source) => without_generation_tags(source),
            None => fallback(vocabulary).ok_or("it has no chat template")?,
        };
        let mut jinja = Environment::new();
        let syntax = SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build();
        jinja.set_syntax(syntax.map_err(failed)?);
        jinja.set_fuel(Some(FUEL));
        jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        // As in Python, and unlike in minijinja, `none` is not iterable.
        jinja.add_test("iterable", |value: Value| !value.is_none() && value.try_iter().is_ok());
        jinja.add_function("raise_exception", |message: String| {
            Err::<Value, _>(Error::new(ErrorKind::InvalidOperation, message))
        });
        // A template that can do without a clock, such as Llama 3.2's, has a fixed date of its own.
        if !source.contains("strftime_now is defined") {
            jinja.add_function("strftime_now", |format: String| {
                TODAY.iter().fold(format, |text, (field, value)| text.replace(field, value))
            });
        }
        jinja.add_global("enable_thinking", false);
        jinja.add_global("tools", ());
        jinja.add_global("documents", ());
        for (name, id) in [("bos_token", vocabulary.bos), ("eos_token", vocabulary.eos())] {
            if let Some(id) = id {
                jinja.add_global(name, vocabulary.text(id));
            }
        }
        jinja.add_template_owned(NAME, source).map_err(failed)?;
        let shows_space = !vocabulary.added().any(|(_, text)| text.contains(char::is_whitespace));
        Ok(Self { jinja, shows_space })
    }

    /// The turns, and with `add_generation_prompt` the opening of the assistant's next one.
    pub fn render(
        &self,
        turns: &[Turn],
        add_generation_prompt: bool,
    ) -> Result<Vec<Segment>, String> {
        let (mut messages, mut hidden) = (Vec::new(), Vec::new());
        for turn in turns {
            let role = match turn.role {
                Role::System => "system",
                Role::User => "user",
                Role::Assistant => "assistant",
            };
            let content = self.hide(&turn.segments, &mut hidden);
            let content = content.ok_or("the conversation has too many parts")?;
            messages.push(context! { role => role, content => content });
        }
        let variables = context! {
            messages => Value::from(messages), add_generation_prompt => add_generation_prompt,
        };
        let template = self.jinja.get_template(NAME).map_err(failed)?;
        Ok(restore(&template.render(variables).map_err(failed)?, &hidden))
    }

    /// A turn's content as the template sees it. `None` if the placeholders run out.
    fn hide(&self, segments: &[Segment], hidden: &mut Vec<Segment>) -> Option<String> {
        let mut content = String::new();
        for segment in segments {
            let (before, core, after) = match segment {
                Segment::Template(words) if !words.contains(is_placeholder) => (&**words, None, ""),
                Segment::Text(text) if self.shows_space => {
                    let (before, rest) = text.split_at(text.len() - text.trim_start().len());
                    let (core, after) = rest.split_at(rest.trim_end().len());
                    (before, (!core.is_empty()).then(|| Segment::Text(core.into())), after)
                }
                _ => ("", Some(segment.clone()), ""),
            };
            content.push_str(before);
            if let Some(core) = core {
                content.push(char::from_u32(FIRST_PLACEHOLDER + hidden.len() as u32)?);
                hidden.push(core);
            }
            content.push_str(after);
        }
        Some(content)
    }
}

fn is_placeholder(letter: char) -> bool {
    u32::from(letter) >= FIRST_PLACEHOLDER
}

/// Cuts a template's output at the placeholders, and puts back what they stand for.
fn restore(rendered: &str, hidden: &[Segment]) -> Vec<Segment> {
    let (mut segments, mut done) = (Vec::new(), 0);
    for (at, letter) in rendered.char_indices().filter(|&(_, letter)| is_placeholder(letter)) {
        if let Some(segment) = hidden.get((u32::from(letter) - FIRST_PLACEHOLDER) as usize) {
            segments.extend([Segment::Template(rendered[done..at].into()), segment.clone()]);
            done = at + letter.len_utf8();
        }
    }
    segments.push(Segment::Template(rendered[done..].into()));
    segments
}

fn fallback(vocabulary: &Vocabulary) -> Option<String> {
    let has_all = |tokens: &[&str]| tokens.iter().all(|token| vocabulary.added_id(token).is_some());
    let (_, source) = FALLBACKS.iter().find(|(tokens, _)| has_all(tokens))?;
    Some([if vocabulary.add_bos { "{{ bos_token }}" } else { "" }, source].concat())
}

/// transformers adds a block, `generation`, that only marks the assistant's words.
fn without_generation_tags(source: &str) -> String {
    let plain = |piece: &str| match piece
        .split_once("%}")
        .map(|(tag, _)| tag.trim_matches(['-', '+', ' ']))
    {
        Some(tag @ "generation") => piece.replacen(tag, "if true", 1),
        Some(tag @ "endgeneration") => piece.replacen(tag, "endif", 1),
        _ => piece.to_owned(),
    };
    source.split("{%").map(plain).collect::<Vec<_>>().join("{%")
}

fn failed(error: Error) -> String {
    format!("its chat template fails ({error})")
}
