//! Parses what has variables of its own: functions, lambdas and comprehensions.

use std::mem;

use super::parser::{Context, Parser, bind_target};
use super::{Action, Block, Clause, Comprehension, Expr, Function, Makes, Statement};
use crate::error::{Result, refusal};

impl Parser<'_> {
    pub fn definition(&mut self) -> Result<Action> {
        self.expect("def")?;
        let word = self.word()?;
        let name = self.bind_word(word.clone());
        self.expect("(")?;
        let mut function = self.parameters(")")?;
        function.name = word;
        self.optional("->", Self::expression)?;
        Ok(Action::Assign(vec![Expr::Name(name)], self.function_body(function, Self::block)?))
    }

    pub fn lambda(&mut self) -> Result<Expr> {
        let mut function = self.parameters(":")?;
        function.name = "<lambda>".into();
        self.function_body(function, |parser| {
            let (line, value) = (parser.line(), parser.expression()?);
            Ok(vec![Statement { line, action: Action::Return(value) }])
        })
    }

    fn parameters(&mut self, close: &str) -> Result<Box<Function>> {
        let mut function = Box::<Function>::default();
        let mut by_position = true;
        self.until(close, |parser| {
            if parser.eat("/") {
                return Ok(());
            }
            let (keywords, rest) = (parser.eat("**"), parser.eat("*"));
            by_position &= !rest;
            if rest && parser.symbol() == "," {
                return Ok(());
            }
            let name = parser.name()?;
            if close != ":" && parser.eat(":") {
                parser.expression()?;
            }
            if keywords {
                function.keywords = Some(name);
            } else if rest {
                function.rest = Some(name);
            } else {
                let default = parser.optional("=", Self::expression)?;
                let follows_default = matches!(function.parameters.last(), Some((_, Some(_))));
                if by_position && default.is_none() && follows_default {
                    return Err(refusal!(
                        Syntax,
                        "a parameter without a default follows one with a default"
                    ));
                }
                function.parameters.push((name, default));
                function.positional += usize::from(by_position);
            }
            Ok(())
        })?;
        Ok(function)
    }

    fn function_body(
        &mut self,
        mut function: Box<Function>,
        body: fn(&mut Self) -> Result<Block>,
    ) -> Result<Expr> {
        let named = function.parameters.iter().map(|(name, _)| *name);
        let bound = named.chain(function.rest).chain(function.keywords);
        let inner = Context { in_function: true, bound: bound.collect(), ..Context::default() };
        let outer = mem::replace(&mut self.context, inner);
        function.body = body(self)?;
        function.variables = mem::replace(&mut self.context, outer).into_variables();
        Ok(Expr::Function(function))
    }

    /// Reads the clauses that follow a comprehension's element.
    pub fn comprehension(&mut self, makes: Makes, element: Expr) -> Result<Expr> {
        let mut context = Context::default();
        let mut clauses = Vec::new();
        self.descend()?;
        while self.eat("for") {
            let target = self.loop_target()?;
            bind_target(&target, &mut context.bound)?;
            let source = self.disjunction()?;
            let mut conditions = Vec::new();
            while self.eat("if") {
                conditions.push(self.disjunction()?);
            }
            clauses.push(Clause { target, source, conditions });
        }
        self.nesting -= 1;
        let variables = context.into_variables();
        Ok(Expr::Comprehension(Box::new(Comprehension { makes, element, clauses, variables })))
    }
}
