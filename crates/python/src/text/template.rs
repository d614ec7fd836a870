//! Templates that are read as the program runs: `"%d" % x` and `"{}".format(x)`.

use std::mem;

use super::spec::Spec;
use crate::error::{Result, exception, refusal};
use crate::eval::{Arguments, Machine};
use crate::number;
use crate::scan::{take_any, take_count};
use crate::value::Value;

impl Machine<'_> {
    pub fn percent(&self, template: &str, operand: &Value) -> Result<String> {
        self.meter.scan(template)?;
        let mut values = self.one_or_tuple(operand).iter();
        let (mut text, mut rest) = (String::new(), template);
        while let Some((before, after)) = rest.split_once('%') {
            self.meter.step(1)?;
            self.meter.push(&mut text, before)?;
            rest = after;
            if take_any(&mut rest, "%").is_some() {
                self.meter.push(&mut text, "%")?;
                continue;
            }
            let value = if let Some((key, after)) =
                rest.strip_prefix('(').and_then(|rest| rest.split_once(')'))
            {
                rest = after;
                self.item(operand, &self.string(key)?)?
            } else {
                values.next().cloned().ok_or_else(|| {
                    exception!(TypeError, "not enough arguments for format string")
                })?
            };
            self.meter.push(&mut text, &self.percent_field(&value, percent_spec(&mut rest)?)?)?;
        }
        if values.next().is_some() && !matches!(operand, Value::Dict(_) | Value::List(_)) {
            return Err(exception!(
                TypeError,
                "not all arguments converted during string formatting"
            ));
        }
        self.meter.push(&mut text, rest).map(|()| text)
    }

    fn percent_field(&self, value: &Value, spec: Spec) -> Result<String> {
        match spec.kind {
            Some(kind @ ('s' | 'r')) => {
                let text = if kind == 's' { self.str(value)? } else { self.repr(value)? };
                let Spec { align, width, precision, .. } = spec;
                let spec = Spec { align: align.or(Some('>')), width, precision, ..Spec::default() };
                self.format(&self.string(&text)?, &spec)
            }
            Some('e' | 'E' | 'f' | 'F' | 'g' | 'G') => {
                self.format(&Value::Float(value.float()?), &spec)
            }
            kind => {
                self.meter.allocate(spec.width)?;
                match value {
                    Value::Float(x) if matches!(kind, Some('d' | 'i' | 'u')) => {
                        self.format_integer(&number::truncate(*x)?.into(), &spec)
                    }
                    _ => self.format_integer(value, &spec),
                }
            }
        }
    }

    /// `str.format`. `next` counts the fields that name no argument.
    pub fn fill(&self, template: &str, arguments: &Arguments, next: &mut u64) -> Result<String> {
        self.meter.scan(template)?;
        let (mut text, mut rest) = (String::new(), template);
        while let Some(at) = rest.find(['{', '}']) {
            self.meter.step(1)?;
            self.meter.push(&mut text, &rest[..at])?;
            rest = &rest[at..];
            let length = if rest.starts_with("{{") || rest.starts_with("}}") {
                self.meter.push(&mut text, &rest[..1])?;
                2
            } else {
                let end = closing_brace(rest)
                    .ok_or_else(|| exception!(ValueError, "unmatched brace in format string"))?;
                let field =
                    self.meter.nested(|| self.fill_field(&rest[1..end], arguments, next))?;
                self.meter.push(&mut text, &field)?;
                end + 1
            };
            rest = &rest[length..];
        }
        self.meter.push(&mut text, rest).map(|()| text)
    }

    fn fill_field(&self, field: &str, arguments: &Arguments, next: &mut u64) -> Result<String> {
        let (name, spec) = field.split_once(':').unwrap_or((field, ""));
        let (name, conversion) = name.split_once('!').unwrap_or((name, ""));
        if name.contains(['.', '[']) {
            return Err(refusal!(Unsupported, "an attribute or index in a field of `format`"));
        }
        let index = name.is_empty().then(|| mem::replace(next, *next + 1));
        let value = if let Some(index) = index.or_else(|| name.parse().ok()) {
            let found =
                usize::try_from(index).ok().and_then(|index| arguments.positional.get(index));
            found.ok_or_else(|| {
                exception!(
                    IndexError,
                    "Replacement index {index} out of range for positional args tuple"
                )
            })?
        } else {
            self.meter.step(arguments.keywords.len() as u64)?;
            let found = arguments.keywords.iter().find(|(keyword, _)| &**keyword == name);
            &found.ok_or_else(|| exception!(KeyError, "'{name}'"))?.1
        };
        self.field(value, conversion.chars().next(), &self.fill(spec, arguments, next)?)
    }
}

/// Where the brace that opens the text is closed.
fn closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for (at, brace) in text.match_indices(['{', '}']) {
        depth = if brace == "{" { depth + 1 } else { depth.checked_sub(1)? };
        if depth == 0 {
            return Some(at);
        }
    }
    None
}

/// Reads what follows a `%`.
fn percent_spec(rest: &mut &str) -> Result<Spec> {
    let mut spec = Spec::default();
    while let Some(flag) = take_any(rest, "-+ #0") {
        match flag {
            '-' => spec.align = Some('<'),
            '#' => spec.alternate = true,
            '0' => spec.zero = true,
            _ => spec.sign = spec.sign.max(Some(flag)),
        }
    }
    spec.zero &= spec.align.is_none();
    spec.width = take_count(rest).unwrap_or(0);
    spec.precision = take_any(rest, ".").map(|_| take_count(rest).unwrap_or(0));
    if let Some(other) = take_any(rest, "*cahlL") {
        return Err(refusal!(Unsupported, "`{other}` in a `%` format"));
    }
    spec.kind = take_any(rest, "diuoxXeEfFgGsr");
    spec.kind.map(|_| spec).ok_or_else(|| exception!(ValueError, "incomplete format"))
}
