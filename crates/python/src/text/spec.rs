//! The format specification: `[[fill]align][sign][#][0][width][grouping][.precision][kind]`.

use num_traits::Signed;

use super::float;
use crate::error::{Error, Result, exception, refusal};
use crate::eval::Machine;
use crate::scan::{split_digits, take_any, take_count};
use crate::value::Value;

/// The most digits that a float is written with.
const MOST_DIGITS: u64 = 1000;

#[derive(Default)]
pub(super) struct Spec {
    pub fill: Option<char>,
    pub align: Option<char>,
    pub sign: Option<char>,
    pub alternate: bool,
    pub zero: bool,
    pub width: u64,
    pub grouping: Option<char>,
    pub precision: Option<u64>,
    pub kind: Option<char>,
}

impl Spec {
    fn parse(mut rest: &str) -> Option<Self> {
        let mut spec = Self::default();
        let mut characters = rest.chars();
        if let Some(fill) = characters.next()
            && characters.as_str().starts_with(['<', '>', '^', '='])
        {
            (spec.fill, rest) = (Some(fill), characters.as_str());
        }
        let rest = &mut rest;
        spec.align = take_any(rest, "<>^=");
        spec.sign = take_any(rest, "+- ");
        spec.alternate = take_any(rest, "#").is_some();
        spec.zero = take_any(rest, "0").is_some();
        spec.width = take_count(rest).unwrap_or(0);
        spec.grouping = take_any(rest, ",_");
        if take_any(rest, ".").is_some() {
            spec.precision = Some(take_count(rest)?);
        }
        spec.kind = take_any(rest, "bcdeEfFgGnosxX%");
        rest.is_empty().then_some(spec)
    }

    fn fill(&self) -> char {
        self.fill.unwrap_or(if self.zero { '0' } else { ' ' })
    }

    fn unknown_kind(&self, value: &Value) -> Error {
        let (kind, class) = (self.kind.unwrap_or('s'), value.type_name());
        exception!(ValueError, "Unknown format code '{kind}' for object of type '{class}'")
    }

    /// Pads to the width. With `=`, the padding goes between the prefix and the body.
    fn pad(&self, prefix: &str, body: &str, default_align: char) -> String {
        let missing =
            self.width.saturating_sub((prefix.len() + body.chars().count()) as u64) as usize;
        let fill = |count| self.fill().to_string().repeat(count);
        match self.align.unwrap_or(default_align) {
            '<' => [prefix, body, &fill(missing)].concat(),
            '^' => [&fill(missing / 2), prefix, body, &fill(missing - missing / 2)].concat(),
            '=' => [prefix, &fill(missing), body].concat(),
            _ => [&fill(missing), prefix, body].concat(),
        }
    }

    /// Lays out a number: its sign and base, its whole digits in groups, and what follows them.
    fn number(&self, negative: bool, base: &str, whole: &str, tail: &str, group: usize) -> String {
        let sign = if negative { Some('-') } else { self.sign.filter(|sign| *sign != '-') };
        let prefix = String::from_iter(sign) + base;
        let default_align = if self.zero { '=' } else { '>' };
        let mut body = whole.to_owned();
        if let Some(separator) = self.grouping.filter(|_| !whole.is_empty()) {
            // Zeros that pad a number are grouped with it.
            let zeros = self.fill() == '0' && self.align.unwrap_or(default_align) == '=';
            let room = (self.width as usize).saturating_sub(prefix.len() + tail.len());
            let least = if zeros { room } else { 0 };
            let mut backwards = String::new();
            for (at, digit) in whole.chars().rev().chain(std::iter::repeat('0')).enumerate() {
                if at >= whole.len() && backwards.len() >= least {
                    break;
                }
                backwards.extend((at > 0 && at % group == 0).then_some(separator));
                backwards.push(digit);
            }
            body = backwards.chars().rev().collect();
        }
        let (mut prefix, mut body) = (prefix, body + tail);
        if self.kind.is_some_and(|kind| kind.is_ascii_uppercase()) {
            prefix.make_ascii_uppercase();
            body.make_ascii_uppercase();
        }
        self.pad(&prefix, &body, default_align)
    }
}

