//! The built-in types and exceptions: their hierarchy, and what calling one makes.

use std::rc::Rc;

use super::{Names, find, unknown};
use crate::error::{Error, ErrorKind, Result, exception};
use crate::eval::{Arguments, Machine, Table};
use crate::limits::VALUE_BYTES;
use crate::number;
use crate::syntax::Collection;
use crate::value::Value;

const TYPES: Names =
    &[&["bool", "float", "int", "range", "str", "type"], &["dict", "list", "set", "tuple"]];

/// Each exception, and the class that it derives from.
const EXCEPTIONS: &[(&str, &str)] = &[
    ("BaseException", "object"),
    ("Exception", "BaseException"),
    ("ArithmeticError", "Exception"),
    ("AssertionError", "Exception"),
    ("AttributeError", "Exception"),
    ("ImportError", "Exception"),
    ("IndexError", "LookupError"),
    ("KeyError", "LookupError"),
    ("LookupError", "Exception"),
    ("MemoryError", "Exception"),
    ("NameError", "Exception"),
    ("NotImplementedError", "RuntimeError"),
    ("OverflowError", "ArithmeticError"),
    ("RecursionError", "RuntimeError"),
    ("RuntimeError", "Exception"),
    ("StopIteration", "Exception"),
    ("TypeError", "Exception"),
    ("UnboundLocalError", "NameError"),
    ("ValueError", "Exception"),
    ("ZeroDivisionError", "ArithmeticError"),
];

pub(super) fn named(word: &str) -> Option<&'static str> {
    find(TYPES, word)
        .or_else(|| EXCEPTIONS.iter().map(|(name, _)| *name).find(|name| *name == word))
}

pub(crate) fn is_exception(class: &str) -> bool {
    EXCEPTIONS.iter().any(|(name, _)| *name == class)
}

fn parent(class: &str) -> Option<&'static str> {
    let mut derived = EXCEPTIONS.iter().chain(&[("bool", "int")]);
    derived.find(|(name, _)| *name == class).map(|(_, parent)| *parent)
}

impl Machine<'_> {
    /// Whether a class is, or derives from, another or one of a tuple of them.
    pub fn is_subclass(&self, class: &'static str, of: &Value) -> Result<bool> {
        self.meter.nested(|| match of {
            Value::Class(of) => {
                Ok(std::iter::successors(Some(class), |class| parent(class))
                    .any(|class| class == *of))
            }
            Value::Tuple(id) => self.sequences[*id]
                .iter()
                .try_fold(false, |found, of| Ok(found || self.is_subclass(class, of)?)),
            _ => Err(exception!(
                TypeError,
                "expected a type or a tuple of types, not {}",
                of.type_name()
            )),
        })
    }

    pub fn exception(&self, error: Error) -> Result<Value> {
        self.meter.allocate(4 * VALUE_BYTES + error.message().len() as u64)?;
        Ok(Value::Exception(Rc::new(error)))
    }

    pub fn new_error(&mut self, class: &'static str, arguments: Arguments) -> Result<Error> {
        let values = arguments.rest()?;
        let message = match &values[..] {
            [] => String::new(),
            [key] if class == "KeyError" => self.repr(key)?,
            [message] => self.str(message)?,
            _ => self.tuple(values).and_then(|values| self.repr(&values))?,
        };
        Ok(Error::new(ErrorKind::Exception(class), message))
    }

    #[inline(never)]
    pub fn construct(&mut self, mut arguments: Arguments) -> Result<Value> {
        let collection = match arguments.callee {
            "list" => Collection::List,
            "tuple" => Collection::Tuple,
            "set" => Collection::Set,
            "dict" => {
                let table = self.table(Table::new())?;
                arguments.callee = "update";
                return self.dict_method(table, arguments).map(|_| Value::Dict(table));
            }
            _ => return self.construct_scalar(arguments),
        };
        let items = arguments.optional("")?.map(|source| self.collect(&source)).transpose()?;
        self.collection(collection, items.unwrap_or_default())
    }

    #[inline(never)]
    fn construct_scalar(&mut self, arguments: Arguments) -> Result<Value> {
        match arguments.callee {
            "bool" => {
                Ok(Value::Bool(arguments.optional("")?.is_some_and(|value| self.is_true(&value))))
            }
            "str" => match arguments.optional("object")? {
                Some(value) => self.string(&self.str(&value)?),
                None => self.string(""),
            },
            "type" => Ok(Value::Class(arguments.one()?.type_name())),
            "float" => match arguments.optional("")?.unwrap_or(Value::Int(0)) {
                ref value @ Value::Str(ref text) => {
                    self.meter.scan(text)?;
                    let invalid = || self.invalid("could not convert string to float", value);
                    number::parse_float(text).map(Value::Float).ok_or_else(invalid)
                }
                value => value.float().map(Value::Float),
            },
            "int" => match arguments.take(["", "base"])? {
                ([], [None, _]) => Ok(Value::Int(0)),
                ([], [Some(Value::Float(x)), None]) => {
                    number::checked(&self.meter, number::truncate(x)?)
                }
                ([], [Some(value), None]) if !matches!(value, Value::Str(_)) => {
                    number::checked(&self.meter, value.big()?)
                }
                ([], [Some(value), base]) => {
                    self.parse_int(&value, base.map_or(Ok(10), |base| base.index())?)
                }
            },
            "range" => {
                let parts = match arguments.take(["", ""])? {
                    ([stop], [None, _]) => [0, stop.index()?, 1],
                    ([start], [Some(stop), step]) => {
                        [start.index()?, stop.index()?, step.map_or(Ok(1), |step| step.index())?]
                    }
                };
                if parts[2] == 0 {
                    return Err(exception!(ValueError, "range() arg 3 must not be zero"));
                }
                self.range(parts.map(i128::from))
            }
            class if is_exception(class) => {
                self.new_error(class, arguments).and_then(|error| self.exception(error))
            }
            other => Err(unknown(other)),
        }
    }

    fn parse_int(&self, value: &Value, base: i64) -> Result<Value> {
        if !matches!(base, 0 | 2..=36) {
            return Err(exception!(ValueError, "int() base must be >= 2 and <= 36, or 0"));
        }
        let text = value.text()?;
        // Reading digits takes time that grows with their square.
        self.meter.scan(text)?;
        self.meter.step((text.len() as u64 / 64).saturating_pow(2))?;
        match number::parse_int(text, base as u32) {
            Some(parsed) => number::checked(&self.meter, parsed),
            None => {
                Err(self.invalid(&format!("invalid literal for int() with base {base}"), value))
            }
        }
    }

    fn invalid(&self, complaint: &str, value: &Value) -> Error {
        self.repr(value)
            .map_or_else(|limit| limit, |text| exception!(ValueError, "{complaint}: {text}"))
    }
}
