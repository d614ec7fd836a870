//! Hopscotch's question-answering methods and their traces.
//!
//! A method is a protocol over a [`Policy`] (a language model) and a [`Retriever`], worded by a
//! [`Pack`]. [`run`] plays one episode, reports its [`Progress`] and returns its [`Trace`].

mod decompose;
mod episode;
mod error;
mod extract;
pub mod metrics;
mod pack;
mod passages;
mod plan;
mod policy;
mod repair;
mod template;
mod trace;
mod words;

pub use episode::{Method, check_question, run};
pub use error::{Error, Result};
pub use pack::Pack;
pub use policy::{Call, Policy, PolicyInfo, Prompt, Retriever, Role, Segment, Turn};
pub use trace::{Event, Finish, Generation, Origin, Passage, Progress, Stage, Step, Trace};
