//! Evaluates expressions. Each kind has a function of its own, which keeps the recursion's frames small.

use super::{Machine, Table};
use crate::error::{Result, refusal};
use crate::number;
use crate::syntax::{Collection, Comparison, Expr, Operator, Piece};
use crate::value::Value;

impl<'a> Machine<'a> {
    pub(super) fn evaluate(&mut self, expression: &'a Expr) -> Result<Value> {
        self.nested(|machine| match expression {
            Expr::Constant(value) => Ok(value.clone()),
            Expr::Name(name) => machine.load(*name),
            Expr::Formatted(pieces) => {
                machine.formatted(pieces).and_then(|text| machine.string(&text))
            }
            Expr::Not(value) => machine.holds(value).map(|holds| Value::Bool(!holds)),
            Expr::Unary(sign, value) => {
                machine.evaluate(value).and_then(|x| number::unary(&machine.meter, *sign, &x))
            }
            Expr::Binary(first, rest) => machine.fold(first, rest),
            Expr::Compare(first, rest) => machine.chain(first, rest).map(Value::Bool),
            Expr::And(items) => machine.first_that_is(false, items),
            Expr::Or(items) => machine.first_that_is(true, items),
            Expr::Conditional(parts) => {
                let holds = machine.holds(&parts[0])?;
                machine.evaluate(&parts[if holds { 1 } else { 2 }])
            }
            Expr::Named(name, value) => {
                machine.evaluate(value).inspect(|value| machine.store(*name, value.clone()))
            }
            Expr::Function(code) => machine.closure(code),
            Expr::Collection(collection, items) => machine.display(*collection, items),
            Expr::Dict(entries) => machine.dict_display(entries),
            Expr::Comprehension(code) => machine.comprehension(code),
            Expr::Starred(_) => Err(refusal!(Syntax, "`*` cannot unpack a value here")),
            Expr::Attribute(value, name) => {
                machine.evaluate(value).and_then(|value| machine.attribute(value, name))
            }
            Expr::Index(parts) => machine
                .operands(parts)
                .and_then(|[container, index]| machine.item(&container, &index)),
            Expr::Slice(parts) => machine.sliced(parts),
            Expr::Call(callee, arguments) => machine.call_expression(callee, arguments),
        })
    }

    pub(super) fn holds(&mut self, condition: &'a Expr) -> Result<bool> {
        self.evaluate(condition).map(|value| self.is_true(&value))
    }

    pub(super) fn operands<const N: usize>(&mut self, parts: &'a [Expr; N]) -> Result<[Value; N]> {
        let mut values = [const { Value::None }; N];
        for (value, part) in values.iter_mut().zip(parts) {
            *value = self.evaluate(part)?;
        }
        Ok(values)
    }

    #[inline(never)]
    fn sliced(&mut self, parts: &'a [Expr; 4]) -> Result<Value> {
        let [container, bounds @ ..] = self.operands(parts)?;
        self.slice(&container, &bounds)
    }

    #[inline(never)]
    fn fold(&mut self, first: &'a Expr, rest: &'a [(Operator, Expr)]) -> Result<Value> {
        let mut left = self.evaluate(first)?;
        for (operator, right) in rest {
            let right = self.evaluate(right)?;
            left = self.binary(*operator, &left, &right)?;
        }
        Ok(left)
    }

    #[inline(never)]
    fn chain(&mut self, first: &'a Expr, rest: &'a [(Comparison, Expr)]) -> Result<bool> {
        let mut left = self.evaluate(first)?;
        for (comparison, right) in rest {
            let right = self.evaluate(right)?;
            if !self.compare(*comparison, &left, &right)? {
                return Ok(false);
            }
            left = right;
        }
        Ok(true)
    }

    /// The first item of that truth, or else the last.
    #[inline(never)]
    fn first_that_is(&mut self, truth: bool, items: &'a [Expr]) -> Result<Value> {
        let mut value = Value::None;
        for item in items {
            value = self.evaluate(item)?;
            if self.is_true(&value) == truth {
                break;
            }
        }
        Ok(value)
    }

    /// Appends an element, or all that a starred one holds.
    pub(super) fn spread(&mut self, element: &'a Expr, values: &mut Vec<Value>) -> Result<()> {
        if let Expr::Starred(inner) = element {
            let inner = self.evaluate(inner)?;
            values.extend(self.collect(&inner)?);
        } else {
            values.push(self.evaluate(element)?);
        }
        Ok(())
    }

    #[inline(never)]
    fn display(&mut self, collection: Collection, items: &'a [Expr]) -> Result<Value> {
        let mut values = Vec::with_capacity(items.len());
        for item in items {
            self.spread(item, &mut values)?;
        }
        self.collection(collection, values)
    }

    pub fn collection(&mut self, collection: Collection, values: Vec<Value>) -> Result<Value> {
        match collection {
            Collection::Tuple => self.tuple(values),
            Collection::List => self.list(values),
            Collection::Set => self.set(values).map(Value::Set),
        }
    }

    #[inline(never)]
    fn dict_display(&mut self, entries: &'a [(Option<Expr>, Expr)]) -> Result<Value> {
        let id = self.table(Table::new())?;
        for (key, value) in entries {
            let key = key.as_ref().map(|key| self.evaluate(key)).transpose()?;
            match (key, self.evaluate(value)?) {
                (Some(key), value) => self.insert(id, key, value)?,
                (None, mapping @ Value::Dict(_)) => self.update(id, &mapping)?,
                (None, other) => return Err(other.type_error("is not a mapping")),
            }
        }
        Ok(Value::Dict(id))
    }

    #[inline(never)]
    fn formatted(&mut self, pieces: &'a [Piece]) -> Result<String> {
        self.nested(|machine| {
            let mut text = String::new();
            machine.meter.step(pieces.len() as u64)?;
            for piece in pieces {
                match piece {
                    Piece::Text(more) => machine.meter.push(&mut text, more)?,
                    Piece::Field { value, conversion, spec } => {
                        let (value, spec) = (machine.evaluate(value)?, machine.formatted(spec)?);
                        let field = machine.field(&value, *conversion, &spec)?;
                        machine.meter.push(&mut text, &field)?;
                    }
                }
            }
            Ok(text)
        })
    }
}
