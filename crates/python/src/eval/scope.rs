//! Variables: the globals, and a scope for each running function or comprehension.

use super::Machine;
use crate::error::{Result, exception};
use crate::library;
use crate::syntax::{Name, Variables};
use crate::value::Value;

/// A scope's own size, counted as values.
const SCOPE_VALUES: usize = 3;

/// `None` is the module.
pub(super) type ScopeId = Option<usize>;

struct Scope<'a> {
    variables: &'a Variables,
    values: Vec<Option<Value>>,
    parent: ScopeId,
    /// A closure or a generator needs it after its code has ended.
    kept: bool,
}

pub(super) struct Scopes<'a> {
    pub current: ScopeId,
    globals: Vec<Option<Value>>,
    all: Vec<Scope<'a>>,
    free: Vec<usize>,
}

impl Scopes<'_> {
    pub fn new(names: usize) -> Self {
        Self { current: None, globals: vec![None; names], all: Vec::new(), free: Vec::new() }
    }

    /// Where a name is stored, and whether that is among the globals.
    pub fn slot(&mut self, name: Name) -> (&mut Option<Value>, bool) {
        let mut next = self.current;
        while let Some(id) = next {
            let Variables { locals, globals } = self.all[id].variables;
            if let Ok(at) = locals.binary_search(&name) {
                return (&mut self.all[id].values[at], false);
            }
            next = self.all[id].parent.filter(|_| globals.binary_search(&name).is_err());
        }
        (&mut self.globals[name], true)
    }

    /// Keeps a scope, and those around it, to the end of the run.
    pub fn keep(&mut self, mut scope: ScopeId) {
        while let Some(id) = scope {
            self.all[id].kept = true;
            scope = self.all[id].parent;
        }
    }
}

impl<'a> Machine<'a> {
    pub(super) fn open_scope(
        &mut self,
        variables: &'a Variables,
        parent: ScopeId,
    ) -> Result<usize> {
        let count = variables.locals.len();
        self.meter.step(count as u64 / 4)?;
        self.meter.allocate_values(SCOPE_VALUES + count)?;
        let scope = Scope { variables, values: vec![None; count], parent, kept: false };
        if let Some(id) = self.scopes.free.pop() {
            self.scopes.all[id] = scope;
            return Ok(id);
        }
        self.scopes.all.push(scope);
        Ok(self.scopes.all.len() - 1)
    }

    pub(super) fn close_scope(&mut self, id: usize) {
        let scope = &mut self.scopes.all[id];
        if !scope.kept {
            self.meter.free_values(SCOPE_VALUES + scope.values.len());
            scope.values = Vec::new();
            self.scopes.free.push(id);
        }
    }

    pub(super) fn in_scope<T>(&mut self, id: usize, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.scopes.current.replace(id);
        let result = work(self);
        self.scopes.current = outer;
        result
    }

    pub(super) fn load(&mut self, name: Name) -> Result<Value> {
        let word = &self.program.names[name];
        match self.scopes.slot(name) {
            (Some(value), _) => Ok(value.clone()),
            (None, true) => {
                self.meter.step(2)?;
                library::builtin(word)
            }
            (None, false) => Err(exception!(
                UnboundLocalError,
                "cannot access local variable '{word}' where it is not associated with a value"
            )),
        }
    }

    pub(super) fn store(&mut self, name: Name, value: Value) {
        *self.scopes.slot(name).0 = Some(value);
    }
}
