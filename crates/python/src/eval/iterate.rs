//! Iteration, which is lazy wherever Python's is.

use std::rc::Rc;

use super::{Arguments, Machine, Table};
use crate::error::{Result, exception};
use crate::syntax::{Comprehension, Makes, Operator};
use crate::value::{Range, Value, View};

/// A cursor's size, counted as values.
const CURSOR_VALUES: usize = 3;

/// A place in something iterable. It holds another iterator only as `Shared`, so cursors do not nest deeply.
pub(crate) enum Cursor<'a> {
    /// A list can change as it is read.
    Sequence {
        id: usize,
        at: usize,
    },
    Table {
        id: usize,
        view: View,
        at: usize,
        len: usize,
    },
    Text {
        text: Rc<str>,
        at: usize,
    },
    Range(Box<Range>),
    Items(std::vec::IntoIter<Value>),
    Shared(usize),
    Enumerate {
        source: Box<Self>,
        count: Value,
    },
    /// `map`, or `zip` if there is no function.
    Parallel {
        function: Option<Value>,
        sources: Vec<Self>,
    },
    Filter {
        function: Option<Value>,
        source: Box<Self>,
    },
    /// With a cursor for each clause that has begun.
    Generator {
        code: &'a Comprehension,
        scope: usize,
        loops: Vec<Self>,
    },
}

