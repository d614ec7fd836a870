//! Runs statements.

use std::rc::Rc;

use super::{Arguments, Machine};
use crate::error::{Error, ErrorKind, Result, exception};
use crate::library::{classes, math};
use crate::syntax::{Action, Branch, Expr, For, Handler, Name, Statement, Try};
use crate::value::Value;

/// Where a statement sends control.
pub(super) enum Flow {
    Next,
    Break,
    Continue,
    Return(Value),
}

impl<'a> Machine<'a> {
    pub(super) fn block(&mut self, block: &'a [Statement]) -> Result<Flow> {
        for Statement { line, action } in block {
            match self.nested(|machine| machine.act(action)) {
                Ok(Flow::Next) => {}
                other => return other.map_err(|error| error.at(*line)),
            }
        }
        Ok(Flow::Next)
    }

    fn act(&mut self, action: &'a Action) -> Result<Flow> {
        let done = match action {
            Action::Break => return Ok(Flow::Break),
            Action::Continue => return Ok(Flow::Continue),
            Action::Return(value) => return self.evaluate(value).map(Flow::Return),
            Action::If(branches, otherwise) => return self.choose(branches, otherwise),
            Action::While(branch, otherwise) => return self.while_loop(branch, otherwise),
            Action::For(code) => return self.for_loop(code),
            Action::Try(code) => return self.attempt(code),
            Action::Pass => Ok(()),
            Action::Evaluate(value) => self.evaluate(value).map(drop),
            Action::Assign(targets, value) => self.assign_all(targets, value),
            Action::Update(parts) => self.update_target(&parts.0, parts.1, &parts.2),
            Action::Delete(target) => self.delete(target),
            Action::Raise(value) => self.raise(value.as_ref()),
            Action::Assert(condition, message) => self.assert(condition, message.as_deref()),
            Action::Import(names) => self.import(names),
        };
        done.map(|()| Flow::Next)
    }

    fn choose(&mut self, branches: &'a [Branch], otherwise: &'a [Statement]) -> Result<Flow> {
        for branch in branches {
            if self.holds(&branch.condition).map_err(|error| error.at(branch.line))? {
                return self.block(&branch.body);
            }
        }
        self.block(otherwise)
    }

    /// Runs a loop's body once. `Some` ends the loop.
    fn turn(&mut self, body: &'a [Statement]) -> Result<Option<Flow>> {
        Ok(match self.block(body)? {
            Flow::Next | Flow::Continue => None,
            Flow::Break => Some(Flow::Next),
            flow @ Flow::Return(_) => Some(flow),
        })
    }

    fn while_loop(&mut self, branch: &'a Branch, otherwise: &'a [Statement]) -> Result<Flow> {
        while self.holds(&branch.condition)? {
            if let Some(flow) = self.turn(&branch.body)? {
                return Ok(flow);
            }
        }
        self.block(otherwise)
    }

    fn for_loop(&mut self, code: &'a For) -> Result<Flow> {
        let source = self.evaluate(&code.source)?;
        let mut cursor = self.cursor(&source)?;
        while let Some(item) = self.next(&mut cursor)? {
            self.assign(&code.target, item)?;
            if let Some(flow) = self.turn(&code.body)? {
                return Ok(flow);
            }
        }
        self.block(&code.otherwise)
    }

    fn attempt(&mut self, code: &'a Try) -> Result<Flow> {
        let result = match self.block(&code.body) {
            Ok(Flow::Next) => self.block(&code.otherwise),
            Err(error) => self.handle(&code.handlers, error),
            flow => flow,
        };
        // A `finally` that returns would swallow a limit or a refusal, so it does not run after one.
        match &result {
            Err(error) if matches!(error.kind(), ErrorKind::Exception(_)) => {
                self.meter.scan(error.message())?
            }
            Err(_) => return result,
            Ok(_) => {}
        }
        match self.block(&code.finally)? {
            Flow::Next => result,
            flow => Ok(flow),
        }
    }

    fn handle(&mut self, handlers: &'a [Handler], error: Error) -> Result<Flow> {
        let ErrorKind::Exception(class) = error.kind() else { return Err(error) };
        self.meter.scan(error.message())?;
        for handler in handlers {
            if let Some(caught) = &handler.class {
                let caught = self.evaluate(caught)?;
                if !self.is_subclass(class, &caught)? {
                    continue;
                }
            }
            if let Some(name) = handler.name {
                let value = self.exception(error.clone())?;
                self.store(name, value);
            }
            let outer = self.handling.replace(error);
            let result = self.block(&handler.body);
            self.handling = outer;
            if let Some(name) = handler.name {
                self.scopes.slot(name).0.take();
            }
            return result;
        }
        Err(error)
    }

    fn raise(&mut self, value: Option<&'a Expr>) -> Result<()> {
        let Some(value) = value else {
            return Err(self
                .handling
                .clone()
                .unwrap_or_else(|| exception!(RuntimeError, "No active exception to reraise")));
        };
        Err(match self.evaluate(value)? {
            Value::Exception(error) => (*error).clone(),
            Value::Class(class) if classes::is_exception(class) => {
                Error::new(ErrorKind::Exception(class), "")
            }
            _ => exception!(TypeError, "exceptions must derive from BaseException"),
        })
    }

    fn assert(&mut self, condition: &'a Expr, message: Option<&'a Expr>) -> Result<()> {
        if self.holds(condition)? {
            return Ok(());
        }
        let message = message.map(|message| self.evaluate(message)).transpose()?;
        Err(self.new_error("AssertionError", Arguments::of(message))?)
    }

    fn import(&mut self, names: &[(Name, Option<Rc<str>>)]) -> Result<()> {
        self.meter.step(names.len() as u64)?;
        for (name, member) in names {
            self.store(*name, member.as_deref().map_or(Ok(Value::MathModule), math::member)?);
        }
        Ok(())
    }
}
