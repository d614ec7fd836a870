//! From a program's text to its tree.

mod atom;
mod expression;
mod function;
mod lexer;
mod parser;
mod statement;
mod string;
mod tree;

pub(crate) use parser::parse;
pub(crate) use tree::*;
