//! The JSON files of training runs and exported sites. Each has one type, which its writer and all
//! its readers share.

#![warn(missing_docs)]

mod checksums;
mod history;
mod published;
mod run;
mod scores;
mod site;

pub use checksums::{Checksum, Checksums};
pub use history::{History, MetricsLine};
pub use published::{Example, Published};
pub use run::{ManifestError, RunManifest, Tuning};
pub use scores::{Difference, Evaluation, Scores, SetScores};
pub use site::{Part, Site, Weights};
