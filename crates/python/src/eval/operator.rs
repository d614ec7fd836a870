//! Binary operators on strings and containers. Those on numbers are `number`'s.

use std::mem;

use super::Machine;
use crate::error::{Result, exception};
use crate::limits::VALUE_BYTES;
use crate::number;
use crate::syntax::Operator;
use crate::value::{Value, View};

impl Machine<'_> {
    #[inline(never)]
    pub fn binary(&mut self, operator: Operator, left: &Value, right: &Value) -> Result<Value> {
        use Value::{Dict, List, Set, Str, Tuple};
        match (operator, left, right) {
            (Operator::Add, Str(a), Str(b)) => self.string(&[&**a, b].concat()),
            (Operator::Add, List(a), List(b)) => {
                self.list([&self.sequences[*a][..], &self.sequences[*b]].concat())
            }
            (Operator::Add, Tuple(a), Tuple(b)) => {
                self.tuple([&self.sequences[*a][..], &self.sequences[*b]].concat())
            }
            (Operator::Multiply, Str(_) | List(_) | Tuple(_), _) => self.repeat(left, right),
            (Operator::Multiply, _, Str(_) | List(_) | Tuple(_)) => self.repeat(right, left),
            (Operator::Modulo, Str(template), _) => self.string(&self.percent(template, right)?),
            (Operator::Or, Dict(a), Dict(_)) => {
                let merged = self.copy_table(*a)?;
                self.update(merged, right).map(|()| Dict(merged))
            }
            (
                Operator::Or | Operator::And | Operator::Subtract | Operator::Xor,
                Set(a) | Value::View(View::Keys, a),
                Set(b) | Value::View(View::Keys, b),
            ) => self.combine_sets(operator, *a, *b).map(Set),
            _ => number::binary(&self.meter, operator, left, right),
        }
    }

    /// As `binary`, but a list, dict or set on the left is changed rather than copied.
    pub(super) fn in_place(
        &mut self,
        operator: Operator,
        left: Value,
        right: &Value,
    ) -> Result<Value> {
        if let (Operator::Add, Value::List(id)) = (operator, &left) {
            let more = self.collect(right)?;
            self.sequences[*id].extend(more);
            return Ok(left);
        }
        match (&left, self.binary(operator, &left, right)?) {
            (Value::List(old), Value::List(new)) => {
                self.sequences[*old] = mem::take(&mut self.sequences[new])
            }
            (Value::Dict(old), Value::Dict(new)) | (Value::Set(old), Value::Set(new)) => {
                self.tables.swap(*old, new)
            }
            (_, result) => return Ok(result),
        }
        Ok(left)
    }

    fn repeat(&mut self, sequence: &Value, count: &Value) -> Result<Value> {
        let kind = count.type_name();
        let refuse =
            |_| exception!(TypeError, "can't multiply sequence by non-int of type '{kind}'");
        let count = count.index().map_err(refuse)?.max(0) as u64;
        let (Value::List(id) | Value::Tuple(id)) = sequence else {
            let text = sequence.text()?;
            self.meter
                .allocate(count.saturating_mul(text.len() as u64).saturating_add(VALUE_BYTES))?;
            return Ok(Value::Str(text.repeat(count as usize).into()));
        };
        let total = count.saturating_mul(self.sequences[*id].len() as u64);
        self.meter.allocate(total.saturating_mul(VALUE_BYTES))?;
        let repeated = self.sequence(Vec::new())?;
        let mut items = Vec::with_capacity(total as usize);
        items.extend(self.sequences[*id].iter().cycle().take(total as usize).cloned());
        self.sequences[repeated] = items;
        let kind = if matches!(sequence, Value::List(_)) { Value::List } else { Value::Tuple };
        Ok(kind(repeated))
    }

    pub fn combine_sets(&mut self, operator: Operator, a: usize, b: usize) -> Result<usize> {
        let keep_shared = matches!(operator, Operator::Or | Operator::And);
        let mut members = Vec::new();
        for (own, other, keep_own) in [
            (a, b, operator != Operator::And),
            (b, a, matches!(operator, Operator::Or | Operator::Xor)),
        ] {
            self.meter.step(self.tables[own].len() as u64)?;
            for (member, _) in self.tables[own].values() {
                if if self.get(other, member)?.is_some() { keep_shared } else { keep_own } {
                    members.push(member.clone());
                }
            }
        }
        self.set(members)
    }
}
