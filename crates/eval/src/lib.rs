//! Scoring Hopscotch's traces, with intervals and paired comparisons.
//!
//! A [`Scorer`] gathers the [`Episode`]s played for its [`Item`]s, and scores each question. A
//! [`Summary`] averages those scores, and a [`Comparison`] pairs two runs'. No file is touched here.
//!
//! ```
//! use hopscotch_eval::{Episode, Item, Manifest, Metric, Outcome, Scorer, Summary};
//!
//! fn exact_match(questions: Vec<Item>, play: impl Fn(&Item) -> Outcome) -> Option<f64> {
//!     let mut run = Scorer::new(Manifest::new(questions));
//!     for (item, sample) in run.unplayed() {
//!         run.add_episode(Episode::new(&item, sample, 0.0, play(&item)));
//!     }
//!     Summary::new(&run.scores()).overall.mean(Metric::Em)
//! }
//! ```

#![warn(missing_docs)]

mod bootstrap;
mod compare;
mod episode;
mod item;
mod judge;
mod markdown;
mod metric;
mod score;
mod scorer;
mod shown;
mod summary;

pub use bootstrap::interval;
pub use compare::{Comparison, Difference, Paired};
pub use episode::{Episode, Outcome};
pub use item::Item;
pub use judge::{Case, Ruling, Verdict, ask_judge};
pub use markdown::escape as escape_markdown;
pub use metric::{ByMetric, Metric};
pub use score::{Scored, ScoresAtK};
pub use scorer::{Manifest, Scorer, Settings};
pub use summary::{Group, Summary};
