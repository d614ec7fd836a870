//! The work between two looks at the device's results.

use super::{AdapterId, SequenceId};
use crate::batch::Batch;
use crate::sampling::Draws;

/// One forward pass.
pub(super) struct Pass {
    pub batch: Batch,
    pub draws: Draws,
}

/// What a draw is for.
#[derive(Clone, Copy)]
pub(super) struct DrawTarget {
    pub owner: SequenceId,
    pub position: usize,
    /// The draft token just before it. If that is rejected, the pick is void.
    pub draft: Option<u32>,
}

pub(super) struct Step {
    pub adapter: Option<AdapterId>,
    /// After the first, a token's id is the number of the pick that supplies it on the device.
    pub passes: Vec<Pass>,
    /// One for each draw of each pass.
    pub targets: Vec<DrawTarget>,
}

impl Pass {
    pub fn new(first_pick: usize) -> Self {
        Self { batch: Batch::new(true), draws: Draws { first_pick, ..Draws::default() } }
    }
}
