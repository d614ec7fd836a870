//! Equality, order, identity and membership.

use std::cmp::Ordering;
use std::rc::Rc;

use super::Machine;
use crate::error::{Result, exception, refusal};
use crate::number;
use crate::syntax::Comparison;
use crate::value::{Value, View};

impl Machine<'_> {
    pub fn compare(&mut self, comparison: Comparison, left: &Value, right: &Value) -> Result<bool> {
        let wanted = match comparison {
            Comparison::Equal => return self.equal(left, right),
            Comparison::NotEqual => return self.equal(left, right).map(|equal| !equal),
            Comparison::In => return self.contains(right, left),
            Comparison::NotIn => return self.contains(right, left).map(|found| !found),
            Comparison::Is => return self.identical(left, right),
            Comparison::IsNot => return self.identical(left, right).map(|same| !same),
            Comparison::Less => Ordering::is_lt,
            Comparison::LessOrEqual => Ordering::is_le,
            Comparison::Greater => Ordering::is_gt,
            Comparison::GreaterOrEqual => Ordering::is_ge,
        };
        Ok(self.order(comparison, left, right)?.is_some_and(wanted))
    }

    /// Numbers and strings have no identity here, so equal ones of one type are the same.
    fn identical(&self, left: &Value, right: &Value) -> Result<bool> {
        Ok(match (left, right) {
            (Value::List(a), Value::List(b))
            | (Value::Tuple(a), Value::Tuple(b))
            | (Value::Dict(a), Value::Dict(b))
            | (Value::Set(a), Value::Set(b)) => a == b,
            _ => left.type_name() == right.type_name() && self.equal(left, right)?,
        })
    }

    pub fn equal(&self, left: &Value, right: &Value) -> Result<bool> {
        self.meter.nested(|| {
            Ok(match (left, right) {
                _ if left.is_number() && right.is_number() => {
                    number::compare(left, right) == Some(Ordering::Equal)
                }
                (Value::None, Value::None) | (Value::MathModule, Value::MathModule) => true,
                (Value::Str(a), Value::Str(b)) => {
                    a.len() == b.len() && self.meter.scan(a).map(|()| a == b)?
                }
                (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => {
                    a == b
                        || self.sequences[*a].len() == self.sequences[*b].len()
                            && self.difference(*a, *b)?.is_none()
                }
                (Value::Dict(a), Value::Dict(b))
                | (Value::View(View::Items, a), Value::View(View::Items, b)) => {
                    a == b || self.same_entries(*a, *b)?
                }
                (
                    Value::Set(a) | Value::View(View::Keys, a),
                    Value::Set(b) | Value::View(View::Keys, b),
                ) => self.tables[*a].len() == self.tables[*b].len() && self.is_subset(*a, *b)?,
                (Value::Range(a), Value::Range(b)) => {
                    a.len() == b.len() && (0..a.len().min(2)).all(|at| a.get(at) == b.get(at))
                }
                (Value::Function(a), Value::Function(b))
                | (Value::Iterator(a), Value::Iterator(b)) => a == b,
                (Value::Builtin(a), Value::Builtin(b))
                | (Value::MathFunction(a), Value::MathFunction(b))
                | (Value::Class(a), Value::Class(b)) => a == b,
                (Value::Exception(a), Value::Exception(b)) => Rc::ptr_eq(a, b),
                _ => false,
            })
        })
    }

    /// The first pair of elements that are not equal.
    fn difference(&self, a: usize, b: usize) -> Result<Option<(&Value, &Value)>> {
        for (left, right) in self.sequences[a].iter().zip(&self.sequences[b]) {
            if !self.equal(left, right)? {
                return Ok(Some((left, right)));
            }
        }
        Ok(None)
    }

    fn same_entries(&self, a: usize, b: usize) -> Result<bool> {
        for (key, value) in self.tables[a].values() {
            match self.get(b, key)? {
                Some(other) if self.equal(value, &other)? => {}
                _ => return Ok(false),
            }
        }
        Ok(self.tables[a].len() == self.tables[b].len())
    }

    pub fn is_subset(&self, a: usize, b: usize) -> Result<bool> {
        for (key, _) in self.tables[a].values() {
            self.meter.step(1)?;
            if self.get(b, key)?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    /// `None` where neither is the greater and they are not equal: a NaN, or sets that only overlap.
    fn order(
        &self,
        comparison: Comparison,
        left: &Value,
        right: &Value,
    ) -> Result<Option<Ordering>> {
        self.meter.nested(|| match (left, right) {
            _ if left.is_number() && right.is_number() => Ok(number::compare(left, right)),
            (Value::Str(a), Value::Str(b)) => self.meter.scan(a).map(|()| Some(a.cmp(b))),
            (Value::List(a), Value::List(b)) | (Value::Tuple(a), Value::Tuple(b)) => {
                match self.difference(*a, *b)? {
                    Some((left, right)) => self.order(comparison, left, right),
                    None => Ok(Some(self.sequences[*a].len().cmp(&self.sequences[*b].len()))),
                }
            }
            (
                Value::Set(a) | Value::View(View::Keys, a),
                Value::Set(b) | Value::View(View::Keys, b),
            ) => {
                let by_size = self.tables[*a].len().cmp(&self.tables[*b].len());
                let (small, large) = if by_size.is_gt() { (b, a) } else { (a, b) };
                Ok(self.is_subset(*small, *large)?.then_some(by_size))
            }
            (Value::View(View::Items, _), _) => {
                Err(refusal!(Unsupported, "a dict's items as a set"))
            }
            _ => {
                let symbol = Comparison::SYMBOLS[comparison as usize].1;
                let (left, right) = (left.type_name(), right.type_name());
                Err(exception!(
                    TypeError,
                    "'{symbol}' not supported between instances of '{left}' and '{right}'"
                ))
            }
        })
    }

    fn contains(&mut self, container: &Value, item: &Value) -> Result<bool> {
        match (container, item) {
            (Value::Str(text), _) => {
                let part = item.text()?;
                self.meter.scan(text)?;
                Ok(part.len() <= text.len() && text.contains(part))
            }
            (Value::Dict(id) | Value::Set(id) | Value::View(View::Keys, id), _) => {
                Ok(self.get(*id, item)?.is_some())
            }
            (Value::Range(range), Value::Int(value)) => {
                let offset = i128::from(*value) - range.start;
                Ok(offset % range.step == 0 && (0..range.len()).contains(&(offset / range.step)))
            }
            _ => {
                let mut cursor = self.cursor(container)?;
                while let Some(candidate) = self.next(&mut cursor)? {
                    if self.equal(&candidate, item)? {
                        return Ok(true);
                    }
                }
                Ok(false)
            }
        }
    }
}
