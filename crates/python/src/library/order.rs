//! `min`, `max` and sorting.

use crate::error::{Result, exception};
use crate::eval::{Arguments, Cursor, Machine};
use crate::syntax::Comparison;
use crate::value::Value;

impl Machine<'_> {
    /// The first item that no other beats by that comparison.
    #[inline(never)]
    pub(super) fn extreme(&mut self, beats: Comparison, mut arguments: Arguments) -> Result<Value> {
        let (name, function) =
            (arguments.callee, arguments.keyword("key").and_then(Value::unless_none));
        let default = arguments.keyword("default");
        let values = arguments.rest()?;
        let mut cursor = match &values[..] {
            [] => return Err(exception!(TypeError, "{name} expected at least 1 argument, got 0")),
            [items] => self.cursor(items)?,
            _ => Cursor::Items(values.into_iter()),
        };
        let mut best: Option<(Value, Value)> = None;
        while let Some(item) = self.next(&mut cursor)? {
            let key = self.apply(function.as_ref(), &item)?;
            if best.as_ref().map_or(Ok(true), |(best, _)| self.compare(beats, &key, best))? {
                best = Some((key, item));
            }
        }
        best.map(|(_, item)| item)
            .or(default)
            .ok_or_else(|| exception!(ValueError, "{name}() arg is an empty sequence"))
    }

    #[inline(never)]
    pub(super) fn sorted(&mut self, mut arguments: Arguments) -> Result<Value> {
        let function = arguments.keyword("key").and_then(Value::unless_none);
        let reverse = arguments.keyword("reverse").is_some_and(|reverse| self.is_true(&reverse));
        let items = self.collect(&arguments.one()?)?;
        let mut keys = Vec::with_capacity(items.len());
        for item in &items {
            keys.push(self.apply(function.as_ref(), item)?);
        }
        let order =
            self.merge_sort(&keys, if reverse { Comparison::Greater } else { Comparison::Less })?;
        self.list(order.into_iter().map(|at| items[at].clone()).collect())
    }

    /// The keys' positions in stable order. The standard sort may panic on an order that is not total, as
    /// Python's is not, and cannot stop at an error.
    #[inline(never)]
    fn merge_sort(&mut self, keys: &[Value], before: Comparison) -> Result<Vec<usize>> {
        let mut order: Vec<usize> = (0..keys.len()).collect();
        let mut run = 1;
        while run < keys.len() {
            let mut merged = Vec::with_capacity(keys.len());
            for pair in order.chunks(2 * run) {
                let (mut left, mut right) = pair.split_at(run.min(pair.len()));
                while let (Some(&a), Some(&b)) = (left.first(), right.first()) {
                    let is_before = self.compare(before, &keys[b], &keys[a])?;
                    let side = if is_before { &mut right } else { &mut left };
                    merged.extend(side.split_off_first());
                }
                merged.extend(left.iter().chain(right));
            }
            (order, run) = (merged, 2 * run);
        }
        Ok(order)
    }
}
