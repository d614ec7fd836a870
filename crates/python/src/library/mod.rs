//! All that a program can name: built-in functions and classes, methods, and `math`.
//!
//! What Python has and the subset lacks is refused, not raised as a `NameError` or an `AttributeError`, so that
//! an `except` cannot turn the gap into a wrong answer.

mod builtins;
pub(crate) mod classes;
mod containers;
pub(crate) mod math;
mod order;
mod strings;

use std::rc::Rc;

use crate::error::{Result, exception, refusal};
use crate::eval::{Arguments, Machine};
use crate::value::Value;

const ABSENT_BUILTINS: &str = "aiter anext ascii breakpoint bytearray bytes classmethod compile \
    complex delattr dir eval exec exit frozenset getattr globals hasattr hash help id input \
    issubclass locals memoryview object open property quit setattr slice staticmethod super vars";

/// Names in groups, so that a group which one function serves is listed once.
type Names = &'static [&'static [&'static str]];

fn find(names: Names, word: &str) -> Option<&'static str> {
    names.iter().copied().flatten().copied().find(|name| *name == word)
}

/// Whether Python has it and the subset does not.
fn is_absent(absent: &str, word: &str) -> bool {
    word.starts_with("__") || absent.split(' ').any(|name| name == word)
}

pub(crate) fn undefined(word: &str) -> crate::Error {
    exception!(NameError, "name '{word}' is not defined")
}

/// What a name means when the program has not bound it.
pub(crate) fn builtin(word: &str) -> Result<Value> {
    if let Some(name) = find(builtins::FUNCTIONS, word) {
        Ok(Value::Builtin(name))
    } else if let Some(name) = classes::named(word) {
        Ok(Value::Class(name))
    } else if word == "__name__" {
        Ok(Value::Str("__main__".into()))
    } else if is_absent(ABSENT_BUILTINS, word) {
        Err(refusal!(Unsupported, "`{word}`"))
    } else {
        Err(undefined(word))
    }
}

/// A type's methods, and the attributes that it has only in Python.
fn attributes(class: &str) -> (Names, &'static str) {
    match class {
        "str" => (
            strings::METHODS,
            "casefold encode expandtabs format_map isidentifier isprintable istitle maketrans translate",
        ),
        "list" => (containers::LIST_METHODS, ""),
        "tuple" => (&[&["count", "index"]], ""),
        "dict" => (containers::DICT_METHODS, ""),
        "set" => (
            containers::SET_METHODS,
            "difference_update intersection_update symmetric_difference_update",
        ),
        "float" => (&[&["is_integer"]], "as_integer_ratio conjugate fromhex hex imag real"),
        "int" | "bool" => (
            &[],
            "as_integer_ratio bit_count bit_length conjugate denominator from_bytes imag numerator real to_bytes",
        ),
        "range" => (&[], "count index start step stop"),
        _ => (&[], "add_note args close isdisjoint send throw with_traceback"),
    }
}

impl Machine<'_> {
    #[inline(never)]
    pub fn attribute(&self, value: Value, word: &str) -> Result<Value> {
        let class = match value {
            Value::MathModule => return math::member(word),
            Value::Class(class) if word == "__name__" => return self.string(class),
            Value::Class(class) => class,
            _ => value.type_name(),
        };
        let (methods, absent) = attributes(class);
        if let Some(name) = find(methods, word) {
            self.meter.allocate_values(2)?;
            Ok(Value::Method(Rc::new((value, name))))
        } else if is_absent(absent, word) {
            Err(refusal!(Unsupported, "`{class}.{word}`"))
        } else {
            Err(exception!(AttributeError, "'{class}' object has no attribute '{word}'"))
        }
    }

    #[inline(never)]
    pub fn call_method(&mut self, receiver: &Value, mut arguments: Arguments) -> Result<Value> {
        let name = arguments.callee;
        let first = arguments.positional.first().map(Value::type_name);
        let receiver = match receiver {
            _ if name == "fromkeys" => return self.dict_of_keys(arguments),
            Value::Class(class) if first == Some(class) => &arguments.positional.remove(0),
            _ => receiver,
        };
        match receiver {
            Value::Str(text) => self.string_method(text, arguments),
            Value::List(id) | Value::Tuple(id) => self.sequence_method(receiver, *id, arguments),
            Value::Dict(id) => self.dict_method(*id, arguments),
            Value::Set(id) => self.set_method(*id, arguments),
            Value::Float(x) => {
                arguments.exactly().map(|[]| Value::Bool(x.is_finite() && libm::trunc(*x) == *x))
            }
            _ => Err(exception!(TypeError, "{name}() needs a value of its own type")),
        }
    }
}

/// The last arm of a match on a name that came from the table beside it.
fn unknown(name: &str) -> crate::Error {
    refusal!(Unsupported, "`{name}`")
}
