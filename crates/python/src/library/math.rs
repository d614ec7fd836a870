//! The `math` module.

use std::f64::consts;

use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Signed, ToPrimitive};

use super::{Names, unknown};
use crate::error::{Error, Result, exception, refusal};
use crate::eval::{Arguments, Machine};
use crate::number::{self, precise};
use crate::syntax::Operator;
use crate::value::Value;

type OfFloat = fn(f64) -> f64;

const CONSTANTS: [(&str, f64); 5] = [
    ("pi", consts::PI),
    ("e", consts::E),
    ("tau", consts::TAU),
    ("inf", f64::INFINITY),
    ("nan", f64::NAN),
];

const OF_ONE_FLOAT: [(&str, OfFloat); 17] = [
    ("acos", libm::acos),
    ("asin", libm::asin),
    ("atan", libm::atan),
    ("cbrt", libm::cbrt),
    ("cos", libm::cos),
    ("cosh", libm::cosh),
    ("degrees", |x| x * (180.0 / consts::PI)),
    ("erf", libm::erf),
    ("exp", precise::exp),
    ("expm1", libm::expm1),
    ("fabs", libm::fabs),
    ("radians", |x| x * (consts::PI / 180.0)),
    ("sin", libm::sin),
    ("sinh", libm::sinh),
    ("sqrt", libm::sqrt),
    ("tan", libm::tan),
    ("tanh", libm::tanh),
];

const OF_INTEGERS: &[&str] = &["comb", "factorial", "gcd", "isqrt", "lcm", "perm"];
const OTHERS: Names = &[
    OF_INTEGERS,
    &["fsum", "prod"],
    &["atan2", "copysign", "fmod", "hypot", "pow"],
    &["isclose", "isfinite", "isinf", "isnan"],
    &["ceil", "floor", "log", "log10", "log2", "modf", "trunc"],
];

pub(crate) fn members() -> impl Iterator<Item = &'static str> {
    let named =
        CONSTANTS.map(|(name, _)| name).into_iter().chain(OF_ONE_FLOAT.map(|(name, _)| name));
    named.chain(OTHERS.iter().copied().flatten().copied())
}

pub(crate) fn member(word: &str) -> Result<Value> {
    if let Some((_, value)) = CONSTANTS.iter().find(|(name, _)| *name == word) {
        return Ok(Value::Float(*value));
    }
    let name = members().find(|name| *name == word);
    name.map(Value::MathFunction).ok_or_else(|| refusal!(Unsupported, "`math.{word}`"))
}

fn domain_error() -> Error {
    exception!(ValueError, "math domain error")
}

/// Raises where a result is NaN or infinite and no argument was.
fn in_range(result: f64, arguments: &[f64]) -> Result<Value> {
    if result.is_nan() && !arguments.iter().any(|x| x.is_nan()) {
        Err(domain_error())
    } else if result.is_infinite() && arguments.iter().all(|x| x.is_finite()) {
        Err(exception!(OverflowError, "math range error"))
    } else {
        Ok(Value::Float(result))
    }
}

fn logarithm(value: &Value, log: OfFloat) -> Result<f64> {
    match (value, value.float()) {
        (Value::Big(big), Err(_)) if big.is_positive() => {
            let fraction =
                (&**big >> (big.bits() - 64)).to_f64().map_or(1.0, |top| libm::scalbn(top, -64));
            Ok(log(fraction) + log(2.0) * big.bits() as f64)
        }
        (Value::Big(_), Err(_)) => Err(domain_error()),
        (_, x) => x.and_then(|x| if x <= 0.0 { Err(domain_error()) } else { Ok(log(x)) }),
    }
}

