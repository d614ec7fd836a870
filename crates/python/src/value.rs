//! Python's values.
//!
//! Whatever can hold other values lives in the machine's tables and is named here by its index. So dropping a
//! value never recurses, and a cycle is freed with the machine.

use std::rc::Rc;

use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};

use crate::error::{Error, Result, exception};

#[derive(Clone, Debug)]
pub(crate) enum Value {
    None,
    Bool(bool),
    Int(i64),
    /// Never one that fits `Int`.
    Big(Rc<BigInt>),
    Float(f64),
    Str(Rc<str>),
    Range(Rc<Range>),
    List(usize),
    Tuple(usize),
    Dict(usize),
    Set(usize),
    View(View, usize),
    Iterator(usize),
    Function(usize),
    Builtin(&'static str),
    MathFunction(&'static str),
    /// A built-in type or class of exception.
    Class(&'static str),
    /// A method's receiver and name. The receiver is a `Class` if the method is unbound.
    Method(Rc<(Value, &'static str)>),
    Exception(Rc<Error>),
    MathModule,
}

/// What is seen of a dict.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum View {
    Keys,
    Values,
    Items,
}

/// Its ends fit 64 bits, so that no sum of them overflows.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Range {
    pub start: i128,
    pub stop: i128,
    pub step: i128,
}

impl Range {
    pub fn len(&self) -> i128 {
        ((self.stop - self.start + self.step - self.step.signum()) / self.step).max(0)
    }

    pub fn get(&self, index: i128) -> i128 {
        self.start + index * self.step
    }
}

impl Value {
    pub fn type_name(&self) -> &'static str {
        match self {
            Self::None => "NoneType",
            Self::Bool(_) => "bool",
            Self::Int(_) | Self::Big(_) => "int",
            Self::Float(_) => "float",
            Self::Str(_) => "str",
            Self::Range(_) => "range",
            Self::List(_) => "list",
            Self::Tuple(_) => "tuple",
            Self::Dict(_) => "dict",
            Self::Set(_) => "set",
            Self::View(View::Keys, _) => "dict_keys",
            Self::View(View::Values, _) => "dict_values",
            Self::View(View::Items, _) => "dict_items",
            Self::Iterator(_) => "iterator",
            Self::Function(_) => "function",
            Self::Builtin(_) | Self::MathFunction(_) | Self::Method(_) => {
                "builtin_function_or_method"
            }
            Self::Class(_) => "type",
            Self::Exception(error) => match error.kind() {
                crate::ErrorKind::Exception(class) => class,
                _ => "Exception",
            },
            Self::MathModule => "module",
        }
    }

    /// The `TypeError` for a use that its type does not allow.
    pub fn type_error(&self, complaint: &str) -> Error {
        exception!(TypeError, "'{}' object {complaint}", self.type_name())
    }

    pub fn is_integer(&self) -> bool {
        matches!(self, Self::Bool(_) | Self::Int(_) | Self::Big(_))
    }

    pub fn is_number(&self) -> bool {
        self.is_integer() || matches!(self, Self::Float(_))
    }

    /// The value of an integer that fits 64 bits.
    pub fn small(&self) -> Option<i64> {
        match *self {
            Self::Bool(value) => Some(value.into()),
            Self::Int(value) => Some(value),
            _ => None,
        }
    }

    pub fn big(&self) -> Result<BigInt> {
        match self {
            Self::Big(value) => Ok((**value).clone()),
            _ => self.index().map(BigInt::from),
        }
    }

    /// An integer as a position or a count, which no limit lets come near the bounds it is clamped to.
    pub fn index(&self) -> Result<i64> {
        match self {
            Self::Big(value) => Ok(if value.is_negative() { -i64::MAX } else { i64::MAX }),
            _ => self.small().ok_or_else(|| self.type_error("cannot be interpreted as an integer")),
        }
    }

    pub fn float(&self) -> Result<f64> {
        match self {
            Self::Float(value) => Ok(*value),
            Self::Big(value) => value
                .to_f64()
                .filter(|value| value.is_finite())
                .ok_or_else(|| exception!(OverflowError, "int too large to convert to float")),
            _ => match self.small() {
                Some(value) => Ok(value as f64),
                None => Err(exception!(TypeError, "must be real number, not {}", self.type_name())),
            },
        }
    }

    pub fn text(&self) -> Result<&str> {
        match self {
            Self::Str(text) => Ok(text),
            _ => Err(exception!(TypeError, "must be str, not {}", self.type_name())),
        }
    }

    /// For arguments where `None` means the default.
    pub fn unless_none(self) -> Option<Self> {
        (!matches!(self, Self::None)).then_some(self)
    }
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Int(count as i64)
    }
}

impl From<BigInt> for Value {
    fn from(value: BigInt) -> Self {
        value.to_i64().map_or_else(|| Self::Big(Rc::new(value)), Self::Int)
    }
}
