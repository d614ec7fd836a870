//! The parser's state: its place among the tokens, its nesting, and the names that each function binds.

use std::rc::Rc;

use indexmap::IndexSet;

use super::lexer::{Token, tokens};
use super::{Collection, Expr, Name, Program, Variables};
use crate::error::{Error, Result, refusal};
use crate::limits::{Limits, within};

pub(crate) fn parse(source: &str, limits: &Limits) -> Result<Program> {
    within(source.len(), limits.source_bytes, ["it is longer than", "bytes"])?;
    let source = source.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n");
    let mut parser = Parser {
        tokens: tokens(&source, 1)?,
        position: 0,
        nesting: 0,
        limits,
        names: IndexSet::new(),
        context: Context::default(),
    };
    let body = parser.statements().map_err(|error| error.at(parser.line()))?;
    Ok(Program { body, names: parser.names })
}

pub(super) struct Parser<'a> {
    pub tokens: Vec<(Token, u32)>,
    pub position: usize,
    pub nesting: usize,
    pub limits: &'a Limits,
    pub names: IndexSet<Rc<str>>,
    pub context: Context,
}

/// What is known of the function, or the module, that is being read.
#[derive(Default)]
pub(super) struct Context {
    pub in_function: bool,
    pub in_loop: bool,
    pub bound: Vec<Name>,
    pub globals: Vec<Name>,
    pub nonlocals: Vec<Name>,
}

impl Context {
    pub fn into_variables(self) -> Variables {
        let [mut locals, globals, nonlocals] =
            [self.bound, self.globals, self.nonlocals].map(|mut names| {
                names.sort_unstable();
                names.dedup();
                names
            });
        locals.retain(|name| {
            globals.binary_search(name).is_err() && nonlocals.binary_search(name).is_err()
        });
        Variables { locals, globals }
    }
}

impl Parser<'_> {
    pub fn peek(&self) -> &Token {
        self.peek_ahead(0)
    }

    pub fn peek_ahead(&self, distance: usize) -> &Token {
        self.tokens.get(self.position + distance).map_or(&Token::End, |(token, _)| token)
    }

    pub fn line(&self) -> u32 {
        self.tokens.get(self.position).or(self.tokens.last()).map_or(1, |(_, line)| *line)
    }

    /// The next token if it is a symbol, and otherwise nothing.
    pub fn symbol(&self) -> &'static str {
        if let Token::Symbol(symbol) = self.peek() { symbol } else { "" }
    }

    pub fn eat(&mut self, symbol: &str) -> bool {
        let found = self.symbol() == symbol;
        self.position += usize::from(found);
        found
    }

    pub fn expect(&mut self, symbol: &str) -> Result<()> {
        if self.eat(symbol) { Ok(()) } else { Err(self.unexpected(&format!("`{symbol}`"))) }
    }

    pub fn unexpected(&self, wanted: &str) -> Error {
        match self.symbol() {
            word @ ("class" | "with" | "yield" | "async" | "await" | "@" | "...") => {
                refusal!(Unsupported, "`{word}`")
            }
            _ => refusal!(Syntax, "expected {wanted}, found {}", self.peek()),
        }
    }

    pub fn word(&mut self) -> Result<Rc<str>> {
        let Token::Name(word) = self.peek().clone() else { return Err(self.unexpected("a name")) };
        self.position += 1;
        Ok(word)
    }

    pub fn name(&mut self) -> Result<Name> {
        let word = self.word()?;
        Ok(self.names.insert_full(word).0)
    }

    /// Makes a word a variable of the current function.
    pub fn bind_word(&mut self, word: Rc<str>) -> Name {
        let name = self.names.insert_full(word).0;
        self.context.bound.push(name);
        name
    }

    pub fn bound_name(&mut self) -> Result<Name> {
        let word = self.word()?;
        Ok(self.bind_word(word))
    }

    /// Goes a level down. An error ends the parse, so the caller restores `nesting` only on success.
    pub fn descend(&mut self) -> Result<()> {
        self.nesting += 1;
        within(self.nesting, self.limits.nesting, ["its text is nested more than", "levels deep"])
    }

    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.descend()?;
        let result = read(self)?;
        self.nesting -= 1;
        Ok(result)
    }

    /// Reads an item if this symbol announces it.
    pub fn optional<T>(
        &mut self,
        symbol: &str,
        item: fn(&mut Self) -> Result<T>,
    ) -> Result<Option<T>> {
        self.eat(symbol).then(|| item(self)).transpose()
    }

    /// Reads one or more items that this symbol separates.
    pub fn separated<T>(&mut self, by: &str, item: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(by) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads items that commas separate, and then the closing symbol.
    pub fn until<T>(
        &mut self,
        close: &str,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while self.symbol() != close {
            items.push(item(self)?);
            if !self.eat(",") {
                break;
            }
        }
        self.expect(close)?;
        Ok(items)
    }
}

/// Checks that an expression can be assigned to, and adds the names that this would bind.
pub(super) fn bind_target(target: &Expr, bound: &mut Vec<Name>) -> Result<()> {
    match target {
        Expr::Name(name) => bound.push(*name),
        Expr::Index(_) | Expr::Slice(_) => {}
        Expr::Attribute(..) => return Err(refusal!(Unsupported, "assignment to an attribute")),
        Expr::Collection(Collection::Tuple | Collection::List, items) => {
            if items.iter().filter(|item| matches!(item, Expr::Starred(_))).count() > 1 {
                return Err(refusal!(Syntax, "only one target can have a `*`"));
            }
            for item in items {
                bind_target(if let Expr::Starred(inner) = item { inner } else { item }, bound)?;
            }
        }
        _ => {
            return Err(refusal!(
                Syntax,
                "only a name, an element or a list of them can be assigned to"
            ));
        }
    }
    Ok(())
}
