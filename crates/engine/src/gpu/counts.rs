//! The costs of using a GPU that can be counted on any adapter, however slow.

use serde::Serialize;

/// What a GPU has been asked to do since it was opened.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct GpuCounts {
    /// Runs of a kernel.
    pub dispatches: u64,
    /// Compute passes.
    pub passes: u64,
    /// Times that the host has waited for a result.
    pub read_backs: u64,
    /// Buffers created.
    pub buffers: u64,
    /// Bind groups created.
    pub bind_groups: u64,
    /// The most multiply-adds of linear layers and attention in one submit.
    pub largest_submit: u64,
}
