//! Hopscotch's question-answering methods and their traces.
//!
//! A method is a protocol over a [`Policy`] (a language model) and a [`Retriever`], worded by a
//! [`Pack`]. [`run`] plays one episode, reports its [`Progress`] and returns its [`Trace`].
//!
//! ```
//! use hopscotch_agent::{Agent, Method, Pack, Policy, Result, Retriever, Task, run};
//!
//! async fn hops(model: &dyn Policy, index: &dyn Retriever, question: &str) -> Result<()> {
//!     let (task, pack) = (Task::new(Method::Decompose, question), Pack::default());
//!     let trace = run(task, Agent::new(&pack, model, Some(index)), |_| {}).await?;
//!     trace.steps().iter().for_each(|step| println!("{}", step.question));
//!     if !trace.is_declined() {
//!         println!("Answer: {}", trace.answer());
//!     }
//!     Ok(())
//! }
//! ```

#![warn(missing_docs)]

mod citation;
mod context;
mod dialogue;
mod document;
mod episode;
mod error;
mod event;
mod excerpt;
mod extract;
mod findings;
mod guesses;
mod hit;
mod lists;
mod method;
mod methods;
pub mod metrics;
mod pack;
mod passages;
pub mod plan;
mod policy;
mod question;
mod reading;
mod repair;
mod rerank;
mod run;
mod selection;
mod table;
mod template;
mod trace;
mod units;
mod words;

pub use citation::Citation;
pub use dialogue::tool_calls;
pub use error::{Error, Result};
pub use event::{Action, CallKind, Event, Fault, Limit, Progress};
pub use findings::Finding;
pub use guesses::{Guesses, nearest};
pub use hopscotch_data::Passage;
pub use hopscotch_model::{Role, Segment, Turn};
pub use method::{Input, MethodInfo, Scoring};
pub use methods::Method;
pub use pack::{Pack, ReplyForm};
pub use policy::{Call, Policy, PolicyInfo, Prompt, Reranker, Retriever};
pub use run::{Agent, Task, check_question, draw_plan, propose, run};
pub use table::with_table;
pub use trace::{Finish, Generation, Origin, Step, Trace};
