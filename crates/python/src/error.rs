//! Why a program gave no result.

use std::fmt;

/// A message can quote a value of any size, and is cut to this many characters when shown.
const SHOWN_CHARACTERS: usize = 200;

/// The ways in which a program fails.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// It is not Python.
    Syntax,
    /// It uses Python that is outside the subset.
    Unsupported,
    /// It passed one of the [`Limits`](crate::Limits).
    Limit,
    /// It raised an exception of this class and did not catch it. Only this kind can be caught.
    Exception(&'static str),
}

/// A failure, worded for the user.
// Boxed, because one lies in every frame of the evaluator's recursion.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error(Box<Details>);

#[derive(Clone, Debug, PartialEq, Eq)]
struct Details {
    kind: ErrorKind,
    line: Option<u32>,
    message: String,
}

pub(crate) type Result<T> = std::result::Result<T, Error>;

impl Error {
    /// The way in which the program failed.
    pub fn kind(&self) -> ErrorKind {
        self.0.kind
    }

    /// The line, from 1, unless the program is at fault as a whole.
    pub fn line(&self) -> Option<u32> {
        self.0.line
    }

    pub(crate) fn message(&self) -> &str {
        &self.0.message
    }

    #[cold]
    pub(crate) fn new(kind: ErrorKind, message: impl fmt::Display) -> Self {
        Self(Box::new(Details { kind, line: None, message: message.to_string() }))
    }

    /// Names the line, unless an inner statement already has.
    pub(crate) fn at(mut self, line: u32) -> Self {
        self.0.line.get_or_insert(line);
        self
    }
}

/// Makes an exception of a class, with a message as `format!` takes it.
macro_rules! exception {
    ($class:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::Exception(stringify!($class)), format_args!($($message)+))
    };
}

/// Makes an error of a kind that a program cannot catch, with a message as `format!` takes it.
macro_rules! refusal {
    ($kind:ident, $($message:tt)+) => {
        $crate::Error::new($crate::ErrorKind::$kind, format_args!($($message)+))
    };
}

pub(crate) use {exception, refusal};

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Details { kind, line, message } = &*self.0;
        let place = line.map(|line| format!(" on line {line}")).unwrap_or_default();
        let message = match message.char_indices().nth(SHOWN_CHARACTERS) {
            Some((end, _)) => format!("{}…", &message[..end]),
            None => message.clone(),
        };
        match kind {
            ErrorKind::Syntax => write!(f, "the program has a syntax error{place}: {message}"),
            ErrorKind::Unsupported => {
                write!(f, "the program uses {message}{place}, which is not supported")
            }
            ErrorKind::Limit => write!(f, "the program was stopped{place}: {message}"),
            ErrorKind::Exception(class) if message.is_empty() => {
                write!(f, "the program raised {class}{place}")
            }
            ErrorKind::Exception(class) => {
                write!(f, "the program raised {class}{place}: {message}")
            }
        }
    }
}

impl std::error::Error for Error {}