impl<'a> Machine<'a> {
    pub fn cursor(&self, value: &Value) -> Result<Cursor<'a>> {
        let table = |id: usize, view| Cursor::Table { id, view, at: 0, len: self.tables[id].len() };
        Ok(match value {
            Value::List(id) | Value::Tuple(id) => Cursor::Sequence { id: *id, at: 0 },
            Value::Dict(id) => table(*id, View::Keys),
            Value::View(view, id) => table(*id, *view),
            Value::Set(id) => Cursor::Items(self.members(*id)?.into_iter()),
            Value::Str(text) => Cursor::Text { text: text.clone(), at: 0 },
            Value::Range(range) => Cursor::Range(Box::new(**range)),
            Value::Iterator(id) => Cursor::Shared(*id),
            _ => return Err(value.type_error("is not iterable")),
        })
    }

    pub fn iterator(&mut self, cursor: Cursor<'a>) -> Result<Value> {
        let inner = match &cursor {
            Cursor::Parallel { sources, .. } => sources.len(),
            Cursor::Generator { code, .. } => code.clauses.len(),
            _ => 1,
        };
        self.meter.allocate_values(CURSOR_VALUES * (1 + inner))?;
        self.iterators.push(Some(cursor));
        Ok(Value::Iterator(self.iterators.len() - 1))
    }

    pub fn collect(&mut self, value: &Value) -> Result<Vec<Value>> {
        let mut cursor = self.cursor(value)?;
        self.drain(&mut cursor)
    }

    fn drain(&mut self, cursor: &mut Cursor<'a>) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        while let Some(item) = self.next(cursor)? {
            self.meter.allocate_values(1)?;
            items.push(item);
        }
        Ok(items)
    }

    pub fn next(&mut self, cursor: &mut Cursor<'a>) -> Result<Option<Value>> {
        self.nested(|machine| match cursor {
            Cursor::Sequence { id, at } => {
                Ok(machine.sequences[*id].get(*at).cloned().inspect(|_| *at += 1))
            }
            Cursor::Table { id, view, at, len } => machine.next_entry(*id, *view, at, *len),
            Cursor::Text { text, at } => {
                let Some(next) = text[*at..].chars().next() else { return Ok(None) };
                *at += next.len_utf8();
                machine.string(next.encode_utf8(&mut [0; 4])).map(Some)
            }
            Cursor::Range(range) => {
                let Range { start, stop, step } = **range;
                let more = if step > 0 { start < stop } else { start > stop };
                Ok(more.then_some(Value::Int(start as i64)).inspect(|_| range.start += step))
            }
            Cursor::Items(items) => Ok(items.next()),
            Cursor::Shared(id) => machine.next_shared(*id),
            Cursor::Enumerate { source, count } => machine.next_numbered(source, count),
            Cursor::Parallel { function, sources } => {
                machine.next_parallel(function.as_ref(), sources)
            }
            Cursor::Filter { function, source } => machine.next_passing(function.as_ref(), source),
            Cursor::Generator { code, scope, loops } => {
                machine.in_scope(*scope, |machine| machine.generate(code, loops))
            }
        })
    }

    #[inline(never)]
    fn next_entry(
        &mut self,
        id: usize,
        view: View,
        at: &mut usize,
        len: usize,
    ) -> Result<Option<Value>> {
        if self.tables[id].len() != len {
            return Err(exception!(RuntimeError, "dictionary changed size during iteration"));
        }
        let Some((key, value)) = self.tables[id].get_index(*at).map(|(_, entry)| entry.clone())
        else {
            return Ok(None);
        };
        *at += 1;
        Ok(Some(match view {
            View::Keys => key,
            View::Values => value,
            View::Items => self.tuple(vec![key, value])?,
        }))
    }

    #[inline(never)]
    fn next_shared(&mut self, id: usize) -> Result<Option<Value>> {
        let mut cursor = self.iterators[id]
            .take()
            .ok_or_else(|| exception!(ValueError, "generator already executing"))?;
        let item = self.next(&mut cursor);
        self.iterators[id] = Some(cursor);
        item
    }

    #[inline(never)]
    fn next_numbered(
        &mut self,
        source: &mut Cursor<'a>,
        count: &mut Value,
    ) -> Result<Option<Value>> {
        let Some(item) = self.next(source)? else { return Ok(None) };
        let following = self.binary(Operator::Add, count, &Value::Int(1))?;
        self.tuple(vec![std::mem::replace(count, following), item]).map(Some)
    }

    #[inline(never)]
    fn next_parallel(
        &mut self,
        function: Option<&Value>,
        sources: &mut [Cursor<'a>],
    ) -> Result<Option<Value>> {
        let mut items = Vec::new();
        for source in sources {
            let Some(item) = self.next(source)? else { return Ok(None) };
            items.push(item);
        }
        match function {
            _ if items.is_empty() => Ok(None),
            Some(function) => self.call(function, Arguments::of(items)).map(Some),
            None => self.tuple(items).map(Some),
        }
    }

    #[inline(never)]
    fn next_passing(
        &mut self,
        function: Option<&Value>,
        source: &mut Cursor<'a>,
    ) -> Result<Option<Value>> {
        while let Some(item) = self.next(source)? {
            let verdict = self.apply(function, &item)?;
            if self.is_true(&verdict) {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }

    /// Calls a key or filter function, where none stands for the identity.
    pub fn apply(&mut self, function: Option<&Value>, item: &Value) -> Result<Value> {
        let Some(function) = function else { return Ok(item.clone()) };
        self.call(function, Arguments::of([item.clone()]))
    }

    #[inline(never)]
    fn generate(
        &mut self,
        code: &'a Comprehension,
        loops: &mut Vec<Cursor<'a>>,
    ) -> Result<Option<Value>> {
        'items: while let Some(innermost) = loops.last_mut() {
            let Some(item) = self.next(innermost)? else {
                loops.pop();
                continue;
            };
            let clause = &code.clauses[loops.len() - 1];
            self.assign(&clause.target, item)?;
            for condition in &clause.conditions {
                if !self.holds(condition)? {
                    continue 'items;
                }
            }
            let Some(inner) = code.clauses.get(loops.len()) else {
                return self.evaluate(&code.element).map(Some);
            };
            let source = self.evaluate(&inner.source)?;
            loops.push(self.cursor(&source)?);
        }
        Ok(None)
    }

    #[inline(never)]
    pub(super) fn comprehension(&mut self, code: &'a Comprehension) -> Result<Value> {
        // The first source is evaluated at once, and outside the comprehension's scope.
        let source = self.evaluate(&code.clauses[0].source)?;
        let loops = vec![self.cursor(&source)?];
        let scope = self.open_scope(&code.variables, self.scopes.current)?;
        let mut cursor = Cursor::Generator { code, scope, loops };
        if code.makes == Makes::Generator {
            self.scopes.keep(Some(scope));
            return self.iterator(cursor);
        }
        let items = self.drain(&mut cursor);
        self.close_scope(scope);
        if let Makes::Collection(collection) = code.makes {
            return self.collection(collection, items?);
        }
        let (pairs, table) = (self.list(items?)?, self.table(Table::new())?);
        self.update(table, &pairs).map(|()| Value::Dict(table))
    }
}
