//! The kinds of stage, a folder for each paper. A kind is one module, which holds its keys, their
//! defaults and checks, and its work; and one line in the list below.

mod a2search;
mod acesearcher;
mod cafe;
mod dr_zero;
mod search_r1;

use std::ops::{Deref, DerefMut, Range};

use hopscotch_agent::Method;
use serde::Serialize;
use smart_default::SmartDefault;

pub(crate) use self::search_r1::warm_up::WarmUp;
use crate::learn::OnlineStage;
use crate::recipe::{Checked, StageConfig, read};
use crate::run::{Training, Weights, questions};
use crate::{Recipe, Result, Setup};

/// What a recipe calls the model in training, where it could name another.
const ITSELF: &str = "self";

/// What a kind of stage does.
pub(crate) trait Stage {
    /// Does a round's work. After a kill it is called again, and the run's journals skip what is done.
    fn run(&self, training: &mut Training) -> Result<()>;

    /// What it takes, plays and trains.
    fn info(&self) -> StageInfo<'_>;

    /// Refuses values that its own keys may not take.
    fn check(&self, stage: &StageConfig) -> Checked;

    /// Refuses a recipe whose other stages leave it nothing to work with.
    fn check_wiring(&self, _: &Recipe, _: &StageConfig) -> Checked {
        Ok(())
    }

    /// Refuses [`other_models`](Self::other_models) that cannot serve it, once they are loaded.
    fn check_models(&self, _: &Setup) -> Result<()> {
        Ok(())
    }

    /// Whether `recipe` has it play without learning.
    fn only_plays(&self, _: &Recipe) -> bool {
        false
    }

    /// The numbers of its rounds, from 0, if it has any other than a single one.
    fn rounds(&self, _: &Recipe) -> Option<Range<usize>> {
        None
    }

    /// Whether a later stage may name it as a set.
    fn gives_questions(&self) -> bool {
        self.info().trains.is_none()
    }

    /// Whether it makes questions of its own from the corpus.
    fn makes_questions(&self, _: &StageConfig) -> bool {
        self.info().input == Input::Passages
    }

    /// Whether the stages before it left it nothing, so that it is passed over.
    fn is_starved(&self, training: &Training, stage: &StageConfig) -> Result<bool> {
        questions::were_none_handed(training, stage)
    }

    /// The models besides the run's own that it calls on, as `--model` names them.
    fn other_models(&mut self) -> Vec<&mut String> {
        Vec::new()
    }

    /// The files of chats, and those of practice, that it learns from.
    fn files(&mut self) -> [&mut [String]; 2] {
        [&mut [], &mut []]
    }
}

/// What the run must know of a stage. The default is one that trains the solver on its `sets`.
#[derive(SmartDefault)]
pub(crate) struct StageInfo<'a> {
    #[default(Input::Sets)]
    pub input: Input,
    /// The methods that it plays; none if each question's gold decides.
    pub methods: Vec<Method>,
    /// The most hops that it asks a proposer for.
    pub hops: Option<u32>,
    /// The weights that it changes. With none, it has no keys for learning.
    #[default(Some(Weights::Solver))]
    pub trains: Option<Weights>,
    /// Itself, if it learns from each batch of rollouts before it draws the next.
    pub online: Option<&'a dyn OnlineStage>,
}

impl StageInfo<'_> {
    pub fn playing(method: Method) -> Self {
        Self { methods: vec![method], ..Self::default() }
    }
}

/// What a stage works from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Input {
    /// The questions of its `sets`.
    Sets,
    /// Those if it has any, and what it makes itself.
    OptionalSets,
    /// The corpus, from which the proposer writes.
    Passages,
    /// An earlier stage's rollouts.
    Rollouts,
}

/// Makes [`StageKind`] of the list.
macro_rules! kinds {
    ($($name:literal => $variant:ident($keys:ty),)+) => {
        /// A stage's `kind`, with its own keys.
        #[derive(Clone, Debug, PartialEq, Serialize)]
        #[serde(tag = "kind")]
        pub(crate) enum StageKind {
            $(#[serde(rename = $name)] $variant($keys),)+
        }

        impl StageKind {
            pub const NAMES: &[&str] = &[$($name),+];

            pub fn read(name: &str, table: &toml::Table) -> Option<Result<StageConfig, String>> {
                match name {
                    $($name => Some(read::stage(table, Self::$variant)),)+
                    _ => None,
                }
            }
        }

        impl Deref for StageKind {
            type Target = dyn Stage;

            fn deref(&self) -> &Self::Target {
                match self { $(Self::$variant(stage) => stage,)+ }
            }
        }

        impl DerefMut for StageKind {
            fn deref_mut(&mut self) -> &mut Self::Target {
                match self { $(Self::$variant(stage) => stage,)+ }
            }
        }
    };
}

kinds! {
    "sft" => Sft(acesearcher::sft::Sft),
    "acesearcher" => AceSearcher(acesearcher::self_play::SelfPlay),
    "warm-up" => WarmUp(search_r1::warm_up::WarmUp),
    "grpo" => Grpo(search_r1::grpo::Grpo),
    "proposer" => Proposer(dr_zero::proposer::Proposer),
    "write" => Write(dr_zero::write::Write),
    "mine" => Mine(a2search::mine::Mine),
    "a2search" => A2Search(a2search::ans_f1::AnsF1),
    "bootstrap" => Bootstrap(cafe::bootstrap::Bootstrap),
    "filter" => Filter(cafe::filter::Filter),
    "cafe" => Cafe(cafe::agent::Cafe),
    "rdpo" => Rdpo(cafe::rdpo::Rdpo),
}

impl StageKind {
    pub fn takes_sets(&self) -> bool {
        matches!(self.info().input, Input::Sets | Input::OptionalSets)
    }

    /// Whether it changes the model that answers.
    pub fn trains_solver(&self) -> bool {
        self.info().trains == Some(Weights::Solver)
    }
}
