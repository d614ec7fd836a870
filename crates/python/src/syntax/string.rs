//! Parses string literals: their escapes, and the fields of f-strings.

use std::mem;

use super::lexer::{Token, tokens};
use super::parser::Parser;
use super::{Expr, Piece};
use crate::error::{Result, refusal};
use crate::scan::{take, take_any};
use crate::value::Value;

impl Parser<'_> {
    /// Reads adjacent literals as one.
    pub fn strings(&mut self) -> Result<Expr> {
        let mut pieces = Vec::new();
        while let Token::String { body, raw, formatted } = self.peek().clone() {
            let fields = if formatted { Fields::Outer } else { Fields::None };
            pieces.extend(self.pieces(&mut &*body, raw, fields)?);
            self.position += 1;
        }
        Ok(match &pieces[..] {
            [Piece::Text(text)] => Expr::Constant(Value::Str(text.as_str().into())),
            _ => Expr::Formatted(pieces),
        })
    }

    fn pieces(&mut self, rest: &mut &str, raw: bool, fields: Fields) -> Result<Vec<Piece>> {
        let mut pieces = Vec::new();
        let mut text = String::new();
        while !(fields == Fields::Spec && rest.starts_with('}')) {
            let Some(next) = take(rest) else { break };
            match next {
                '\\' if !raw => escape(rest, &mut text)?,
                '{' | '}' if fields == Fields::Outer && rest.starts_with(next) => {
                    text.extend(take(rest))
                }
                '}' if fields == Fields::Outer => {
                    return Err(refusal!(Syntax, "an f-string has a single `}}`"));
                }
                '{' if fields != Fields::None => {
                    pieces.push(Piece::Text(mem::take(&mut text)));
                    self.nested(|parser| parser.field(rest, raw, &mut pieces))?;
                }
                _ => text.push(next),
            }
        }
        pieces.push(Piece::Text(text));
        Ok(pieces)
    }

    /// Reads from after a `{` to after its `}`.
    fn field(&mut self, rest: &mut &str, raw: bool, pieces: &mut Vec<Piece>) -> Result<()> {
        let unclosed = || refusal!(Syntax, "an f-string has a `{{` that is never closed");
        let (source, after) = rest.split_at(expression_length(rest).ok_or_else(unclosed)?);
        *rest = after;
        let labelled = source.trim_end().strip_suffix('=');
        let value = self.embedded(labelled.unwrap_or(source))?;
        let mut conversion = take_any(rest, "!").and_then(|_| take(rest));
        let spec = take_any(rest, ":").map(|_| self.pieces(rest, raw, Fields::Spec));
        let spec = spec.transpose()?.unwrap_or_default();
        take_any(rest, "}").ok_or_else(unclosed)?;
        if labelled.is_some() {
            pieces.push(Piece::Text(source.to_owned()));
            conversion = conversion.or(spec.is_empty().then_some('r'));
        }
        pieces.push(Piece::Field { value, conversion, spec });
        Ok(())
    }

    fn embedded(&mut self, source: &str) -> Result<Expr> {
        if source.trim().is_empty() {
            return Err(refusal!(Syntax, "an f-string has an empty field"));
        }
        let inner = tokens(&format!("({source})"), self.line())?;
        let outer = (mem::replace(&mut self.tokens, inner), mem::take(&mut self.position));
        let value = self.expression()?;
        (self.tokens, self.position) = outer;
        Ok(value)
    }
}

/// What braces mean.
#[derive(Clone, Copy, PartialEq)]
enum Fields {
    None,
    Outer,
    /// After a field's colon, where `}` ends the field.
    Spec,
}

/// The bytes before the `}`, `!` or `:` that ends a field's expression.
fn expression_length(field: &str) -> Option<usize> {
    let (mut depth, mut quote) = (0_usize, None);
    for (at, next) in field.char_indices() {
        match next {
            _ if quote.is_some() => quote = quote.filter(|quote| *quote != next),
            '"' | '\'' => quote = Some(next),
            '(' | '[' | '{' => depth += 1,
            '}' | ':' | '!' if depth == 0 && !field[at..].starts_with("!=") => return Some(at),
            ')' | ']' | '}' => depth = depth.checked_sub(1)?,
            _ => {}
        }
    }
    None
}

/// Reads what follows a backslash.
fn escape(rest: &mut &str, text: &mut String) -> Result<()> {
    let (skip, digits, radix) = match rest.chars().next() {
        Some('x') => (1, 2, 16),
        Some('u') => (1, 4, 16),
        Some('U') => (1, 8, 16),
        Some('0'..='7') => (0, rest.chars().take(3).take_while(|c| c.is_digit(8)).count(), 8),
        Some('N') => return Err(refusal!(Unsupported, "a `\\N` escape")),
        Some('\n') => {
            take(rest);
            return Ok(());
        }
        next => {
            let known = next.and_then(|next| "\\'\"abfnrtv".find(next));
            text.push(known.map_or('\\', |at| b"\\'\"\x07\x08\x0c\n\r\t\x0b"[at].into()));
            *rest = &rest[usize::from(known.is_some())..];
            return Ok(());
        }
    };
    let code =
        rest.get(skip..skip + digits).and_then(|digits| u32::from_str_radix(digits, radix).ok());
    let named = code.and_then(char::from_u32);
    text.push(named.ok_or_else(|| refusal!(Syntax, "an escape names no character"))?);
    *rest = &rest[skip + digits..];
    Ok(())
}
