//! The processes that `mpirun` started, as a process group.

use anyhow::Result;
use hopscotch_grad::ProcessGroup;

/// What Open MPI and MPICH call the number of ranks.
const SIZES: [&str; 2] = ["OMPI_COMM_WORLD_SIZE", "PMI_SIZE"];

/// Does `work` with the other ranks, or alone if no launcher started any.
pub fn together(work: impl FnOnce(&ProcessGroup) -> Result<()>) -> Result<()> {
    let is_several = |name| std::env::var(name).is_ok_and(|size| size != "1");
    if SIZES.into_iter().any(is_several) {
        world::join(work)
    } else {
        work(&ProcessGroup::default())
    }
}

#[cfg(not(feature = "mpi"))]
mod world {
    use super::{ProcessGroup, Result};

    pub fn join(_: impl FnOnce(&ProcessGroup) -> Result<()>) -> Result<()> {
        anyhow::bail!(
            "this build cannot train under mpirun; make one that can with `cargo build --release \
             --package hopscotch --features mpi`"
        )
    }
}

#[cfg(feature = "mpi")]
mod world {
    use std::mem::ManuallyDrop;
    use std::rc::Rc;

    use anyhow::Context;
    use hopscotch_grad::Collectives;
    use mpi::collective::SystemOperation;
    use mpi::topology::SimpleCommunicator;
    use mpi::traits::{Communicator, CommunicatorCollectives, Root};

    use super::{ProcessGroup, Result};

    /// MPI counts in 32 bits.
    const MOST_ITEMS: usize = 1 << 24;

    struct World(SimpleCommunicator);

    pub fn join(work: impl FnOnce(&ProcessGroup) -> Result<()>) -> Result<()> {
        let (universe, _) = mpi::initialize_with_threading(mpi::Threading::Funneled)
            .context("MPI could not be started")?;
        // Dropping it waits for every rank. One that fails must leave at once, so that the
        // launcher ends the rest.
        let universe = ManuallyDrop::new(universe);
        let rank = universe.world().rank();
        crate::terminal::set_quiet(rank > 0);
        let result = work(&ProcessGroup::new(Rc::new(World(universe.world()))));
        crate::terminal::set_quiet(false);
        result.with_context(|| format!("rank {rank}"))?;
        drop(ManuallyDrop::into_inner(universe));
        Ok(())
    }

    impl Collectives for World {
        fn rank(&self) -> usize {
            self.0.rank() as usize
        }

        fn world_size(&self) -> usize {
            self.0.size() as usize
        }

        fn all_gather(&self, own: &[u8]) -> Vec<Vec<u8>> {
            let mut lengths = vec![0u64; self.world_size()];
            self.0.all_gather_into(&(own.len() as u64), &mut lengths[..]);
            let from = |(rank, length): (i32, u64)| {
                let is_own = rank == self.0.rank();
                let mut bytes = if is_own { own.to_vec() } else { vec![0; length as usize] };
                for part in bytes.chunks_mut(MOST_ITEMS) {
                    self.0.process_at_rank(rank).broadcast_into(part);
                }
                bytes
            };
            (0..).zip(lengths).map(from).collect()
        }

        fn all_reduce(&self, values: &mut [f32]) {
            for part in values.chunks_mut(MOST_ITEMS) {
                let own = part.to_vec();
                self.0.all_reduce_into(&own[..], part, SystemOperation::sum());
            }
        }
    }
}
