//! The built-in functions.

use num_integer::Integer;
use num_traits::{Signed, Zero};

use super::{Names, unknown};
use crate::error::{Result, exception, refusal};
use crate::eval::{Arguments, Cursor, Machine};
use crate::number;
use crate::syntax::{Comparison, Operator};
use crate::value::Value;

pub(super) const FUNCTIONS: Names = &[
    &["all", "any", "max", "min", "next", "sorted", "sum"],
    LAZY,
    &["abs", "bin", "chr", "divmod", "hex", "oct", "ord", "pow", "round"],
    &["callable", "format", "isinstance", "len", "print", "repr"],
];
const LAZY: &[&str] = &["enumerate", "filter", "iter", "map", "reversed", "zip"];

impl<'a> Machine<'a> {
    /// Those that can run the program's own code are apart from the rest, to keep the recursion's frames small.
    #[inline(never)]
    pub fn call_builtin(&mut self, arguments: Arguments) -> Result<Value> {
        match arguments.callee {
            "all" => self.finds(false, arguments).map(|found| Value::Bool(!found)),
            "any" => self.finds(true, arguments).map(Value::Bool),
            "max" => self.extreme(Comparison::Greater, arguments),
            "min" => self.extreme(Comparison::Less, arguments),
            "next" => self.advance(arguments),
            "sorted" => self.sorted(arguments),
            "sum" => self.sum(arguments),
            name if LAZY.contains(&name) => {
                self.lazy(arguments).and_then(|cursor| self.iterator(cursor))
            }
            _ => self.plain_builtin(arguments),
        }
    }

    #[inline(never)]
    fn plain_builtin(&mut self, arguments: Arguments) -> Result<Value> {
        match arguments.callee {
            "abs" => match arguments.one()? {
                Value::Float(x) => Ok(Value::Float(x.abs())),
                value if value.is_integer() => number::checked(&self.meter, value.big()?.abs()),
                value => Err(number::bad_operand("abs()", &value)),
            },
            name @ ("bin" | "oct" | "hex") => {
                let spec = if name == "hex" { "#x".to_owned() } else { format!("#{}", &name[..1]) };
                self.string(&self.field(&arguments.one()?.big()?.into(), None, &spec)?)
            }
            "callable" => Ok(Value::Bool(matches!(
                arguments.one()?.type_name(),
                "function" | "builtin_function_or_method" | "type"
            ))),
            "chr" => {
                let character = arguments.one()?.index()?.try_into().ok().and_then(char::from_u32);
                let invalid = || exception!(ValueError, "chr() arg is not a character");
                self.string(&character.ok_or_else(invalid)?.to_string())
            }
            "ord" => match arguments.one()?.text()?.chars().take(2).collect::<Vec<_>>()[..] {
                [character] => Ok(Value::Int(u32::from(character).into())),
                _ => Err(exception!(TypeError, "ord() expected a character")),
            },
            "divmod" => {
                let [a, b] = arguments.exactly()?;
                let parts = [Operator::FloorDivide, Operator::Modulo]
                    .map(|part| number::binary(&self.meter, part, &a, &b));
                self.tuple(parts.into_iter().collect::<Result<_>>()?)
            }
            "format" => {
                let ([value], [spec]) = arguments.take([""])?;
                let spec = spec.as_ref().map_or(Ok(""), Value::text)?;
                self.string(&self.field(&value, None, spec)?)
            }
            "isinstance" => {
                let [value, class] = arguments.exactly()?;
                self.is_subclass(value.type_name(), &class).map(Value::Bool)
            }
            "len" => number::checked(&self.meter, self.len(&arguments.one()?)?.into()),
            "pow" => self.pow(arguments),
            "print" => self.print(arguments).map(|()| Value::None),
            "repr" => self.string(&self.repr(&arguments.one()?)?),
            "round" => self.round(arguments),
            other => Err(unknown(other)),
        }
    }

    fn pow(&self, arguments: Arguments) -> Result<Value> {
        let ([base, exponent], [modulus]) = arguments.take(["mod"])?;
        let Some(modulus) = modulus.and_then(Value::unless_none) else {
            return number::binary(&self.meter, Operator::Power, &base, &exponent);
        };
        let (base, exponent, modulus) = (base.big()?, exponent.big()?, modulus.big()?);
        if modulus.is_zero() {
            return Err(exception!(ValueError, "pow() 3rd argument cannot be 0"));
        }
        if exponent.is_negative() {
            return Err(refusal!(Unsupported, "a modular inverse"));
        }
        let product = (1 + modulus.bits().max(base.bits()) / 256).pow(2);
        self.meter.step((64 + exponent.bits()).saturating_mul(product))?;
        number::checked(&self.meter, base.mod_floor(&modulus).modpow(&exponent, &modulus))
    }

