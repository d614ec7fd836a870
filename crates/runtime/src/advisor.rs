//! A model beside the one being run or trained: a judge, a teacher, a sampler or a critic.

use hopscotch_agent::{Pack, Policy};

use crate::PolicyOptions;

/// A local model or a server. Its replies advance when awaited, with no scheduler to drive.
pub trait Advisor {
    /// A policy for one episode, which samples as `options` say. Their adapter is ignored.
    fn policy(&self, options: &PolicyOptions) -> Box<dyn Policy>;

    /// The prompts that it answers questions by.
    fn pack(&self) -> &Pack;
}
