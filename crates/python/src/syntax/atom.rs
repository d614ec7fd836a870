//! Parses names, literals and brackets, and the calls, subscripts and attributes that follow them.

use super::lexer::Token;
use super::parser::Parser;
use super::{Argument, Collection, Expr, Makes};
use crate::error::Result;
use crate::value::Value;

impl Parser<'_> {
    pub fn primary(&mut self) -> Result<Expr> {
        let mut value = self.atom()?;
        let nesting = self.nesting;
        loop {
            value = if self.eat("(") {
                Expr::Call(Box::new(value), self.until(")", Self::argument)?)
            } else if self.eat("[") {
                self.subscript(value)?
            } else if self.eat(".") {
                Expr::Attribute(Box::new(value), self.word()?)
            } else {
                self.nesting = nesting;
                return Ok(value);
            };
            // Each link of a chain wraps those before it.
            self.descend()?;
        }
    }

    fn argument(&mut self) -> Result<Argument> {
        if self.eat("**") {
            return Ok(Argument::Mapping(self.expression()?));
        }
        if matches!((self.peek(), self.peek_ahead(1)), (Token::Name(_), Token::Symbol("="))) {
            let word = self.word()?;
            self.position += 1;
            return Ok(Argument::Keyword(word, self.expression()?));
        }
        let value = self.element()?;
        if self.symbol() != "for" {
            return Ok(Argument::Positional(value));
        }
        self.comprehension(Makes::Generator, value).map(Argument::Positional)
    }

    fn subscript(&mut self, container: Expr) -> Result<Expr> {
        let start = if self.symbol() == ":" { Expr::NONE } else { self.expressions()? };
        if self.eat("]") {
            return Ok(Expr::Index(Box::new([container, start])));
        }
        let mut parts = Box::new([container, start, Expr::NONE, Expr::NONE]);
        for part in &mut parts[2..] {
            if self.eat(":") && !matches!(self.symbol(), ":" | "]") {
                *part = self.expression()?;
            }
        }
        self.expect("]")?;
        Ok(Expr::Slice(parts))
    }

    fn atom(&mut self) -> Result<Expr> {
        let constant = match self.peek() {
            Token::Name(_) => return self.name().map(Expr::Name),
            Token::String { .. } => return self.strings(),
            Token::Symbol("(") => return self.bracketed(Collection::Tuple, ")"),
            Token::Symbol("[") => return self.bracketed(Collection::List, "]"),
            Token::Symbol("{") => return self.bracketed(Collection::Set, "}"),
            Token::Number(number @ Value::Big(big)) => {
                self.limits.check_integer(big.bits()).map(|()| number.clone())?
            }
            Token::Number(number) => number.clone(),
            Token::Symbol("None") => Value::None,
            Token::Symbol("True") => Value::Bool(true),
            Token::Symbol("False") => Value::Bool(false),
            _ => return Err(self.unexpected("a value")),
        };
        self.position += 1;
        Ok(Expr::Constant(constant))
    }

    fn bracketed(&mut self, collection: Collection, close: &str) -> Result<Expr> {
        self.position += 1;
        let (braces, parentheses) =
            (collection == Collection::Set, collection == Collection::Tuple);
        if braces && matches!(self.symbol(), "}" | "**") {
            return self.until(close, Self::entry).map(Expr::Dict);
        }
        if self.eat(close) {
            return Ok(Expr::Collection(collection, Vec::new()));
        }
        let first = self.element()?;
        if braces && self.eat(":") {
            return self.dict(first);
        }
        if self.symbol() == "for" {
            let makes = if parentheses { Makes::Generator } else { Makes::Collection(collection) };
            let comprehension = self.comprehension(makes, first)?;
            return self.expect(close).map(|()| comprehension);
        }
        if parentheses && self.eat(close) {
            return Ok(first);
        }
        Ok(Expr::Collection(collection, self.after(first, close, Self::element)?))
    }

    /// Reads on from the colon after the first key.
    fn dict(&mut self, key: Expr) -> Result<Expr> {
        let value = self.expression()?;
        if self.symbol() == "for" {
            let pair = Expr::Collection(Collection::Tuple, vec![key, value]);
            let comprehension = self.comprehension(Makes::Dict, pair)?;
            return self.expect("}").map(|()| comprehension);
        }
        self.after((Some(key), value), "}", Self::entry).map(Expr::Dict)
    }

    fn entry(&mut self) -> Result<(Option<Expr>, Expr)> {
        if self.eat("**") {
            return Ok((None, self.expression()?));
        }
        let key = self.expression()?;
        self.expect(":")?;
        Ok((Some(key), self.expression()?))
    }

    /// Reads the rest of a list whose first item has been read.
    fn after<T>(
        &mut self,
        first: T,
        close: &str,
        item: fn(&mut Self) -> Result<T>,
    ) -> Result<Vec<T>> {
        if !self.eat(",") {
            return self.expect(close).map(|()| vec![first]);
        }
        let mut items = self.until(close, item)?;
        items.insert(0, first);
        Ok(items)
    }
}
