//! A GGUF file's keys and values.

use std::collections::BTreeMap;

use crate::error::{Fault, Parsed, damaged};

/// A value, with the format's many number types widened to two.
#[derive(Debug, strum::EnumTryAs)]
pub(crate) enum Value {
    Integer(i64),
    Float(f32),
    Flag(bool),
    Text(String),
    Integers(Vec<i64>),
    Texts(Vec<String>),
    /// An array of a type that nothing here reads.
    Skipped,
}

#[derive(Default)]
pub(crate) struct Metadata(pub BTreeMap<String, Value>);

impl Metadata {
    pub fn set(&mut self, key: impl Into<String>, value: Value) {
        self.0.insert(key.into(), value);
    }

    pub fn required<'a, T>(
        &'a self,
        key: &str,
        read: fn(&'a Self, &str) -> Parsed<Option<T>>,
    ) -> Parsed<T> {
        read(self, key)?.ok_or_else(|| damaged(format!("the key `{key}` is missing")))
    }

    pub fn size(&self, key: &str) -> Parsed<Option<usize>> {
        self.get(key, "a whole number", |value| (*value.try_as_integer_ref()?).try_into().ok())
    }

    pub fn number(&self, key: &str) -> Parsed<Option<f32>> {
        self.get(key, "a number", |value| match *value {
            Value::Float(number) => Some(number),
            Value::Integer(number) => Some(number as f32),
            _ => None,
        })
    }

    pub fn flag(&self, key: &str) -> Parsed<Option<bool>> {
        self.get(key, "true or false", |value| value.try_as_flag_ref().copied())
    }

    pub fn text(&self, key: &str) -> Parsed<Option<&str>> {
        self.get(key, "a string", |value| value.try_as_text_ref().map(String::as_str))
    }

    pub fn integers(&self, key: &str) -> Parsed<Option<&[i64]>> {
        self.get(key, "a list of whole numbers", |value| Some(&value.try_as_integers_ref()?[..]))
    }

    /// Moves a list of strings out, as a vocabulary is too large to copy for nothing.
    pub fn take_texts(&mut self, key: &str) -> Parsed<Vec<String>> {
        match self.0.remove(key) {
            Some(Value::Texts(texts)) => Ok(texts),
            Some(_) => Err(wrong_type(key, "a list of strings")),
            None => Err(damaged(format!("the key `{key}` is missing"))),
        }
    }

    fn get<'a, T>(
        &'a self,
        key: &str,
        kind: &str,
        read: fn(&'a Value) -> Option<T>,
    ) -> Parsed<Option<T>> {
        self.0.get(key).map(|value| read(value).ok_or_else(|| wrong_type(key, kind))).transpose()
    }
}

fn wrong_type(key: &str, kind: &str) -> Fault {
    damaged(format!("the key `{key}` should be {kind}"))
}

/// The numbers that GGUF gives the types of values.
pub(super) mod tag {
    pub const U8: u32 = 0;
    pub const I8: u32 = 1;
    pub const U16: u32 = 2;
    pub const I16: u32 = 3;
    pub const U32: u32 = 4;
    pub const I32: u32 = 5;
    pub const F32: u32 = 6;
    pub const BOOL: u32 = 7;
    pub const STRING: u32 = 8;
    pub const ARRAY: u32 = 9;
    pub const U64: u32 = 10;
    pub const I64: u32 = 11;
    pub const F64: u32 = 12;
}
