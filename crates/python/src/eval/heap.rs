//! Makes strings and containers, and pays for them.

use std::rc::Rc;

use indexmap::IndexMap;
use num_bigint::BigInt;

use super::Machine;
use crate::error::{Result, exception, refusal};
use crate::limits::VALUE_BYTES;
use crate::number;
use crate::value::{Value, View};

/// Each key as it was given, and its value, which in a set is `None`.
pub(crate) type Table = IndexMap<Key, (Value, Value)>;

/// An entry's key, value, hash and place in the index, counted as values.
const ENTRY_VALUES: usize = 4;

/// A hashable value, in a form where equal values are the same: 1, 1.0 and `True` are one key.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Key {
    None,
    Int(i64),
    Big(Rc<BigInt>),
    Float(u64),
    Str(Rc<str>),
    Tuple(Rc<[Key]>),
    Function(usize),
    Builtin(&'static str),
}

impl Machine<'_> {
    pub fn string(&self, text: &str) -> Result<Value> {
        self.meter.allocate(VALUE_BYTES + text.len() as u64)?;
        Ok(Value::Str(text.into()))
    }

    pub fn sequence(&mut self, items: Vec<Value>) -> Result<usize> {
        self.meter.allocate_values(items.len() + 1)?;
        self.sequences.push(items);
        Ok(self.sequences.len() - 1)
    }

    pub fn list(&mut self, items: Vec<Value>) -> Result<Value> {
        self.sequence(items).map(Value::List)
    }

    pub fn tuple(&mut self, items: Vec<Value>) -> Result<Value> {
        self.sequence(items).map(Value::Tuple)
    }

    /// A tuple's elements, or any other value alone.
    pub fn one_or_tuple<'v>(&'v self, value: &'v Value) -> &'v [Value] {
        if let Value::Tuple(id) = value {
            &self.sequences[*id]
        } else {
            std::slice::from_ref(value)
        }
    }

    pub fn table(&mut self, table: Table) -> Result<usize> {
        self.meter.step(table.len() as u64)?;
        self.meter.allocate_values((table.len() + 1) * ENTRY_VALUES)?;
        self.tables.push(table);
        Ok(self.tables.len() - 1)
    }

    pub fn copy_table(&mut self, id: usize) -> Result<usize> {
        // A copy would also have the room left by removed entries, which nobody would pay for.
        self.tables[id].shrink_to_fit();
        self.table(self.tables[id].clone())
    }

    pub fn set(&mut self, items: Vec<Value>) -> Result<usize> {
        let id = self.table(Table::new())?;
        for item in items {
            self.insert(id, item, Value::None)?;
        }
        Ok(id)
    }

    pub fn insert(&mut self, table: usize, key: Value, value: Value) -> Result<()> {
        let hashed = self.key(&key)?;
        if let Some(entry) = self.tables[table].get_mut(&hashed) {
            entry.1 = value;
        } else {
            self.meter.allocate_values(ENTRY_VALUES)?;
            self.tables[table].insert(hashed, (key, value));
        }
        Ok(())
    }

    pub fn get(&self, table: usize, key: &Value) -> Result<Option<Value>> {
        Ok(self.tables[table].get(&self.key(key)?).map(|(_, value)| value.clone()))
    }

    pub fn remove(&mut self, table: usize, key: &Value) -> Result<Option<Value>> {
        let Some(at) = self.tables[table].get_index_of(&self.key(key)?) else { return Ok(None) };
        self.meter.step((self.tables[table].len() - at) as u64 / 4)?;
        Ok(self.tables[table].shift_remove_index(at).map(|(_, (_, value))| value))
    }

    /// Adds a dict's entries, or a sequence of pairs, to a dict.
    pub fn update(&mut self, table: usize, source: &Value) -> Result<()> {
        let pairs =
            if let Value::Dict(id) = source { &Value::View(View::Items, *id) } else { source };
        for pair in self.collect(pairs)? {
            let Ok([key, value]) = <[Value; 2]>::try_from(self.collect(&pair)?) else {
                return Err(exception!(ValueError, "a dictionary is made of pairs"));
            };
            self.insert(table, key, value)?;
        }
        Ok(())
    }

    fn key(&self, value: &Value) -> Result<Key> {
        Ok(match value {
            Value::None => Key::None,
            Value::Bool(_) | Value::Int(_) => Key::Int(value.index()?),
            Value::Big(value) => {
                self.meter.step(value.bits() / 128)?;
                Key::Big(value.clone())
            }
            Value::Float(x) if libm::trunc(*x) == *x && x.is_finite() => {
                self.key(&number::checked(&self.meter, number::truncate(*x)?)?)?
            }
            // The sign of a NaN depends on the platform.
            Value::Float(x) => Key::Float(if x.is_nan() { u64::MAX } else { x.to_bits() }),
            Value::Str(text) => {
                self.meter.scan(text)?;
                Key::Str(text.clone())
            }
            Value::Tuple(id) => self.meter.nested(|| {
                self.meter.allocate_values(self.sequences[*id].len() + 1)?;
                let mut keys = Vec::new();
                for item in &self.sequences[*id] {
                    keys.push(self.key(item)?);
                }
                Ok(Key::Tuple(keys.into()))
            })?,
            Value::Function(id) => Key::Function(*id),
            Value::Builtin(name) | Value::Class(name) => Key::Builtin(name),
            Value::List(_) | Value::Dict(_) | Value::Set(_) | Value::View(..) => {
                return Err(exception!(TypeError, "unhashable type: '{}'", value.type_name()));
            }
            _ => return Err(refusal!(Unsupported, "a {} as a key", value.type_name())),
        })
    }

    /// A set's members. Python promises no order; CPython's is ascending for small integers, and so is this.
    pub fn members(&self, set: usize) -> Result<Vec<Value>> {
        self.meter.allocate_values(self.tables[set].len())?;
        let mut members: Vec<Value> =
            self.tables[set].values().map(|(member, _)| member.clone()).collect();
        if members.iter().all(|member| member.small().is_some()) {
            members.sort_by_key(Value::small);
        }
        Ok(members)
    }

    pub fn len(&self, value: &Value) -> Result<i128> {
        Ok(match value {
            Value::Str(text) => {
                self.meter.scan(text)?;
                text.chars().count() as i128
            }
            Value::Range(range) => range.len(),
            Value::List(id) | Value::Tuple(id) => self.sequences[*id].len() as i128,
            Value::Dict(id) | Value::Set(id) | Value::View(_, id) => self.tables[*id].len() as i128,
            _ => {
                let kind = value.type_name();
                return Err(exception!(TypeError, "object of type '{kind}' has no len()"));
            }
        })
    }

    pub fn is_true(&self, value: &Value) -> bool {
        match value {
            Value::None => false,
            Value::Bool(value) => *value,
            Value::Int(value) => *value != 0,
            Value::Float(value) => *value != 0.0,
            Value::Str(text) => !text.is_empty(),
            Value::Range(range) => range.len() > 0,
            Value::List(id) | Value::Tuple(id) => !self.sequences[*id].is_empty(),
            Value::Dict(id) | Value::Set(id) | Value::View(_, id) => !self.tables[*id].is_empty(),
            _ => true,
        }
    }
}
