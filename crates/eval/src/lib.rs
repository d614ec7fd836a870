//! Scoring Hopscotch's traces, with intervals and paired comparisons.
//!
//! A [`Run`] gathers the [`Episode`]s played for its [`Item`]s, and scores each question. A
//! [`Summary`] averages those scores, and a [`Comparison`] pairs two runs'. No file is touched here.

mod bootstrap;
mod compare;
mod episode;
mod item;
mod judge;
mod markdown;
mod metric;
mod run;
mod score;
mod summary;

pub use bootstrap::interval;
pub use compare::{Comparison, Difference, Paired};
pub use episode::{Episode, Outcome};
pub use item::Item;
pub use judge::{Case, Verdict};
pub use metric::{Metric, Scores};
pub use run::{Manifest, Run, Settings};
pub use score::{Scored, ScoresAtK};
pub use summary::{Group, Summary};
