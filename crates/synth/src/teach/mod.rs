//! SFT examples from a set's gold. The gold becomes a [`Script`], and a teacher reads it out in a real
//! episode, so that each prompt is the one that the model will meet.

mod compare;
pub(crate) mod dialogue;
mod evidence;
mod hops;
mod lookup;
mod programs;
mod relations;
mod script;
mod teacher;
mod triples;

use hopscotch_agent::{Method, Pack, Result, Retriever};
use hopscotch_data::Question;
use hopscotch_selfplay::method_for;

pub use self::lookup::PassageLookup;
use self::script::Script;
pub(crate) use self::script::write_plan;
pub(crate) use self::teacher::after;
use crate::{Part, SftExample};

/// What a question's gold teaches, in the words of `pack`. With no retriever, only the gold
/// passages are read.
pub async fn sft_examples(
    question: &Question,
    pack: &Pack,
    retriever: Option<&dyn Retriever>,
    lookup: &PassageLookup,
) -> Result<Vec<SftExample>> {
    let mut examples = Vec::new();
    for script in scripts(question) {
        // Reasoning from memory is an extra, which a pack need not provide for.
        if script.method != Method::ClosedBook || pack.check_method(script.method).is_ok() {
            examples.extend(teacher::teach(&script, question, pack, retriever, lookup).await?);
        }
    }
    Ok(examples)
}

/// False if [`sft_examples`] can give none of this part. It makes no search.
pub fn may_teach(question: &Question, part: Part) -> bool {
    scripts(question).iter().any(|script| script.may_teach(part))
}

fn scripts(question: &Question) -> Vec<Script> {
    let Some(answer) = question.golden_answers.first() else { return Vec::new() };
    let gold = question.gold();
    let (played, reasoning) = match method_for(question) {
        Method::Program => (programs::script(question, &gold), programs::working(&gold)),
        Method::Verify => (hops::claim(question, &gold), None),
        _ => {
            let script = hops::question(question, &gold);
            // Facts that no final call can teach.
            let are_spare = !gold.facts.is_empty() && script.reasoning.is_none();
            (Some(script), are_spare.then(|| gold.facts.join(" ")))
        }
    };
    let from_memory = reasoning.map(|reasoning| Script {
        reasoning: Some(reasoning),
        answer: Some(answer.clone()),
        ..Script::new(Method::ClosedBook)
    });
    played.into_iter().chain(from_memory).collect()
}
