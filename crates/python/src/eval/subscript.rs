//! Indexes and slices.

use std::rc::Rc;

use super::Machine;
use crate::error::{Error, Result, exception, refusal};
use crate::value::{Range, Value};

/// Where an index falls in a sequence of that length, counting a negative one from the end.
fn position(container: &Value, len: i128, index: &Value) -> Result<i128> {
    let name = container.type_name();
    let kind = index.type_name();
    let not_an_index =
        |_| exception!(TypeError, "{name} indices must be integers or slices, not {kind}");
    let index = index.index().map_err(not_an_index)?;
    let at = i128::from(index) + if index < 0 { len } else { 0 };
    if (0..len).contains(&at) {
        Ok(at)
    } else {
        Err(exception!(IndexError, "{name} index out of range"))
    }
}

/// The positions that a slice picks from a sequence of that length.
fn slice_bounds(len: i128, [start, stop, step]: &[Value; 3]) -> Result<Range> {
    let read = |bound: &Value| {
        bound.clone().unless_none().map(|bound| bound.index().map(i128::from)).transpose()
    };
    let step = read(step)?.unwrap_or(1);
    if step == 0 {
        return Err(exception!(ValueError, "slice step cannot be zero"));
    }
    let (low, high) = if step > 0 { (0, len) } else { (-1, len - 1) };
    let clamp = |at: i128| (if at < 0 { at + len } else { at }).clamp(low, high);
    let (first, last) = if step > 0 { (low, high) } else { (high, low) };
    let (start, stop) = (read(start)?.map_or(first, clamp), read(stop)?.map_or(last, clamp));
    Ok(Range { start, stop, step })
}

/// The positions that the optional `start` and `stop` of a search leave.
pub(crate) fn search_bounds(len: usize, bounds: [Option<Value>; 2]) -> Result<(usize, usize)> {
    let [start, stop] = bounds.map(|bound| bound.unwrap_or(Value::None));
    let within = slice_bounds(len as i128, &[start, stop, Value::None])?;
    Ok((within.start as usize, within.stop as usize))
}

fn positions(range: Range) -> impl Iterator<Item = usize> {
    (0..range.len()).map(move |at| range.get(at) as usize)
}

fn not_subscriptable(container: &Value) -> Error {
    container.type_error("is not subscriptable")
}

fn immutable(container: &Value) -> Error {
    container.type_error("does not support item assignment")
}

impl Machine<'_> {
    pub fn missing_key(&self, key: &Value) -> Error {
        self.repr(key).map_or_else(|limit| limit, |key| exception!(KeyError, "{key}"))
    }

    pub fn locate(&self, container: &Value, index: &Value) -> Result<usize> {
        position(container, self.len(container)?, index).map(|at| at as usize)
    }

    #[inline(never)]
    pub fn item(&self, container: &Value, index: &Value) -> Result<Value> {
        match container {
            Value::List(id) | Value::Tuple(id) => {
                Ok(self.sequences[*id][self.locate(container, index)?].clone())
            }
            Value::Dict(id) => self.get(*id, index)?.ok_or_else(|| self.missing_key(index)),
            Value::Str(text) => {
                self.string(&String::from_iter(text.chars().nth(self.locate(container, index)?)))
            }
            Value::Range(range) => {
                Ok(Value::Int(range.get(position(container, range.len(), index)?) as i64))
            }
            _ => Err(not_subscriptable(container)),
        }
    }

    pub(super) fn set_item(&mut self, container: &Value, index: Value, value: Value) -> Result<()> {
        match container {
            Value::List(id) => {
                self.locate(container, &index).map(|at| self.sequences[*id][at] = value)
            }
            Value::Dict(id) => self.insert(*id, index, value),
            _ => Err(immutable(container)),
        }
    }

    pub fn delete_item(&mut self, container: &Value, index: &Value) -> Result<()> {
        match container {
            Value::List(id) => self.splice(*id, self.locate(container, index)?, 1, Vec::new()),
            Value::Dict(id) => {
                self.remove(*id, index)?.map(drop).ok_or_else(|| self.missing_key(index))
            }
            _ => Err(immutable(container)),
        }
    }

    /// Replaces a run of a list's elements, and pays for moving those after it.
    pub fn splice(
        &mut self,
        list: usize,
        start: usize,
        removed: usize,
        items: Vec<Value>,
    ) -> Result<()> {
        self.meter.step((self.sequences[list].len() - start) as u64 / 16)?;
        self.meter.allocate_values(items.len())?;
        self.sequences[list].splice(start..start + removed, items);
        Ok(())
    }

    #[inline(never)]
    pub fn slice(&mut self, container: &Value, bounds: &[Value; 3]) -> Result<Value> {
        let picked =
            slice_bounds(self.len(container).map_err(|_| not_subscriptable(container))?, bounds)?;
        let elements =
            |id: &usize| positions(picked).map(|at| self.sequences[*id][at].clone()).collect();
        match container {
            Value::List(id) => self.list(elements(id)),
            Value::Tuple(id) => self.tuple(elements(id)),
            Value::Str(text) => {
                let stride = usize::try_from(picked.step.abs()).unwrap_or(usize::MAX);
                let lowest = picked.start.min(picked.get(picked.len() - 1)).max(0) as usize;
                let characters =
                    text.chars().skip(lowest).step_by(stride).take(picked.len() as usize);
                let text: String = characters.collect();
                self.string(&if picked.step > 0 { text } else { text.chars().rev().collect() })
            }
            Value::Range(range) => {
                let parts =
                    [range.get(picked.start), range.get(picked.stop), range.step * picked.step];
                self.range(parts)
            }
            _ => Err(not_subscriptable(container)),
        }
    }

    pub fn range(&self, [start, stop, step]: [i128; 3]) -> Result<Value> {
        if [start, stop, step].iter().any(|part| part.abs() >= i64::MAX.into()) {
            return Err(refusal!(Unsupported, "a range beyond 64 bits"));
        }
        self.meter.allocate_values(3)?;
        Ok(Value::Range(Rc::new(Range { start, stop, step })))
    }

    /// Assigns to a slice of a list, or deletes it.
    pub(super) fn set_slice(
        &mut self,
        container: &Value,
        bounds: &[Value; 3],
        value: Option<&Value>,
    ) -> Result<()> {
        let Value::List(id) = *container else { return Err(immutable(container)) };
        let items = value.map(|value| self.collect(value)).transpose()?;
        let picked = slice_bounds(self.len(container)?, bounds)?;
        let count = picked.len() as usize;
        match items {
            _ if picked.step == 1 => {
                self.splice(id, picked.start as usize, count, items.unwrap_or_default())
            }
            Some(items) if items.len() == count => {
                positions(picked).zip(items).for_each(|(at, item)| self.sequences[id][at] = item);
                Ok(())
            }
            Some(items) => Err(exception!(
                ValueError,
                "attempt to assign sequence of size {} to extended slice of size {count}",
                items.len()
            )),
            None => {
                self.meter.step(self.sequences[id].len() as u64)?;
                let mut kept = vec![true; self.sequences[id].len()];
                positions(picked).for_each(|at| kept[at] = false);
                let mut kept = kept.into_iter();
                self.sequences[id].retain(|_| kept.next() == Some(true));
                Ok(())
            }
        }
    }
}
