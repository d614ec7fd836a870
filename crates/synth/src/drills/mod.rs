//! Practice built by rule, for the skills that the sets' gold has too little of.
//!
//! Planning, comparing, judging and computing need no facts, so their drills are model-written
//! phrases around a corpus's titles, with made-up answers. They are never searched for.

mod checks;
mod claims;
mod comparisons;
mod phrases;
mod plans;
mod slots;
mod tables;
mod typing;

use fastrand::Rng;
use hopscotch_agent::{CallKind, Method, Pack, Result};
use hopscotch_data::Question;
use hopscotch_selfplay::chain_question;
use itertools::Itertools;
use serde_json::json;

pub use self::typing::as_typed;
use crate::english::{capitalised, without_brackets};
use crate::teach::after;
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
    /// Whether its steps do not answer it, so that the final call must decline.
    strays: bool,
}

/// Gives a new name each time.
type NewName<'a> = &'a mut dyn FnMut(&mut Rng) -> String;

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
        Drill::new(plans::draw(name, &mut rng), true)
    }

    /// A question about two things, to be settled from its steps' answers.
    pub fn comparison(&self, seed: u64) -> Drill {
        let mut rng = Rng::with_seed(seed);
        let (names, bridges) = (self.two_names(&mut rng), self.two_names(&mut rng));
        let question = comparisons::draw(names, bridges, &mut rng);
        Drill::new(question, rng.u64(..PLANNED_COMPARISONS) == 0)
    }

    /// A claim, or a question of yes or no, to be split and judged from its steps' answers.
    pub fn claim(&self, seed: u64) -> Drill {
        Drill::new(claims::draw(&mut self.new_name(), &mut Rng::with_seed(seed)), true)
    }

    /// A plan that was played, to be held against its question. Some go too far, and some astray.
    pub fn check(&self, seed: u64) -> Drill {
        let (question, strays) = checks::draw(&mut self.new_name(), &mut Rng::with_seed(seed));
        Drill { strays, ..Drill::new(question, false) }
    }

    fn new_name(&self) -> impl FnMut(&mut Rng) -> String {
        let mut last = "";
        move |rng: &mut Rng| {
            let names = self.two_names(rng);
            // Nobody says a title's brackets, but they may be all that tells two names apart.
            let bare = names.map(without_brackets);
            last = bare.into_iter().chain(names).find(|&name| name != last).unwrap_or(last);
            last.to_owned()
        }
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
    fn new(question: Question, teaches_plan: bool) -> Self {
        Self { question, teaches_plan, strays: false }
    }

    /// A question about a table, to be answered by a program. It needs no corpus.
    pub fn table(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self::new(tables::draw(&mut rng), rng.u64(..PLANNED_TABLES) == 0)
    }

    /// What it teaches, in the words of `pack`.
    pub async fn sft_examples(&self, pack: &Pack) -> Result<Vec<SftExample>> {
        let mut taught =
            sft_examples(&self.question, pack, None, &PassageLookup::default()).await?;
        taught.retain(|example| self.teaches_plan || example.part != Part::Decomposition);
        if self.strays {
            let Question { question, golden_answers, .. } = &self.question;
            let form = pack.reply_form(Method::Decompose, CallKind::Answer, question);
            let guess = form.guess(golden_answers.first().map(String::as_str));
            let declined = |it: SftExample| {
                Some(SftExample { reply: after(&it.prompt.reply_start, guess.as_ref()?), ..it })
            };
            taught = taught.into_iter().filter_map(declined).collect();
        }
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
