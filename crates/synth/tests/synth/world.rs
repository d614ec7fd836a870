//! The invented corpus of `selfplay`'s tests, and what it teaches.

#[path = "../../../selfplay/tests/selfplay/world.rs"]
mod shared;

use std::sync::LazyLock;

use hopscotch_data::Question;
use hopscotch_synth::{Part, PassageLookup, may_teach, sft_examples};

pub use shared::*;

pub static LOOKUP: LazyLock<PassageLookup> =
    LazyLock::new(|| PassageLookup::new(corpus().collect()));

/// The prompt and reply of each example of one part.
pub fn taught(question: &Question, name: &str, world: &World, part: Part) -> Vec<(String, String)> {
    let all =
        pollster::block_on(sft_examples(question, &pack(name), Some(world), &LOOKUP)).unwrap();
    assert!(all.iter().all(|example| may_teach(question, example.part)));
    let own = all.into_iter().filter(|example| example.part == part);
    own.map(|example| (render(&example.prompt), example.reply)).collect()
}

/// The replies of one part, with the `brief` pack.
pub fn replies(question: &Question, part: Part) -> Vec<String> {
    taught(question, "brief", &World::whole(), part).into_iter().map(|(_, reply)| reply).collect()
}
