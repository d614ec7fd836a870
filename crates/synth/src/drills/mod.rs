//! Practice built by rule, for the skills that the sets' gold has too little of.
//!
//! Planning, comparing, judging and computing need no facts, so their drills are model-written
//! phrases around a corpus's titles, with made-up answers. They are never searched for.

mod claims;
mod comparisons;
mod phrases;
mod plans;
mod slots;
mod tables;
mod typing;

use fastrand::Rng;
use hopscotch_agent::{Pack, Result};
use hopscotch_data::Question;
use hopscotch_selfplay::chain_question;
use itertools::Itertools;
use serde_json::json;

pub use self::typing::as_typed;
use crate::english::{capitalised, without_brackets};
use crate::{Part, PassageLookup, SftExample, sft_examples};

/// A longer title is a heading or a sentence, and no name.
const MOST_NAME_WORDS: usize = 6;
/// One comparison in this many teaches its plan too, since plans are the quicker to learn.
const PLANNED_COMPARISONS: u64 = 3;
/// The same for tables, whose plan is only their question.
const PLANNED_TABLES: u64 = 8;

/// One made-up question.
pub struct Drill {
    /// What is asked, with its gold steps.
    pub question: Question,
    teaches_plan: bool,
}

/// Makes drills around the names in a corpus's titles.
pub struct Drills {
    names: Vec<String>,
}

impl Drills {
    /// `None` if fewer than two of the titles could be names.
    pub fn new<'a>(titles: impl IntoIterator<Item = &'a str>) -> Option<Self> {
        let is_name = |title: &&str| {
            title.starts_with(char::is_uppercase)
                && title.split_whitespace().count() <= MOST_NAME_WORDS
                && !title.contains(['#', '_', '@', '{', '?', '\n'])
        };
        let names = titles.into_iter().filter(is_name).sorted().dedup().map_into().collect_vec();
        (names.len() > 1).then_some(Self { names })
    }

    /// A question of one to three hops, to be split into them.
    pub fn plan(&self, seed: u64) -> Drill {
        let mut rng = Rng::with_seed(seed);
        let [name, _] = self.two_names(&mut rng);
        Drill { question: plans::draw(name, &mut rng), teaches_plan: true }
    }

    /// A question about two things, to be settled from its steps' answers.
    pub fn comparison(&self, seed: u64) -> Drill {
        let mut rng = Rng::with_seed(seed);
        let (names, bridges) = (self.two_names(&mut rng), self.two_names(&mut rng));
        let question = comparisons::draw(names, bridges, &mut rng);
        Drill { question, teaches_plan: rng.u64(..PLANNED_COMPARISONS) == 0 }
    }

    /// A claim, to be split into questions and judged from their answers.
    pub fn claim(&self, seed: u64) -> Drill {
        let mut last = "";
        let mut name = |rng: &mut Rng| {
            let names = self.two_names(rng);
            // Nobody claims a title's brackets, but they may be all that tells two names apart.
            let bare = names.map(without_brackets);
            last = bare.into_iter().chain(names).find(|&name| name != last).unwrap_or(last);
            last.to_owned()
        };
        Drill { question: claims::draw(&mut name, &mut Rng::with_seed(seed)), teaches_plan: true }
    }

    /// Visitors leave out a title's brackets, and most sets keep them.
    fn two_names(&self, rng: &mut Rng) -> [&str; 2] {
        slots::two_places(self.names.len(), rng).map(|at| {
            let title = self.names[at].as_str();
            title.split_once(" (").filter(|_| rng.bool()).map_or(title, |(name, _)| name)
        })
    }
}

impl Drill {
    /// A question about a table, to be answered by a program. It needs no corpus.
    pub fn table(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self { question: tables::draw(&mut rng), teaches_plan: rng.u64(..PLANNED_TABLES) == 0 }
    }

    /// What it teaches, in the words of `pack`.
    pub async fn sft_examples(&self, pack: &Pack) -> Result<Vec<SftExample>> {
        let mut taught =
            sft_examples(&self.question, pack, None, &PassageLookup::default()).await?;
        taught.retain(|example| self.teaches_plan || example.part != Part::Decomposition);
        Ok(taught)
    }
}

/// A question, and its steps with any answers.
fn worked(asked: &str, steps: Vec<(String, Option<String>)>, answer: &str) -> Question {
    let mut question = chain_question("drill".into(), &capitalised(asked), answer, &[]);
    let step = |(question, answer)| json!({"question": question, "answer": answer});
    question.metadata.insert("decomposition".into(), steps.into_iter().map(step).collect());
    question
}