impl Machine<'_> {
    #[inline(never)]
    pub fn call_math(&mut self, mut arguments: Arguments) -> Result<Value> {
        match arguments.callee {
            "prod" => {
                let start = arguments.keyword("start").unwrap_or(Value::Int(1));
                self.reduce(Operator::Multiply, start, &arguments.one()?)
            }
            "fsum" => self.collect(&arguments.one()?).and_then(|items| self.exact_sum(&items)),
            name if OF_INTEGERS.contains(&name) => {
                self.integer_math(arguments).and_then(|result| number::checked(&self.meter, result))
            }
            _ => self.float_math(arguments),
        }
    }

    #[inline(never)]
    fn float_math(&mut self, mut arguments: Arguments) -> Result<Value> {
        let name = arguments.callee;
        self.meter.step(if matches!(name, "exp" | "log" | "pow") { precise::STEPS } else { 2 })?;
        if let Some((_, function)) = OF_ONE_FLOAT.iter().find(|(known, _)| *known == name) {
            let x = arguments.one()?.float()?;
            return in_range(function(x), &[x]);
        }
        let of_two: fn(f64, f64) -> f64 = match name {
            "atan2" => libm::atan2,
            "copysign" => |x, y| x.copysign(if y.is_nan() { 1.0 } else { y }),
            "fmod" => libm::fmod,
            "pow" => |x, y| {
                if x == 0.0 && y < 0.0 && y.is_finite() { f64::NAN } else { precise::pow(x, y) }
            },
            "hypot" => {
                let sides =
                    arguments.rest()?.iter().map(Value::float).collect::<Result<Vec<_>>>()?;
                return Ok(Value::Float(sides.into_iter().fold(0.0, libm::hypot)));
            }
            "isnan" => return Ok(Value::Bool(arguments.one()?.float()?.is_nan())),
            "isinf" => return Ok(Value::Bool(arguments.one()?.float()?.is_infinite())),
            "isfinite" => return Ok(Value::Bool(arguments.one()?.float()?.is_finite())),
            "log2" => return logarithm(&arguments.one()?, libm::log2).map(Value::Float),
            "log10" => return logarithm(&arguments.one()?, libm::log10).map(Value::Float),
            "log" => {
                let ([x], [base]) = arguments.take([""])?;
                let x = Value::Float(logarithm(&x, precise::ln)?);
                let base = base.map_or(Ok(1.0), |base| logarithm(&base, precise::ln))?;
                return number::binary(&self.meter, Operator::Divide, &x, &Value::Float(base));
            }
            "modf" => {
                let (fraction, whole) = libm::modf(arguments.one()?.float()?);
                return self.tuple(vec![Value::Float(fraction), Value::Float(whole)]);
            }
            "ceil" | "floor" | "trunc" => {
                let whole = match arguments.one()? {
                    Value::Float(x) if name == "ceil" => number::truncate(libm::ceil(x)),
                    Value::Float(x) if name == "floor" => number::truncate(libm::floor(x)),
                    Value::Float(x) => number::truncate(x),
                    other => other.big(),
                };
                return number::checked(&self.meter, whole?);
            }
            "isclose" => {
                let mut named =
                    |name, usual| arguments.keyword(name).map_or(Ok(usual), |it| it.float());
                let (relative, absolute) = (named("rel_tol", 1e-9)?, named("abs_tol", 0.0)?);
                let [a, b] = arguments.exactly()?;
                let (a, b) = (a.float()?, b.float()?);
                let tolerance = absolute.max(relative * a.abs().max(b.abs()));
                return Ok(Value::Bool(
                    a == b || a.is_finite() && b.is_finite() && (a - b).abs() <= tolerance,
                ));
            }
            other => return Err(unknown(other)),
        };
        let [x, y] = arguments.exactly()?;
        let (x, y) = (x.float()?, y.float()?);
        in_range(of_two(x, y), &[x, y])
    }

    /// Adds in units of the smallest float, where every sum is exact, and rounds once.
    #[inline(never)]
    fn exact_sum(&self, items: &[Value]) -> Result<Value> {
        const SMALLEST: i32 = 1074;
        self.meter.step(4 * items.len() as u64)?;
        let terms = items.iter().map(Value::float).collect::<Result<Vec<_>>>()?;
        if terms.iter().any(|x| !x.is_finite()) {
            return in_range(terms.iter().sum(), &terms);
        }
        let mut total = BigInt::ZERO;
        for term in terms {
            let (fraction, exponent) = libm::frexp(term);
            total +=
                (BigInt::from(libm::scalbn(fraction, 53) as i64) << (exponent + SMALLEST)) >> 53;
        }
        let one = BigInt::from(1) << SMALLEST;
        number::binary(&self.meter, Operator::Divide, &total.into(), &one.into())
    }

    #[inline(never)]
    fn integer_math(&self, arguments: Arguments) -> Result<BigInt> {
        let name = arguments.callee;
        let values = arguments.rest()?.into_iter().map(|value| {
            let value = value.big()?;
            self.meter.step(value.bits() / 8 * (1 + value.bits() / 256)).map(|()| value)
        });
        let values = values.collect::<Result<Vec<_>>>()?;
        match (name, &values[..]) {
            ("gcd", _) => Ok(values.iter().fold(BigInt::ZERO, |result, value| result.gcd(value))),
            ("lcm", _) => values.iter().try_fold(BigInt::from(1), |result, value| {
                self.meter.check_integer(result.bits())?;
                self.meter.step(result.bits() / 8 * (1 + result.bits() / 256))?;
                Ok(result.lcm(value))
            }),
            _ if values.iter().any(Signed::is_negative) => {
                Err(exception!(ValueError, "{name}() not defined for negative values"))
            }
            ("isqrt", [n]) => Ok(n.sqrt()),
            ("factorial" | "perm", [n]) => self.falling_product(n, n, false),
            ("comb" | "perm", [n, k]) if k > n => Ok(BigInt::ZERO),
            ("perm", [n, k]) => self.falling_product(n, k, false),
            ("comb", [n, k]) => self.falling_product(n, k.min(&(n - k)), true),
            _ => Err(exception!(TypeError, "{name}() cannot take {} argument(s)", values.len())),
        }
    }

    /// The ways to pick `k` of `n`, in order or not.
    fn falling_product(&self, n: &BigInt, k: &BigInt, unordered: bool) -> Result<BigInt> {
        let mut product = BigInt::from(1);
        for taken in 0..k.to_u64().unwrap_or(u64::MAX) {
            self.meter.step((2 + product.bits() / 512) * (1 + n.bits() / 512))?;
            product = product * (n - taken) / if unordered { taken + 1 } else { 1 };
            self.meter.check_integer(product.bits())?;
        }
        Ok(product)
    }
}
