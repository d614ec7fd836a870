//! Makes functions and calls them.

use std::rc::Rc;

use super::scope::ScopeId;
use super::statement::Flow;
use super::{Machine, Table};
use crate::error::{Error, Result, exception};
use crate::syntax::{Argument, Expr, Function};
use crate::value::Value;

pub(crate) struct Closure<'a> {
    pub code: &'a Function,
    /// One for each parameter.
    defaults: Vec<Option<Value>>,
    scope: ScopeId,
}

/// What a call was given.
#[derive(Default)]
pub(crate) struct Arguments {
    /// The built-in that is called, for messages.
    pub callee: &'static str,
    pub positional: Vec<Value>,
    pub keywords: Vec<(Rc<str>, Value)>,
}

impl Arguments {
    pub fn of(positional: impl IntoIterator<Item = Value>) -> Self {
        Self { positional: positional.into_iter().collect(), ..Self::default() }
    }

    /// Takes out a keyword argument.
    pub fn keyword(&mut self, name: &str) -> Option<Value> {
        let at = self.keywords.iter().position(|(keyword, _)| &**keyword == name)?;
        Some(self.keywords.remove(at).1)
    }

    /// The positional arguments, once every keyword has been taken.
    pub fn rest(self) -> Result<Vec<Value>> {
        match self.keywords.first() {
            Some((word, _)) => Err(unexpected_keyword(self.callee, word)),
            None => Ok(self.positional),
        }
    }

    /// `R` required arguments, then optional ones that can also be given by name.
    pub fn take<const R: usize, const O: usize>(
        mut self,
        names: [&str; O],
    ) -> Result<([Value; R], [Option<Value>; O])> {
        let given = self.positional.len();
        if !(R..=R + O).contains(&given) {
            let wanted = if O == 0 { R.to_string() } else { format!("{R} to {}", R + O) };
            return Err(takes(self.callee, &wanted, given));
        }
        let mut values = std::mem::take(&mut self.positional).into_iter();
        let required = std::array::from_fn(|_| values.next().unwrap_or(Value::None));
        let optional = names.map(|name| values.next().or_else(|| self.keyword(name)));
        self.rest().map(|_| (required, optional))
    }

    pub fn exactly<const R: usize>(self) -> Result<[Value; R]> {
        self.take([]).map(|(required, [])| required)
    }

    pub fn one(self) -> Result<Value> {
        self.exactly().map(|[value]| value)
    }

    pub fn optional(self, name: &str) -> Result<Option<Value>> {
        self.take([name]).map(|([], [value])| value)
    }
}

fn takes(function: &str, wanted: &str, given: usize) -> Error {
    exception!(TypeError, "{function}() takes {wanted} argument(s) ({given} given)")
}

fn unexpected_keyword(function: &str, word: &str) -> Error {
    exception!(TypeError, "{function}() got an unexpected keyword argument '{word}'")
}

impl<'a> Machine<'a> {
    #[inline(never)]
    pub(super) fn closure(&mut self, code: &'a Function) -> Result<Value> {
        self.meter.allocate_values(2 + code.parameters.len())?;
        let mut defaults = Vec::with_capacity(code.parameters.len());
        for (_, default) in &code.parameters {
            defaults.push(default.as_ref().map(|default| self.evaluate(default)).transpose()?);
        }
        self.scopes.keep(self.scopes.current);
        self.closures.push(Closure { code, defaults, scope: self.scopes.current });
        Ok(Value::Function(self.closures.len() - 1))
    }

    #[inline(never)]
    pub(super) fn call_expression(
        &mut self,
        callee: &'a Expr,
        arguments: &'a [Argument],
    ) -> Result<Value> {
        let callee = self.evaluate(callee)?;
        let mut given = Arguments::default();
        for argument in arguments {
            match argument {
                Argument::Positional(value) => self.spread(value, &mut given.positional)?,
                Argument::Keyword(name, value) => {
                    given.keywords.push((name.clone(), self.evaluate(value)?))
                }
                Argument::Mapping(mapping) => self.spread_mapping(mapping, &mut given)?,
            }
        }
        self.call(&callee, given)
    }

