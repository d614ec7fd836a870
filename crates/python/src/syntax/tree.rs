//! A parsed program. Chains (`a + b + c`, `elif`) are lists, so only nesting makes a tree deep.

use std::rc::Rc;

use indexmap::IndexSet;

use crate::value::Value;

/// An index into [`Program::names`].
pub(crate) type Name = usize;
pub(crate) type Block = Vec<Statement>;

pub(crate) struct Program {
    pub body: Block,
    pub names: IndexSet<Rc<str>>,
}

pub(crate) struct Statement {
    pub line: u32,
    pub action: Action,
}

pub(crate) enum Action {
    Pass,
    Break,
    Continue,
    Evaluate(Expr),
    Assign(Vec<Expr>, Expr),
    Update(Box<(Expr, Operator, Expr)>),
    Delete(Expr),
    Return(Expr),
    Raise(Option<Expr>),
    Assert(Expr, Option<Box<Expr>>),
    /// Names, each for a member of `math` or for the module itself.
    Import(Vec<(Name, Option<Rc<str>>)>),
    If(Vec<Branch>, Block),
    While(Box<Branch>, Block),
    For(Box<For>),
    Try(Box<Try>),
}

pub(crate) struct Branch {
    pub line: u32,
    pub condition: Expr,
    pub body: Block,
}

pub(crate) struct For {
    pub target: Expr,
    pub source: Expr,
    pub body: Block,
    pub otherwise: Block,
}

pub(crate) struct Try {
    pub body: Block,
    pub handlers: Vec<Handler>,
    pub otherwise: Block,
    pub finally: Block,
}

pub(crate) struct Handler {
    pub class: Option<Expr>,
    pub name: Option<Name>,
    pub body: Block,
}

pub(crate) enum Expr {
    Constant(Value),
    Name(Name),
    Formatted(Vec<Piece>),
    Not(Box<Expr>),
    Unary(Sign, Box<Expr>),
    /// Applied from left to right.
    Binary(Box<Expr>, Vec<(Operator, Expr)>),
    Compare(Box<Expr>, Vec<(Comparison, Expr)>),
    And(Vec<Expr>),
    Or(Vec<Expr>),
    /// The condition, then the value if it holds, and if not.
    Conditional(Box<[Expr; 3]>),
    Named(Name, Box<Expr>),
    Function(Box<Function>),
    Collection(Collection, Vec<Expr>),
    /// An entry with no key is `**mapping`.
    Dict(Vec<(Option<Expr>, Expr)>),
    Comprehension(Box<Comprehension>),
    Starred(Box<Expr>),
    Attribute(Box<Expr>, Rc<str>),
    Index(Box<[Expr; 2]>),
    /// The sequence, then start, stop and step.
    Slice(Box<[Expr; 4]>),
    Call(Box<Expr>, Vec<Argument>),
}

impl Expr {
    pub const NONE: Self = Self::Constant(Value::None);
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Collection {
    Tuple,
    List,
    Set,
}

pub(crate) enum Argument {
    Positional(Expr),
    Keyword(Rc<str>, Expr),
    Mapping(Expr),
}

/// A part of an f-string.
pub(crate) enum Piece {
    Text(String),
    Field { value: Expr, conversion: Option<char>, spec: Vec<Piece> },
}

/// The names that a function or comprehension binds, and those it declares global. Both are sorted.
#[derive(Default)]
pub(crate) struct Variables {
    pub locals: Vec<Name>,
    pub globals: Vec<Name>,
}

#[derive(Default)]
pub(crate) struct Function {
    pub name: Rc<str>,
    pub parameters: Vec<(Name, Option<Expr>)>,
    /// How many of the parameters can be given by position.
    pub positional: usize,
    pub rest: Option<Name>,
    pub keywords: Option<Name>,
    pub variables: Variables,
    pub body: Block,
}

pub(crate) struct Comprehension {
    pub makes: Makes,
    /// For a dict, a tuple of key and value.
    pub element: Expr,
    pub clauses: Vec<Clause>,
    pub variables: Variables,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Makes {
    Generator,
    Dict,
    Collection(Collection),
}

pub(crate) struct Clause {
    pub target: Expr,
    pub source: Expr,
    pub conditions: Vec<Expr>,
}

#[derive(Clone, Copy)]
pub(crate) enum Sign {
    Plus,
    Minus,
    Invert,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Operator {
    Or,
    Xor,
    And,
    ShiftLeft,
    ShiftRight,
    Add,
    Subtract,
    Multiply,
    Divide,
    FloorDivide,
    Modulo,
    Power,
}

impl Operator {
    /// Each with its symbol and precedence.
    pub const ALL: [(Self, &str, u8); 12] = [
        (Self::Or, "|", 1),
        (Self::Xor, "^", 2),
        (Self::And, "&", 3),
        (Self::ShiftLeft, "<<", 4),
        (Self::ShiftRight, ">>", 4),
        (Self::Add, "+", 5),
        (Self::Subtract, "-", 5),
        (Self::Multiply, "*", 6),
        (Self::Divide, "/", 6),
        (Self::FloorDivide, "//", 6),
        (Self::Modulo, "%", 6),
        (Self::Power, "**", 7),
    ];

    pub fn symbol(self) -> &'static str {
        Self::ALL[self as usize].1
    }
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Comparison {
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    In,
    NotIn,
    Is,
    IsNot,
}

impl Comparison {
    /// Those that are written as a symbol.
    pub const SYMBOLS: [(Self, &str); 6] = [
        (Self::Equal, "=="),
        (Self::NotEqual, "!="),
        (Self::Less, "<"),
        (Self::LessOrEqual, "<="),
        (Self::Greater, ">"),
        (Self::GreaterOrEqual, ">="),
    ];
}