impl Machine<'_> {
    /// One field of an f-string or of `str.format`, or a call of `format`.
    #[inline(never)]
    pub fn field(&self, value: &Value, conversion: Option<char>, spec: &str) -> Result<String> {
        let value = match conversion {
            None => value,
            Some('s') => &self.string(&self.str(value)?)?,
            Some('r') => &self.string(&self.repr(value)?)?,
            Some(other) => return Err(refusal!(Unsupported, "the conversion `!{other}`")),
        };
        if spec.is_empty() {
            return self.str(value);
        }
        self.meter.scan(spec)?;
        let invalid = || exception!(ValueError, "Invalid format specifier '{spec}'");
        self.format(value, &Spec::parse(spec).ok_or_else(invalid)?)
    }

    pub(super) fn format(&self, value: &Value, spec: &Spec) -> Result<String> {
        self.meter.step(4 + spec.width / 4)?;
        self.meter.allocate(spec.width.saturating_mul(spec.fill().len_utf8() as u64))?;
        match (value, spec.kind) {
            (Value::Str(_), None | Some('s')) if spec.sign.is_some() || spec.grouping.is_some() => {
                Err(exception!(ValueError, "a string's format cannot have a sign or a separator"))
            }
            (Value::Str(text), None | Some('s')) => {
                self.meter.scan(text)?;
                let kept = spec
                    .precision
                    .and_then(|count| text.char_indices().nth(count.try_into().ok()?));
                Ok(spec.pad("", kept.map_or(text, |(end, _)| &text[..end]), '<'))
            }
            (Value::Str(_), _) => Err(spec.unknown_kind(value)),
            _ if !value.is_number() => Err(exception!(
                TypeError,
                "unsupported format string passed to {}.__format__",
                value.type_name()
            )),
            (_, Some('c')) => Err(refusal!(Unsupported, "the format `c`")),
            (_, Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%'))
            | (Value::Float(_), None | Some('n')) => self.format_float(value.float()?, spec),
            (Value::Float(_), _) | (_, Some('s')) => Err(spec.unknown_kind(value)),
            _ if spec.precision.is_some() => {
                Err(exception!(ValueError, "Precision not allowed in integer format specifier"))
            }
            _ => self.format_integer(value, spec),
        }
    }

    /// The precision, which only `%` formatting allows, is the least number of digits.
    pub(super) fn format_integer(&self, value: &Value, spec: &Spec) -> Result<String> {
        let (radix, base, group) = match spec.kind {
            Some('b') => (2, "0b", 4),
            Some('o') => (8, "0o", 4),
            Some('x' | 'X') => (16, "0x", 4),
            _ => (10, "", 3),
        };
        let value = value.big()?;
        let digits =
            format!("{:0>1$}", self.digits(&value, radix)?, checked_precision(spec)?.unwrap_or(0));
        let base = if spec.alternate { base } else { "" };
        Ok(spec.number(value.is_negative(), base, &digits, "", group))
    }

    fn format_float(&self, value: f64, spec: &Spec) -> Result<String> {
        let precision = checked_precision(spec)?;
        let (size, kind, unit) = match spec.kind {
            Some('%') => (value.abs() * 100.0, Some('f'), "%"),
            Some('n') => (value.abs(), Some('g'), ""),
            kind => (value.abs(), kind.map(|kind| kind.to_ascii_lowercase()), ""),
        };
        let text = float::write(size, kind, precision, spec.alternate) + unit;
        self.meter.step(text.len() as u64)?;
        let (whole, tail) = split_digits(&text);
        Ok(spec.number(float::is_negative(value), "", whole, tail, 3))
    }
}

fn checked_precision(spec: &Spec) -> Result<Option<usize>> {
    match spec.precision {
        Some(digits) if digits > MOST_DIGITS => {
            Err(refusal!(Limit, "it asks for more than {MOST_DIGITS} digits"))
        }
        digits => Ok(digits.map(|digits| digits as usize)),
    }
}
