//! Arithmetic as CPython does it, with the same bits on every platform.

mod float;
mod integer;
mod parse;
pub(crate) mod precise;

use std::cmp::Ordering;

pub(crate) use float::{round as round_float, truncate};
pub(crate) use integer::{checked, round as round_integer};
use num_bigint::BigInt;
use num_traits::FromPrimitive;
pub(crate) use parse::{parse_float, parse_int};

use crate::error::{Error, Result, exception};
use crate::limits::Meter;
use crate::syntax::{Operator, Sign};
use crate::value::Value;

pub(crate) fn binary(
    meter: &Meter,
    operator: Operator,
    left: &Value,
    right: &Value,
) -> Result<Value> {
    if left.is_integer() && right.is_integer() {
        return integer::binary(meter, operator, left, right);
    }
    if left.is_number()
        && right.is_number()
        && let Some(result) = float::binary(meter, operator, left.float()?, right.float()?)?
    {
        return Ok(Value::Float(result));
    }
    let (symbol, left, right) = (operator.symbol(), left.type_name(), right.type_name());
    Err(exception!(TypeError, "unsupported operand type(s) for {symbol}: '{left}' and '{right}'"))
}

pub(crate) fn bad_operand(operation: impl std::fmt::Display, value: &Value) -> Error {
    exception!(TypeError, "bad operand type for {operation}: '{}'", value.type_name())
}

pub(crate) fn unary(meter: &Meter, sign: Sign, value: &Value) -> Result<Value> {
    let (symbol, operator, left) = match (sign, value) {
        (Sign::Plus, Value::Float(x)) => return Ok(Value::Float(*x)),
        (Sign::Minus, Value::Float(x)) => return Ok(Value::Float(-x)),
        (Sign::Plus, _) => ('+', Operator::Add, 0),
        (Sign::Minus, _) => ('-', Operator::Subtract, 0),
        (Sign::Invert, _) => ('~', Operator::Subtract, -1),
    };
    if !value.is_integer() {
        return Err(bad_operand(format_args!("unary {symbol}"), value));
    }
    integer::binary(meter, operator, &Value::Int(left), value)
}

/// Orders two numbers exactly, which converting an integer to a float would not. `None` if one is NaN.
pub(crate) fn compare(left: &Value, right: &Value) -> Option<Ordering> {
    match (left, right) {
        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
        (Value::Big(a), Value::Big(b)) => Some(a.cmp(b)),
        (Value::Float(a), Value::Float(b)) => a.partial_cmp(b),
        (Value::Float(_), _) => compare(right, left).map(Ordering::reverse),
        (Value::Int(a), Value::Float(b)) if a.unsigned_abs() <= integer::EXACT_IN_FLOAT => {
            (*a as f64).partial_cmp(b)
        }
        (_, Value::Float(b)) => match BigInt::from_f64(libm::trunc(*b)) {
            Some(whole) => Some(left.big().ok()?.cmp(&whole).then(libm::trunc(*b).partial_cmp(b)?)),
            None => 0.0.partial_cmp(b),
        },
        _ => Some(left.big().ok()?.cmp(&right.big().ok()?)),
    }
}
