//! `str` and `repr`.

use num_bigint::BigInt;

use super::float;
use crate::error::Result;
use crate::eval::Machine;
use crate::value::{Value, View};

impl Machine<'_> {
    pub fn str(&self, value: &Value) -> Result<String> {
        let mut text = String::new();
        match value {
            Value::Str(own) => self.meter.push(&mut text, own)?,
            Value::Exception(error) => self.meter.push(&mut text, error.message())?,
            _ => return self.repr(value),
        }
        Ok(text)
    }

    pub fn repr(&self, value: &Value) -> Result<String> {
        let mut writer = Writer { machine: self, text: String::new(), open: Vec::new() };
        writer.value(value)?;
        Ok(writer.text)
    }

    /// The digits of an integer's size.
    pub(super) fn digits(&self, value: &BigInt, radix: u32) -> Result<String> {
        self.meter.check_integer(value.bits())?;
        self.meter.step((value.bits() / 256).pow(2))?;
        Ok(value.magnitude().to_str_radix(radix))
    }
}

struct Writer<'m, 'a> {
    machine: &'m Machine<'a>,
    text: String,
    /// The containers that are being written, to tell when one holds itself.
    open: Vec<(&'static str, usize)>,
}

impl Writer<'_, '_> {
    fn push(&mut self, more: &str) -> Result<()> {
        self.machine.meter.push(&mut self.text, more)
    }

    fn value(&mut self, value: &Value) -> Result<()> {
        let machine = self.machine;
        let (id, open, close) = match *value {
            Value::List(id) => (id, "[", "]"),
            Value::Tuple(id) => (id, "(", ")"),
            Value::Set(id) if machine.tables[id].is_empty() => return self.push("set()"),
            Value::Dict(id) | Value::Set(id) => (id, "{", "}"),
            Value::View(View::Keys, id) => (id, "dict_keys([", "])"),
            Value::View(View::Values, id) => (id, "dict_values([", "])"),
            Value::View(View::Items, id) => (id, "dict_items([", "])"),
            _ => return self.scalar(value),
        };
        self.push(open)?;
        machine.meter.step(self.open.len() as u64 / 16)?;
        if self.open.contains(&(open, id)) {
            self.push("...")?;
        } else {
            self.open.push((open, id));
            machine.meter.nested(|| self.contents(value, id))?;
            self.open.pop();
        }
        self.push(close)
    }

    fn contents(&mut self, container: &Value, id: usize) -> Result<()> {
        let machine = self.machine;
        let [before, between, after] = match container {
            Value::Tuple(_) if machine.sequences[id].len() == 1 => {
                return self.value(&machine.sequences[id][0]).and_then(|()| self.push(","));
            }
            Value::List(_) | Value::Tuple(_) => {
                return self.elements(&mut machine.sequences[id].iter());
            }
            Value::Set(_) => return self.elements(&mut machine.members(id)?.iter()),
            Value::View(View::Keys, _) => {
                return self.elements(&mut machine.tables[id].values().map(|entry| &entry.0));
            }
            Value::View(View::Values, _) => {
                return self.elements(&mut machine.tables[id].values().map(|entry| &entry.1));
            }
            Value::View(View::Items, _) => ["(", ", ", ")"],
            _ => ["", ": ", ""],
        };
        for (at, (key, value)) in machine.tables[id].values().enumerate() {
            self.push(if at == 0 { "" } else { ", " })?;
            self.push(before)?;
            self.value(key)?;
            self.push(between)?;
            self.value(value)?;
            self.push(after)?;
        }
        Ok(())
    }

    fn elements(&mut self, elements: &mut dyn Iterator<Item = &Value>) -> Result<()> {
        for (at, element) in elements.enumerate() {
            self.push(if at == 0 { "" } else { ", " })?;
            self.value(element)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn scalar(&mut self, value: &Value) -> Result<()> {
        let minus = |negative| if negative { "-" } else { "" };
        self.machine.meter.step(if matches!(value, Value::Float(_)) { 8 } else { 1 })?;
        let text = match value {
            Value::None => "None".to_owned(),
            Value::Bool(value) => if *value { "True" } else { "False" }.to_owned(),
            Value::Int(value) => value.to_string(),
            Value::Big(value) => {
                format!("{}{}", minus(**value < BigInt::ZERO), self.machine.digits(value, 10)?)
            }
            Value::Float(x) => {
                minus(float::is_negative(*x)).to_owned() + &float::write(x.abs(), None, None, false)
            }
            Value::Str(text) => return self.quoted(text),
            Value::Range(range) if range.step == 1 => {
                format!("range({}, {})", range.start, range.stop)
            }
            Value::Range(range) => {
                format!("range({}, {}, {})", range.start, range.stop, range.step)
            }
            Value::Function(id) => format!("<function {}>", self.machine.closures[*id].code.name),
            Value::Builtin(name) | Value::MathFunction(name) => {
                format!("<built-in function {name}>")
            }
            Value::Class(name) => format!("<class '{name}'>"),
            Value::Exception(error) => {
                self.push(&format!("{}(", value.type_name()))?;
                match error.message() {
                    // A KeyError's message is already the key's `repr`.
                    message if message.is_empty() || value.type_name() == "KeyError" => {
                        self.push(message)?
                    }
                    message => self.quoted(message)?,
                }
                ")".to_owned()
            }
            _ => format!("<{}>", value.type_name()),
        };
        self.push(&text)
    }

    fn quoted(&mut self, text: &str) -> Result<()> {
        self.machine.meter.step(text.len() as u64 / 4)?;
        let quote = if text.contains('\'') && !text.contains('"') { "\"" } else { "'" };
        self.push(quote)?;
        for next in text.chars() {
            let invisible = next.is_control()
                || next.is_whitespace() && next != ' '
                || matches!(next, '\u{ad}' | '\u{200b}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2060}' | '\u{feff}');
            match next {
                '\n' | '\r' | '\t' | '\\' => self.push(&next.escape_default().to_string())?,
                _ if quote.starts_with(next) => self.push(&format!("\\{next}"))?,
                ..='\u{ff}' if invisible => self.push(&format!("\\x{:02x}", u32::from(next)))?,
                _ if invisible => self.push(&format!("\\u{:04x}", u32::from(next)))?,
                _ => self.push(next.encode_utf8(&mut [0; 4]))?,
            }
        }
        self.push(quote)
    }
}
