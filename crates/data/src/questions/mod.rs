//! Question sets. Each layout is first put in FlashRAG's form (an id, a question, answers and
//! metadata), and everything else about a question is then read from that metadata.

mod answers;
mod columns;
mod evidence;
mod gold;
mod layouts;
mod sheet;
mod values;

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};
use unicode_normalization::UnicodeNormalization;

pub use gold::{Gold, GoldStep};

use crate::text::{trim, without_fence};
use crate::{Error, Result, decode_text, is_workbook, read_workbook};

/// A question or a claim, with what its set says about it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Question {
    /// Unique in its file: the set's own id, or else the question's position from 1. An id that
    /// comes again gets `#2`, `#3` and so on.
    pub id: String,
    /// Never empty.
    pub question: String,
    /// Every accepted answer. Empty for a question that has none, and should be declined.
    pub golden_answers: Vec<String>,
    /// The aliases of each distinct answer: one group, unless the set tells answers apart.
    pub answer_groups: Vec<Vec<String>>,
    /// The set's own name for this sort of question (`metadata.type`).
    pub kind: Option<String>,
    /// The ids of the corpus passages that hold the evidence.
    pub supporting_ids: Vec<String>,
    /// Their titles, where the layout gives them.
    pub supporting_titles: Vec<String>,
    /// The table and text that the question is about, with a line a row and ` | ` between cells.
    pub document: Option<String>,
    /// The paragraphs that came with the question, distractors included.
    pub paragraphs: Vec<Paragraph>,
    /// Whatever else the record says, less the paragraphs.
    pub metadata: Map<String, Value>,
    /// The line that the record starts on, from 1.
    pub line: usize,
}

/// A paragraph that a set ships with a question.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Paragraph {
    /// The article that it is from.
    pub title: String,
    /// Its sentences, joined.
    pub text: String,
    /// Whether the answer rests on it.
    pub supporting: bool,
    /// The line of the record that holds it, from 1.
    pub line: usize,
}

impl Question {
    /// Its record in FlashRAG's form, which [`read_questions`] reads back.
    pub fn to_record(&self) -> Value {
        let mut metadata = self.metadata.clone();
        let mut put = |key: &str, value: Value, is_given: bool| {
            metadata.extend(is_given.then(|| (key.to_owned(), value)));
        };
        put("type", json!(self.kind), self.kind.is_some());
        put("answer_groups", json!(self.answer_groups), self.answer_groups.len() > 1);
        put("supporting_ids", json!(self.supporting_ids), !self.supporting_ids.is_empty());
        let paragraph = |it: &Paragraph| json!({"title": it.title, "paragraph_text": it.text, "is_supporting": it.supporting});
        let paragraphs = self.paragraphs.iter().map(paragraph).collect();
        put("paragraphs", paragraphs, !self.paragraphs.is_empty());
        let Self { id, question, golden_answers, .. } = self;
        json!({"id": id, "question": question, "golden_answers": golden_answers, "metadata": metadata})
    }
}

/// What is wrong with one record, and the cure. The caller knows the file and the line.
type Problem = String;

/// Reads a question set in any layout that `docs/data.md` lists. There is at least one question.
pub fn read_questions(name: &str, bytes: &[u8]) -> Result<Vec<Question>> {
    if let Some(problem) = describe_binary(bytes) {
        return Err(Error::file(name, problem));
    }
    if is_workbook(bytes) {
        let mut sheets = read_workbook(name, bytes)?;
        let cells = sheets.iter_mut().flat_map(|it| &mut it.rows).flat_map(|it| &mut it.cells);
        cells.for_each(|cell| *cell = as_typed(cell));
        return numbered(name, sheet::read_all(name, &sheets)?);
    }
    match decode_text(name, bytes)? {
        // A published set keeps its own spelling, which is that of its passages.
        text if is_json(trim(without_fence(&text))) => parse_questions(name, &text),
        text => parse_questions(name, &as_typed(&text)),
    }
}

/// Pasting brings no-break spaces, and accents apart from their letters, which no answer would match.
fn as_typed(text: &str) -> String {
    text.nfc().map(|c| if c == '\u{a0}' { ' ' } else { c }).collect()
}

/// As [`read_questions`], for text whose lines end in `\n`. A program that calls only this holds
/// no code for encodings or workbooks.
pub fn parse_questions(name: &str, text: &str) -> Result<Vec<Question>> {
    let text = without_fence(text);
    let questions = match trim(text) {
        "" => Vec::new(),
        start if is_json(start) => layouts::read(name, text)?,
        _ => sheet::read(name, text.into())?,
    };
    numbered(name, questions)
}

fn numbered(name: &str, mut questions: Vec<Question>) -> Result<Vec<Question>> {
    if questions.is_empty() {
        let cure = format!("add rows under a header, or lines like {}", layouts::EXAMPLE);
        return Err(Error::file(name, format!("it has no questions; {cure}")));
    }
    assign_ids(&mut questions);
    Ok(questions)
}

fn describe_binary(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x1f, 0x8b, ..] => Some("this file is compressed; unpack it with gunzip"),
        [b'P', b'A', b'R', b'1', 0x15, ..] => Some("this is Parquet; export it as JSON Lines"),
        _ => None,
    }
}

/// A sheet's title may open with a bracket too. A comment is JSON's to refuse.
fn is_json(text: &str) -> bool {
    match text.strip_prefix('[') {
        Some(rest) => rest.trim_start().chars().next().is_none_or(|c| "{[]\"".contains(c)),
        None => text.starts_with('{') || text.starts_with("//"),
    }
}

/// Positions rather than lines, so that a title or a blank row changes no id.
fn assign_ids(questions: &mut [Question]) {
    let mut taken = HashSet::new();
    let mut repeats = HashMap::new();
    for (question, position) in questions.iter_mut().zip(1usize..) {
        if question.id.is_empty() {
            question.id = position.to_string();
        }
        let own = question.id.clone();
        while !taken.insert(question.id.clone()) {
            let count = repeats.entry(own.clone()).or_insert(1);
            *count += 1;
            question.id = format!("{own}#{count}");
        }
    }
}

impl Question {
    /// Checks one that has only FlashRAG's fields, and reads the others from its metadata.
    fn complete(self, line: usize) -> std::result::Result<Self, Problem> {
        let Self { id, question, golden_answers, mut metadata, .. } = self;
        if trim(&question).is_empty() {
            return Err("the question is empty; write it, or remove the record".into());
        }
        let mut golden_answers = values::distinct(golden_answers);
        let mut answer_groups = answers::groups(metadata.get("answer_groups"))?;
        if golden_answers.is_empty() {
            golden_answers = values::distinct(answer_groups.concat());
        } else if answer_groups.is_empty() {
            answer_groups.push(golden_answers.clone());
        }
        let (paragraphs, supporting_titles) = evidence::take_paragraphs(&mut metadata, line)?;
        Ok(Self {
            id,
            question: trim(&question).to_owned(),
            golden_answers,
            answer_groups,
            kind: metadata.get("type").and_then(values::text).filter(|kind| !kind.is_empty()),
            supporting_ids: values::distinct(values::texts_at(&metadata, "supporting_ids")?),
            supporting_titles,
            document: evidence::document(&metadata)?,
            paragraphs,
            metadata,
            line,
        })
    }
}