    fn round(&self, arguments: Arguments) -> Result<Value> {
        let ([value], [digits]) = arguments.take(["ndigits"])?;
        let digits =
            digits.and_then(Value::unless_none).map(|digits| digits.index()).transpose()?;
        match (&value, digits) {
            (Value::Float(x), None) => {
                number::checked(&self.meter, number::truncate(libm::rint(*x))?)
            }
            (Value::Float(x), Some(digits)) => {
                // Every digit is written out.
                let whole = u64::from(libm::frexp(*x).1.unsigned_abs()) / 3;
                self.meter.step(4 + whole + digits.unsigned_abs().min(400))?;
                number::round_float(*x, digits).map(Value::Float)
            }
            _ if value.is_integer() => {
                let value = value.big()?;
                self.meter.step((value.bits() / 512).pow(2))?;
                let places = digits.unwrap_or(0).min(0).unsigned_abs();
                number::checked(&self.meter, number::round_integer(&value, places))
            }
            _ => Err(exception!(
                TypeError,
                "type {} doesn't define __round__ method",
                value.type_name()
            )),
        }
    }

    fn print(&mut self, mut arguments: Arguments) -> Result<()> {
        let [separator, end, _] = ["sep", "end", "flush"]
            .map(|name| arguments.keyword(name).and_then(Value::unless_none));
        let separator = separator.as_ref().map_or(Ok(" "), Value::text)?;
        for (at, value) in arguments.rest()?.iter().enumerate() {
            self.emit(if at == 0 { "" } else { separator })?;
            self.emit(&self.str(value)?)?;
        }
        self.emit(end.as_ref().map_or(Ok("\n"), Value::text)?)
    }

    fn emit(&mut self, text: &str) -> Result<()> {
        self.meter.check_output(self.printed.len() + text.len())?;
        self.printed.push_str(text);
        Ok(())
    }

    /// Whether any item has that truth.
    #[inline(never)]
    fn finds(&mut self, truth: bool, arguments: Arguments) -> Result<bool> {
        let mut cursor = self.cursor(&arguments.one()?)?;
        while let Some(item) = self.next(&mut cursor)? {
            if self.is_true(&item) == truth {
                return Ok(true);
            }
        }
        Ok(false)
    }

    #[inline(never)]
    fn advance(&mut self, arguments: Arguments) -> Result<Value> {
        let ([iterator], [default]) = arguments.take([""])?;
        let Value::Iterator(id) = iterator else {
            return Err(iterator.type_error("is not an iterator"));
        };
        self.next(&mut Cursor::Shared(id))?.or(default).ok_or_else(|| exception!(StopIteration, ""))
    }

    #[inline(never)]
    fn sum(&mut self, arguments: Arguments) -> Result<Value> {
        let ([items], [start]) = arguments.take(["start"])?;
        if matches!(start, Some(Value::Str(_))) {
            return Err(exception!(TypeError, "sum() can't sum strings"));
        }
        self.reduce(Operator::Add, start.unwrap_or(Value::Int(0)), &items)
    }

    pub(super) fn reduce(
        &mut self,
        operator: Operator,
        mut total: Value,
        items: &Value,
    ) -> Result<Value> {
        let mut cursor = self.cursor(items)?;
        while let Some(item) = self.next(&mut cursor)? {
            total = self.binary(operator, &total, &item)?;
        }
        Ok(total)
    }

    #[inline(never)]
    fn lazy(&mut self, mut arguments: Arguments) -> Result<Cursor<'a>> {
        Ok(match arguments.callee {
            "iter" => self.cursor(&arguments.one()?)?,
            "enumerate" => {
                let ([items], [start]) = arguments.take(["start"])?;
                let count = start.unwrap_or(Value::Int(0)).big()?.into();
                Cursor::Enumerate { source: Box::new(self.cursor(&items)?), count }
            }
            "filter" => {
                let [function, items] = arguments.exactly()?;
                let source = Box::new(self.cursor(&items)?);
                Cursor::Filter { function: function.unless_none(), source }
            }
            "reversed" => match arguments.one()? {
                range @ Value::Range(_) => {
                    let backwards =
                        self.slice(&range, &[Value::None, Value::None, Value::Int(-1)])?;
                    self.cursor(&backwards)?
                }
                other @ (Value::Set(_) | Value::Iterator(_)) => {
                    return Err(other.type_error("is not reversible"));
                }
                items => Cursor::Items(
                    self.collect(&items)?.into_iter().rev().collect::<Vec<_>>().into_iter(),
                ),
            },
            name => {
                if arguments.keyword("strict").is_some_and(|strict| self.is_true(&strict)) {
                    return Err(refusal!(Unsupported, "`zip(strict=True)`"));
                }
                let mut values = arguments.rest()?.into_iter();
                if name == "map" && values.len() < 2 {
                    return Err(exception!(TypeError, "map() must have at least two arguments."));
                }
                let function = if name == "map" { values.next() } else { None };
                let sources = values.map(|items| self.cursor(&items)).collect::<Result<_>>()?;
                Cursor::Parallel { function, sources }
            }
        })
    }
}
