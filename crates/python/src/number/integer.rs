//! Integers: 64 bits where they fit, and any size up to the limit where they do not.

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive, Zero};

use super::float;
use crate::error::{Result, exception};
use crate::limits::{Meter, VALUE_BYTES};
use crate::syntax::Operator;
use crate::value::Value;

/// Every integer up to this is also a float.
pub(super) const EXACT_IN_FLOAT: u64 = 1 << 53;

/// Makes a value of a result, if the limits allow it.
pub(crate) fn checked(meter: &Meter, value: BigInt) -> Result<Value> {
    meter.check_integer(value.bits())?;
    if value.bits() >= 64 {
        meter.allocate(2 * VALUE_BYTES + value.bits() / 8)?;
    }
    Ok(value.into())
}

pub(super) fn binary(
    meter: &Meter,
    operator: Operator,
    left: &Value,
    right: &Value,
) -> Result<Value> {
    if let (Some(a), Some(b)) = (left.small(), right.small())
        && let Some(result) = small(operator, a, b)
    {
        let logical = matches!(operator, Operator::And | Operator::Or | Operator::Xor)
            && matches!((left, right), (Value::Bool(_), Value::Bool(_)));
        return Ok(if logical { Value::Bool(result != 0) } else { Value::Int(result) });
    }
    let (a, b) = (left.big()?, right.big()?);
    meter.step((1 + a.bits() / 512) * (1 + b.bits() / 512))?;
    let result = match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide if b.is_zero() => {
            return Err(exception!(ZeroDivisionError, "division by zero"));
        }
        Operator::Divide => return divide(&a, &b).map(Value::Float),
        Operator::FloorDivide if b.is_zero() => {
            return Err(exception!(ZeroDivisionError, "integer division or modulo by zero"));
        }
        Operator::FloorDivide => a.div_floor(&b),
        Operator::Modulo if b.is_zero() => {
            return Err(exception!(ZeroDivisionError, "integer modulo by zero"));
        }
        Operator::Modulo => a.mod_floor(&b),
        Operator::Power if b.is_negative() => {
            return float::power(meter, left.float()?, right.float()?).map(Value::Float);
        }
        // Powers of 0, 1 and -1 repeat, however large the exponent.
        Operator::Power if a.bits() <= 1 && !b.is_zero() => a.pow(if b.is_odd() { 1 } else { 2 }),
        Operator::Power => {
            let exponent = b.to_u32().unwrap_or(u32::MAX);
            let least_bits = a.bits().saturating_sub(1).saturating_mul(exponent.into());
            meter.check_integer(least_bits)?;
            meter.step((least_bits / 512).saturating_pow(2))?;
            a.pow(exponent)
        }
        Operator::ShiftLeft | Operator::ShiftRight if b.is_negative() => {
            return Err(exception!(ValueError, "negative shift count"));
        }
        Operator::ShiftLeft => {
            let count = if a.is_zero() { 0 } else { b.to_u64().unwrap_or(u64::MAX) };
            meter.check_integer(count)?;
            a << count
        }
        Operator::ShiftRight => &a >> b.to_u64().unwrap_or(u64::MAX).min(a.bits() + 1),
        Operator::And => a & b,
        Operator::Or => a | b,
        Operator::Xor => a ^ b,
    };
    checked(meter, result)
}

/// The common cases, where the result fits too.
fn small(operator: Operator, a: i64, b: i64) -> Option<i64> {
    match operator {
        Operator::Add => a.checked_add(b),
        Operator::Subtract => a.checked_sub(b),
        Operator::Multiply => a.checked_mul(b),
        Operator::FloorDivide if b > 0 => Some(a.div_euclid(b)),
        Operator::Modulo if b > 0 => Some(a.rem_euclid(b)),
        Operator::Power => a.checked_pow(b.try_into().ok()?),
        Operator::And => Some(a & b),
        Operator::Or => Some(a | b),
        Operator::Xor => Some(a ^ b),
        _ => None,
    }
}

/// The float nearest to the exact quotient.
fn divide(a: &BigInt, b: &BigInt) -> Result<f64> {
    let exact = |x: &BigInt| x.to_i64().filter(|x| x.unsigned_abs() <= EXACT_IN_FLOAT);
    if let (Some(a), Some(b)) = (exact(a), exact(b)) {
        return Ok(a as f64 / b as f64);
    }
    // Take about 60 bits of the quotient, and let the last one record any remainder, so that it is rounded once.
    let shift = 60 + b.bits() as i64 - a.bits() as i64;
    let (quotient, remainder) =
        (a.magnitude() << shift.max(0)).div_rem(&(b.magnitude() << (-shift).max(0)));
    let bits = quotient.to_u64().unwrap_or(u64::MAX) | u64::from(!remainder.is_zero());
    let size = libm::scalbn(bits as f64, -shift as i32);
    if size.is_infinite() {
        return Err(exception!(OverflowError, "integer division result too large for a float"));
    }
    Ok(if a.is_negative() == b.is_negative() { size } else { -size })
}

/// Rounds to a multiple of `10 ** places`, and a tie to the even one.
pub(crate) fn round(value: &BigInt, places: u64) -> BigInt {
    // A third of the bits is more than the digits.
    let Some(places) = u32::try_from(places).ok().filter(|_| places <= value.bits() / 3 + 1) else {
        return BigInt::ZERO;
    };
    let unit = BigInt::from(10).pow(places);
    let (quotient, remainder) = value.div_mod_floor(&unit);
    let twice = remainder * 2_u8;
    let up = twice > unit || (twice == unit && quotient.is_odd());
    (quotient + u8::from(up)) * unit
}
