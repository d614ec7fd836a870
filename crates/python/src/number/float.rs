//! Floats. Anything beyond IEEE's basic operations is computed in software, because platforms differ.

use num_bigint::BigInt;
use num_traits::{FromPrimitive, ToPrimitive};

use super::{integer, precise};
use crate::error::{Result, exception, refusal};
use crate::limits::Meter;
use crate::syntax::Operator;

/// `None` if floats lack the operator.
pub(super) fn binary(meter: &Meter, operator: Operator, a: f64, b: f64) -> Result<Option<f64>> {
    let by_zero = |message| Err(exception!(ZeroDivisionError, "{message}"));
    Ok(Some(match operator {
        Operator::Add => a + b,
        Operator::Subtract => a - b,
        Operator::Multiply => a * b,
        Operator::Divide if b == 0.0 => return by_zero("float division by zero"),
        Operator::FloorDivide if b == 0.0 => return by_zero("float floor division by zero"),
        Operator::Modulo if b == 0.0 => return by_zero("float modulo"),
        Operator::Divide => a / b,
        Operator::FloorDivide => floor_and_remainder(a, b).0,
        Operator::Modulo => floor_and_remainder(a, b).1,
        Operator::Power => power(meter, a, b)?,
        _ => return Ok(None),
    }))
}

/// The remainder has the divisor's sign.
fn floor_and_remainder(a: f64, b: f64) -> (f64, f64) {
    let mut remainder = libm::fmod(a, b);
    let mut quotient = (a - remainder) / b;
    if remainder != 0.0 && (remainder < 0.0) != (b < 0.0) {
        remainder += b;
        quotient -= 1.0;
    }
    // The quotient is whole but for the division's rounding.
    let floor = libm::floor(quotient);
    let floor = if quotient - floor > 0.5 { floor + 1.0 } else { floor };
    (if floor == 0.0 { floor.copysign(a / b) } else { floor }, remainder.copysign(b))
}

pub(super) fn power(meter: &Meter, base: f64, exponent: f64) -> Result<f64> {
    meter.step(precise::STEPS)?;
    let result = precise::pow(base, exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        Ok(result)
    } else if base == 0.0 {
        Err(exception!(ZeroDivisionError, "0.0 cannot be raised to a negative power"))
    } else if result.is_nan() {
        Err(refusal!(Unsupported, "a complex number (a fractional power of a negative number)"))
    } else {
        Err(exception!(OverflowError, "the result of a power is too large for a float"))
    }
}

pub(crate) fn truncate(value: f64) -> Result<BigInt> {
    BigInt::from_f64(libm::trunc(value)).ok_or_else(|| {
        if value.is_nan() {
            exception!(ValueError, "cannot convert float NaN to integer")
        } else {
            exception!(OverflowError, "cannot convert float infinity to integer")
        }
    })
}

/// Rounds the exact decimal value, so that 2.675, which is stored as a little less, gives 2.67.
pub(crate) fn round(value: f64, digits: i64) -> Result<f64> {
    // No float has a significant digit beyond this place.
    const LAST_PLACE: i64 = 323;
    if !value.is_finite() || digits > LAST_PLACE {
        return Ok(value);
    }
    if let Ok(digits) = usize::try_from(digits) {
        return Ok(format!("{value:.digits$}").parse().unwrap_or(value));
    }
    // A fraction matters only in breaking a tie, so one more digit can stand for it.
    let tenths = truncate(value.abs())? * 10_u8 + u8::from(libm::trunc(value) != value);
    let rounded = (integer::round(&tenths, digits.unsigned_abs() + 1) / 10_u8).to_f64();
    let rounded =
        rounded.filter(|rounded| rounded.is_finite()).map(|rounded| rounded.copysign(value));
    rounded.ok_or_else(|| exception!(OverflowError, "rounded value too large to represent"))
}
