//! Runs a program by walking its tree.

mod assign;
mod call;
mod compare;
mod expression;
mod heap;
mod iterate;
mod operator;
mod scope;
mod statement;
mod subscript;

pub(crate) use call::Arguments;
use call::Closure;
pub(crate) use heap::Table;
pub(crate) use iterate::Cursor;
use scope::Scopes;
pub(crate) use subscript::search_bounds;

use crate::Outcome;
use crate::error::{Error, Result};
use crate::limits::{Limits, Meter};
use crate::syntax::Program;
use crate::value::Value;

/// All the state of one run.
pub(crate) struct Machine<'a> {
    program: &'a Program,
    pub meter: Meter,
    pub printed: String,
    /// The elements of every list and tuple.
    pub sequences: Vec<Vec<Value>>,
    /// The entries of every dict and set.
    pub tables: Vec<Table>,
    /// An iterator is taken out while it advances.
    iterators: Vec<Option<Cursor<'a>>>,
    pub closures: Vec<Closure<'a>>,
    scopes: Scopes<'a>,
    /// What a bare `raise` raises.
    handling: Option<Error>,
}

impl<'a> Machine<'a> {
    pub fn new(program: &'a Program, limits: &Limits) -> Self {
        Self {
            program,
            meter: Meter::new(limits),
            printed: String::new(),
            sequences: Vec::new(),
            tables: Vec::new(),
            iterators: Vec::new(),
            closures: Vec::new(),
            scopes: Scopes::new(program.names.len()),
            handling: None,
        }
    }

    pub fn run(mut self) -> Result<Outcome> {
        self.block(&self.program.body)?;
        let name = self.program.names.get_index_of("ans");
        let ans = name.and_then(|name| self.scopes.slot(name).0.clone());
        let ans = ans.map(|ans| self.str(&ans)).transpose()?;
        self.meter.check_output(ans.as_ref().map_or(0, String::len))?;
        Ok(Outcome { ans, printed: self.printed })
    }

    /// Does some work a level down.
    fn nested<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.meter.enter()?;
        let result = work(self);
        self.meter.leave();
        result
    }
}
