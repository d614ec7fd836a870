//! The methods of lists, tuples, dicts and sets.

use std::mem;

use super::{Names, unknown};
use crate::error::{Result, exception};
use crate::eval::{Arguments, Machine, Table, search_bounds};
use crate::syntax::Operator;
use crate::value::{Value, View};

pub(super) const LIST_METHODS: Names = &[
    &["extend", "sort"],
    &["append", "clear", "copy", "count", "index", "insert", "pop", "remove", "reverse"],
];
pub(super) const DICT_METHODS: Names =
    &[&["fromkeys", "update"], LOOKUPS, &["clear", "copy", "items", "keys", "popitem", "values"]];
const LOOKUPS: &[&str] = &["get", "pop", "setdefault"];
pub(super) const SET_METHODS: Names = &[
    &["copy", "difference", "intersection", "symmetric_difference", "union"],
    &["add", "clear", "discard", "pop", "remove", "update"],
    &["isdisjoint", "issubset", "issuperset"],
];

impl Machine<'_> {
    #[inline(never)]
    pub(super) fn sequence_method(
        &mut self,
        sequence: &Value,
        id: usize,
        mut arguments: Arguments,
    ) -> Result<Value> {
        match arguments.callee {
            "extend" => {
                let more = self.collect(&arguments.one()?)?;
                self.sequences[id].extend(more);
            }
            "sort" => {
                arguments.positional.push(sequence.clone());
                if let Value::List(sorted) = self.sorted(arguments)? {
                    self.sequences[id] = mem::take(&mut self.sequences[sorted]);
                }
            }
            _ => return self.plain_sequence_method(sequence, id, arguments),
        }
        Ok(Value::None)
    }

    /// Those that cannot run the program's own code.
    #[inline(never)]
    fn plain_sequence_method(
        &mut self,
        sequence: &Value,
        id: usize,
        arguments: Arguments,
    ) -> Result<Value> {
        let len = self.sequences[id].len();
        match arguments.callee {
            "append" => self.splice(id, len, 0, vec![arguments.one()?])?,
            "clear" => arguments.exactly().map(|[]| self.sequences[id].clear())?,
            "copy" => {
                return arguments.exactly().and_then(|[]| self.list(self.sequences[id].clone()));
            }
            "count" => {
                let wanted = arguments.one()?;
                let counts = self.sequences[id]
                    .iter()
                    .map(|item| self.equal(item, &wanted).map(usize::from));
                return counts.sum::<Result<usize>>().map(Value::from);
            }
            "index" => {
                let ([wanted], bounds) = arguments.take(["", ""])?;
                let (start, stop) = search_bounds(len, bounds)?;
                return self.index_of(id, &wanted, start..stop).map(Value::from);
            }
            "insert" => {
                let [index, item] = arguments.exactly()?;
                let (at, _) = search_bounds(len, [Some(Value::Int(index.index()?)), None])?;
                self.splice(id, at, 0, vec![item])?;
            }
            "pop" => {
                let index = arguments.optional("")?.unwrap_or(Value::Int(-1));
                let item = self.item(sequence, &index)?;
                return self.delete_item(sequence, &index).map(|()| item);
            }
            "remove" => {
                self.splice(id, self.index_of(id, &arguments.one()?, 0..len)?, 1, Vec::new())?
            }
            "reverse" => {
                self.meter.step(len as u64 / 4)?;
                arguments.exactly().map(|[]| self.sequences[id].reverse())?;
            }
            other => return Err(unknown(other)),
        }
        Ok(Value::None)
    }

    fn index_of(&self, id: usize, wanted: &Value, within: std::ops::Range<usize>) -> Result<usize> {
        for at in within {
            if self.equal(&self.sequences[id][at], wanted)? {
                return Ok(at);
            }
        }
        Err(exception!(ValueError, "{} is not in list", self.repr(wanted)?))
    }

    #[inline(never)]
    pub(super) fn dict_of_keys(&mut self, arguments: Arguments) -> Result<Value> {
        let ([keys], [value]) = arguments.take([""])?;
        let table = self.table(Table::new())?;
        for key in self.collect(&keys)? {
            self.insert(table, key, value.clone().unwrap_or(Value::None))?;
        }
        Ok(Value::Dict(table))
    }

    #[inline(never)]
    pub(super) fn dict_method(&mut self, id: usize, mut arguments: Arguments) -> Result<Value> {
        match arguments.callee {
            "update" => {
                let keywords = mem::take(&mut arguments.keywords);
                if let Some(source) = arguments.optional("")? {
                    self.update(id, &source)?;
                }
                self.insert_keywords(id, keywords).map(|()| Value::None)
            }
            name if LOOKUPS.contains(&name) => {
                let ([key], [default]) = arguments.take([""])?;
                if name == "pop" {
                    let value = self.remove(id, &key)?.or(default);
                    return value.ok_or_else(|| self.missing_key(&key));
                }
                let value = self.get(id, &key)?.or(default).unwrap_or(Value::None);
                if name == "setdefault" {
                    self.insert(id, key, value.clone())?;
                }
                Ok(value)
            }
            name => arguments.exactly().and_then(|[]| match name {
                "keys" => Ok(Value::View(View::Keys, id)),
                "values" => Ok(Value::View(View::Values, id)),
                "items" => Ok(Value::View(View::Items, id)),
                "copy" => self.copy_table(id).map(Value::Dict),
                "clear" => {
                    self.tables[id] = Table::new();
                    Ok(Value::None)
                }
                "popitem" => match self.tables[id].pop() {
                    Some((_, (key, value))) => self.tuple(vec![key, value]),
                    None => Err(exception!(KeyError, "'popitem(): dictionary is empty'")),
                },
                other => Err(unknown(other)),
            }),
        }
    }

    fn set_of(&mut self, items: &Value) -> Result<usize> {
        self.collect(items).and_then(|items| self.set(items))
    }

    #[inline(never)]
    pub(super) fn set_method(&mut self, id: usize, arguments: Arguments) -> Result<Value> {
        let operator = match arguments.callee {
            "union" | "copy" => Operator::Or,
            "intersection" => Operator::And,
            "difference" => Operator::Subtract,
            "symmetric_difference" => Operator::Xor,
            "clear" => return self.dict_method(id, arguments),
            "add" => return self.insert(id, arguments.one()?, Value::None).map(|()| Value::None),
            "discard" => return self.remove(id, &arguments.one()?).map(|_| Value::None),
            "remove" => {
                return self.delete_item(&Value::Dict(id), &arguments.one()?).map(|()| Value::None);
            }
            "pop" => {
                let first = arguments.exactly().and_then(|[]| self.members(id))?.into_iter().next();
                let first = first.ok_or_else(|| exception!(KeyError, "'pop from an empty set'"))?;
                return self.remove(id, &first).map(|_| first);
            }
            "update" => {
                for items in arguments.rest()? {
                    self.collect(&items)?
                        .into_iter()
                        .try_for_each(|item| self.insert(id, item, Value::None))?;
                }
                return Ok(Value::None);
            }
            name => {
                let other = self.set_of(&arguments.one()?)?;
                return Ok(Value::Bool(match name {
                    "issubset" => self.is_subset(id, other)?,
                    "issuperset" => self.is_subset(other, id)?,
                    _ => self
                        .combine_sets(Operator::And, id, other)
                        .map(|shared| self.tables[shared].is_empty())?,
                }));
            }
        };
        let mut result = self.copy_table(id)?;
        for items in arguments.rest()? {
            let other = self.set_of(&items)?;
            result = self.combine_sets(operator, result, other)?;
        }
        Ok(Value::Set(result))
    }
}
