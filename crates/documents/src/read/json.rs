//! JSON records, one a line or in a list: passages, or questions that carry their paragraphs.

use hopscotch_data::{
    Block, Paragraph, Passage, Record, decode_text, parse_questions, without_fence,
};
use serde_json::{Deserializer, Value};

use super::{ID_NAMES, SOURCE_NAMES, TEXT_NAMES, TITLE_NAMES};
use crate::{Document, Error, Result};

const CURE: &str = r#"each record must be like {"id": "0", "contents": "\"Title\"\ntext"}"#;
/// A first record with one of these, and no text of its own, opens a question set.
const QUESTION_SET_NAMES: &[&str] = &["question", "claim", "qa", "data", "paragraphs"];

pub(crate) fn read(name: &str, bytes: &[u8]) -> Result<Document> {
    let (text, mut blocks) = (&decode_text(name, bytes)?, Vec::new());
    for (line, record) in Records::new(without_fence(text)) {
        let is_first = blocks.is_empty();
        if is_first && record.as_ref().is_ok_and(opens_question_set) {
            return paragraphs(name, text);
        }
        let record = record.and_then(|record| passage(&record, line)).map_err(|cause| {
            let problem = format!("{cause}; {CURE}");
            // Most .json files are no corpus at all.
            if is_first && name.to_lowercase().ends_with(".json") {
                return Error::file(name, problem);
            }
            Error::line(name, line, problem)
        })?;
        blocks.push(Block::Record(record));
    }
    Ok(blocks.into())
}

fn opens_question_set(record: &Value) -> bool {
    field(record, QUESTION_SET_NAMES).is_some() && field(record, TEXT_NAMES).is_none()
}

fn paragraphs(name: &str, text: &str) -> Result<Document> {
    let questions = parse_questions(name, text)?;
    if questions.iter().all(|question| question.paragraphs.is_empty()) {
        let problem = "it holds questions but no paragraphs; index the corpus that they are about";
        return Err(Error::file(name, problem));
    }
    let record = |Paragraph { title, text, line, .. }| {
        Block::Record(Record { line, title, text, ..Record::default() })
    };
    let blocks = questions.into_iter().flat_map(|it| it.paragraphs).map(record).collect();
    Ok(Document { blocks, has_repeats: true, ..Document::default() })
}

fn passage(record: &Value, line: usize) -> std::result::Result<Record, String> {
    let string = |names| field(record, names).and_then(Value::as_str).map(str::trim);
    let body = field(record, TEXT_NAMES).and_then(Value::as_str);
    let body = body.ok_or("there is no \"contents\" or \"text\" string")?;
    let id = match field(record, ID_NAMES) {
        None => None,
        Some(Value::String(id)) if !id.is_empty() => Some(id.clone()),
        Some(Value::Number(id)) => Some(id.to_string()),
        Some(_) => return Err("the \"id\" is empty, or is not a string or a number".into()),
    };
    // FlashRAG's `contents` opens with the title, even where the record also gives it by itself.
    let headed = field(record, &["contents"]).map(|_| Passage::from_contents("", body));
    let own_title = string(TITLE_NAMES).unwrap_or_default();
    let Passage { title, text, .. } = headed
        .filter(|passage| own_title.is_empty() || passage.title == own_title)
        .unwrap_or_else(|| Passage::new("", own_title, body.trim()));
    if title.is_empty() && text.is_empty() {
        return Err("the passage is empty".into());
    }
    let source = string(SOURCE_NAMES).filter(|source| !source.is_empty()).map(str::to_owned);
    Ok(Record { line, id, title, text, source })
}

/// The first of `names` that a record has, in any letter case.
fn field<'a>(record: &'a Value, names: &[&str]) -> Option<&'a Value> {
    let fields = || record.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null());
    names.iter().find_map(|name| Some(fields().find(|(key, _)| key.eq_ignore_ascii_case(name))?.1))
}

/// Each record with the line that it starts on, parsed one at a time so that a large file fits.
struct Records<'a> {
    rest: &'a str,
    line: usize,
    in_list: bool,
}

impl<'a> Records<'a> {
    fn new(text: &'a str) -> Self {
        let mut records = Self { rest: text, line: 1, in_list: false };
        records.skip_gap();
        records.in_list = records.rest.starts_with('[');
        records.advance(records.in_list.into());
        records
    }

    fn advance(&mut self, bytes: usize) {
        self.line += self.rest[..bytes].matches('\n').count();
        self.rest = &self.rest[bytes..];
    }

    /// Joining files that each start with a byte-order mark leaves marks between records.
    fn skip_gap(&mut self) {
        let is_gap = |c: char| c.is_whitespace() || matches!(c, ',' | '\u{feff}');
        self.advance(self.rest.len() - self.rest.trim_start_matches(is_gap).len());
    }
}

impl Iterator for Records<'_> {
    type Item = (usize, std::result::Result<Value, String>);

    fn next(&mut self) -> Option<Self::Item> {
        self.skip_gap();
        if self.in_list && self.rest.starts_with(']') {
            self.in_list = false;
            self.advance(1);
            self.skip_gap();
        }
        let line = self.line;
        let mut values = Deserializer::from_str(self.rest).into_iter::<Value>();
        let problem = match values.next() {
            Some(Ok(record)) => {
                self.advance(values.byte_offset());
                return Some((line, Ok(record)));
            }
            Some(Err(error)) if error.is_eof() => "this is not valid JSON: it is cut short".into(),
            Some(Err(error)) => {
                let (line, column) = (line + error.line().saturating_sub(1), error.column());
                format!("this is not valid JSON, as seen at line {line}, column {column}")
            }
            None if self.in_list => "this is not valid JSON: the list is cut short".into(),
            None => return None,
        };
        (self.rest, self.in_list) = ("", false);
        Some((line, Err(problem)))
    }
}