    #[inline(never)]
    fn spread_mapping(&mut self, mapping: &'a Expr, given: &mut Arguments) -> Result<()> {
        let Value::Dict(id) = self.evaluate(mapping)? else {
            return Err(exception!(TypeError, "argument after ** must be a mapping"));
        };
        self.meter.allocate_values(2 * self.tables[id].len())?;
        for (key, value) in self.tables[id].values() {
            let Value::Str(name) = key else {
                return Err(exception!(TypeError, "keywords must be strings"));
            };
            given.keywords.push((name.clone(), value.clone()));
        }
        Ok(())
    }

    pub fn call(&mut self, callee: &Value, mut arguments: Arguments) -> Result<Value> {
        self.nested(|machine| {
            arguments.callee = match callee {
                Value::Builtin(name) | Value::MathFunction(name) | Value::Class(name) => name,
                Value::Method(method) => method.1,
                _ => "",
            };
            match callee {
                Value::Function(id) => machine.call_closure(*id, arguments),
                Value::Builtin(_) => machine.call_builtin(arguments),
                Value::MathFunction(_) => machine.call_math(arguments),
                Value::Class(_) => machine.construct(arguments),
                Value::Method(method) => machine.call_method(&method.0, arguments),
                _ => Err(callee.type_error("is not callable")),
            }
        })
    }

    fn call_closure(&mut self, id: usize, arguments: Arguments) -> Result<Value> {
        let Closure { code, scope, .. } = self.closures[id];
        let scope = self.open_scope(&code.variables, scope)?;
        let flow = self.in_scope(scope, |machine| {
            machine.bind(id, arguments).and_then(|()| machine.block(&code.body))
        });
        self.close_scope(scope);
        Ok(if let Flow::Return(value) = flow? { value } else { Value::None })
    }

    /// Gives the parameters their values, in the current scope.
    #[inline(never)]
    fn bind(&mut self, id: usize, mut arguments: Arguments) -> Result<()> {
        let code = self.closures[id].code;
        let (function, given) = (&code.name, arguments.positional.len());
        self.meter.step(code.parameters.len() as u64 * (1 + arguments.keywords.len() as u64))?;
        let extra = arguments.positional.split_off(given.min(code.positional));
        if let Some(name) = code.rest {
            let extra = self.tuple(extra)?;
            self.store(name, extra);
        } else if !extra.is_empty() {
            return Err(takes(function, &format!("{} positional", code.positional), given));
        }
        let mut positional = std::mem::take(&mut arguments.positional).into_iter();
        for (at, (name, _)) in code.parameters.iter().enumerate() {
            let word = &self.program.names[*name];
            let value = match (positional.next(), arguments.keyword(word)) {
                (Some(_), Some(_)) => Err(exception!(
                    TypeError,
                    "{function}() got multiple values for argument '{word}'"
                )),
                (Some(value), None) | (None, Some(value)) => Ok(value),
                (None, None) => self.closures[id].defaults[at].clone().ok_or_else(|| {
                    exception!(TypeError, "{function}() is missing its argument '{word}'")
                }),
            };
            self.store(*name, value?);
        }
        if let Some(name) = code.keywords {
            let table = self.table(Table::new())?;
            self.insert_keywords(table, arguments.keywords)?;
            self.store(name, Value::Dict(table));
        } else if let Some((word, _)) = arguments.keywords.first() {
            return Err(unexpected_keyword(function, word));
        }
        Ok(())
    }

    pub fn insert_keywords(&mut self, table: usize, keywords: Vec<(Rc<str>, Value)>) -> Result<()> {
        keywords
            .into_iter()
            .try_for_each(|(word, value)| self.insert(table, Value::Str(word), value))
    }
}
