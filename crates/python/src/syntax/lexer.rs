//! From text to tokens, with indentation made explicit.

use std::fmt;
use std::rc::Rc;

use crate::error::{Result, refusal};
use crate::number;
use crate::value::Value;

const KEYWORDS: &str = "False None True and as assert async await break class continue def del elif else except \
    finally for from global if import in is lambda nonlocal not or pass raise return try while with yield";
/// Longest first.
const SYMBOLS: &str = "**= //= >>= <<= ... ** // >> << <= >= == != -> := += -= *= /= %= &= |= ^= \
    + - * / % & | ^ ~ < > ( ) [ ] { } , : . ; = @";

#[derive(Clone)]
pub(super) enum Token {
    Name(Rc<str>),
    /// A keyword, an operator or punctuation.
    Symbol(&'static str),
    Number(Value),
    /// What lies between the quotes, with its escapes still in it.
    String {
        body: Rc<str>,
        raw: bool,
        formatted: bool,
    },
    Newline,
    Indent,
    Dedent,
    End,
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "`{name}`"),
            Self::Symbol(symbol) => write!(f, "`{symbol}`"),
            Self::Number(_) => f.write_str("a number"),
            Self::String { .. } => f.write_str("a string"),
            Self::Newline => f.write_str("the end of the line"),
            Self::Indent => f.write_str("an indented line"),
            Self::Dedent => f.write_str("the end of the block"),
            Self::End => f.write_str("the end of the program"),
        }
    }
}

/// Each token with its line. The last is `End`.
pub(super) fn tokens(source: &str, first_line: u32) -> Result<Vec<(Token, u32)>> {
    let mut lexer = Lexer { rest: source, line: first_line, ..Lexer::default() };
    lexer.lines().map_err(|error| error.at(lexer.line))?;
    Ok(lexer.tokens)
}

#[derive(Default)]
struct Lexer<'a> {
    rest: &'a str,
    line: u32,
    tokens: Vec<(Token, u32)>,
    indents: Vec<usize>,
    /// The unclosed brackets, with their lines.
    open: Vec<(&'static str, u32)>,
}

impl<'a> Lexer<'a> {
    fn push(&mut self, token: Token) {
        self.tokens.push((token, self.line));
    }

    fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(bytes);
        self.rest = rest;
        taken
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        self.take(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()))
    }

    fn lines(&mut self) -> Result<()> {
        loop {
            let margin = self.take_while(|c| matches!(c, ' ' | '\t' | '\x0c'));
            if self.rest.is_empty() || self.rest.starts_with(['#', '\n']) {
                self.take_while(|c| c != '\n');
            } else {
                let widen = |width, c| if c == '\t' { width / 8 * 8 + 8 } else { width + 1 };
                self.indent(margin.chars().fold(0, widen))?;
                self.logical_line()?;
                self.push(Token::Newline);
            }
            if self.rest.is_empty() {
                self.indent(0)?;
                self.push(Token::End);
                return Ok(());
            }
            self.take(1);
            self.line += 1;
        }
    }

    fn indent(&mut self, width: usize) -> Result<()> {
        if width > self.indents.last().copied().unwrap_or(0) {
            self.indents.push(width);
            self.push(Token::Indent);
        }
        while self.indents.pop_if(|open| *open > width).is_some() {
            self.push(Token::Dedent);
        }
        if width != self.indents.last().copied().unwrap_or(0) {
            return Err(refusal!(Syntax, "the indentation matches no outer block"));
        }
        Ok(())
    }

    fn logical_line(&mut self) -> Result<()> {
        while let Some(next) = self.rest.chars().next() {
            match next {
                ' ' | '\t' | '\x0c' => _ = self.take(1),
                '#' => _ = self.take_while(|c| c != '\n'),
                '\n' if self.open.is_empty() => break,
                _ if next == '\n' || self.rest.starts_with("\\\n") => {
                    self.take(if next == '\n' { 1 } else { 2 });
                    self.line += 1;
                }
                '"' | '\'' => self.string("")?,
                '0'..='9' => self.number()?,
                '.' if self.rest[1..].starts_with(|c: char| c.is_ascii_digit()) => self.number()?,
                _ if next.is_alphabetic() || next == '_' => self.word()?,
                _ => self.symbol(next)?,
            }
        }
        match self.open.last() {
            Some(&(bracket, line)) => Err(refusal!(Syntax, "`{bracket}` is never closed").at(line)),
            None => Ok(()),
        }
    }

    fn word(&mut self) -> Result<()> {
        let word = self.take_while(|c| c.is_alphanumeric() || c == '_');
        if self.rest.starts_with(['"', '\'']) {
            match word.to_ascii_lowercase().as_str() {
                prefix @ ("r" | "u" | "f" | "rf" | "fr") => return self.string(prefix),
                "b" | "rb" | "br" => return Err(refusal!(Unsupported, "a bytes literal")),
                _ => {}
            }
        }
        let keyword = KEYWORDS.split(' ').find(|keyword| *keyword == word);
        self.push(keyword.map_or_else(|| Token::Name(word.into()), Token::Symbol));
        Ok(())
    }

    fn symbol(&mut self, next: char) -> Result<()> {
        let Some(symbol) = SYMBOLS.split(' ').find(|symbol| self.rest.starts_with(symbol)) else {
            return Err(refusal!(Syntax, "{next:?} has no meaning outside a string"));
        };
        match symbol {
            "(" | "[" | "{" => self.open.push((symbol, self.line)),
            ")" | "]" | "}" => _ = self.open.pop(),
            _ => {}
        }
        self.take(symbol.len());
        self.push(Token::Symbol(symbol));
        Ok(())
    }

    fn number(&mut self) -> Result<()> {
        let start = self.rest;
        let digit = |c: char| c.is_ascii_digit() || c == '_';
        let mut is_float = false;
        if self.take_while(digit) == "0" && self.rest.starts_with(['x', 'X', 'o', 'O', 'b', 'B']) {
            self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        } else {
            if self.rest.starts_with('.') {
                self.take(1);
                self.take_while(digit);
                is_float = true;
            }
            let exponent = self.rest.strip_prefix(['e', 'E']);
            let exponent = exponent.map(|rest| rest.strip_prefix(['+', '-']).unwrap_or(rest));
            if let Some(exponent) = exponent.filter(|rest| rest.starts_with(digit)) {
                self.rest = exponent;
                self.take_while(digit);
                is_float = true;
            }
        }
        if self.rest.starts_with(['j', 'J']) {
            return Err(refusal!(Unsupported, "a complex number"));
        }
        let text = &start[..start.len() - self.rest.len()];
        let value = if is_float {
            number::parse_float(text).map(Value::Float)
        } else {
            number::parse_int(text, 0).map(Value::from)
        };
        let value = value.ok_or_else(|| refusal!(Syntax, "`{text}` is not a valid number"))?;
        self.push(Token::Number(value));
        Ok(())
    }

    fn string(&mut self, prefix: &str) -> Result<()> {
        let triple = self.rest.starts_with("\"\"\"") || self.rest.starts_with("'''");
        let quote = self.take(if triple { 3 } else { 1 });
        let mut characters = self.rest.char_indices();
        let length = loop {
            match characters.next() {
                Some((_, '\\')) => _ = characters.next(),
                Some((at, _)) if self.rest[at..].starts_with(quote) => break at,
                Some((_, c)) if triple || c != '\n' => {}
                _ => return Err(refusal!(Syntax, "a string is never closed")),
            }
        };
        let body = self.take(length);
        self.take(quote.len());
        let (raw, formatted) = (prefix.contains('r'), prefix.contains('f'));
        self.push(Token::String { body: body.into(), raw, formatted });
        self.line += body.matches('\n').count() as u32;
        Ok(())
    }
}
