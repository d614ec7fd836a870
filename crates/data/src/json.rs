//! JSON values that know their line, so that a record deep in a file can be named.

use serde::de::IgnoredAny;
use serde_json::{Deserializer, Value};

use crate::text::{count_line_ends, is_blank};
use crate::{Error, Result};

/// The text of one well-formed value. A large file is parsed a record at a time.
#[derive(Clone, Copy)]
pub struct Node<'a> {
    name: &'a str,
    text: &'a str,
    pub line: usize,
}

/// The values of a file: one, or one after another as in JSON Lines.
pub fn values<'a>(name: &'a str, text: &'a str) -> Result<Vec<Node<'a>>> {
    Node { name, text, line: 1 }.split()
}

impl<'a> Node<'a> {
    pub fn parse(&self) -> Result<Value> {
        serde_json::from_str(self.text).map_err(|error| self.malformed(&error))
    }

    /// An array's items, or `None` for another kind of value.
    pub fn items(&self) -> Result<Option<Vec<Self>>> {
        self.text.starts_with('[').then(|| self.inside()).transpose()
    }

    /// An object's keys and values, in the file's order.
    pub fn members(&self) -> Result<Vec<(&'a str, Self)>> {
        let inside = if self.text.starts_with('{') { self.inside()? } else { Vec::new() };
        let member = |[key, value]: &[Self; 2]| (key.text.trim_matches('"'), *value);
        Ok(inside.as_chunks().0.iter().map(member).collect())
    }

    /// The items of the array that this object has under `key`, in any letter case.
    pub fn list(&self, key: &str) -> Result<Vec<Self>> {
        match self.members()?.iter().find(|(own, _)| own.eq_ignore_ascii_case(key)) {
            Some((_, value)) => {
                value.items()?.ok_or_else(|| value.error(format!("\"{key}\" must be a list")))
            }
            None => Err(self.error(format!("this record has no \"{key}\" list; add one"))),
        }
    }

    pub fn error(&self, problem: impl Into<String>) -> Error {
        Error::line(self.name, self.line, problem)
    }

    /// What lies between the brackets: items, or keys and values in turn.
    fn inside(&self) -> Result<Vec<Self>> {
        Self { text: &self.text[1..self.text.len() - 1], ..*self }.split()
    }

    fn split(mut self) -> Result<Vec<Self>> {
        let mut nodes = Vec::new();
        loop {
            let rest = self.text.trim_start_matches(|c| is_blank(c) || matches!(c, ',' | ':'));
            self.advance(self.text.len() - rest.len());
            let mut stream = Deserializer::from_str(self.text).into_iter::<IgnoredAny>();
            match stream.next() {
                None => return Ok(nodes),
                Some(Err(error)) => return Err(self.malformed(&error)),
                Some(Ok(_)) => {
                    nodes.push(Self { text: &self.text[..stream.byte_offset()], ..self })
                }
            }
            self.advance(stream.byte_offset());
        }
    }

    fn advance(&mut self, bytes: usize) {
        self.line += count_line_ends(&self.text[..bytes]);
        self.text = &self.text[bytes..];
    }

    fn malformed(&self, error: &serde_json::Error) -> Error {
        let mut lines = self.text.lines().map(str::trim_end).filter(|line| !line.is_empty());
        let opens_record = lines.next().is_some_and(|l| l.starts_with("{\"") && !l.ends_with('['));
        // The parser notices that a line of JSON Lines is cut short only on the next one.
        if error.line() > 1 && opens_record && lines.next().is_none_or(|l| l.starts_with('{')) {
            return self.error("this is not valid JSON: the record is cut short; complete it");
        }
        let message = error.to_string();
        let cause = message.split(" at line ").next().unwrap_or_default();
        let column = error.column();
        let problem = format!("this is not valid JSON at column {column} ({cause}); correct it");
        Error::line(self.name, self.line + error.line().saturating_sub(1), problem)
    }
}
