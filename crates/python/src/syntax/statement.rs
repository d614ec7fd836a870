//! Parses statements.

use std::mem;
use std::rc::Rc;

use super::lexer::Token;
use super::parser::{Context, Parser, bind_target};
use super::{Action, Block, Branch, Expr, For, Handler, Name, Operator, Statement, Try};
use crate::error::{Result, refusal};
use crate::library::math;

impl Parser<'_> {
    /// Reads to the end of the block or the program.
    pub fn statements(&mut self) -> Result<Block> {
        let mut block = Block::new();
        while !matches!(self.peek(), Token::Dedent | Token::End) {
            let line = self.line();
            let action = match self.symbol() {
                "if" => self.if_statement()?,
                "while" => Action::While(
                    Box::new(self.branch(Self::loop_body)?),
                    self.optional_block("else")?,
                ),
                "for" => self.for_statement()?,
                "try" => self.try_statement()?,
                "def" => self.definition()?,
                _ if self.at_match_statement() => return Err(refusal!(Unsupported, "`match`")),
                _ => {
                    self.simple_statements(&mut block)?;
                    continue;
                }
            };
            block.push(Statement { line, action });
        }
        Ok(block)
    }

    /// `match` is also an ordinary name, but no other line that starts with a name ends in a colon.
    fn at_match_statement(&self) -> bool {
        let line = self.tokens[self.position..]
            .iter()
            .take_while(|(token, _)| !matches!(token, Token::Newline));
        matches!(self.peek(), Token::Name(word) if &**word == "match")
            && matches!(line.last(), Some((Token::Symbol(":"), _)))
    }

    /// Reads a colon and what it governs.
    pub fn block(&mut self) -> Result<Block> {
        self.expect(":")?;
        if !matches!(self.peek(), Token::Newline) {
            let mut block = Block::new();
            self.simple_statements(&mut block)?;
            return Ok(block);
        }
        self.position += 1;
        if !matches!(self.peek(), Token::Indent) {
            return Err(self.unexpected("an indented block"));
        }
        self.position += 1;
        let block = self.nested(Self::statements)?;
        self.position += 1;
        Ok(block)
    }

    fn optional_block(&mut self, keyword: &str) -> Result<Block> {
        if self.eat(keyword) { self.block() } else { Ok(Block::new()) }
    }

    fn loop_body(&mut self) -> Result<Block> {
        let outer = mem::replace(&mut self.context.in_loop, true);
        let body = self.block();
        self.context.in_loop = outer;
        body
    }

    /// Reads a keyword, its condition and its body.
    fn branch(&mut self, body: fn(&mut Self) -> Result<Block>) -> Result<Branch> {
        let line = self.line();
        self.position += 1;
        Ok(Branch { line, condition: self.expression()?, body: body(self)? })
    }

    fn if_statement(&mut self) -> Result<Action> {
        let mut branches = vec![self.branch(Self::block)?];
        while self.symbol() == "elif" {
            branches.push(self.branch(Self::block)?);
        }
        Ok(Action::If(branches, self.optional_block("else")?))
    }

    fn for_statement(&mut self) -> Result<Action> {
        self.expect("for")?;
        let target = self.loop_target()?;
        bind_target(&target, &mut self.context.bound)?;
        let (source, body) = (self.expressions()?, self.loop_body()?);
        let otherwise = self.optional_block("else")?;
        Ok(Action::For(Box::new(For { target, source, body, otherwise })))
    }

    fn try_statement(&mut self) -> Result<Action> {
        self.expect("try")?;
        let body = self.block()?;
        if !matches!(self.symbol(), "except" | "finally") {
            return Err(self.unexpected("`except` or `finally`"));
        }
        let mut handlers = Vec::new();
        while self.eat("except") {
            let class = if self.symbol() == ":" { None } else { Some(self.expression()?) };
            let name = self.optional("as", Self::bound_name)?;
            handlers.push(Handler { class, name, body: self.block()? });
        }
        let (otherwise, finally) = (self.optional_block("else")?, self.optional_block("finally")?);
        Ok(Action::Try(Box::new(Try { body, handlers, otherwise, finally })))
    }

    fn at_statement_end(&self) -> bool {
        matches!(self.peek(), Token::Newline | Token::Symbol(";"))
    }

    fn simple_statements(&mut self, block: &mut Block) -> Result<()> {
        loop {
            block.push(Statement { line: self.line(), action: self.simple_statement()? });
            let more = self.eat(";");
            if matches!(self.peek(), Token::Newline) {
                self.position += 1;
                return Ok(());
            }
            if !more {
                return Err(self.unexpected("the end of the line"));
            }
        }
    }

    fn simple_statement(&mut self) -> Result<Action> {
        let keyword = self.symbol();
        self.position += 1;
        Ok(match keyword {
            "pass" => Action::Pass,
            "break" | "continue" if !self.context.in_loop => {
                return Err(refusal!(Syntax, "`{keyword}` is outside a loop"));
            }
            "return" | "nonlocal" if !self.context.in_function => {
                return Err(refusal!(Syntax, "`{keyword}` is outside a function"));
            }
            "break" => Action::Break,
            "continue" => Action::Continue,
            "return" if self.at_statement_end() => Action::Return(Expr::NONE),
            "return" => Action::Return(self.expressions()?),
            "raise" if self.at_statement_end() => Action::Raise(None),
            "raise" => {
                let raised = self.expression()?;
                self.optional("from", Self::expression)?;
                Action::Raise(Some(raised))
            }
            "assert" => {
                let condition = self.expression()?;
                Action::Assert(condition, self.optional(",", Self::expression)?.map(Box::new))
            }
            "del" => {
                let target = self.expressions()?;
                bind_target(&target, &mut self.context.bound)?;
                Action::Delete(target)
            }
            "global" | "nonlocal" => {
                let names = self.separated(",", Self::name)?;
                let Context { globals, nonlocals, .. } = &mut self.context;
                if keyword == "global" { globals } else { nonlocals }.extend(names);
                Action::Pass
            }
            "import" => self.import()?,
            "from" => self.import_members()?,
            _ => {
                self.position -= 1;
                self.assignment()?
            }
        })
    }

    fn math_module(&mut self) -> Result<()> {
        match &*self.word()? {
            "math" => Ok(()),
            other => Err(refusal!(Unsupported, "`import {other}`")),
        }
    }

    /// Binds the name after any `as`, or else the word that was imported.
    fn alias(&mut self, word: Rc<str>) -> Result<Name> {
        if self.eat("as") { self.bound_name() } else { Ok(self.bind_word(word)) }
    }

    fn import(&mut self) -> Result<Action> {
        let module = |parser: &mut Self| {
            parser.math_module()?;
            Ok((parser.alias("math".into())?, None))
        };
        self.separated(",", module).map(Action::Import)
    }

    fn import_members(&mut self) -> Result<Action> {
        self.math_module()?;
        self.expect("import")?;
        if self.eat("*") {
            let names =
                math::members().map(|member| (self.bind_word(member.into()), Some(member.into())));
            return Ok(Action::Import(names.collect()));
        }
        let member = |parser: &mut Self| {
            let word = parser.word()?;
            Ok((parser.alias(word.clone())?, Some(word)))
        };
        let names =
            if self.eat("(") { self.until(")", member) } else { self.separated(",", member) };
        names.map(Action::Import)
    }

    /// An assignment of any kind, or a bare expression.
    fn assignment(&mut self) -> Result<Action> {
        let mut value = self.expressions()?;
        let update = self.symbol().strip_suffix('=');
        if let Some(&(operator, ..)) =
            Operator::ALL.iter().find(|(_, symbol, _)| Some(*symbol) == update)
        {
            if matches!(value, Expr::Collection(..)) {
                return Err(refusal!(Syntax, "`{}` takes one target", self.symbol()));
            }
            bind_target(&value, &mut self.context.bound)?;
            self.position += 1;
            return Ok(Action::Update(Box::new((value, operator, self.expressions()?))));
        }
        if self.eat(":") {
            bind_target(&value, &mut self.context.bound)?;
            self.expression()?;
            if self.symbol() != "=" {
                return Ok(Action::Pass);
            }
        }
        let mut targets = Vec::new();
        while self.eat("=") {
            bind_target(&value, &mut self.context.bound)?;
            targets.push(mem::replace(&mut value, self.expressions()?));
        }
        Ok(if targets.is_empty() {
            Action::Evaluate(value)
        } else {
            Action::Assign(targets, value)
        })
    }
}
