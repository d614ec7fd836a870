//! Parses operators, from the loosest to the tightest.

use super::lexer::Token;
use super::parser::Parser;
use super::{Collection, Comparison, Expr, Operator, Sign};
use crate::error::Result;

impl Parser<'_> {
    /// One expression, or a tuple without brackets.
    pub fn expressions(&mut self) -> Result<Expr> {
        self.bare_tuple(Self::element)
    }

    /// What lies between `for` and `in`, and the `in`.
    pub fn loop_target(&mut self) -> Result<Expr> {
        let target = self.bare_tuple(|parser| parser.starred(|parser| parser.binary(0)))?;
        self.expect("in")?;
        Ok(target)
    }

    fn bare_tuple(&mut self, item: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        let first = item(self)?;
        if self.symbol() != "," {
            return Ok(first);
        }
        let mut items = vec![first];
        while self.eat(",")
            && !matches!(
                self.peek(),
                Token::Newline | Token::Symbol("=" | "in" | ":" | ";" | ")" | "]")
            )
        {
            items.push(item(self)?);
        }
        Ok(Expr::Collection(Collection::Tuple, items))
    }

    /// An expression that may have a `*` before it.
    pub fn element(&mut self) -> Result<Expr> {
        self.starred(Self::expression)
    }

    fn starred(&mut self, item: fn(&mut Self) -> Result<Expr>) -> Result<Expr> {
        if self.eat("*") { Ok(Expr::Starred(Box::new(item(self)?))) } else { item(self) }
    }

    pub fn expression(&mut self) -> Result<Expr> {
        self.nested(|parser| {
            if parser.eat("lambda") {
                return parser.lambda();
            }
            if matches!(parser.peek_ahead(1), Token::Symbol(":=")) {
                let name = parser.bound_name()?;
                parser.position += 1;
                return Ok(Expr::Named(name, Box::new(parser.expression()?)));
            }
            let value = parser.disjunction()?;
            if !parser.eat("if") {
                return Ok(value);
            }
            let condition = parser.disjunction()?;
            parser.expect("else")?;
            Ok(Expr::Conditional(Box::new([condition, value, parser.expression()?])))
        })
    }

    pub fn disjunction(&mut self) -> Result<Expr> {
        fn joined(mut items: Vec<Expr>, join: fn(Vec<Expr>) -> Expr) -> Expr {
            if items.len() == 1 { items.remove(0) } else { join(items) }
        }
        let all = |it: &mut Self| Ok(joined(it.separated("and", Self::negation)?, Expr::And));
        Ok(joined(self.separated("or", all)?, Expr::Or))
    }

    fn negation(&mut self) -> Result<Expr> {
        if self.eat("not") {
            return Ok(Expr::Not(Box::new(self.nested(Self::negation)?)));
        }
        let first = self.binary(0)?;
        let mut rest = Vec::new();
        while let Some(comparison) = self.comparison()? {
            rest.push((comparison, self.binary(0)?));
        }
        Ok(if rest.is_empty() { first } else { Expr::Compare(Box::new(first), rest) })
    }

    fn comparison(&mut self) -> Result<Option<Comparison>> {
        Ok(if self.eat("in") {
            Some(Comparison::In)
        } else if self.eat("not") {
            self.expect("in")?;
            Some(Comparison::NotIn)
        } else if self.eat("is") {
            Some(if self.eat("not") { Comparison::IsNot } else { Comparison::Is })
        } else {
            let found = Comparison::SYMBOLS.into_iter().find(|(_, symbol)| self.eat(symbol));
            found.map(|(comparison, _)| comparison)
        })
    }

    /// Reads operators that bind tighter than `above`.
    fn binary(&mut self, above: u8) -> Result<Expr> {
        let first = self.unary()?;
        let mut rest = Vec::new();
        while let Some(&(operator, _, precedence)) = Operator::ALL
            .iter()
            .find(|(_, symbol, precedence)| *precedence > above && self.eat(symbol))
        {
            rest.push((operator, self.nested(|parser| parser.binary(precedence))?));
        }
        Ok(if rest.is_empty() { first } else { Expr::Binary(Box::new(first), rest) })
    }

    fn unary(&mut self) -> Result<Expr> {
        let signs = [(Sign::Minus, "-"), (Sign::Plus, "+"), (Sign::Invert, "~")];
        if let Some(&(sign, _)) = signs.iter().find(|(_, symbol)| self.eat(symbol)) {
            return Ok(Expr::Unary(sign, Box::new(self.nested(Self::unary)?)));
        }
        let base = self.primary()?;
        if self.eat("**") {
            let exponent = self.nested(Self::unary)?;
            return Ok(Expr::Binary(Box::new(base), vec![(Operator::Power, exponent)]));
        }
        Ok(base)
    }
}
