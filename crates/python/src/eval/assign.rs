//! Assigns to targets, updates them and deletes them.

use super::Machine;
use crate::error::{Result, exception, refusal};
use crate::library;
use crate::syntax::{Expr, Operator};
use crate::value::Value;

impl<'a> Machine<'a> {
    pub(super) fn assign_all(&mut self, targets: &'a [Expr], value: &'a Expr) -> Result<()> {
        let value = self.evaluate(value)?;
        targets.iter().try_for_each(|target| self.assign(target, value.clone()))
    }

    pub(super) fn assign(&mut self, target: &'a Expr, value: Value) -> Result<()> {
        self.nested(|machine| match target {
            Expr::Name(name) => {
                machine.store(*name, value);
                Ok(())
            }
            Expr::Index(parts) => {
                let [container, index] = machine.operands(parts)?;
                machine.set_item(&container, index, value)
            }
            Expr::Slice(parts) => {
                let [container, bounds @ ..] = machine.operands(parts)?;
                machine.set_slice(&container, &bounds, Some(&value))
            }
            Expr::Collection(_, targets) => machine.unpack(targets, &value),
            Expr::Starred(target) => machine.assign(target, value),
            _ => Err(refusal!(Syntax, "this cannot be assigned to")),
        })
    }

    fn unpack(&mut self, targets: &'a [Expr], value: &Value) -> Result<()> {
        let star = targets.iter().position(|target| matches!(target, Expr::Starred(_)));
        let wanted = targets.len() - usize::from(star.is_some());
        let mut items = Vec::new();
        if star.is_some() {
            items = self.collect(value)?;
        } else {
            let mut cursor = self.cursor(value)?;
            while let Some(item) = self.next(&mut cursor)? {
                if items.len() == wanted {
                    return Err(exception!(
                        ValueError,
                        "too many values to unpack (expected {wanted})"
                    ));
                }
                items.push(item);
            }
        }
        if items.len() < wanted {
            return Err(exception!(
                ValueError,
                "not enough values to unpack (expected {wanted}, got {})",
                items.len()
            ));
        }
        if let Some(star) = star {
            let middle = items.drain(star..star + items.len() - wanted).collect();
            items.insert(star, self.list(middle)?);
        }
        targets.iter().zip(items).try_for_each(|(target, item)| self.assign(target, item))
    }

    /// `target += value` and its like, which evaluate the parts of the target once.
    pub(super) fn update_target(
        &mut self,
        target: &'a Expr,
        operator: Operator,
        value: &'a Expr,
    ) -> Result<()> {
        match target {
            Expr::Name(name) => {
                let (old, value) = (self.load(*name)?, self.evaluate(value)?);
                let new = self.in_place(operator, old, &value)?;
                self.store(*name, new);
                Ok(())
            }
            Expr::Index(parts) => {
                let [container, index] = self.operands(parts)?;
                let (old, value) = (self.item(&container, &index)?, self.evaluate(value)?);
                let new = self.in_place(operator, old, &value)?;
                self.set_item(&container, index, new)
            }
            _ => Err(refusal!(Unsupported, "`{}=` on a slice", operator.symbol())),
        }
    }

    pub(super) fn delete(&mut self, target: &'a Expr) -> Result<()> {
        self.nested(|machine| match target {
            Expr::Name(name) => match machine.scopes.slot(*name).0.take() {
                Some(_) => Ok(()),
                None => Err(library::undefined(&machine.program.names[*name])),
            },
            Expr::Index(parts) => {
                let [container, index] = machine.operands(parts)?;
                machine.delete_item(&container, &index)
            }
            Expr::Slice(parts) => {
                let [container, bounds @ ..] = machine.operands(parts)?;
                machine.set_slice(&container, &bounds, None)
            }
            Expr::Collection(_, targets) => {
                targets.iter().try_for_each(|target| machine.delete(target))
            }
            _ => Err(refusal!(Syntax, "this cannot be deleted")),
        })
    }
}
